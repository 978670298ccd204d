"""The tables of several files as one sheet."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli.data.files.formats.grid import EmptyFileError, Grid
from qoe_cli.data.files.roles.layouts import EXTRA_ROLES
from qoe_cli.data.files.roles.sheet import Sheet
from qoe_cli.data.files.roles.table import Table
from qoe_cli.data.judgments import Notice
from qoe_cli.support.errors import InputError, listing

SIDE_IN_NAME = re.compile(r"(?<![a-z])(train|test)(ing|set)?(?![a-z])", re.IGNORECASE)
FEWEST_IN_A_SITTING = 10


@dataclass
class EmptyFiles:
    """A participant who gives up at once leaves a file without rows. It is a broken row of its folder."""

    are_skipped: bool
    n_files: int
    names: list[str] = field(default_factory=list)

    @contextmanager
    def passed_over(self, name: str) -> Iterator[None]:
        try:
            yield
        except EmptyFileError as error:
            if self.n_files == 1:
                raise
            if not self.are_skipped:
                raise InputError(f"{error} Skip such files with dataset.skip_bad_rows=true") from error
            self.names.append(name)


def joined_files(tables: dict[str, Table], grids: dict[str, Grid], skip_bad_rows: bool, n_files: int) -> Sheet:
    """Several files are the two sides of a split if their names say so, and otherwise a participant each.

    So is each line that holds many trials. `n_files` counts those too that have no row left.
    """
    (first_name, first), frames, is_sitting = next(iter(tables.items())), [], []
    stems = {name: PurePath(name).stem for name in tables}
    sides = {name: match[1].lower() for name, stem in stems.items() if (match := SIDE_IN_NAME.search(stem))}
    is_split = len(sides) == len(tables) and len(set(sides.values())) == 2
    own_names = stems if len(set(stems.values())) == len(stems) else _below_common_folder(list(tables))
    usual = {"votes": "1"} if any("votes" in each.cells for each in tables.values()) else {}
    for name, table in tables.items():
        if table.layout != first.layout or _question_roles(table) != _question_roles(first):
            raise InputError(f"{name} and {first_name} have different layouts. Read one kind of file at a time.")
        implied: dict[str, Any] = {"split": sides[name]} if is_split else {}
        own_name = SIDE_IN_NAME.sub("", own_names[name]).strip("_- ./") if is_split else own_names[name]
        cells, has_many_files = table.cells, n_files > 1 + is_split
        if has_many_files:
            implied["subject"] = own_name
        is_sitting.append(
            table.has_a_line_per_sitting and _lines_are_sittings(cells.index, n_files if has_many_files else 1)
        )
        if is_sitting[-1]:
            implied["subject"] = f"{own_name} " * has_many_files + cells.index.astype("str")
        if "subject" in cells and (cells["subject"] == "").all():
            cells = cells.drop(columns="subject")
        if is_sitting[-1] and "subject" not in cells:
            table.notes.append(Notice(f"No column names the participants, so each {grids[name].row_word} is one."))
        frames.append(cells.assign(**{role: text for role, text in (implied | usual).items() if role not in cells}))

    cells = pd.concat(frames).fillna("")
    file = np.repeat(np.arange(len(frames), dtype=np.int32), [len(frame) for frame in frames])
    own_line = np.where(np.array(is_sitting)[file], cells.index, 0)
    sheet = Sheet(
        cells.reset_index(drop=True),
        {role: title for table in tables.values() for role, title in table.titles.items()},
        file=file,
        sitting=np.cumsum((np.diff(file, prepend=0) != 0) | (np.diff(own_line, prepend=0) != 0), dtype=np.int32),
        line=cells.index.to_numpy(),
        places=[f"{name}, {grids[name].row_word}" for name in tables],
        skip_bad_rows=skip_bad_rows,
        notes=[note for table in tables.values() for note in table.notes],
    )
    alike = defaultdict(list)
    for name, table in tables.items() if len(tables) > 1 else ():
        alike[pd.util.hash_pandas_object(table.cells, index=False).sum()].append(name)
    sheet.warnings += [
        f"{listing(names, 3)} hold the same rows, and all are counted." for names in alike.values() if len(names) > 1
    ][:3]
    ragged, causes = (
        np.concatenate([each.cells.index.isin(each.ragged.index) for each in tables.values()]),
        [*tables.values()],
    )
    sheet.reject(ragged, lambda row: causes[sheet.file[row]].ragged[sheet.line[row]])
    return sheet


def _lines_are_sittings(lines: pd.Index, n_files: int) -> bool:
    """In a folder with a file per participant, a line with a few trials is only a screen or a block."""
    n_lines = len(lines) if lines.is_unique else lines.nunique()
    return len(lines) > n_lines > n_files and (n_files == 1 or len(lines) >= FEWEST_IN_A_SITTING * n_lines)


def _question_roles(table: Table) -> set[str]:
    return {name.partition(".")[0] for name in table.titles if not name.startswith("rival")} - set(EXTRA_ROLES)


def _below_common_folder(names: list[str]) -> dict[str, str]:
    common = os.path.commonpath(names)
    return {name: PurePath(name).relative_to(common).with_suffix("").as_posix() for name in names}
