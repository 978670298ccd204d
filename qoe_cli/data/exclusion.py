"""Leaving participants out. It happens only when asked for, and each one is recorded with the reason."""

from dataclasses import replace

import numpy as np

from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.support.errors import InputError, counted, listing


def without_participants(data: Judgments, names: list | None, min_catch: float | None) -> Judgments:
    if not names and min_catch is None:
        return data
    if not data.subjects:
        raise InputError("dataset.exclude and dataset.min_catch need data that names its participants.")
    reasons = {}
    for name in map(str, names or []):
        if name not in data.subjects:
            raise InputError(
                f"dataset.exclude: there is no participant {name}. There are: {listing(data.subjects, 40)}."
            )
        reasons[name] = "by name"
    notes = []
    if min_catch is not None:
        accuracy = {name: data.conduct.get(name, {}).get("catch_accuracy") for name in data.subjects}
        if all(value is None for value in accuracy.values()):
            raise InputError("dataset.min_catch needs catch trials that can be scored: ones that show an item twice.")
        for name, value in accuracy.items():
            if value is not None and value < min_catch:
                reasons.setdefault(name, f"{value:.0%} right on catch trials, under {min_catch:.0%}")
        if unscored := [name for name, value in accuracy.items() if value is None and name not in reasons]:
            notes.append(Notice(f"Kept {listing(unscored)}, who answered no catch trial."))
    if len(reasons) == len(data.subjects):
        raise InputError("dataset.exclude and dataset.min_catch leave no participant.")

    excluded = tuple(f"{name} ({reason})" for name, reason in reasons.items())
    notes.append(
        Notice(f"Excluded {counted(len(excluded), 'participant')}{': ' if excluded else ''}{listing(excluded)}.")
    )
    kept = data.take(np.array([name not in reasons for name in data.subjects])[data.subject])
    return replace(kept.without_absent_participants(), excluded=excluded, notes=(*data.notes, *notes))
