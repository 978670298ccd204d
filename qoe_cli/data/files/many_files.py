"""The tables of several files as one sheet."""

import os
import re
from collections import defaultdict
from pathlib import PurePath

import numpy as np
import pandas as pd

from qoe_cli.data.files.grid import Grid
from qoe_cli.data.files.header import FEW_VALUES, Table
from qoe_cli.data.files.layouts import EXTRA_ROLES
from qoe_cli.data.files.sheet import Sheet
from qoe_cli.errors import InputError, listing

SIDE_IN_NAME = re.compile(r"(?<![a-z])(train|test)(ing|set)?(?![a-z])", re.IGNORECASE)


def joined_files(tables: dict[str, Table], grids: dict[str, Grid], skip_bad_rows: bool, n_files: int) -> Sheet:
    """Several files are the two sides of a split if their names say so, and otherwise a participant each.

    `n_files` counts those too that `dataset.where` left no row of.
    """
    (first_name, first), frames = next(iter(tables.items())), []
    stems = {name: PurePath(name).stem for name in tables}
    sides = {name: match[1].lower() for name, stem in stems.items() if (match := SIDE_IN_NAME.search(stem))}
    is_split = len(sides) == len(tables) and len(set(sides.values())) == 2
    own_names = stems if len(set(stems.values())) == len(stems) else _below_common_folder(list(tables))
    usual = {"votes": "1"} if any("votes" in each.cells for each in tables.values()) else {}
    for name, table in tables.items():
        if table.layout != first.layout or _question_roles(table) != _question_roles(first):
            raise InputError(f"{name} and {first_name} have different layouts. Read one kind of file at a time.")
        implied = {"split": sides[name]} if is_split else {}
        if n_files > 1 + is_split:
            implied["subject"] = SIDE_IN_NAME.sub("", own_names[name]).strip("_- ./") if is_split else own_names[name]
        defaults = implied | usual
        frames.append(table.cells.assign(**{role: text for role, text in defaults.items() if role not in table.cells}))

    cells = pd.concat(frames).fillna("")
    sheet = Sheet(
        cells.reset_index(drop=True),
        {role: title for table in tables.values() for role, title in table.titles.items()},
        file=np.repeat(np.arange(len(frames), dtype=np.int32), [len(frame) for frame in frames]),
        line=cells.index.to_numpy(),
        places=[f"{name}, {grid.row_word}" for name, grid in grids.items()],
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


def _question_roles(table: Table) -> set[str]:
    return {name.partition(".")[0] for name in table.titles} - set(EXTRA_ROLES)


def _below_common_folder(names: list[str]) -> dict[str, str]:
    common = os.path.commonpath(names)
    return {name: PurePath(name).relative_to(common).with_suffix("").as_posix() for name in names}


def unused_columns(tables: dict[str, Table], n_rows: int) -> dict[str, list[str]]:
    """The columns without a role that have a few distinct values, as one of conditions or of observers has."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    many = set()
    for table in tables.values():
        for title, few in table.unused.items():
            values[title] |= dict.fromkeys(few or [])
            many |= set() if few else {title}
    most = min(FEW_VALUES, n_rows / 2)
    return {
        title: list(each) for title, each in values.items() if title not in many and 1 < len(each.keys() - {""}) <= most
    }
