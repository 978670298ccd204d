"""What an answer to each task implies. Items are indices here, and a row is one answer."""

from math import comb, perm
from typing import NamedTuple

import numpy as np

from qoe_cli import limits
from qoe_cli.data.judgments import Judgments


class Implied(NamedTuple):
    """The comparisons that some answers imply. The fields are those of `Judgments`."""

    task: str
    pairs: np.ndarray
    answer: np.ndarray
    chance: np.ndarray


def triplets(rows: np.ndarray) -> Implied:
    """Rows of (anchor, near, far)."""
    return _implied("triplet", rows, [(0, 1, 0, 2)], 1 / 2)


def quadruplets(rows: np.ndarray) -> Implied:
    """Rows of the nearer pair, then the farther pair."""
    return _implied("quadruplet", rows, [(0, 1, 2, 3)], 1 / 2)


def odd_one_out(rows: np.ndarray) -> Implied:
    """Rows of (odd, similar, similar): the similar two are the nearest pair."""
    return _implied("odd_one_out", rows, [(1, 2, 1, 0), (2, 1, 2, 0)], 1 / 3)


def most_central(rows: np.ndarray) -> Implied:
    """Rows of (central, outer, outer): the outer two are the farthest pair."""
    return _implied("most_central", rows, [(1, 0, 1, 2), (2, 0, 2, 1)], 1 / 3)


def choices(rows: np.ndarray, n_chosen: np.ndarray, ranked: np.ndarray) -> Implied:
    """Rows of the anchor, the chosen items and the others, padded with -1. Each row has its own counts."""
    n_shown = (rows[:, 1:] >= 0).sum(axis=1, dtype=np.int32)
    if (n_shown == 2).all():
        return triplets(rows)
    sizes = n_chosen * (n_shown - n_chosen) + ranked * n_chosen * (n_chosen - 1) // 2
    limits.enforce(sizes.max(), limits.COMPARISONS_PER_TRIAL, "comparisons from one trial")
    limits.enforce(sizes.sum(), limits.COMPARISONS, "comparisons")

    task = "rank" if ranked.any() else "choose_k"
    shapes, shape_of_row = np.unique(np.stack([n_shown, n_chosen, ranked], 1), axis=0, return_inverse=True)
    parts = []
    for shape, (n, k, in_order) in enumerate(shapes.tolist()):
        members = np.flatnonzero(shape_of_row == shape)
        columns = [(0, near, 0, far) for near in range(1, k + 1) for far in range((near if in_order else k) + 1, n + 1)]
        part = _implied(task, rows[members], columns, 1 / (perm if in_order else comb)(n, k))
        parts.append((part.pairs, members[part.answer], part.chance))
    pairs, answer, chance = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(answer, kind="stable")
    return Implied(task, pairs[order], answer[order].astype(np.int32), chance[order])


def chosen_first(options: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Each row of options with the one at its position (from 0) moved to the front."""
    is_other = np.arange(options.shape[1]) != position[:, None]
    return np.take_along_axis(options, np.argsort(is_other, axis=1, kind="stable"), axis=1)


def judgments(
    items: list[str],
    implied: Implied,
    votes: np.ndarray | None = None,
    trial: np.ndarray | None = None,
    subject: np.ndarray | None = None,
    is_test: np.ndarray | None = None,
) -> Judgments:
    """Join the comparisons with what is known of each answer. By default, an answer is a trial of one vote."""

    def spread(values: np.ndarray | None, default: object, dtype: type) -> np.ndarray:
        if values is not None and len(values) and (values == values[0]).all():
            default, values = values[0], None
        per_comparison = default if values is None else values.astype(dtype, copy=False)[implied.answer]
        return np.broadcast_to(np.asarray(per_comparison, dtype), implied.answer.shape)

    subjects, subject_index = (np.array([]), None) if subject is None else np.unique(subject, return_inverse=True)
    return Judgments(
        items=items,
        **implied._asdict(),
        votes=spread(votes, 1, np.int32),
        trial=spread(trial, implied.answer, np.int32),
        subject=spread(subject_index, 0, np.int32),
        is_test=spread(is_test, False, bool),
        subjects=[str(name) for name in subjects],
    )


def _implied(task: str, rows: np.ndarray, columns: list[tuple[int, int, int, int]], chance: float) -> Implied:
    limits.enforce(len(rows) * len(columns), limits.COMPARISONS, "comparisons")
    pairs = rows.astype(np.int32, copy=False).take(np.ravel(columns), axis=1).reshape(-1, 4)
    answer = np.repeat(np.arange(len(rows), dtype=np.int32), len(columns))
    return Implied(task, pairs, answer, np.broadcast_to(np.float32(chance), len(answer)))
