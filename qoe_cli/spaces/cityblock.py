from dataclasses import dataclass, replace
from itertools import combinations
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.spaces.pairs import Pairs
from qoe_cli.spaces.targets import Targets

# In units of the noise. It moves no distance by more than a twentieth of that for each axis.
CORNER = 0.15
# A quarter turn only swaps two axes.
ANGLES, SWEEPS = np.linspace(-np.pi / 4, np.pi / 4, 12, endpoint=False), 3


@dataclass(frozen=True)
class CityBlock(Euclidean):
    """d = Σ |x - y| over the axes, as for dimensions that people perceive separately (Attneave, 1950)."""

    corner: float = 0.0  # over about this length, |x| is rounded off at 0

    keeps_axes: ClassVar[bool] = True
    has_rank: ClassVar[bool] = False

    def squared(self, z: Array, pairs: Pairs) -> Array:
        def length(difference: Array) -> Array:
            return difference**2 / (difference**2 + self.corner**2 + 1e-20) ** 0.5

        return pairs.sum_over_axes(length, z, degree=1) ** 2

    def smoothed(self) -> Space:
        return replace(self, corner=CORNER)

    def laid_out(self, targets: Targets, dim: int) -> Params:
        """A Euclidean map, turned in each plane of two axes to where its city-block distances fit best."""
        z, (first, second) = targets.classical_scaling(dim), targets.pairs
        for plane in map(list, list(combinations(range(dim), 2)) * (1 if dim == 2 else SWEEPS)):
            turned = np.outer(np.exp(1j * ANGLES), z[:, plane] @ [1, 1j])
            within, along = turned[:, first] - turned[:, second], abs(z[first] - z[second])
            distances = abs(within.real) + abs(within.imag) + np.delete(along, plane, axis=1).sum(axis=1)
            best = turned[targets.misses(distances).argmin()]
            z[:, plane] = np.column_stack([best.real, best.imag])
        return {"z": z * targets.factor(abs(z[first] - z[second]).sum(axis=1))}

    def canonical(self, z: np.ndarray) -> np.ndarray:
        return self.sorted_axes(z)[0]

    def align(self, z: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Axes may swap and change their signs, but any other turn would change the distances."""
        from scipy.optimize import linear_sum_assignment

        centred = z - z.mean(axis=0)
        agreement = reference.T @ centred
        axis, match = linear_sum_assignment(abs(agreement), maximize=True)
        matched = centred[:, match] * np.where(agreement[axis, match] < 0, -1, 1)
        return matched * np.linalg.norm(reference) / (np.linalg.norm(matched) or 1)
