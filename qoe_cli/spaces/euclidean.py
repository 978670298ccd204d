from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array
from qoe_cli.spaces.base import Space, principal_axes, rotated_onto, standard_signs
from qoe_cli.spaces.pairs import Pairs


@dataclass(frozen=True)
class Euclidean(Space):
    """d² = |x - y|²."""

    ignores_zero_columns: ClassVar[bool] = True

    def squared(self, z: Array, pairs: Pairs) -> Array:
        return pairs.gap(z)

    def canonical(self, z: np.ndarray) -> np.ndarray:
        centred = z - z.mean(axis=0)
        return centred @ principal_axes(centred)

    def n_axes(self, dim: int) -> int:
        return dim

    def sorted_axes(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(-z.var(axis=0))
        centred = (z - z.mean(axis=0))[:, order]
        return centred * standard_signs(centred), order

    def align(self, z: np.ndarray, reference: np.ndarray) -> np.ndarray:
        rotated = rotated_onto(z - z.mean(axis=0), reference)
        # Comparisons fix no unit of length, so the size is matched too.
        return rotated * np.linalg.norm(reference) / (np.linalg.norm(rotated) or 1)
