"""Sizes past which input is refused, before memory is taken. docs/data.md lists them."""

from qoe_cli.support.errors import InputError

ITEMS = 1_000_000
COMPARISONS = 50_000_000
COMPARISONS_PER_TRIAL = 10_000
# Rows that give a pair a value. Of a larger matrix, a sample of the pairs is fitted.
VALUES, PAIRS_OF_A_MATRIX = 10_000_000, 2_000_000
DIM = 1024
COORDINATES = 100_000_000
UNZIPPED_BYTES = 2_000_000_000
CELLS = 250_000_000
FEATURE_VALUES = 50_000_000
RUNS = 100_000
RESTARTS = 1000
QUESTIONS = 1_000_000
CHOSEN_QUESTIONS = 20_000
TRIALS_PER_PERSON, GROUPS = 10_000, 12
QUESTIONNAIRE, CHARACTERS_OF_AN_ANSWER = 30, 500
PLANNED_ANSWERS = 200_000
PLANNED_DIM = 32
# Tables with a row for each pair of items.
ITEMS_IN_MATRIX = 5000
# A tree is grown from a table of all pairs, and space=auto grows one for each fold.
ITEMS_IN_TREE, ITEMS_TO_COMPARE_GEOMETRIES = 1000, 200
# The distances that are stored with a run in a user's own space.
ITEMS_IN_STORED_MATRIX = 2000


def enforce(size: float, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{size:,.0f} {what} is past the limit of {limit:,}.")
