"""The tables of one kind to judgments: their items, their people and their rows."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.data import tasks
from qoe_cli.data.checks import loosely, spelled_alike
from qoe_cli.data.files.formats.grid import Grid
from qoe_cli.data.files.names.items import Item, identify, natural_order
from qoe_cli.data.files.names.spelling import INTEGER, MISSING, tidy_ids
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles import extras
from qoe_cli.data.files.roles.conduct import catch_scores, conduct, first_sides
from qoe_cli.data.files.roles.questions import Questions, read_questions
from qoe_cli.data.files.roles.sheet import EMPTY, Sheet
from qoe_cli.data.files.roles.sides import with_sides
from qoe_cli.data.files.roles.table import Table
from qoe_cli.data.files.roles.trials import trials
from qoe_cli.data.files.roles.unused import unused_columns
from qoe_cli.data.files.roles.values import Valued, holds_values, read_values
from qoe_cli.data.files.roles.votes import read_votes
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.support.errors import InputError, counted, listing
from qoe_cli.support.memory import release_freed_memory


class Part(NamedTuple):
    data: Judgments
    items: list[Item]
    levels: list[str]  # for those that the list of items gives none


def read_part(
    sheet: Sheet,
    tables: dict[str, Table],
    grid: Grid,
    reading: Reading,
    listed: list[Item],
    is_only_kind: bool,
    wanted: Collection[str] | None,
) -> Part:
    """`grid` is that of the first table. Only the items that are `wanted` are kept, if it names any."""
    table, listed = next(iter(tables.values())), listed or list(map(Item, grid.names))
    sheet.listed = {item.id or item.name for item in listed}
    extras.set_aside_rejected_work(sheet)
    extras.set_aside_catch_trials(sheet)
    extras.set_aside_typed_gaps(sheet, reading.missing or [])
    asked: Questions | Valued
    if holds_values(table):
        asked, votes = read_values(sheet, table, reading, is_only_kind), None
    else:
        asked, votes = read_questions(sheet, table.layout, reading), read_votes(sheet)
    _reject_missing_codes(sheet, asked)
    warnings = sheet.settle()
    if not sheet.kept.any():
        raise InputError(f"{listing(tables, 3)}: no judgments are left. {' '.join(sheet.notes + warnings)}")

    first_ids = (reading.first_id, table.layout.first_id, grid.first_id)
    first_id = next((each for each in first_ids if each is not None), None)
    items, ids, number = _items(sheet, asked, listed, first_id)
    shown = tidy_ids({name for each in tables.values() for name in each.items}).values()
    if without := sorted(set(shown) - set(ids), key=natural_order):
        warnings.append(f"These items have no values, and so get no coordinates: {listing(without)}.")
    if wanted:
        is_wanted = np.array([item.name in wanted for item in items] + [True])
        sheet.set_aside(~is_wanted[number[asked.rows]].all(axis=1), "row", " of other sets of items")
        items, ids = list(compress(items, is_wanted)), list(compress(ids, is_wanted))
        number = np.where(is_wanted[number] & (number != EMPTY), is_wanted.cumsum(dtype=np.int32)[number] - 1, EMPTY)
    names = [item.name for item in items]
    warnings += _case_variants(sheet, number[asked.rows], names)
    sheet.notes += [Notice(f"Took '{name}' as an item's name, not as a gap.") for name in names if name in MISSING]
    release_freed_memory(len(sheet.cells))
    subject, subjects = extras.subjects(sheet)
    group, groups, groups_per_person = extras.groups(sheet, subject, "group" in (reading.columns or ()))

    if isinstance(asked, Valued):
        kept = np.flatnonzero(sheet.kept)
        member = (
            subject
            if group is None or groups_per_person == 1
            else subject * groups_per_person + group % groups_per_person
        )
        data, rows = asked.build(names, number[asked.rows[kept]], member[kept], subject[kept])
        origin, behaviour = kept[rows], conduct(sheet, subject, subjects, asked.catch_scores)
        data, by_side = replace(data, is_test=extras.is_test_by_trial(sheet, origin, data.trial)), False
    else:
        assert votes is not None
        data, source = _of_choices(
            sheet, asked, votes, names, number, trials(sheet, subject, asked.rows, table.layout.is_typed)
        )
        data, by_side = with_sides(data, asked, source, reading.chosen == "far"), asked.answers_by_side
        origin, behaviour = (
            source[data.answer],
            conduct(sheet, subject, subjects, catch_scores(asked), first_sides(asked)),
        )
    asked_after, unused = extras.asked_after(sheet), unused_columns(tables, sheet, by_side)
    data = replace(
        data,
        subject=subject[origin] if subjects else data.subject,
        subjects=subjects,
        group=None if group is None else group[origin],
        groups=groups,
        asked_after=None if asked_after is None else asked_after[origin],
        groups_per_person=groups_per_person,
        conduct=behaviour,
        unused=unused,
        notes=tuple(sheet.notes),
        warnings=(*warnings, *sheet.warnings, *data.warnings),
    )
    return Part(data, items, _levels(ids, grid))


def _of_choices(
    sheet: Sheet, questions: Questions, votes: np.ndarray, names: list[str], number: np.ndarray, trial: np.ndarray
) -> tuple[Judgments, np.ndarray]:
    """And the row of the sheet that gave each answer."""
    # Where votes were counted, each option that has any gives an answer with that option first.
    source, option = (each.astype(np.int32) for each in np.nonzero(votes * sheet.kept[:, None]))
    rows = number[questions.rows[source]]
    if option.any():
        rows[:, -votes.shape[1] :] = tasks.chosen_first(rows[:, -votes.shape[1] :], option)
    implied, is_test = questions.implied(rows, source), extras.is_test(sheet)[source]
    return tasks.judgments(names, implied, votes[source, option], trial[source], None, is_test), source


def _levels(ids: list[str], grid: Grid) -> list[str]:
    """The physical levels that the file holds for the ids 1, 2, ... Without them, an item's id is its level."""
    by_id = {str(number): level for number, level in enumerate(grid.levels, 1)}
    return [by_id[each] for each in ids] if by_id.keys() >= set(ids) else ids


def _reject_missing_codes(sheet: Sheet, questions: Questions | Valued) -> None:
    """Among ids that are all numbers, -1 and NA mark gaps, unless they are listed as items."""
    texts = {number: questions.vocabulary[number] for number in _used(sheet, questions)}
    if not all(INTEGER.fullmatch(text) or text in MISSING for text in texts.values()):
        return
    codes = [
        number for number, text in texts.items() if (text in MISSING or text[0] == "-") and text not in sheet.listed
    ]
    if codes and any(map(INTEGER.fullmatch, texts.values())):
        is_code = np.isin(questions.rows, codes)

        def cause(row: int) -> str:
            code = texts[questions.rows[row][is_code[row]][0]]
            return f"id {code} looks like a missing-value code (if it is an item, list it in dataset.item_file)"

        sheet.reject(is_code.any(axis=1), cause)


def _items(
    sheet: Sheet, questions: Questions | Valued, listed: list[Item], first_id: int | None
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


def _used(sheet: Sheet, questions: Questions | Valued) -> list[int]:
    is_used = np.zeros(len(questions.vocabulary) + 1, bool)
    is_used[questions.rows[sheet.kept]] = True
    return np.flatnonzero(is_used[:EMPTY]).tolist()


def _case_variants(sheet: Sheet, rows: np.ndarray, names: list[str]) -> list[str]:
    groups = spelled_alike(names, loosely)
    if not groups:
        return []
    uses = np.bincount(rows[rows != EMPTY])
    rarer = [index for group in groups for index in sorted(group, key=uses.__getitem__)[:-1]]
    first = int(np.argmax(np.isin(rows, rarer).any(axis=1) & sheet.kept))
    examples = listing(" / ".join(names[index] for index in group) for group in groups)
    only_case = all(len({names[index].casefold() for index in group}) == 1 for group in groups)
    how = "case" if only_case else "case, letter form or a final period"
    differ = "differs" if len(rarer) == 1 else "differ"
    return [
        f"{counted(len(rarer), 'name')} {differ} from others only by {how}, first in {sheet.where(first)}: {examples}. "
        "They are kept as separate items."
    ]
