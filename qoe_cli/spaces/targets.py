"""Distances that a space is asked to come near, as a start for its fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Targets:
    """Two square matrices. Missing a distance by e costs about information · e² / 2 nats."""

    distances: np.ndarray
    information: np.ndarray

    @cached_property
    def pairs(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(len(self.distances), 1)

    def factor(self, distances: np.ndarray) -> np.ndarray:
        """That brings these distances of `pairs` nearest to the targets. Several rows of them get one each."""
        weighted = distances * self.information[self.pairs]
        return weighted @ self.distances[self.pairs] / (weighted * distances).sum(axis=-1).clip(1e-12)

    def misses(self, distances: np.ndarray) -> np.ndarray:
        """The nats that they then cost."""
        scaled = np.expand_dims(self.factor(distances), -1) * distances
        return (scaled - self.distances[self.pairs]) ** 2 @ self.information[self.pairs] / 2

    def classical_scaling(self, dim: int) -> np.ndarray:
        squares = self.distances**2
        return points_of((squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares.mean() - squares) / 2, dim)


def points_of(products: np.ndarray, width: int) -> np.ndarray:
    """Those whose dot products are nearest to these. No column is zero, since it would have no gradient."""
    values, vectors = np.linalg.eigh(products)
    points = (vectors * np.sqrt(values.clip(1e-4 * abs(values).max())))[:, ::-1][:, :width]
    return np.pad(points, [(0, 0), (0, width - points.shape[1])])
