"""Sparse non-negative axes, as in SPoSE (Hebart et al., Nature Human Behaviour 2020)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, namespace
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import Pairs

# An axis is dead if no item has this much of it. SPoSE's authors use the same threshold.
LEAST_WEIGHT = 0.1


@dataclass(frozen=True)
class Sparse(Space):
    """Similarity is the dot product of two rows of Z ≥ 0. Its negative stands where a squared distance would."""

    is_similarity: ClassVar[bool] = True
    keeps_axes: ClassVar[bool] = True

    def squared(self, z: Array, pairs: Pairs) -> Array:
        return pairs.dot(-z, z)

    def reported(self, squared: np.ndarray) -> np.ndarray:
        return squared

    def project(self, z: Array) -> Array:
        return namespace(z).maximum(z, 0.0)

    def start(self, rng: np.random.Generator, n_items: int, dim: int) -> np.ndarray:
        return np.abs(super().start(rng, n_items, dim))

    def strongest_first(self, z: np.ndarray) -> np.ndarray:
        return z[:, np.argsort(-z.sum(axis=0), kind="stable")]

    def n_axes(self, dim: int) -> int:
        return dim

    def sorted_axes(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Without the dead axes."""
        order = np.argsort(-z.sum(axis=0), kind="stable")
        order = order[z.max(axis=0)[order] >= LEAST_WEIGHT]
        return z[:, order], order
