"""The matrices that an array of numbers holds."""

from math import isqrt

import numpy as np

from qoe_cli.data.checks import FEWEST_ITEMS
from qoe_cli.data.files.blame import one_of
from qoe_cli.data.files.formats.grid import Matrix
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError

# A square table with no more columns than this may be a few judgments, unless dataset.values says otherwise.
MOST_COLUMNS_OF_JUDGMENTS = 6
# The layouts of an array that has each person's pairs in condensed form.
BY_PERSON = ("row_per_person", "column_per_person")


def in_array(
    array: np.ndarray, heading: str = "", is_expected: bool = False, n_names: int = 0, layout: str | None = None
) -> list[Matrix]:
    """One matrix, SciPy's condensed form of one, or a stack of either with one per person. Otherwise none."""
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3:
        return []
    fewest = FEWEST_ITEMS if is_expected or array.ndim == 3 else MOST_COLUMNS_OF_JUDGMENTS + 1
    if array.ndim == 3 and array.shape[0] == array.shape[1] and not _is_stacked_first(array):
        array = np.moveaxis(array, 2, 0)  # as MATLAB and R stack them
    if array.ndim > 1 and array.shape[-1] == array.shape[-2] and layout not in BY_PERSON:
        squares = list(array) if array.ndim == 3 else [array]
    elif array.ndim == 1 or (array.ndim == 2 and (is_expected or layout in BY_PERSON)):
        squares = list(map(_square, _by_person(np.atleast_2d(array), n_names, layout)))
    else:
        return []
    if not squares or len(squares[0]) < fewest:
        return []
    limits.enforce(len(squares[0]), limits.ITEMS_IN_MATRIX, "items in a matrix")
    people = [str(number + 1) for number in range(len(squares))] if len(squares) > 1 else [""]
    return [Matrix(square, [], heading, person) for square, person in zip(squares, people, strict=True)]


def items_of(n_pairs: int) -> int:
    """How many items have just so many pairs, or 0."""
    count = (1 + isqrt(1 + 8 * n_pairs)) // 2
    return count if count * (count - 1) == 2 * n_pairs else 0


def _by_person(array: np.ndarray, n_names: int, layout: str | None) -> np.ndarray:
    ways = {name: each for name, each in zip(BY_PERSON, (array, array.T), strict=True) if items_of(each.shape[1])}
    # Rows are the usual place for people, so a few long ones are not the pairs of four items.
    is_usual = array.shape[1] > len(array) <= MOST_COLUMNS_OF_JUDGMENTS
    likely = [name for name, each in ways.items() if each.shape[1] > FEWEST_ITEMS and (each is array or not is_usual)]
    named = [name for name, each in ways.items() if items_of(each.shape[1]) == n_names]
    if len(fitting := [layout] if layout in ways else named or likely or list(ways)) > 1:
        readings = " or ".join(f"{len(each)} people and {items_of(each.shape[1])} items" for each in ways.values())
        raise InputError(f"its array could hold {readings}. Say which:{one_of('layout', BY_PERSON)}")
    return ways[fitting[0]] if fitting else array[:0]


def _is_stacked_first(array: np.ndarray) -> bool:
    """With as many people as items, it is the matrices that are symmetric."""
    return array.shape[1] == array.shape[2] and not np.allclose(array, array.swapaxes(0, 1), equal_nan=True)


def _square(condensed: np.ndarray) -> np.ndarray:
    """R's dist, MATLAB's pdist and SciPy's list the pairs in the same order."""
    count = items_of(len(condensed))
    limits.enforce(count, limits.ITEMS_IN_MATRIX, "items in a matrix")
    square = np.full((count, count), np.nan, np.result_type(condensed, np.float32))
    square[~np.tri(count, dtype=bool)] = condensed
    return square
