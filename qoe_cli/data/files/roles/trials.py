"""Which rows are one trial. A column called trial may group them, or only count them."""

import numpy as np
import pandas as pd

from qoe_cli.data.files.roles.sheet import EMPTY, Sheet
from qoe_cli.data.judgments import Notice

COUNTER_SHARE = 0.7  # of rows whose trial number is one more than the last
GROUPING_SHARE = 0.8  # of the rows with a shared number, which must be able to form one question


def trials(sheet: Sheet, subject: np.ndarray, shown: np.ndarray, is_typed: bool) -> np.ndarray:
    """A number for each row's trial. `shown` has the items of each row."""
    row = np.cumsum(sheet.kept, dtype=np.int32) - 1
    if "trial" not in sheet:
        return row
    label, subject = sheet.cells["trial"], np.where(sheet.kept, subject, 0)
    keys = pd.DataFrame({"file": sheet.file, "subject": subject, "label": label, "own": np.where(label == "", row, 0)})
    by_label = keys.groupby(list(keys), sort=False).ngroup().to_numpy(copy=True)
    if np.bincount(by_label, sheet.kept).max() == 1:
        # The same trials either way, but each numbering is in the hash of stored runs.
        return row if is_typed else by_label

    steps = pd.to_numeric(label, errors="coerce").groupby([sheet.file, subject]).diff().dropna()
    counts_rows = len(steps) and (steps == 1).mean() > COUNTER_SHARE and not (steps == 0).any()
    # Where the numbers start again in each block, only rows that follow each other belong together.
    by_stretch = np.cumsum(np.diff(by_label, prepend=-1) != 0) - 1
    for trial in () if counts_rows else (by_label, by_stretch):
        is_shared = sheet.kept & (np.bincount(trial, sheet.kept)[trial] > 1)
        is_one = _can_be_one_question(trial[is_shared], shown[is_shared])
        if is_one.sum() >= GROUPING_SHARE * len(is_one) and (len(is_one) or trial is by_label):
            apart = np.flatnonzero(is_shared)[~is_one]
            trial[apart] = trial.max() + 1 + np.arange(len(apart))
            return trial
    title = sheet.titles["trial"]
    sheet.notes.append(Notice(f"Rows with the same '{title}' are different questions, so each is a trial of its own."))
    return row


def _can_be_one_question(trial: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """For each row, whether the rows of its trial could come from one screen.

    They could if they all show the same items. Or they are different comparisons that share an item, such as the
    anchor of a grid, and each further row brings at most one more.
    """
    rows = pd.DataFrame(np.sort(shown)).assign(trial=trial)
    n_rows, n_distinct = rows.groupby("trial").size(), rows.drop_duplicates().groupby("trial").size()
    items = pd.DataFrame({"row": np.arange(len(trial)).repeat(shown.shape[1]), "item": shown.ravel()})
    items = items[items.item != EMPTY].drop_duplicates()
    uses = items.groupby([trial[items.row], "item"]).size().groupby(level=0)
    n_repeats = pd.Series(pd.DataFrame(shown).assign(trial=trial).duplicated().to_numpy()).groupby(trial).sum()
    is_screen = (uses.max() == n_rows) & (uses.size() < shown.shape[1] + n_rows) & (n_repeats == 0)
    return ((n_distinct == 1) | is_screen).reindex(trial).to_numpy(bool)
