from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from qoe_cli.data import tasks
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Generated
from qoe_cli.options import Dim, NonNegative, Share, UpToOne, whole
from qoe_cli.support import limits
from qoe_cli.support.randomness import stream

Items = Annotated[int, whole(3, limits.ITEMS)]
Trials = Annotated[int, whole(1, limits.COMPARISONS)]


@dataclass(frozen=True)
class Synthetic(Generated):
    """Random triplets, answered from Gaussian points of a known rank."""

    n_items: Items
    true_rank: Dim
    n_trials: Trials
    noise: NonNegative
    flip: Share
    decay: UpToOne

    size = "100 items, 20,000 triplets by default"
    credit = "Generated: Gaussian points of a known rank"

    def points(self) -> np.ndarray:
        limits.enforce(self.n_items * self.true_rank, limits.COORDINATES, "coordinates (items times rank)")
        points = stream(self.seed or 0, "points").normal(size=(self.n_items, self.true_rank))
        return points * self.decay ** np.arange(self.true_rank)

    def load(self) -> Judgments:
        points = self.points()
        rows = simulate(points, self.n_trials, self.noise, self.flip, self.seed or 0)
        return replace(tasks.judgments([str(item) for item in range(self.n_items)], tasks.triplets(rows)), truth=points)


def simulate(points: np.ndarray, n_trials: int, noise: float, flip: float, seed: int) -> np.ndarray:
    """Random questions, drawn with replacement and answered from the points, as (anchor, near, far)."""
    rng, n_items = stream(seed, "answers"), len(points)
    anchor = rng.integers(n_items, size=n_trials)
    first = rng.integers(1, n_items, size=n_trials)
    second = rng.integers(1, n_items - 1, size=n_trials)
    second += second >= first
    options = (anchor[:, None] + np.stack([first, second], axis=1)) % n_items

    # One axis at a time, so that memory does not grow with the rank.
    distances = np.sqrt(sum((axis[options] - axis[anchor, None]) ** 2 for axis in points.T))
    perceived = distances[:, 0] - distances[:, 1] + noise * distances.std() * rng.normal(size=n_trials)
    picks_second = (perceived > 0) ^ (rng.random(n_trials) < flip)
    return np.column_stack([anchor, np.where(picks_second[:, None], options[:, ::-1], options)])
