"""A file's matrices as a table with a row for each pair."""

import numpy as np
import pandas as pd

from qoe_cli.data.files.direction import by_heading, by_same_items
from qoe_cli.data.files.grid import Matrix
from qoe_cli.data.files.header import Table
from qoe_cli.data.files.layouts import Layout
from qoe_cli.data.judgments import Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.support.randomness import stream

MATRIX = Layout("matrix")


def as_table(matrices: list[Matrix], first_id: int, may_be_confusions: bool, is_only_file: bool) -> Table:
    """The diagonal says which way the values run. It is kept only in a table of confusions."""
    frames, directions, asymmetries, notes = [], set(), [], []
    for matrix in matrices:
        numbers = np.where(np.isfinite(matrix.numbers), matrix.numbers, np.nan)
        is_given, is_filled_with_zeros = _given(numbers)
        if not is_given.any():
            raise InputError("its matrix has no numbers off the diagonal.")
        asymmetry = _asymmetry(numbers, is_given)
        own, others = np.diagonal(numbers), numbers[is_given]
        # Zeros may only fill a triangle, or the diagonal of counts in which other cells are 0 too.
        is_filler = not np.nan_to_num(own).any() and (is_filled_with_zeros or (others == 0).mean() > 0.1)
        said = {by_heading(matrix.heading), None if is_filler else by_same_items(own, others)} - {None}
        are_counts = asymmetry > 0 and not (others % 1).any() and by_heading(matrix.heading) is None
        directions.add(said.pop() if len(said) == 1 and not are_counts else None)
        if (are_counts or is_only_file) and may_be_confusions:
            is_given = np.isfinite(numbers)
            notes += [Notice("Counted each empty cell of the matrix as 0.")] * (not is_given.all())
        elif asymmetry:
            asymmetries.append(asymmetry)
        else:
            is_given &= ~(is_given.T & np.tri(len(numbers), dtype=bool))
        first, second = _sampled(is_given, limits.PAIRS_OF_A_MATRIX // len(matrices))
        names = pd.array(matrix.names or [str(number + first_id) for number in range(len(numbers))], "str")
        frame = pd.DataFrame({"item1": names.take(first), "item2": names.take(second), "value": numbers[first, second]})
        frames.append(frame.assign(subject=matrix.person) if matrix.person else frame)
        if len(frame) < is_given.sum():
            notes.append(Notice(f"Fitted {len(frame):,} of a matrix's {is_given.sum():,} values, drawn at random."))

    if asymmetries:
        notes.append(
            Notice(
                f"The matrix is not symmetric: {np.mean(asymmetries):.1%} of its variance lies between its triangles. "
                "A map has one distance for a pair, so both were fitted, and they were held out together."
            )
        )
    cells, known = pd.concat(frames, ignore_index=True), directions - {None}
    titles = dict.fromkeys(cells, "the matrix")
    direction = known.pop() if len(known) == 1 else None
    return Table(MATRIX, cells, titles, pd.Series([], dtype=object), notes, high_means_alike=direction)


def _given(numbers: np.ndarray) -> tuple[np.ndarray, bool]:
    """The cells off the diagonal that hold a value, and whether one triangle was only filled with zeros."""
    is_given, below = np.isfinite(numbers), np.tri(len(numbers), k=-1, dtype=bool)
    np.fill_diagonal(is_given, False)
    for triangle in (below, below.T):
        if is_given[triangle].any() and not numbers[triangle & is_given].any() and numbers[triangle.T & is_given].any():
            return is_given & ~triangle, True
    return is_given, False


def _asymmetry(numbers: np.ndarray, is_given: np.ndarray) -> float:
    """The share of the variance that lies in the differences between the triangles."""
    both = is_given & is_given.T & ~np.tri(len(numbers), dtype=bool)
    upper, lower = numbers[both].astype(float, copy=False), numbers.T[both]
    if np.allclose(upper, lower, rtol=1e-6, atol=1e-12):
        return 0.0
    within = np.mean((upper - lower) ** 2) / 4
    return float(within / (within + np.var(upper + lower) / 4))


def _sampled(is_given: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
    """Hundreds of pairs for each item fix its place as well as thousands do."""
    cells = np.flatnonzero(is_given)
    if len(cells) > most:
        cells = np.sort(stream(0, "matrix").choice(cells, most, replace=False, shuffle=False))
    return np.divmod(cells, len(is_given))
