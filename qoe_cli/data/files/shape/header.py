"""Where a table's header is, and which column each heading stands over."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from qoe_cli.data.files.blame import lacking
from qoe_cli.data.files.formats.grid import HEAD, Grid
from qoe_cli.data.files.names.spelling import plain_name
from qoe_cli.data.judgments import Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, counted

# What R, pandas and spreadsheets call columns that have no names.
PLACEHOLDER = re.compile(r"(v|x|var|col|column|unnamed)\d+")
CELLS_SAMPLED, ROWS_SAMPLED = 500_000, 5000


def positions_of(name: str, header: list[str]) -> list[int]:
    """Where a heading is, whatever its case and punctuation. A final # stands for any number."""
    plain, places = plain_name(name) or name, _places_by_plain_name(tuple(header))
    if name.endswith("#") and name not in header:
        numbered = [cell for cell in places if cell.startswith(plain) and cell[len(plain) :].isdigit()]
        found = [place for cell in numbered for place in places[cell]]
        return sorted(found, key=lambda place: (len(header[place]), header[place]))
    found = places.get(plain, [])
    return [place for place in found if header[place] == name] or list(found)


def find_header(grid: Grid, names: list[str], key: str) -> int:
    """The first row that has all these headings."""
    for row, header in enumerate(grid.head):
        if all(positions_of(name, header) for name in names):
            return row
    raise lacking(key, names, max(grid.head, key=len))


def below_title(grid: Grid) -> int:
    """The first row of the table. A title has a cell or two, and R's header has one fewer than the rows."""
    widths = [len(row) for row in grid.head]
    usual = int(np.median(widths))
    return next(row for row, width in enumerate(widths) if width >= min(usual, max(2, usual - 1), 4))


def under_header(grid: Grid, top: int) -> pd.DataFrame:
    """A table of items: the rows below `top`, with its cells as their headings."""
    header, body = grid.cells.iloc[top].tolist(), grid.cells.iloc[top + 1 :]
    header[0] = header[0].removeprefix("#").strip()  # as numpy.savetxt writes it
    if grid.counts is not None and grid.extents is not None and len(body):
        n_names, extents = grid.counts[top], grid.extents[top + 1 :]
        # R gives its row names no heading. Under a heading for names, it is the last one that is missing.
        is_named = plain_name(header[0]) in ("id", "name", "item") and not has_row_numbers(grid, top + 1)
        if (grid.counts[top + 1 :] == n_names + 1).all() and (extents > n_names).any() and not is_named:
            header = ["", *header[:-1]]
        elif (long := extents > n_names).any():
            raise InputError(
                f"{grid.row_word} {body.index[long][0]} has {extents[long][0]} cells, and the header has "
                f"{counted(n_names, 'name')}. Add the missing name, or quote the cell."
            )
    return body.set_axis(header, axis=1).reset_index(drop=True)


def with_header(grid: Grid, header: list[str], body: pd.DataFrame, *notes: str) -> Grid:
    """A new table from the same file. Its rows keep the numbers of the lines that they came from."""
    limits.enforce(body.size, limits.CELLS, "cells")
    cells = pd.concat([pd.DataFrame([header], dtype="str"), body.set_axis(range(len(header)), axis=1)])
    return replace(grid, cells=cells, counts=None, extents=None, notes=[*grid.notes, *map(Notice, notes)])


def is_header(grid: Grid, row: int, columns: list[int] | None = None) -> bool:
    """A judgment's items come up again further down in `columns`, and a header's words do not.

    If it is not known which columns hold items, a few words may come up again, as when a cell names a column.
    """
    words = grid.head[row]
    if grid.cells.index[row] == 0 or (words[0] == "" and counts_from(words[1:], 0)):
        return True
    if counts_from(words, 0):
        return not grid.cells.iloc[row + 1 :].isin(["0", "0.0"]).any(axis=None)
    words = [word for word in words if word]
    if are_placeholders(words) and len(grid.cells) == row + 1:
        return True
    if pd.to_numeric(pd.Series(words), errors="coerce").notna().all():
        return False
    if columns is None:
        below = set(grid.cells.iloc[row + 1 : row + 1 + CELLS_SAMPLED // grid.cells.shape[1]].to_numpy().ravel())
        return sum(word in below for word in words) < len(words) / 2
    own = [word for word in grid.cells[columns].iloc[row] if word]
    return not grid.cells[columns].iloc[row + 1 :].isin(own).any(axis=None)


def has_row_numbers(grid: Grid, start: int = HEAD // 2, consecutive: bool = False) -> bool:
    start = min(start, len(grid.cells) // 2 + 1)
    steps = pd.to_numeric(grid.cells[0].iloc[start : start + HEAD], errors="coerce").diff().iloc[1:]
    return len(steps) > 0 and bool(((steps == 1) if consecutive else (steps > 0)).all())


def counts_from(cells: list[str], *bases: int) -> bool:
    """As pandas and R number rows and columns that have no names."""
    return any(cells == [str(number + base) for number in range(len(cells))] for base in bases)


def are_placeholders(words: list[str]) -> bool:
    return all(PLACEHOLDER.fullmatch(plain_name(word)) for word in words)


@lru_cache(128)
def _places_by_plain_name(header: tuple[str, ...]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, cell in enumerate(header):
        places[plain_name(cell) or cell].append(place)
    return places
