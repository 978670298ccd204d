"""What every container is read into: cells of text, with the header still among them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qoe_cli.support import limits
from qoe_cli.support.errors import InputError

# The header, and any title above it, are looked for in this many rows.
HEAD = 50
ROWS_AT_ONCE = 20_000


class EmptyFileError(InputError):
    """A file without a row, as a participant leaves one who gives up at once."""


class Matrix(NamedTuple):
    """A value for each pair of items, or NaN."""

    numbers: np.ndarray
    names: list[str]  # or none, if the items are only numbered
    heading: str = ""
    person: str = ""
    top: Sequence[str] = ()  # the names of the columns, until they are put in the order of the rows


@dataclass(frozen=True, eq=False)
class Grid:
    """A file as cells of text, before any column has a meaning."""

    cells: pd.DataFrame  # trimmed text in columns 0, 1, ...; no empty rows; indexed by the line that held the row
    counts: np.ndarray | None = None  # of each row's cells, where rows can be ragged
    extents: np.ndarray | None = None  # and without the empty ones at its end
    row_word: str = "row"
    # What the container itself says of its contents.
    layout: str | None = None
    first_id: int | None = None
    names: list[str] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)
    matrices: list[Matrix] = field(default_factory=list)  # in place of cells
    ends_with_answer: bool = False
    notes: list[str] = field(default_factory=list)

    def take(self, rows: np.ndarray) -> "Grid":
        counts, extents = (None if each is None else each[rows] for each in (self.counts, self.extents))
        return replace(self, cells=self.cells[rows], counts=counts, extents=extents)

    @cached_property
    def head(self) -> list[list[str]]:
        """The rows that may hold the header, without the empty cells at their ends."""
        rows = self.cells.iloc[:HEAD].to_numpy().tolist()
        return [row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)] for row in rows]


def from_rows(rows: Iterable[Sequence[str]], row_word: str) -> Grid:
    """Rows of any lengths. They are taken in batches, so that only the finished cells take memory."""
    remaining, first_line, width = iter(rows), 1, 0
    parts: list[tuple[np.ndarray, np.ndarray, np.ndarray, list[pa.Array]]] = []
    while batch := list(islice(remaining, ROWS_AT_ONCE)):
        lists = pa.array(batch, pa.large_list(pa.large_string()))
        counts, raw = pc.list_value_length(lists).to_numpy(), lists.flatten()
        cells, ends = pc.utf8_trim_whitespace(raw), np.cumsum(counts)
        starts = ends - counts
        filled = np.concatenate([[-1], np.flatnonzero(pc.binary_length(cells).to_numpy())])
        extents = np.maximum(filled[np.searchsorted(filled, ends) - 1] + 1 - starts, 0)
        # A quoted cell may hold line breaks, which push every later row down.
        breaks = np.concatenate([[0], np.cumsum(pc.count_substring(raw, "\n").to_numpy())])
        if row_word != "line":
            breaks[:] = 0
        lines = first_line + np.arange(len(counts)) + breaks[starts]
        first_line += len(counts) + int(breaks[-1])

        lines, starts, counts, extents = (values[extents > 0] for values in (lines, starts, counts, extents))
        if not width and len(lines):
            # The rows of a triangle grow, but one stray long line must not widen the whole table.
            width = int(max(extents[:HEAD].max(), extents[extents <= 2 * np.median(extents) + 2].max()))
        limits.enforce(width * (len(lines) + sum(len(part[0]) for part in parts)), limits.CELLS, "cells")
        if len(lines):
            columns = [cells.take(pa.array(starts + each, mask=counts <= each)).fill_null("") for each in range(width)]
            parts.append((lines.astype(np.int32), counts.astype(np.int32), extents.astype(np.int32), columns))
    if not parts:
        return Grid(pd.DataFrame(), np.zeros(0, int), np.zeros(0, int), row_word)
    lines, counts, extents = (np.concatenate([part[field] for part in parts]) for field in range(3))
    table = {each: pd.array(pa.chunked_array([part[3][each] for part in parts]), "str") for each in range(width)}
    return Grid(pd.DataFrame(table, index=lines), counts, extents, row_word)


def from_frame(frame: pd.DataFrame, named: bool = True, lines: np.ndarray | None = None) -> Grid:
    """A table whose columns have types. Their names, if they mean anything, become row 0."""
    limits.enforce(frame.size, limits.CELLS, "cells")
    cells = pd.DataFrame({number: _as_text(frame.iloc[:, number]) for number in range(frame.shape[1])})
    cells = cells.set_axis(np.arange(1, len(cells) + 1) if lines is None else lines)
    if named:
        header = pd.DataFrame([[str(name).strip() for name in frame.columns]], dtype="str")
        cells = pd.concat([header, cells])
    return Grid(cells[(cells != "").any(axis=1)])


def from_matrices(matrices: list[Matrix]) -> Grid:
    return Grid(pd.DataFrame(), matrices=matrices)


def from_array(array: np.ndarray, answers: np.ndarray | None = None) -> Grid:
    if array.dtype.names:
        return from_frame(pd.DataFrame(array.ravel()))
    if array.ndim != 2:
        raise InputError(f"it holds an array of shape {array.shape}, not a row for each judgment.")
    rows, columns = array.shape
    if max(rows, columns) < 4:
        raise InputError(
            f"it holds a {rows} x {columns} array. The judgments could be its rows or its columns, "
            "and are too few to fit either way."
        )
    # Three or four rows of many columns can only be judgments stored sideways.
    frame = pd.DataFrame(array.T if rows in (3, 4) and columns > 10 else array)
    if answers is None:
        return from_frame(frame, named=False)
    return replace(from_frame(frame.assign(answer=answers), named=False), ends_with_answer=True)


def _as_text(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        column = column.map(_cell_text, na_action="ignore")
    if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all() and column.abs().max() < 2**53:
        column = column.astype("Int64")
    if column.dtype.kind in "iu":
        column = pd.Series(pd.array(pa.array(column).cast(pa.large_string()), "str"))
    return column.astype("str").fillna("").str.strip().reset_index(drop=True)


def _cell_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return repr(value.tolist()) if isinstance(value, np.ndarray) else str(value)
