"""The one data type: weighted comparisons "pair (i, j) is nearer than pair (k, l)"."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli import limits

PER_COMPARISON = ("pairs", "votes", "answer", "chance", "trial", "subject", "is_test")


@dataclass(frozen=True, eq=False)
class Judgments:
    items: list[str]
    task: str

    # One entry for each comparison.
    pairs: np.ndarray  # rows of (i, j, k, l); a triplet is (anchor, near, anchor, far)
    votes: np.ndarray
    answer: np.ndarray  # shared by the comparisons that one answer implies
    chance: np.ndarray  # of guessing that whole answer
    trial: np.ndarray  # holds several answers where a question's votes were counted
    subject: np.ndarray  # an index into `subjects`, if there are any
    is_test: np.ndarray  # the data's own split

    subjects: list[str] = field(default_factory=list)
    labels: list[str | None] | None = None
    images: list[str | None] | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def n_votes(self) -> int:
        return int(self.votes.sum())

    @cached_property
    def n_trials(self) -> int:
        return int(np.count_nonzero(np.bincount(self.trial)))

    def take(self, rows: np.ndarray) -> "Judgments":
        """Some comparisons, by index or mask, over the same items."""
        taken: dict[str, Any] = {name: getattr(self, name)[rows] for name in PER_COMPARISON}
        return replace(self, **taken)

    def one_vote_each(self) -> "Judgments":
        limits.enforce(self.n_votes, limits.COMPARISONS, "votes, taken one by one,")
        rows = self.take(np.repeat(np.arange(len(self)), self.votes))
        return replace(rows, votes=np.ones_like(rows.votes))

    def swapped(self) -> "Judgments":
        return replace(self, pairs=self.pairs[:, [2, 3, 0, 1]])

    def questions(self) -> tuple[np.ndarray, np.ndarray]:
        """For each comparison, a number for the two pairs that it compares, and which (0 or 1) it prefers."""
        ends = self.pairs.T.astype(np.int64)
        keys = np.minimum(ends[::2], ends[1::2]) * self.n_items + np.maximum(ends[::2], ends[1::2])
        # Numbering the pairs that occur keeps the key of two pairs inside 64 bits.
        near, far = pd.factorize(keys.ravel())[0].reshape(2, -1)
        question = pd.factorize(np.minimum(near, far) * keys.size + np.maximum(near, far))[0]
        return question, (near > far).astype(np.int8)

    def tallies(self) -> tuple[np.ndarray, np.ndarray]:
        """For each comparison, all the votes for it and all the votes against it."""
        question, side = self.questions()
        totals = np.bincount(2 * question + side, self.votes, minlength=2 * len(self))
        return totals[2 * question + side], totals[2 * question + 1 - side]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.items, self.subjects, self.labels]).encode())
        for name in PER_COMPARISON:
            digest.update(np.ascontiguousarray(getattr(self, name)).data)
        return digest.hexdigest()[:16]
