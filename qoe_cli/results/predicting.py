"""What a stored run expects of new trials."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qoe_cli.losses.answers import Answers
from qoe_cli.losses.base import Loss
from qoe_cli.participants.base import People
from qoe_cli.scoring.predictions import with_effects, with_own_maps
from qoe_cli.support.errors import InputError, listing

if TYPE_CHECKING:
    from qoe_cli.results.run import StoredRun

# For each task, the two columns of a row whose distance stands for each possible answer.
OPTIONS = {"triplet": [(0, 1), (0, 2)], "odd_one_out": [(1, 2), (0, 2), (0, 1)]}


def item_numbers(run: "StoredRun", trials: Any, task: str, names: list[str]) -> np.ndarray:
    """Rows of three places in `names`."""
    from qoe_cli.data.files.names.spelling import tidy_ids
    from qoe_cli.data.files.roles.triplets import triplet_rows

    own_columns = run.config.get("dataset.columns")
    if task == "odd_one_out" and isinstance(trials, pd.DataFrame):
        known = next(
            (each for each in (["a", "b", "c"], ["odd", "a", "b"]) if set(each) <= set(trials)), trials.columns
        )
        trials = trials[known].to_numpy()
    rows = triplet_rows(trials, own_columns if isinstance(own_columns, dict) else {})
    codes, typed = pd.factorize(rows.astype(str).ravel())
    tidy, place = tidy_ids(set(typed)), {name: number for number, name in reversed(list(enumerate(names)))}
    found = np.array([place.get(name, place.get(tidy[name], -1)) for name in typed], int)
    if (found < 0).any():
        hint = " For unseen items, give their features." * ("placement" in run.tables)
        raise InputError(f"This run has no item {listing(typed[found < 0])}.{hint}")
    return found[codes].reshape(-1, 3)


def between(run: "StoredRun", z: np.ndarray, first: np.ndarray, second: np.ndarray, people: People) -> np.ndarray:
    """Squared distances. `people` are one person, or one for each pair."""
    who = np.arange(len(first)) % people.number
    squares = run.geometry.between(z, first, second, people.weights, who)
    return with_own_maps(squares, run.space, first, second, people.kinds, who)


def squares_of_options(run: "StoredRun", z: np.ndarray, rows: np.ndarray, task: str, people: People) -> np.ndarray:
    """Options x trials. `z` may have rows for unseen items after the run's own."""
    if (count := people.number) not in (1, len(rows)):
        raise InputError(f"There are {count} participants for {len(rows)} trials. Give one, or one each.")
    table = run.tables["embeddings"]
    effects = np.pad(table.effect, (0, len(z) - len(table))) if "effect" in table and not run.is_a_tree else None
    pairs = [(rows[:, one], rows[:, other]) for one, other in OPTIONS[task]]
    return np.array([with_effects(between(run, z, *pair, people), *pair, effects) for pair in pairs])


def probabilities(loss: Loss, squares: np.ndarray, people: People) -> np.ndarray:
    """Of the first of two options, or a row for each trial with that of each of three."""
    lapse, perceived = np.asarray(0.0 if people.lapse is None else people.lapse), loss.transform(squares)
    if len(squares) == 2:
        return (1 - lapse) * loss.probability(*perceived) + lapse / 2
    # Each possible answer is scored as the fit would score it: its pair against the two others.
    near, far = perceived.T.repeat(2), perceived.T[:, [1, 2, 0, 2, 0, 1]].ravel()
    answers = Answers(None, None, np.full(squares.size, 2), np.log(1 / 3), None)
    odds = np.exp(-loss.of_answers(near, far, answers)).reshape(-1, 3)
    return (1 - lapse.reshape(-1, 1)) * odds / odds.sum(axis=1, keepdims=True) + lapse.reshape(-1, 1) / 3
