"""The columns beside the question: catch trials, participants, trials and the split."""

import re

import numpy as np
import pandas as pd

from qoe_cli.data.checks import loosely
from qoe_cli.data.files.answers import FALSE, TRUE
from qoe_cli.data.files.sheet import MISSING, Sheet
from qoe_cli.data.files.spelling import as_numbers, tidy_ids
from qoe_cli.data.judgments import Notice
from qoe_cli.errors import InputError, counted, listing

NEGATED = re.compile(r"no[nt]?[\W_]*(a[\W_]+)?(catch|attention)")
LONG_TRIAL = 200  # rows; 100 from one screen is choosing 10 of 20
COUNTER_SHARE = 0.7  # of rows whose trial number is one more than the last
MOST_GROUPS = 12
NOBODY = "(unknown)"


def set_aside_catch_trials(sheet: Sheet) -> None:
    # A column that names kinds of trial may say anything. One that marks catch trials must be understood.
    for role in (role for role in ("catch", "kind") if role in sheet):
        is_catch, title = sheet.convert(role, _is_catch, bool), sheet.titles[role]
        unclear = sheet.convert(role, _is_unclear, bool) & sheet.kept
        if role == "catch" and unclear.any() and not is_catch.any():
            raise InputError(
                f"{sheet.where(int(unclear.argmax()))}: '{title}' is '{sheet.cells[role][unclear].iloc[0]}', not true "
                f"or false. Keep the real trials with 'dataset.where={{{title}:VALUE}}' dataset.columns.catch=_"
            )
        if role == "catch" and len(words := sheet.cells[role][unclear].unique()) > 1:
            sheet.warnings.append(f"The rows where '{title}' is {listing(words)} were taken as real trials.")
        sheet.set_aside(is_catch, "catch trial")


def set_aside_rejected_work(sheet: Sheet) -> None:
    """MTurk's results keep the assignments that the requester rejected."""
    if "status" in sheet:
        is_rejected = sheet.convert("status", lambda text: _word(text) == "rejected", bool)
        sheet.set_aside(is_rejected, "trial", " of rejected assignments")


def subjects(sheet: Sheet) -> tuple[np.ndarray, list[str]]:
    """Each row's participant, among those who have a judgment. It is -1 for the rows of anybody else."""
    if "subject" not in sheet:
        return np.zeros(len(sheet.cells), np.int32), []
    subject, names = _numbered(sheet, "subject", blank=NOBODY)
    if NOBODY in names:
        blank = np.count_nonzero(subject[sheet.kept] == names.index(NOBODY))
        sheet.warnings.append(f"{counted(blank, 'row')} without a participant (merged cells?) count as one, {NOBODY}.")
    return subject, names


def groups(sheet: Sheet, subject: np.ndarray) -> tuple[np.ndarray | None, list[str], int]:
    """Each row's group, the groups' names, and `Judgments.groups_per_person`."""
    if "group" not in sheet:
        return None, [], 1
    group, names = _numbered(sheet, "group", blank=None)
    if len(names) > MOST_GROUPS:
        sheet.notes.append(Notice(f"Did not use '{sheet.titles['group']}', which has over {MOST_GROUPS} groups."))
        return None, [], 1
    by_person = pd.Series(group[sheet.kept]).where(lambda each: each >= 0).groupby(subject[sheet.kept])
    if by_person.nunique().max() > 1:
        return group, names, len(names) + 1
    # A person's group is often written in their first row alone.
    group[sheet.kept] = by_person.transform("first").fillna(-1)
    if names and (n_without := by_person.count().eq(0).sum()):
        sheet.notes.append(Notice(f"Left {counted(n_without, 'participant')} without a group out of the groups."))
    return group, names, 1


def _numbered(sheet: Sheet, role: str, blank: str | None) -> tuple[np.ndarray, list[str]]:
    codes, texts = pd.factorize(sheet.cells[role])
    tidy = tidy_ids(set(texts[np.unique(codes[sheet.kept])]))
    name_of = {text: name or blank for text, name in tidy.items() if blank or name not in MISSING}
    if role == "group":
        # A stray "Old" among "old" would be a group of its own, and make the design look like one within people.
        first_spelling: dict[str, str] = {}
        name_of = {
            text: first_spelling.setdefault(loosely(tidy[text]), tidy[text]) for text in texts if text in name_of
        }
    names = sorted(set(filter(None, name_of.values())))
    place = {name: number for number, name in enumerate(names)}
    return np.array([place.get(name_of.get(text) or "", -1) for text in texts], np.int32)[codes], names


def trials(sheet: Sheet, subject: np.ndarray, is_typed: bool) -> np.ndarray:
    """Trial numbers often start again for each participant and file. A row without one is its own trial."""
    row = np.cumsum(sheet.kept, dtype=np.int32) - 1
    if "trial" not in sheet:
        return row
    label, subject = sheet.cells["trial"], np.where(sheet.kept, subject, 0)
    keys = pd.DataFrame({"file": sheet.file, "subject": subject, "label": label, "own": np.where(label == "", row, 0)})
    trial = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    longest = np.bincount(trial).max()
    steps = pd.to_numeric(label, errors="coerce").groupby([sheet.file, subject]).diff().dropna()
    if longest > 1 and len(steps) and (steps == 1).mean() > COUNTER_SHARE and not (steps == 0).any():
        sheet.notes.append(f"'{sheet.titles['trial']}' counts the rows of each block, so it does not group them.")
        return row
    if longest == 1 and is_typed:
        return row  # The same trials, numbered as they were when typed columns hid this one.
    if longest > LONG_TRIAL or label.nunique() * 20 < longest:
        sheet.warnings.append(f"One trial has {longest:,} rows. If '{sheet.titles['trial']}' names a block, rename it.")
    return trial


def is_test(sheet: Sheet) -> np.ndarray:
    if "split" not in sheet:
        return np.zeros(len(sheet.cells), bool)
    return sheet.convert("split", lambda text: _word(text) in ("test", "testing", *TRUE), bool)


def asked_after(sheet: Sheet) -> np.ndarray | None:
    """A first round lacks the column, so its cells are empty in a folder of rounds."""
    return np.nan_to_num(as_numbers(sheet.cells["asked_after"].astype("str"))) if "asked_after" in sheet else None


def _is_catch(text: str) -> bool:
    word = _word(text)
    return word in (*TRUE, "y", "x", "check") or bool(re.search("catch|attention", word) and not NEGATED.match(word))


def _is_unclear(text: str) -> bool:
    return not (_is_catch(text) or text in MISSING or _word(text) in (*FALSE, "n") or NEGATED.match(_word(text)))


def _word(text: str) -> str:
    return text.casefold().removesuffix(".0")
