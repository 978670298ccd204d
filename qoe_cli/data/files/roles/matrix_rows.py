"""A file's matrices as a table with a row for each pair."""

import numpy as np
import pandas as pd

from qoe_cli.data.files import gaps
from qoe_cli.data.files.direction import by_heading, by_matrix
from qoe_cli.data.files.formats.grid import Matrix
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles.layouts import Layout
from qoe_cli.data.files.roles.table import Table
from qoe_cli.data.files.shape.matrices import aligned, asymmetry, given
from qoe_cli.data.judgments import Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.support.randomness import stream

MATRIX = Layout("matrix")


def as_table(matrices: list[Matrix], first_id: int, reading: Reading, is_only_file: bool) -> Table:
    """The diagonal says which way the values run. It is kept only in a table of confusions."""
    frames, directions, asymmetries, notes, listed = [], set(), [], [], set()
    typed_gaps = gaps.as_typed(reading.missing or [])
    for matrix in map(aligned, matrices):
        numbers = np.where(np.isfinite(matrix.numbers) & ~np.isin(matrix.numbers, typed_gaps), matrix.numbers, np.nan)
        is_given, is_filled_with_zeros = given(numbers)
        if not is_given.any():
            notes.append(Notice(f"The matrix of {matrix.person} is empty."))
            continue
        uneven = asymmetry(numbers, is_given)
        said = {by_heading(matrix.heading), by_matrix(numbers, is_given, is_filled_with_zeros)} - {None}
        are_counts = uneven > 0 and not (numbers[is_given] % 1).any() and by_heading(matrix.heading) is None
        directions.add(said.pop() if len(said) == 1 and not are_counts else None)
        if (are_counts or is_only_file) and reading.values == "confusion":
            is_given = np.isfinite(numbers)
            notes += [Notice("Counted each empty cell of the matrix as 0.")] * (not is_given.all())
        elif uneven:
            asymmetries.append(uneven)
        else:
            is_given &= ~(is_given.T & np.tri(len(numbers), dtype=bool))
        first, second = _sampled(is_given, limits.PAIRS_OF_A_MATRIX // len(matrices))
        names = pd.array(matrix.names or [str(number + first_id) for number in range(len(numbers))], "str")
        frame = pd.DataFrame({"item1": names.take(first), "item2": names.take(second), "value": numbers[first, second]})
        listed |= set(names)
        frames.append(frame.assign(subject=matrix.person) if matrix.person else frame)
        if len(frame) < is_given.sum():
            notes.append(Notice(f"Fitted {len(frame):,} of a matrix's {is_given.sum():,} values, drawn at random."))

    if not frames:
        raise InputError("its matrix has no numbers off the diagonal.")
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
    return Table(MATRIX, cells, titles, pd.Series([], dtype=object), notes, high_means_alike=direction, items=listed)


def _sampled(is_given: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
    """Hundreds of pairs for each item fix its place as well as thousands do."""
    cells = np.flatnonzero(is_given)
    if len(cells) > most:
        cells = np.sort(stream(0, "matrix").choice(cells, most, replace=False, shuffle=False))
    return np.divmod(cells, len(is_given))
