"""Matrices in cells of text, and the names along the two sides of any matrix."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from qoe_cli.data.checks import FEWEST_ITEMS
from qoe_cli.data.files.blame import one_of
from qoe_cli.data.files.formats.grid import HEAD, Grid, Matrix
from qoe_cli.data.files.formats.squares import BY_PERSON, MOST_COLUMNS_OF_JUDGMENTS, in_array, items_of
from qoe_cli.data.files.names.matching import counterparts
from qoe_cli.data.files.names.spelling import MISSING, as_numbers, tidy_ids
from qoe_cli.data.files.shape.header import are_placeholders, below_title, counts_from
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, listing

NEARLY_SYMMETRIC = 0.25  # as `asymmetry`, which is a half for unrelated triangles
SHARED_NAMES = 0.8  # of those along one side, which must be along the other too
MARGINS = ("total", "sum", "mean", "average", "all", "grand total")
GAPS = (*MISSING, "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "x", "X", "*")


def refuse_too_many_items(raw: bytes) -> None:
    """From three lines of a text, since its cells would take gigabytes."""
    if raw.count(b"\n") >= limits.ITEMS_IN_MATRIX:
        first, second, *_, last = (
            line.decode(errors="replace") for line in (raw[:500_000] + raw[-500_000:]).strip().splitlines()
        )
        n_numbers = max(sum(map(_is_number, re.split(r"[,;\s]", line)[1:])) for line in (second, last))
        n_items = min(n_numbers + _is_number(re.split(r"[,;\s]", first)[0]), raw.count(b"\n") + 1)
        limits.enforce(n_items, limits.ITEMS_IN_MATRIX, "items in a matrix")


def in_cells(grid: Grid, is_expected: bool, layout: str | None) -> list[Matrix]:
    """A square or a triangle of numbers, with names along both sides, one or neither. Otherwise none."""
    n_rows, width = grid.cells.shape
    if is_expected and (found := _of_several_people(grid.cells.iloc[below_title(grid) :], layout)):
        return found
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


def _of_several_people(cells: pd.DataFrame, layout: str | None) -> list[Matrix]:
    """One person's matrix under another's, or each person's pairs in a row or a column."""
    (n_rows, width), stack = cells.shape, []
    if layout not in BY_PERSON and n_rows > width > 4 and not n_rows % width:
        own = [_in_order(each, True) for each in np.split(cells.to_numpy(object), n_rows // width)]
        stack = [matrix._replace(person=str(number)) for number, matrix in enumerate(own, 1) if matrix and all(own)]
    if stack and all(asymmetry(each.numbers, given(each.numbers)[0]) < NEARLY_SYMMETRIC for each in stack):
        return stack
    # Along one side may stand the people's names, or the numbers that pandas and R add.
    sides = [list(cells.iloc[0, 1:]), list(cells.iloc[1:HEAD, 0])]
    top, left = (counts_from(each, 0, 1, 2) or not any(map(_is_number_or_gap, each)) for each in sides)
    body = cells.iloc[int(top) :, int(left) :]
    could_be_other = body.shape[1] < 4 or abs(n_rows - width) <= 1 or items_of(max(body.shape)) <= 4
    if layout not in BY_PERSON and (could_be_other or not all(map(_is_number_or_gap, body.iloc[0]))):
        return stack if width > MOST_COLUMNS_OF_JUDGMENTS else []
    if layout not in BY_PERSON and top and not counts_from(sides[0], 0, 1, 2):
        return []  # Its headings may name the pairs, or anything else.
    found = in_array(_numbers(body.to_numpy(object), list(body.index), list(body.columns + 1)), "", True, 0, layout)
    edges = [list(cells.iloc[int(top) :, 0])] * left + [list(cells.iloc[0, int(left) :])] * top
    people = next((edge for edge in edges if len(set(edge)) == len(found)), [each.person for each in found])
    return [each._replace(person=person) for each, person in zip(found, people, strict=True)]


def as_on_the_left(left: Sequence[str], top: Sequence[str]) -> list[str] | None:
    """The names along the top in the spelling of the left side. None unless most of them are there."""
    tidy = tidy_ids({*left, *top})
    own = {tidy[name]: name for name in left}
    # R turns a name's blanks into dots, and puts X before a number.
    own |= {"X" * name[:1].isdigit() + re.sub(r"[^\w.]", ".", name): own[name] for name in own} | own
    found = counterparts([tidy[name] for name in top], list(own))
    spelled = [own.get(ours or "", name) for ours, name in zip(found, top, strict=True)]
    is_shared = len({*spelled} & {*left}) >= max(FEWEST_ITEMS, SHARED_NAMES * max(len(left), len(top)) - 1)
    return spelled if is_shared else None


def aligned(matrix: Matrix, is_strict: bool = True) -> Matrix:
    """With its columns in the order of its rows. Unless `is_strict`, a name may be along one side only."""
    if not matrix.top:
        return matrix
    if not (top := as_on_the_left(matrix.names, matrix.top)):
        is_numbered = any(are_placeholders(each) or counts_from(each, 0, 1) for each in (matrix.names, [*matrix.top]))
        if is_numbered or not asymmetry(matrix.numbers, given(matrix.numbers)[0]):
            return matrix._replace(top=())
        may_be_piles = np.isin(matrix.numbers[np.isfinite(matrix.numbers)], range(len(matrix.names))).all()
        raise InputError(
            f"its rows ({listing(matrix.names, 3)}) and its columns ({listing(matrix.top, 3)}) have different names. "
            "A matrix needs the same along both sides."
            + f" If each column is a person's sorting, say so:{one_of('layout', ['piles_by_person'])}"
            * bool(may_be_piles)
        )
    rows, columns = pd.Index(matrix.names), pd.Index(top)
    for side in (side for side in (rows, columns) if side.has_duplicates):
        raise InputError(f"its matrix has '{side[side.duplicated()][0]}' twice along one side.")
    only_rows, only_columns = rows.difference(columns), columns.difference(rows)
    # A triangle may leave out its empty row and its empty column, which are at opposite ends.
    if is_strict and not any({*only_rows} <= {rows[end]} and {*only_columns} <= {columns[-1 - end]} for end in (0, -1)):
        unmatched = listing([*only_rows, *only_columns])
        raise InputError(f"these names are along only one side of its matrix: {unmatched}. Spell them alike on both.")
    for name in (name for name in (rows[-1], columns[-1]) if is_strict and name.casefold() in MARGINS):
        raise InputError(f"its matrix ends with '{name}'. Remove that row or column, or rename the item.")
    names = rows.union(columns, sort=False)
    numbers = pd.DataFrame(matrix.numbers, rows, columns).reindex(index=names, columns=names)
    return matrix._replace(numbers=numbers.to_numpy(), names=list(names), top=())


def given(numbers: np.ndarray) -> tuple[np.ndarray, bool]:
    """The cells off the diagonal that hold a value, and whether one triangle was only filled with zeros."""
    is_given, below = np.isfinite(numbers), np.tri(len(numbers), k=-1, dtype=bool)
    np.fill_diagonal(is_given, False)
    for triangle in (below, below.T):
        if is_given[triangle].any() and not numbers[triangle & is_given].any() and numbers[triangle.T & is_given].any():
            return is_given & ~triangle, True
    return is_given, False


def asymmetry(numbers: np.ndarray, is_given: np.ndarray) -> float:
    """The share of the variance that lies in the differences between the triangles. Rounding counts as none."""
    both = is_given & is_given.T & ~np.tri(len(numbers), dtype=bool)
    upper, lower = numbers[both].astype(float), numbers.T[both]
    if np.array_equal(upper, lower):
        return 0.0
    unit = np.abs(upper).max() or 1
    within, between = np.mean(((upper - lower) / unit) ** 2), np.var((upper + lower) / unit)
    return float(within / (within + between)) if within > 1e-6 * between else 0.0


def _named(cells: np.ndarray) -> Matrix | None:
    """The same names along the top and the left, in any order."""
    header, side = cells[0], cells[1:, 0]
    # R gives its row names no heading.
    corner, header = ("", header[:-1]) if header[0] == side[0] != "" and header[-1] == "" else (header[0], header[1:])
    body, left, top = cells[1:, 1:][side != ""][:, header != ""], list(side[side != ""]), list(header[header != ""])
    if (_is_number(corner) and not _are_names(corner, top, body)) or not as_on_the_left(left, top):
        return None
    return Matrix(_numbers(body, left, top), left, corner, top=top)


def _are_names(corner: str, top: list[str], body: np.ndarray) -> bool:
    """A matrix without names also has its first row down its left side, but those are values like the others."""
    count = min(len(top), len(body), HEAD)
    numbers = as_numbers(pd.Series([corner, *top[:count], *body[:count, :count].ravel()], dtype="str"))
    names, values = numbers[1 : count + 1], numbers[count + 1 :].reshape(count, count)
    is_apart = np.isfinite(values) & ~np.eye(count, dtype=bool)
    if len(set(top)) < max(len(top), FEWEST_ITEMS) or np.isnan(names).any() or not is_apart.any():
        return False
    own, others = np.diagonal(values), values[is_apart]
    if (np.isnan(own).all() or not np.ptp(own)) and own[0] != numbers[0]:
        return True
    if (not (names % 1).any() and (others % 1).any()) or own.any():
        return bool((others % 1).any() > (names % 1).any() or names.min() > max(2 * others.max(), numbers[0]))
    # As an item's distances, they would make triangles with the others that cannot be.
    sides = np.sort([np.broadcast_to(each, values.shape)[is_apart] for each in (names, names[:, None], values)], axis=0)
    is_even = np.allclose(np.diff(names, 2), 0)
    return bool(
        np.mean(sides[2] > 1.5 * (sides[0] + sides[1])) > (0.05 if is_even else 0.2) or names.min() > 2 * others.max()
    )


def _in_order(cells: np.ndarray, is_expected: bool) -> Matrix | None:
    """Rows and columns that have the same order, and names along one side at most."""
    has_header, has_left = (not all(map(_is_number_or_gap, each[1:])) for each in (cells[0], cells[:, 0]))
    has_header = has_header or (has_left and counts_from(list(cells[0, 1:]), 0, 1) and len(cells) == cells.shape[1])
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
    return Matrix(numbers, names, top=list(cells[0, 1:]) if has_header and has_left and cells[0, -1] else ())


def _numbers(body: np.ndarray, rows: list, columns: list) -> np.ndarray:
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


def _is_number(text: str) -> bool:
    try:
        float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return False
    return True


def _is_number_or_gap(text: str) -> bool:
    return text in GAPS or _is_number(text)
