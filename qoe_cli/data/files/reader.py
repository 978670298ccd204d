"""Files, or a table in memory, to judgments."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Literal

import numpy as np
import pandas as pd

from qoe_cli.data import tasks
from qoe_cli.data.checks import loosely
from qoe_cli.data.files import extras
from qoe_cli.data.files.answers import Coding
from qoe_cli.data.files.containers import blaming, contents, read_grid
from qoe_cli.data.files.grid import Grid
from qoe_cli.data.files.header import Table, arrange
from qoe_cli.data.files.items import INTEGER, Item, identify, natural_order, read_item_file
from qoe_cli.data.files.layouts import EXTRA_ROLES, typed_layout
from qoe_cli.data.files.questions import Questions, read_questions
from qoe_cli.data.files.sheet import EMPTY, MISSING, Sheet
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.errors import InputError, counted, listing
from qoe_cli.support.paths import user_path

SIDE_IN_NAME = re.compile(r"(?<![a-z])(train|test)(ing|set)?(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """The user's say in how a file is read."""

    layout: str | None = None
    columns: dict | list | None = None
    answer: Coding | list | None = None
    variable: str | None = None
    item_file: str | None = None
    first_id: Literal[0, 1] | None = None
    skip_bad_rows: bool = False


def read(paths: list[Path], reading: Reading) -> Judgments:
    typed_layout(reading.layout, reading.columns)
    item_file = user_path(reading.item_file).resolve() if reading.item_file else None
    files, others = contents(paths, apart_from=item_file)
    data = from_grids({name: read_grid(name, files.pop(name), reading.variable) for name in list(files)}, reading)
    passed_over = [Notice(f"Passed over {counted(len(others), 'other file')}: {listing(others, 3)}.")] if others else []
    return replace(data, notes=(*data.notes, *passed_over))


def from_grids(grids: dict[str, Grid], reading: Reading) -> Judgments:
    typed, tables = typed_layout(reading.layout, reading.columns), {}
    for name, grid in grids.items():
        with blaming(name):
            tables[name] = arrange(grid, typed)
    layout, grid = next(iter(tables.values())).layout, next(iter(grids.values()))
    sheet = _join(tables, grids, reading.skip_bad_rows)

    extras.set_aside_catch_trials(sheet)
    questions = read_questions(sheet, reading.answer or layout.answer, layout.stale_answers)
    listed = read_item_file(user_path(reading.item_file)) if reading.item_file else list(map(Item, grid.names))
    _reject_missing_codes(sheet, questions, listed)
    votes = extras.votes(sheet)
    warnings = sheet.settle()
    if not sheet.kept.any():
        raise InputError(f"{listing(grids, 3)}: no judgments are left. {' '.join(sheet.notes + warnings)}")

    first_id = next((each for each in (reading.first_id, layout.first_id, grid.first_id) if each is not None), None)
    items, ids, number = _items(sheet, questions, listed, first_id)
    names = [item.name for item in items]
    levels = [item.level or "" for item in items] if any(item.level for item in items) else ids
    warnings += _case_variants(sheet, number[questions.rows], names)
    sheet.notes += [Notice(f"Took '{name}' as an item's name, not as a gap.") for name in names if name in MISSING]
    if unasked := sorted({item.name for item in listed} - set(names), key=natural_order):
        warnings.append(f"Listed but in no judgment, so given no coordinates: {listing(unasked)}.")

    # A second column of votes is for the other option, so it gives the row turned round.
    source, turned = np.nonzero(votes * sheet.kept[:, None])
    rows = number[questions.rows[source]]
    if turned.any():
        rows = np.where(turned[:, None], rows[:, [0, 2, 1]], rows)
    subject, subjects = extras.subjects(sheet)
    is_test = extras.is_test(sheet)[source]
    trial = extras.trials(sheet, subject)[source]
    data = tasks.judgments(names, questions.implied(rows, source), votes[source, turned], trial, None, is_test)
    return replace(
        data,
        subject=subject[source][data.answer],
        subjects=subjects,
        labels=[item.label for item in items] if any(item.label for item in items) else None,
        images=[item.image for item in items] if any(item.image for item in items) else None,
        levels=levels,
        notes=tuple(dict.fromkeys(sheet.notes)),
        warnings=(*warnings, *sheet.warnings),
    )


def _join(tables: dict[str, Table], grids: dict[str, Grid], skip_bad_rows: bool) -> Sheet:
    """Several files are the two sides of a split if their names say so, and otherwise a participant each."""
    (first_name, first), frames = next(iter(tables.items())), []
    stems = {name: PurePath(name).stem for name in tables}
    sides = {name: match[1].lower() for name, stem in stems.items() if (match := SIDE_IN_NAME.search(stem))}
    is_split = len(sides) == len(tables) and len(set(sides.values())) == 2
    own_names = stems if len(set(stems.values())) == len(stems) else _below_common_folder(list(tables))
    for name, table in tables.items():
        if (table.layout, table.titles.keys() - set(EXTRA_ROLES)) != (
            first.layout,
            first.titles.keys() - set(EXTRA_ROLES),
        ):
            raise InputError(f"{name} and {first_name} have different layouts. Read one kind of file at a time.")
        implied = {"split": sides[name]} if is_split else {}
        if len(tables) > 1 + is_split:
            implied["subject"] = SIDE_IN_NAME.sub("", own_names[name]).strip("_- ./") if is_split else own_names[name]
        defaults = implied | ({"votes": "1"} if any("votes" in each.cells for each in tables.values()) else {})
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


def _below_common_folder(names: list[str]) -> dict[str, str]:
    common = os.path.commonpath(names)
    return {name: PurePath(name).relative_to(common).with_suffix("").as_posix() for name in names}


def _reject_missing_codes(sheet: Sheet, questions: Questions, listed: list[Item]) -> None:
    """Among ids that are all numbers, -1 and NA mark gaps, unless they are listed as items."""
    texts = {number: questions.vocabulary[number] for number in _used(sheet, questions)}
    if not all(INTEGER.fullmatch(text) or text in MISSING for text in texts.values()):
        return
    known = {item.id or item.name for item in listed}
    codes = [number for number, text in texts.items() if (text in MISSING or text[0] == "-") and text not in known]
    if codes and any(map(INTEGER.fullmatch, texts.values())):
        is_code = np.isin(questions.rows, codes)

        def cause(row: int) -> str:
            code = texts[questions.rows[row][is_code[row]][0]]
            return f"id {code} looks like a missing-value code (if it is an item, list it in dataset.item_file)"

        sheet.reject(is_code.any(axis=1), cause)


def _items(
    sheet: Sheet, questions: Questions, listed: list[Item], first_id: int | None
) -> tuple[list[Item], list[str], np.ndarray]:
    """The items that occur, in order of name; their ids; and the place among them of each word of the vocabulary."""
    used = _used(sheet, questions)
    ids = [questions.vocabulary[number] for number in used]
    named: dict[int, str] = {}
    for role in ("anchor", "a", "b"):
        if f"{role}_name" in sheet:
            pairs = pd.DataFrame({"id": questions.words[role][:, 0], "name": sheet.cells[f"{role}_name"]})
            named |= dict(pairs[sheet.kept].drop_duplicates().to_numpy())
    names = [named.get(number, "") for number in used]
    if "" in names or len(set(names)) < len(names):
        names = ids
    items = identify(ids, names, listed, first_id) if listed else list(map(Item, names))

    ordered = sorted(set(items), key=lambda item: natural_order(item.name))
    if len(ordered) < len(items):
        raise InputError("Two spellings of one number, such as 7 and 07, are both used as ids.")
    place = {item: index for index, item in enumerate(ordered)}
    number = np.full(len(questions.vocabulary) + 1, EMPTY, np.int32)
    number[used] = [place[item] for item in items]
    id_of = dict(zip(items, ids, strict=True))
    return ordered, [id_of[item] for item in ordered], number


def _used(sheet: Sheet, questions: Questions) -> list[int]:
    is_used = np.zeros(len(questions.vocabulary) + 1, bool)
    is_used[questions.rows[sheet.kept]] = True
    return np.flatnonzero(is_used[:EMPTY]).tolist()


def _case_variants(sheet: Sheet, rows: np.ndarray, names: list[str]) -> list[str]:
    spellings = defaultdict(list)
    for index, name in enumerate(names):
        spellings[loosely(name)].append(index)
    groups = [group for group in spellings.values() if len(group) > 1]
    if not groups:
        return []
    uses = np.bincount(rows[rows != EMPTY])
    rarer = [index for group in groups for index in sorted(group, key=uses.__getitem__)[:-1]]
    first = int(np.argmax(np.isin(rows, rarer).any(axis=1) & sheet.kept))
    examples = listing(" / ".join(names[index] for index in group) for group in groups)
    only_case = all(len({names[index].casefold() for index in group}) == 1 for group in groups)
    how = "case" if only_case else "case, letter form or a final period"
    return [
        f"{counted(len(rarer), 'name')} differ from others only by {how}, first in {sheet.where(first)}: {examples}. "
        "They are kept as separate items."
    ]
