from dataclasses import dataclass
from typing import ClassVar

from qoe_cli.arrays import Array, namespace
from qoe_cli.options import Auto, NonNegative
from qoe_cli.regularizers.base import Regularizer

WEAKENING = 0.01


@dataclass(frozen=True)
class L2(Regularizer):
    """strength · |Z|² / votes, a Gaussian prior. At strength 0 it is `regularizer=none`."""

    strength: NonNegative | Auto = 0.0

    # Strong to weak, so that each fit starts from a smoother one.
    path: ClassVar[tuple[float, ...]] = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0001)
    path_patience: ClassVar[int] = 2
    ignores_rotation: ClassVar[bool] = True
    ignores_zero_columns: ClassVar[bool] = True

    def value(self, z: Array, strength: Array) -> Array:
        return strength * namespace(z).vdot(z, z)

    def weight(self, strength: float, n_items: int, n_votes: float) -> float:
        return strength / n_votes

    def strength_of_replicates(self, strength: float) -> float:
        """Far weaker, or every replicate would share the penalty's bias, and the intervals would not show it."""
        return strength * WEAKENING
