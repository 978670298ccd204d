from dataclasses import dataclass

import numpy as np

from qoe_cli.arrays import Array, namespace
from qoe_cli.spaces.base import Space, principal_axes, rotated_onto
from qoe_cli.spaces.pairs import Pairs

COINCIDENT = 1e-8
# At this norm an item is 0.001 from the rim of the ball, where float32 has four digits left.
LARGEST_NORM = 1000


@dataclass(frozen=True)
class Hyperbolic(Space):
    """d = arccosh(-<x, y>) on the hyperboloid x = (sqrt(1 + |z|²), z) (Suzuki et al., ACML 2019).

    The Lorentz product cancels badly in float32. The same distance is taken from the Poincaré ball's
    p = z / (1 + x₀) instead: sinh²(d/2) = |p - q|² (1 + x₀)(1 + y₀) / 4.
    """

    in_unit_ball = True
    is_flat_when_small = True
    ignores_zero_columns = True

    def squared(self, z: Array, pairs: Pairs) -> Array:
        xp = namespace(z)
        shrink = _ball_shrink(z)
        sinh_squared = pairs.gap(z / shrink) * pairs.dot(shrink, shrink) / 4
        # The root has no slope at 0, where arcsinh²(sqrt(s)) is s.
        apart = sinh_squared > COINCIDENT
        half_distance = xp.arcsinh(xp.sqrt(xp.where(apart, sinh_squared, 1.0)))
        return 4 * xp.where(apart, half_distance**2, sinh_squared)

    def canonical(self, z: np.ndarray) -> np.ndarray:
        return z @ principal_axes(z)

    def align(self, z: np.ndarray, reference: np.ndarray) -> np.ndarray:
        return rotated_onto(z, reference)

    def diagnostics(self, z: np.ndarray) -> list[str]:
        norm = np.linalg.norm(z, axis=1).max()
        if norm <= LARGEST_NORM:
            return []
        return [
            f"The fit has run off towards the rim of hyperbolic space (a norm of {norm:,.0f}), where distances "
            "lose their precision. Use regularizer=l2, or a higher strength."
        ]

    def picture(self, z: np.ndarray) -> np.ndarray:
        return z / _ball_shrink(z)


def _ball_shrink(z: Array) -> Array:
    return 1 + namespace(z).sqrt(1 + (z**2).sum(axis=1, keepdims=True))
