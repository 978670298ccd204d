from dataclasses import dataclass, replace

import numpy as np

from qoe_cli.data import tasks
from qoe_cli.data.files.roles.features import read_vectors
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.data.sets.base import Generated
from qoe_cli.data.sets.synthetic import Items, Trials, simulate
from qoe_cli.options import Dim, NonNegative, Share, UpToOne
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import printable, user_path


@dataclass(frozen=True)
class Vectors(Generated):
    """Random triplets, answered from a user's own vectors."""

    path: str | None
    n_items: Items | None
    true_rank: Dim | None
    n_trials: Trials
    noise: NonNegative
    flip: Share
    decay: UpToOne

    size = "any; 20,000 triplets by default"
    credit = "Generated from your own vectors, in dataset.path"

    def load(self) -> Judgments:
        if not self.path:
            raise InputError("dataset=embedding needs the file of vectors: dataset.path=FILE")
        names, points = read_vectors(user_path(self.path))
        if len(names) < (self.n_items or 3):
            raise InputError(f"{self.path} has {len(names):,} vectors, and it takes {self.n_items or 3:,}.")
        names, points = names[: self.n_items], points[: self.n_items]
        limits.enforce(len(names), limits.ITEMS, "items")
        if (self.true_rank or 0) > min(points.shape):
            raise InputError(
                f"dataset.true_rank={self.true_rank} is above the {min(points.shape)} that these vectors can have."
            )
        if self.true_rank or self.decay < 1:
            left, spectrum, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
            points = (left * spectrum * self.decay ** np.arange(len(spectrum)))[:, : self.true_rank]
        rows = simulate(points, self.n_trials, self.noise, self.flip, self.seed or 0)
        note = Notice(f"The answers are simulated from {printable(self.path)}. They are no human judgments.")
        return replace(tasks.judgments(names, tasks.triplets(rows)), notes=(note,), truth=points)

    def availability(self) -> str:
        return "yours"
