"""What an answer to each task implies. Items are indices here, and a row is one answer."""

from math import comb, perm
from typing import NamedTuple

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.support import limits


class Implied(NamedTuple):
    """The comparisons that some answers imply. The fields are those of `Judgments`."""

    task: str
    pairs: np.ndarray
    answer: np.ndarray
    chance: np.ndarray


class Task(NamedTuple):
    """One kind of choice, as it is read, asked, told and scored. An answer is a row of items in the order of `row`."""

    name: str
    row: tuple[str, ...]
    comparisons: tuple[tuple[int, int, int, int], ...]  # the near and the far pair, as places in the row
    chance: float
    in_words: str  # with the names in `row`
    # Which of a comparison's four items together say what was shown, whatever the answer was.
    shown: tuple[tuple[int, ...], ...]

    def __call__(self, rows: np.ndarray) -> Implied:
        return _implied(self.name, rows, list(self.comparisons), self.chance)

    def told(self, comparison: list[str]) -> str:
        """An answer in words, from the items of its first comparison."""
        return self.in_words.format_map(
            {self.row[place]: name for place, name in zip(self.comparisons[0], comparison, strict=True)}
        )


triplets = Task(
    "triplet",
    ("anchor", "near", "far"),
    ((0, 1, 0, 2),),
    1 / 2,
    "{anchor} is more like {near} than like {far}",
    ((0, 1), (2, 3)),
)
quadruplets = Task(
    "quadruplet",
    ("a", "b", "c", "d"),
    ((0, 1, 2, 3),),
    1 / 2,
    "{a} and {b} are more alike than {c} and {d}",
    ((0, 1), (2, 3)),
)
# The similar two are the nearest pair.
odd_one_out = Task(
    "odd_one_out",
    ("odd", "a", "b"),
    ((1, 2, 1, 0), (2, 1, 2, 0)),
    1 / 3,
    "of {a}, {b} and {odd}, the odd one out is {odd}",
    ((0,), (1,), (3,)),
)
# The outer two are the farthest pair.
most_central = Task(
    "most_central",
    ("central", "a", "b"),
    ((1, 0, 1, 2), (2, 0, 2, 1)),
    1 / 3,
    "of {a}, {central} and {b}, the most central is {central}",
    ((0,), (1,), (3,)),
)
# Choosing or ranking k of n is a triplet for each chosen item and each that it beats: see `choices`.
TASKS = {task.name: task for task in (triplets, quadruplets, odd_one_out, most_central)}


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
