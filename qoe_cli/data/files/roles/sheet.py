"""The rows of all the files together, with a record of those that are set aside or broken, and why."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from qoe_cli.arrays import Array
from qoe_cli.data.files.names.spelling import groups_thousands, split_list, tidy_ids
from qoe_cli.data.judgments import Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, counted

EMPTY = -1


@dataclass(eq=False)
class Sheet:
    """The rows as text, while they are read. `kept` says which of them are still judgments."""

    cells: pd.DataFrame  # a column for each role
    titles: dict[str, str]
    file: np.ndarray
    line: np.ndarray
    sitting: np.ndarray  # a number for each file, or for each line that held a participant's trials
    places: list[str]  # for each file, what to put before a line number
    skip_bad_rows: bool
    listed: set[str] = field(default_factory=set)  # the ids and names in the list of items
    gaps: list = field(default_factory=list)  # the numbers that mark a missing value
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    first_broken: tuple[int, str] | None = None
    n_broken: int = 0

    @cached_property
    def kept(self) -> np.ndarray:
        return np.ones(len(self.cells), bool)

    def __contains__(self, role: str) -> bool:
        return role in self.cells or f"{role}.0" in self.cells

    def where(self, row: int) -> str:
        return f"{self.places[self.file[row]]} {self.line[row]}"

    def set_aside(self, rows: Array, noun: str, detail: str = "") -> None:
        if count := np.count_nonzero(rows & self.kept):
            self.notes.append(Notice(f"Set aside {counted(count, noun)}{detail}."))
            self.kept[rows] = False

    def reject(self, rows: Array, cause: Callable[[int], str]) -> None:
        broken = np.flatnonzero(rows & self.kept)
        if len(broken):
            first = int(broken[0])
            self.first_broken = min(filter(None, [self.first_broken, (first, cause(first))]))
            self.n_broken += len(broken)
            self.kept[broken] = False

    def settle(self) -> list[str]:
        """Refuse the first broken row, or return a warning of those skipped."""
        if self.first_broken is None:
            return []
        first = f"{self.where(self.first_broken[0])}: {self.first_broken[1]}."
        if self.n_broken > 0.9 * (self.n_broken + self.kept.sum()) > 9:
            raise InputError(f"{first} Nearly every row fails, so say what the columns mean, with dataset.columns")
        if not self.skip_bad_rows:
            count = counted(self.n_broken, "broken row")
            raise InputError(f"{first} Mend it, or drop the {count} with dataset.skip_bad_rows=true")
        return [f"Skipped {counted(self.n_broken, 'broken row')}. The first is {first}"]

    def convert(self, role: str, read: Callable[[str], object], dtype: type) -> np.ndarray:
        """A column's values, reading each distinct text once."""
        codes, texts = pd.factorize(self.cells[role])
        return np.array([read(text) for text in texts], dtype)[codes]

    def words(self, roles: list[str], list_roles: list[str]) -> tuple[dict[str, np.ndarray], list[str]]:
        """Each role as a matrix of numbers into one shared list of texts, packed left and padded with EMPTY."""
        columns = {name: pd.factorize(self.cells[name]) for name in self.cells if name.split(".")[0] in roles}
        # Names may hold separators. So what is a whole name in another column stays whole, and lists share one mark.
        listing = {name: texts for name, (_, texts) in columns.items() if name in list_roles}
        names = {text for name, (_, texts) in columns.items() if listing and name not in listing for text in texts}
        joined = "".join(text for texts in listing.values() for text in texts if text not in names and text[:1] != "[")
        mark = next((mark for mark in "|;," if mark in joined), "|")
        cells = {
            name: [split_list(text, mark) if name in listing and text not in names else [text] for text in texts]
            for name, (_, texts) in columns.items()
        }
        spelled = {text for lists in cells.values() for texts in lists for text in texts}
        limits.enforce(len(spelled), limits.ITEMS, "items")
        by_column = ({text for texts in lists for text in texts} for lists in cells.values())
        tidy = tidy_ids(spelled, any(map(groups_thousands, by_column)))
        vocabulary = sorted(set(tidy.values()) - {""})
        number = {text: index for index, text in enumerate(vocabulary)} | {"": EMPTY}

        parts: dict[str, list[np.ndarray]] = {role: [] for role in roles}
        for name, lists in cells.items():
            width = max(1, *map(len, lists))
            limits.enforce(width * len(self.cells), limits.CELLS, "cells")
            table = np.full((len(lists), width), EMPTY, np.int32)
            for row, texts in zip(table, lists, strict=True):
                row[: len(texts)] = [number[tidy[text]] for text in texts]
            parts[name.split(".")[0]].append(table[columns[name][0]])
        return {role: packed(np.hstack(matrices)) for role, matrices in parts.items()}, vocabulary


def packed(matrix: np.ndarray) -> np.ndarray:
    if matrix.shape[1] == 1:
        return matrix
    matrix = np.take_along_axis(matrix, np.argsort(matrix == EMPTY, axis=1, kind="stable"), axis=1)
    return matrix[:, : max(1, (matrix != EMPTY).any(axis=0).sum())]


def has_repeat(matrix: np.ndarray) -> np.ndarray:
    ordered = np.sort(matrix, axis=1)
    return ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != EMPTY)).any(axis=1)
