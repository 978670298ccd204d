"""Ways to turn a file's table into one row per trial, before its columns get their roles."""

import re

import numpy as np
import pandas as pd

from qoe_cli.data.files.blame import lacking, naming
from qoe_cli.data.files.formats.grid import Grid
from qoe_cli.data.files.names.spelling import as_code, plain_name
from qoe_cli.data.files.roles.layouts import SEVERAL
from qoe_cli.data.files.shape.header import find_header, positions_of, with_header
from qoe_cli.data.judgments import Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, counted, listing


def kept_where(grids: dict[str, Grid], where: dict) -> tuple[dict[str, Grid], str]:
    """The rows that `dataset.where` keeps, and a note of how many it left out. A file with none left is dropped."""
    wanted = {str(name): list(map(str, each if isinstance(each, list) else [each])) for name, each in where.items()}
    kept, n_left_out = {}, 0
    present: dict[str, dict[str, str]] = {name: {} for name in wanted}
    for file, grid in grids.items():
        with naming(file):
            top = find_header(grid, list(wanted), "dataset.where")
        header, keeps = grid.head[top], np.ones(len(grid.cells), bool)
        for name, values in wanted.items():
            codes, texts = pd.factorize(grid.cells[positions_of(name, header)[0]].iloc[top + 1 :])
            present[name] |= {as_code(text): text for text in texts}
            keeps[top + 1 :] &= np.isin(list(map(as_code, texts)), list(map(as_code, values)))[codes]
        n_left_out += int(np.count_nonzero(~keeps))
        if keeps[top + 1 :].any():
            kept[file] = grid.take(keeps)

    for name, values in wanted.items():
        for value in (value for value in values if as_code(value) not in present[name]):
            raise InputError(
                f"dataset.where: no row has {name} = '{value}'. It has: {listing(present[name].values())}."
            )
    if not kept:
        raise InputError("dataset.where: no row meets all its conditions.")
    rule = " and ".join(f"{name} is {' or '.join(values)}" for name, values in wanted.items())
    return kept, Notice(f"Kept the rows where {rule}, and left out {counted(n_left_out, 'row')}.")


def repeated_along_rows(grid: Grid, columns: dict) -> Grid:
    """Where `dataset.columns` has names such as Input.left#, each number is a trial of its own."""
    names = [name for role, name in columns.items() if role not in SEVERAL and isinstance(name, str) and "#" in name]
    if not names or any(name in header for name in names for header in grid.head):
        return grid
    top = next((row for row, header in enumerate(grid.head) if _numbered(names[0], header)), 0)
    header, body = grid.head[top], grid.cells.iloc[top + 1 :]
    places = {name: _numbered(name, header) for name in names}
    numbers = sorted({number for each in places.values() for number in each})
    for name, each in places.items():
        if missing := [name.replace("#", str(number)) for number in numbers or [1] if number not in each]:
            raise lacking("dataset.columns", missing, header)

    used = {place for each in places.values() for place in each.values()}
    others = [place for place in range(len(header)) if place not in used]
    limits.enforce(len(body) * len(numbers) * (len(others) + len(names)), limits.CELLS, "cells")
    trials = pd.concat(
        body[[*others, *(places[name][number] for name in names)]].set_axis([*others, *names], axis=1)
        for number in numbers
    )
    trials = trials[(trials[names] != "").any(axis=1)].sort_index(kind="stable")
    note = f"Read up to {counted(len(numbers), 'trial')} from each row."
    return with_header(grid, [*(header[place] for place in others), *names], trials, note)


def _numbered(name: str, header: list[str]) -> dict[int, int]:
    """The place of the column for each number that # can stand for."""
    before, _, after = map(plain_name, name.partition("#"))
    matches = [re.fullmatch(rf"{re.escape(before)}(\d{{1,9}}){re.escape(after)}", plain_name(cell)) for cell in header]
    return {int(match[1]): place for place, match in enumerate(matches) if match}
