from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, namespace
from qoe_cli.options import NonNegative
from qoe_cli.regularizers.base import Regularizer


@dataclass(frozen=True)
class LinearL1(Regularizer):
    """L1 where Z cannot be negative. It is then smooth, and the constraint makes the zeros."""

    l2: NonNegative

    # Weak to strong, since an axis that has died never returns. The count of axes changes sharply along it.
    path: ClassVar[tuple[float, ...]] = (0.002, 0.003, 0.004, 0.0055, 0.008, 0.012, 0.018, 0.027)
    path_patience: ClassVar[int] = 1
    removes_axes: ClassVar[bool] = True

    def value(self, z: Array, strength: Array) -> Array:
        return strength[0] * z.sum() + strength[1] * namespace(z).vdot(z, z)

    def weight(self, strength: float, n_items: int, n_votes: float) -> Array:
        return np.array([strength / n_items, self.l2 / n_votes])


@dataclass(frozen=True)
class L1(LinearL1):
    """strength · |Z|₁ / N, with l2 · |Z|² / votes beside it, which matters only in small data."""

    def value(self, z: Array, strength: Array) -> Array:
        return super().value(namespace(z).abs(z), strength)

    def prox(self, z: Array, step: Array) -> Array:
        xp = namespace(z)
        return xp.sign(z) * xp.maximum(xp.abs(z) - step[0], 0.0) / (1 + 2 * step[1])

    def where_non_negative(self) -> Regularizer:
        return LinearL1(self.strength, self.l2)
