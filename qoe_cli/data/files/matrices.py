"""Matrices of similarities, dissimilarities or confusions: finding them in arrays and in cells of text."""

import re
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli.data.files.grid import Grid, Matrix
from qoe_cli.data.files.sheet import MISSING
from qoe_cli.data.files.spelling import as_numbers, tidy_ids
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, listing

# A square table with no more columns than this may be a few judgments, unless dataset.values says otherwise.
MOST_COLUMNS_OF_JUDGMENTS = 6
FEWEST_ITEMS = 3
SHARED_NAMES = 0.8  # of those along one side, which must be along the other too
MARGINS = ("total", "sum", "mean", "average", "all", "grand total")
GAPS = (*MISSING, "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "x", "X", "*")


def in_array(array: np.ndarray, heading: str = "", is_expected: bool = False, names: Any = None) -> list[Matrix]:
    """One matrix, SciPy's condensed form of one, or a stack of either with one per person. Otherwise none."""
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3:
        return []
    fewest = FEWEST_ITEMS if is_expected or array.ndim == 3 else MOST_COLUMNS_OF_JUDGMENTS + 1
    if array.ndim == 3 and array.shape[0] == array.shape[1] and not _is_stacked_first(array):
        array = np.moveaxis(array, 2, 0)  # as MATLAB and R stack them
    if array.ndim > 1 and array.shape[-1] == array.shape[-2]:
        squares = list(array) if array.ndim == 3 else [array]
    elif array.ndim == 1 or (array.ndim == 2 and is_expected):
        condensed = array.T if array.ndim == 2 and not _n_items(array.shape[1]) else array
        squares = list(map(_square, np.atleast_2d(condensed))) if _n_items(condensed.shape[-1]) else []
    else:
        return []
    if not squares or len(squares[0]) < fewest:
        return []
    limits.enforce(len(squares[0]), limits.ITEMS_IN_MATRIX, "items in a matrix")
    if names is not None and len(names) not in (0, len(squares[0])):
        raise InputError(f"it has {len(names):,} names for a matrix of {len(squares[0]):,} items.")
    people = [str(number + 1) for number in range(len(squares))] if len(squares) > 1 else [""]
    labels = [] if names is None else [str(name).strip() for name in names]
    return [Matrix(square, labels, heading, person) for square, person in zip(squares, people, strict=True)]


def in_cells(grid: Grid, is_expected: bool) -> list[Matrix]:
    """A square or a triangle of numbers, with names along both sides, one or neither. Otherwise none."""
    n_rows, width = grid.cells.shape
    if is_expected and width > MOST_COLUMNS_OF_JUDGMENTS and n_rows > width and not n_rows % width:
        # One person's matrix under another's.
        own = [_in_order(each, True) for each in np.split(grid.cells.to_numpy(object), n_rows // width)]
        if all(own):
            return [matrix._replace(person=str(number)) for number, matrix in enumerate(own, 1) if matrix]
    if n_rows > 2 * width + 5 or width < FEWEST_ITEMS:
        return []
    cells = grid.cells.to_numpy(object)
    cells = cells[:, (cells != "").any(axis=0).argmax() :]
    if not any(map(_is_number_or_gap, cells[1:, -1])) and all(map(_is_number_or_gap, cells[1:, 0])):
        cells = np.roll(cells, 1, axis=1)  # Parquet keeps the row names last.
    for top in range(min(5, len(cells) - FEWEST_ITEMS + 1)):
        if matrix := _named(cells[top:]) or _in_order(cells[top:], is_expected):
            return [matrix]
        if np.count_nonzero(cells[top] != "") > 2:
            break  # It is no title.
    return []


def _named(cells: np.ndarray) -> Matrix | None:
    """The same names along the top and the left, in any order."""
    header, left, body = list(cells[0]), list(cells[1:, 0]), cells[1:, 1:]
    # R gives its row names no heading.
    corner, header = ("", header[:-1]) if header[0] == left[0] != "" and header[-1] == "" else (header[0], header[1:])
    if _is_number(corner):
        return None
    tidy = tidy_ids({*header, *left})
    # R turns a name's blanks into dots, and puts X before a number.
    as_in_rows = {spelled(tidy[name]): tidy[name] for name in left for spelled in (_as_r_heading, str)}
    tidy |= {name: as_in_rows.get(tidy[name], tidy[name]) for name in header}
    columns, rows = (pd.Index([tidy[name] for name in each]) for each in (header, left))
    body, rows, columns = body[rows != ""][:, columns != ""], rows[rows != ""], columns[columns != ""]
    shared = len(set(rows) & set(columns))
    if shared < max(FEWEST_ITEMS, SHARED_NAMES * max(len(rows), len(columns)) - 1):
        return None
    for side in (side for side in (rows, columns) if side.has_duplicates):
        raise InputError(f"its matrix has '{side[side.duplicated()][0]}' twice along one side.")
    only_rows, only_columns = rows.difference(columns), columns.difference(rows)
    # A triangle may leave out its empty row and its empty column, which are at opposite ends.
    if not any({*only_rows} <= {rows[end]} and {*only_columns} <= {columns[-1 - end]} for end in (0, -1)):
        unmatched = listing([*only_rows, *only_columns])
        raise InputError(f"these names are along only one side of its matrix: {unmatched}. Spell them alike on both.")
    for name in (name for name in (rows[-1], columns[-1]) if name.casefold() in MARGINS):
        raise InputError(f"its matrix ends with '{name}'. Remove that row or column, or rename the item.")
    names = rows.union(columns, sort=False)
    numbers = pd.DataFrame(_numbers(body, list(rows), list(columns)), rows, columns).reindex(index=names, columns=names)
    return Matrix(numbers.to_numpy(), list(names), corner)


def _in_order(cells: np.ndarray, is_expected: bool) -> Matrix | None:
    """Rows and columns that have the same order, and names along one side at most."""
    has_header, has_left = (not all(map(_is_number_or_gap, each[1:])) for each in (cells[0], cells[:, 0]))
    if not (has_header or has_left) and len(cells) == cells.shape[1] + 1 and len({*cells[0]} - {""}) == len(cells[0]):
        has_header = True  # The names are numbers.
    body = cells[int(has_header) :, int(has_left) :]
    if has_header and not has_left and body.shape[1] == len(body) + 1:
        has_left, body = True, body[:, 1:]  # numbered rows
    if has_left and len(body) == body.shape[1] + 1 and (body[0] == "").all():
        body = np.pad(body, [(0, 0), (0, 1)], constant_values="")  # a triangle without its diagonal
    if len(body) != body.shape[1] or len(body) <= (FEWEST_ITEMS if is_expected else MOST_COLUMNS_OF_JUDGMENTS):
        return None
    if np.mean([_is_number_or_gap(cell) for cell in body[:: len(body) // 10 + 1].flat]) < SHARED_NAMES:
        return None
    names = list(cells[int(has_header) :, 0] if has_left else cells[0] if has_header else [])
    places = names or [f"number {place + 1}" for place in range(len(body))]
    numbers, below = _numbers(body, places, places), np.tri(len(body), k=-1, dtype=bool)
    if np.isnan(numbers[:, ::-1][below]).all() and np.isfinite(numbers[0]).all():
        # An upper triangle whose rows all begin at the left.
        numbers = np.array([np.roll(row, shift) for shift, row in enumerate(numbers)])
    for is_lower, empty in ((True, below.T), (False, below)):
        if not (has_header and has_left) and np.isnan(numbers[empty]).all() and not _has_diagonal(numbers, ~empty):
            if names:
                raise InputError(
                    "its triangle has no diagonal, so it needs one more name, in a row or column of its own."
                )
            return Matrix(np.pad(numbers if is_lower else numbers.T, [(1, 0), (0, 1)], constant_values=np.nan), [])
    return Matrix(numbers, names)


def _numbers(body: np.ndarray, rows: list[str], columns: list[str]) -> np.ndarray:
    limits.enforce(len(body), limits.ITEMS_IN_MATRIX, "items in a matrix")
    texts = pd.Series(body.ravel(), dtype="str")
    numbers = as_numbers(texts)
    for cell in np.flatnonzero(~np.isfinite(numbers) & ~texts.isin(GAPS).to_numpy())[:1]:
        row, column = divmod(cell, body.shape[1])
        raise InputError(
            f"its matrix has '{texts[cell]}' in row {rows[row]} and column {columns[column]}. "
            "Write a number there, or nothing."
        )
    return numbers.reshape(body.shape)


def _has_diagonal(triangle: np.ndarray, is_inside: np.ndarray) -> bool:
    """Without one, a triangle has a row fewer than it has items, and ordinary values along its edge."""
    edge, others = np.diagonal(triangle), triangle[is_inside & ~np.eye(len(triangle), dtype=bool)]
    if np.isnan(edge).all() or not np.ptp(edge[np.isfinite(edge)]) or np.nanmax(edge) < np.nanmin(others) / 4:
        return True
    if np.nanmax(edge) < np.nanmin(others) or np.nanmin(edge) > np.nanmax(others):
        raise InputError("it is a triangle, which may or may not have its diagonal. Put the names along both sides.")
    return False


def _as_r_heading(name: str) -> str:
    return "X" * name[:1].isdigit() + re.sub(r"[^\w.]", ".", name)


def _is_number(text: str) -> bool:
    try:
        float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return False
    return True


def _is_number_or_gap(text: str) -> bool:
    return text in GAPS or _is_number(text)


def _is_stacked_first(array: np.ndarray) -> bool:
    """With as many people as items, it is the matrices that are symmetric."""
    return array.shape[1] == array.shape[2] and not np.allclose(array, array.swapaxes(0, 1), equal_nan=True)


def _n_items(n_pairs: int) -> int:
    count = (1 + isqrt(1 + 8 * n_pairs)) // 2
    return count if count * (count - 1) == 2 * n_pairs else 0


def _square(condensed: np.ndarray) -> np.ndarray:
    """R's dist, MATLAB's pdist and SciPy's list the pairs in the same order."""
    count = _n_items(len(condensed))
    limits.enforce(count, limits.ITEMS_IN_MATRIX, "items in a matrix")
    square = np.full((count, count), np.nan, np.result_type(condensed, np.float32))
    square[~np.tri(count, dtype=bool)] = condensed
    return square
