from dataclasses import dataclass, replace

import numpy as np

from qoe_cli.arrays import Array, Params, namespace
from qoe_cli.options import Auto, Positive
from qoe_cli.spaces.base import Space, principal_axes, rotated_onto
from qoe_cli.spaces.pairs import Pairs
from qoe_cli.spaces.targets import Targets

COINCIDENT = 1e-8
# At this norm an item is 0.001 from the rim of the ball, where float32 has four digits left.
LARGEST_NORM = 1000
# The standard deviation of the prior on the log curvature, and a unit in which it moves as fast as a coordinate.
SPREAD, UNIT = 3.0, 0.5


@dataclass(frozen=True)
class Hyperbolic(Space):
    """d = arccosh(-<x, y>) on the hyperboloid x = (sqrt(1 + |z|²), z) (Suzuki et al., ACML 2019).

    The Lorentz product cancels badly in float32. The same distance is taken from the Poincaré ball's
    p = z / (1 + x₀) instead: sinh²(d/2) = |p - q|² (1 + x₀)(1 + y₀) / 4.
    At the curvature -c, the distance is that of √c z, divided by √c, so a small c gives a Euclidean map.
    """

    curvature: Positive | Auto = 1.0

    in_unit_ball = True
    is_flat_when_small = True
    ignores_zero_columns = True

    def squared(self, z: Array, pairs: Pairs) -> Array:
        xp, z = namespace(z), z * self._inverse_radius
        shrink = _ball_shrink(z)
        sinh_squared = pairs.gap(z / shrink) * pairs.dot(shrink, shrink) / 4
        # The root has no slope at 0, where arcsinh²(sqrt(s)) is s.
        apart = sinh_squared > COINCIDENT
        half_distance = xp.arcsinh(xp.sqrt(xp.where(apart, sinh_squared, 1.0)))
        return 4 * xp.where(apart, half_distance**2, sinh_squared) / self._inverse_radius**2

    def parameters(self) -> Params:
        return {"log_curvature": np.zeros(())} if isinstance(self.curvature, str) else {}

    def penalty(self, params: Params) -> Array:
        return (UNIT * params["log_curvature"] / SPREAD) ** 2 / 2 if isinstance(self.curvature, str) else 0.0

    def fitted(self, params: Params) -> Space:
        if not isinstance(self.curvature, str):
            return self
        logarithm = params["log_curvature"]
        return replace(self, curvature=namespace(logarithm).exp(UNIT * logarithm))

    def laid_out(self, targets: Targets, dim: int) -> Params:
        """A Euclidean map, at a curvature that its outer items just begin to feel."""
        z = targets.classical_scaling(dim)
        return {"z": z, "log_curvature": -np.log((z**2).sum(axis=1).mean()) / UNIT}

    @property
    def can_be_laid_out(self) -> bool:
        return isinstance(self.curvature, str)

    @property
    def _inverse_radius(self) -> Array:
        return 1.0 if isinstance(self.curvature, str) else self.curvature**0.5

    def canonical(self, z: np.ndarray) -> np.ndarray:
        return z @ principal_axes(z)

    def align(self, z: np.ndarray, reference: np.ndarray) -> np.ndarray:
        return rotated_onto(z, reference)

    def diagnostics(self, z: np.ndarray) -> list[str]:
        norm = np.linalg.norm(z, axis=1).max() * self._inverse_radius
        if norm <= LARGEST_NORM:
            return []
        return [
            f"The fit has run off towards the rim of hyperbolic space (a norm of {norm:,.0f}), where distances "
            "lose their precision. Use regularizer=l2, or a higher strength."
        ]

    def picture(self, z: np.ndarray) -> np.ndarray:
        z = z * self._inverse_radius
        return z / _ball_shrink(z)


def _ball_shrink(z: Array) -> Array:
    return 1 + namespace(z).sqrt(1 + (z**2).sum(axis=1, keepdims=True))
