from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params, namespace
from qoe_cli.options import Auto, Positive
from qoe_cli.spaces.base import Space, principal_axes, rotated_onto
from qoe_cli.spaces.pairs import Pairs
from qoe_cli.spaces.targets import Targets, points_of

# The arc has no slope where two items coincide or lie opposite.
LEAST, MOST = 1e-12, 1 - 1e-7
# Radii to start from, as multiples of that at which the items would cover the whole sphere.
RADII = (1.0, 1.3, 1.8, 2.6)


@dataclass(frozen=True)
class Sphere(Space):
    """d is the arc between two points of a sphere, whose surface has `dim` dimensions. At dim=1 it is a circle.

    A row of Z points from the centre to its item, and the fitted radius is the rows' root mean square length.
    """

    radius: Positive | Auto = "auto"

    ignores_zero_columns: ClassVar[bool] = True
    has_rank: ClassVar[bool] = False

    def squared(self, z: Array, pairs: Pairs) -> Array:
        xp = namespace(z)
        half_chord = xp.sqrt(xp.clip(pairs.gap(z / _lengths(z)) / 4, LEAST, MOST))
        return (2 * self._radius(z) * xp.arcsin(half_chord)) ** 2

    def penalty(self, params: Params) -> Array:
        """No distance depends on a single row's length, so nothing else would hold it at the radius."""
        return ((_lengths(params["z"]) - self._radius(params["z"])) ** 2).sum() / 2

    def fitted(self, params: Params) -> Space:
        return replace(self, radius=self._radius(params["z"]))

    def width(self, dim: int) -> int:
        return dim + 1

    def freedom(self, dim: int) -> int:
        return dim

    def laid_out(self, targets: Targets, dim: int) -> Params:
        """The cosines of the arcs are the dot products of the directions."""
        whole = targets.distances[targets.pairs].mean() * 2 / np.pi
        maps = [points_of(np.cos((targets.distances / (whole * each)).clip(max=np.pi)), dim + 1) for each in RADII]
        arcs = np.sqrt([Sphere(1.0).between(z, *targets.pairs) for z in maps])
        best = targets.misses(arcs).argmin()
        return {"z": maps[best] / _lengths(maps[best]) * targets.factor(arcs[best])}

    def canonical(self, z: np.ndarray) -> np.ndarray:
        on_surface = z / _lengths(z) * self._radius(z)
        return on_surface @ principal_axes(on_surface)

    def align(self, z: np.ndarray, reference: np.ndarray) -> np.ndarray:
        return rotated_onto(z / _lengths(z), reference) * self._radius(reference)

    def _radius(self, z: Array) -> Array:
        return (_lengths(z) ** 2).mean() ** 0.5 if isinstance(self.radius, str) else self.radius


def _lengths(z: Array) -> Array:
    return ((z**2).sum(axis=1, keepdims=True) + LEAST) ** 0.5
