"""Truths in other geometries. Each has a root mean square distance of 1."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks.planted_values import Rng, cloud


class Truth(NamedTuple):
    points: np.ndarray  # of a tree, a column for each branch, which has its length for the items on one side
    measure: Callable[[np.ndarray], np.ndarray]  # from points to the distances of all pairs

    @classmethod
    def of(cls, points: np.ndarray, measure: Callable[[np.ndarray], np.ndarray]) -> "Truth":
        return cls(points / np.sqrt(np.mean(measure(points) ** 2)), measure)

    @property
    def distances(self) -> np.ndarray:
        return self.measure(self.points)


along_axes = partial(pdist, metric="cityblock")


def arcs(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points, axis=1).mean() * np.arccos((1 - pdist(points, "cosine")).clip(-1, 1))


def cityblock(n_items: int, dim: int, rng: Rng) -> Truth:
    return Truth.of(cloud(n_items, dim, rng), along_axes)


def sphere(n_items: int, dim: int, rng: Rng) -> Truth:
    """Spread over all of it."""
    points = rng.normal(size=(n_items, dim + 1))
    return Truth.of(points / np.linalg.norm(points, axis=1, keepdims=True), arcs)


def tree(n_items: int, dim: int, rng: Rng, shape: float = 4) -> Truth:
    """Two sets are joined at random until three are left. The branches' lengths have a gamma distribution."""
    sides = list(np.eye(n_items))
    unjoined = list(sides)
    while len(unjoined) > 3:
        one, other = (unjoined.pop(rng.integers(len(unjoined))) for _ in range(2))
        unjoined.append(one + other)
        sides.append(one + other)
    return Truth.of(np.column_stack(sides) * rng.gamma(shape, size=len(sides)), along_axes)


def uneven_tree(n_items: int, dim: int, rng: Rng) -> Truth:
    """A few long twigs make up most of its distances, and many branches have next to no length."""
    return tree(n_items, dim, rng, shape=1)


def clusters(n_items: int, dim: int, rng: Rng) -> Truth:
    count = int(rng.integers(3, max(n_items // 4, 3) + 1))
    members = np.eye(count)[rng.permutation(n_items) % count]
    return Truth.of(
        np.hstack([np.eye(n_items) * rng.uniform(0.1, 1), members * rng.uniform(0.5, 1.5, count)]), along_axes
    )


GEOMETRIES = {each.__name__: each for each in (cityblock, sphere, tree, uneven_tree, clusters)}
