"""The columns beside the question: catch trials, votes, participants, trials and the split."""

import re

import numpy as np
import pandas as pd

from qoe_cli.data.files.answers import FALSE, TRUE
from qoe_cli.data.files.items import INTEGER
from qoe_cli.data.files.layouts import plain_name
from qoe_cli.data.files.sheet import MISSING, Sheet, tidy_ids
from qoe_cli.errors import counted

MOST_VOTES = 1_000_000
LONG_TRIAL = 200  # rows; 100 from one screen is choosing 10 of 20
NOBODY = "(unknown)"


def set_aside_catch_trials(sheet: Sheet) -> None:
    if "catch" not in sheet:
        return
    is_catch, title = sheet.convert("catch", _is_catch, bool), sheet.titles["catch"]
    # A column that names kinds of trial may say anything. One that answers yes or no must be understood.
    if "catch" in plain_name(title) and not is_catch.any():
        unclear = sheet.convert("catch", lambda text: text not in MISSING and _word(text) not in (*FALSE, "n"), bool)
        sheet.reject(unclear, lambda row: f"'{title}' is '{sheet.cells['catch'][row]}', not true or false")
    sheet.set_aside(is_catch, "catch trial")


def votes(sheet: Sheet) -> np.ndarray:
    """For each row, the votes for its answer and, where they were counted, those for the other."""
    roles = [role for role in (("votes_a", "votes_b") if "votes_a" in sheet else ("votes",)) if role in sheet]
    if not roles:
        return np.ones((len(sheet.cells), 1), np.int32)
    sheet.notes.append(f"Counted the votes in {' and '.join(repr(sheet.titles[role]) for role in roles)}.")
    votes = np.column_stack([sheet.convert(role, _count, np.int32) for role in roles])

    def cause(row: int) -> str:
        role = roles[votes[row].argmin()]
        return f"'{sheet.titles[role]}' is '{sheet.cells[role][row]}', not a count of votes up to {MOST_VOTES:,}"

    sheet.reject((votes < 0).any(axis=1), cause)
    sheet.set_aside(~votes.any(axis=1), "row", " without votes")
    return votes


def subjects(sheet: Sheet) -> tuple[np.ndarray, list[str]]:
    subject = np.zeros(len(sheet.cells), np.int32)
    if "subject" not in sheet:
        return subject, []
    codes, texts = pd.factorize(sheet.cells["subject"][sheet.kept])
    tidy = tidy_ids(set(texts))
    names, place = np.unique([tidy[text] or NOBODY for text in texts], return_inverse=True)
    subject[sheet.kept] = place[codes]
    if NOBODY in names:
        blank = np.count_nonzero(names[place[codes]] == NOBODY)
        sheet.warnings.append(f"{counted(blank, 'row')} without a participant (merged cells?) count as one, {NOBODY}.")
    return subject, names.tolist()


def trials(sheet: Sheet, subject: np.ndarray) -> np.ndarray:
    """Trial numbers often start again for each participant and file. A row without one is its own trial."""
    row = np.cumsum(sheet.kept) - 1
    if "trial" not in sheet:
        return row
    label = sheet.cells["trial"]
    keys = pd.DataFrame({"file": sheet.file, "subject": subject, "label": label, "own": np.where(label == "", row, 0)})
    trial = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    if (longest := np.bincount(trial).max()) > LONG_TRIAL or label.nunique() * 20 < longest:
        sheet.warnings.append(f"One trial has {longest:,} rows. If '{sheet.titles['trial']}' names a block, rename it.")
    return trial


def is_test(sheet: Sheet) -> np.ndarray:
    if "split" not in sheet:
        return np.zeros(len(sheet.cells), bool)
    return sheet.convert("split", lambda text: _word(text) in ("test", "testing", *TRUE), bool)


def _is_catch(text: str) -> bool:
    return _word(text) in (*TRUE, "y", "x") or re.search("catch|attention", _word(text)) is not None


def _word(text: str) -> str:
    return text.casefold().removesuffix(".0")


def _count(text: str) -> int:
    whole = tidy_ids({text})[text]
    return int(whole) if INTEGER.fullmatch(whole) and 0 <= int(whole) <= MOST_VOTES else -1
