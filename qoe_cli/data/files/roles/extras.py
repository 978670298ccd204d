"""The columns beside the question: catch trials, participants, groups and the split."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from qoe_cli.catalog.keys import advice
from qoe_cli.data.checks import loosely
from qoe_cli.data.files.names.spelling import MISSING, as_code, as_numbers, tidy_ids, without_zeros
from qoe_cli.data.files.roles.answers import FALSE, TRUE
from qoe_cli.data.files.roles.sheet import Sheet
from qoe_cli.data.judgments import Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, counted, listing

NEGATED = re.compile(r"no[nt]?[\W_]*(a[\W_]+)?(catch|attention)")
SHORTEST_SITTING = 5  # rows, on average. In a log where people take turns, the stretches are shorter.
NOBODY = "(unknown)"


def set_aside_catch_trials(sheet: Sheet) -> None:
    # A column that names kinds of trial may say anything. One that marks catch trials must be understood.
    for role in (role for role in ("catch", "kind") if role in sheet):
        is_catch, title = sheet.convert(role, _is_catch, bool), sheet.titles[role]
        unclear = sheet.convert(role, _is_unclear, bool) & sheet.kept
        if role == "catch" and unclear.any() and not is_catch.any():
            raise InputError(
                f"{sheet.where(int(unclear.argmax()))}: '{title}' is '{sheet.cells[role][unclear].iloc[0]}', not true "
                f"or false. Keep the real trials with {advice('dataset.where', {title: 'VALUE'})} "
                "dataset.columns.catch=_"
            )
        if role == "catch" and len(words := sheet.cells[role][unclear].unique()) > 1:
            sheet.warnings.append(f"The rows where '{title}' is {listing(words)} were taken as real trials.")
        sheet.set_aside(is_catch, "catch trial")


def set_aside_rejected_work(sheet: Sheet) -> None:
    """MTurk's results keep the assignments that the requester rejected."""
    if "status" in sheet:
        is_rejected = sheet.convert("status", lambda text: as_code(text) == "rejected", bool)
        sheet.set_aside(is_rejected, "trial", " of rejected assignments")


def set_aside_typed_gaps(sheet: Sheet, codes: list) -> None:
    """Those of `dataset.missing`, as they are written. Values and positions are compared as numbers later."""
    for role in ("answer", "odd", "central", "pile", "value" if "value" in sheet else "item2", "x", "y"):
        if codes and role in sheet.cells and sheet.cells[role].dtype == "str":
            is_gap = sheet.convert(role, lambda text: as_code(text) in [as_code(str(code)) for code in codes], bool)
            sheet.set_aside(is_gap, "row", f" where '{sheet.titles[role]}' marks a missing value")


def subjects(sheet: Sheet) -> tuple[np.ndarray, list[str]]:
    """Each row's participant, among those who have a judgment. It is -1 for the rows of anybody else."""
    if "subject" not in sheet:
        return np.zeros(len(sheet.cells), np.int32), []
    subject, names = _numbered(sheet, "subject", blank=NOBODY)
    if NOBODY in names:
        blank = np.count_nonzero(subject[sheet.kept] == names.index(NOBODY))
        sheet.warnings.append(f"{counted(blank, 'row')} without a participant (merged cells?) count as one, {NOBODY}.")
    if "split" not in sheet and "asked_after" not in sheet:
        _tell_of_sittings(sheet, subject[sheet.kept], names)
    return subject, names


def _tell_of_sittings(sheet: Sheet, subject: np.ndarray, names: list[str]) -> None:
    """A name that comes back in another file, row of trials or stretch of rows may be a second person's."""
    starts = np.diff(subject, prepend=-1) != 0
    if starts.sum() * SHORTEST_SITTING > len(subject):
        return
    sittings = np.bincount(subject[starts | (np.diff(sheet.sitting[sheet.kept], prepend=-1) != 0)])
    if len(again := np.flatnonzero(sittings > 1)):
        who = listing((f"{names[person]} ({sittings[person]})" for person in again), 5)
        sentence = (
            f"Some participants have several sittings, which count as one person's: {who}. "
            "If they are different people, give them different names."
        )
        # If most people came back, that is the study's design.
        (sheet.notes if len(again) > len(names) / 2 > 1 else sheet.warnings).append(Notice(sentence))


def groups(sheet: Sheet, subject: np.ndarray, is_typed: bool) -> tuple[np.ndarray | None, list[str], int]:
    """Each row's group, the groups' names, and `Judgments.groups_per_person`."""
    if "group" not in sheet:
        return None, [], 1
    group, names = _numbered(sheet, "group", blank=None)
    if is_typed:
        limits.enforce(len(names), limits.GROUPS, f"groups in '{sheet.titles['group']}'")
    if len(names) > limits.GROUPS:
        sheet.notes.append(Notice(f"Did not use '{sheet.titles['group']}', which has over {limits.GROUPS} groups."))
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
    # A stray "Old" among "old" would be a group of its own, and 7 another participant than 007.
    shared: Callable[[str], str] = loosely
    spelling: dict[str, str] = {}
    if role == "subject":
        are_two_people = _has_both_spellings_in_one_file(sheet, codes, [tidy.get(text, "") for text in texts])
        shared = str if are_two_people else without_zeros
    for text in (text for text in texts if text in name_of and tidy[text]):
        name_of[text] = spelling.setdefault(shared(tidy[text]), tidy[text])
    merged = sorted({name for name in tidy.values() if spelling.get(shared(name), name) != name})
    if merged and role == "subject":
        sheet.notes.append(
            Notice(f"Took participants whose ids lost or gained leading zeros as one: {listing(merged)}.")
        )
    names = sorted(set(filter(None, name_of.values())))
    place = {name: number for number, name in enumerate(names)}
    return np.array([place.get(name_of.get(text) or "", -1) for text in texts], np.int32)[codes], names


def _has_both_spellings_in_one_file(sheet: Sheet, codes: np.ndarray, names: list[str]) -> bool:
    """A spreadsheet strips the zeros from a whole file, so 007 and 7 in one file are two people."""
    if len(set(map(without_zeros, names))) == len(set(names)):
        return False
    used = pd.DataFrame({"file": sheet.file[sheet.kept], "id": np.array(names, object)[codes[sheet.kept]]})
    used = used.drop_duplicates()
    return bool(used.assign(id=used["id"].map(without_zeros)).duplicated().any())


def is_test(sheet: Sheet) -> np.ndarray:
    if "split" not in sheet:
        return np.zeros(len(sheet.cells), bool)
    return sheet.convert("split", lambda text: as_code(text) in ("test", "testing", *TRUE), bool)


def is_test_by_trial(sheet: Sheet, rows: np.ndarray, trial: np.ndarray) -> np.ndarray:
    """A person's second value of a pair would give away their first, so it takes the first one's side of the split."""
    marked = is_test(sheet)[rows]
    if not marked.any():
        return marked
    whole = pd.Series(marked).groupby(trial).transform("first").to_numpy()
    if n_moved := np.count_nonzero(whole != marked):
        moved = counted(n_moved, "repeated value")
        sheet.notes.append(Notice(f"Moved {moved} to the side of the split that has the same person's first one."))
    return whole


def asked_after(sheet: Sheet) -> np.ndarray | None:
    """A first round lacks the column, so its cells are empty in a folder of rounds."""
    return np.nan_to_num(as_numbers(sheet.cells["asked_after"].astype("str"))) if "asked_after" in sheet else None


def _is_catch(text: str) -> bool:
    word = as_code(text)
    return word in (*TRUE, "y", "x", "check") or bool(re.search("catch|attention", word) and not NEGATED.match(word))


def _is_unclear(text: str) -> bool:
    return not (_is_catch(text) or text in MISSING or as_code(text) in (*FALSE, "n") or NEGATED.match(as_code(text)))
