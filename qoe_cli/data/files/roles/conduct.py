"""What a file says of how each participant behaved: catch trials, response times and the side that they chose."""

import numpy as np
import pandas as pd

from qoe_cli.data.files.names.spelling import as_numbers
from qoe_cli.data.files.roles.questions import Questions
from qoe_cli.data.files.roles.sheet import EMPTY, Sheet


def conduct(
    sheet: Sheet, subject: np.ndarray, names: list[str], catch: np.ndarray | None, side: np.ndarray | None = None
) -> dict[str, dict[str, float]]:
    """For each participant, those of catch_trials, catch_accuracy, median_rt and side_bias that are known."""
    if not names:
        return {}
    columns = {"catch": np.full(len(subject), np.nan) if catch is None else catch}
    if "rt" in sheet:
        times = as_numbers(sheet.cells["rt"])
        columns["rt"] = np.where(sheet.kept & np.isfinite(times), times, np.nan)
    if side is not None:
        columns["side"] = np.where(sheet.kept, side, np.nan)
    by_person = pd.DataFrame(columns)[subject >= 0].groupby(subject[subject >= 0])
    summaries = {"catch_accuracy": ("catch", "mean"), "median_rt": ("rt", "median"), "side_bias": ("side", "mean")}
    table = by_person.agg(
        catch_trials=("catch", "count"), **{key: how for key, how in summaries.items() if how[0] in columns}
    )
    return {
        names[number]: {key: value for key, value in row.items() if not pd.isna(value)}
        for number, row in table.to_dict("index").items()
    }


def first_sides(questions: Questions) -> np.ndarray | None:
    """For each row, whether the first option was chosen, less the chance of that."""
    if questions.position is None:
        return None
    n_options = 2 if questions.task == "pairs" else (questions.options != EMPTY).sum(axis=1).clip(1)
    return (questions.position == 0) - 1 / n_options


def catch_scores(questions: Questions) -> np.ndarray:
    """1 or 0 for each answered trial that shows an item twice, since such a trial has a right answer."""
    rows = questions.rows
    if questions.task == "choices":
        matches = rows[:, 1:] == rows[:, :1]
        is_chosen = np.arange(matches.shape[1]) < questions.n_chosen[:, None]
        is_catch, is_right = matches.any(axis=1), (matches & is_chosen).any(axis=1)
    elif questions.task == "odd":
        is_right = rows[:, 1] == rows[:, 2]
        is_catch = is_right != (rows[:, 1:] == rows[:, :1]).any(axis=1)
    elif questions.task == "pairs":
        is_right = rows[:, 0] == rows[:, 1]
        is_catch = is_right != (rows[:, 2] == rows[:, 3])
    else:
        return np.full(len(rows), np.nan)
    return np.where(is_catch & questions.is_answered & (rows[:, 0] != EMPTY), is_right, np.nan)
