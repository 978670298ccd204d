"""One perceptual scale over stimuli whose physical order is known (Maloney and Yang, Journal of Vision 2003)."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from qoe_cli.arrays import Array, namespace
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import Pairs


@dataclass(frozen=True)
class Scale(Space):
    """The interval between two items is the value of the higher level less that of the lower, sign included.

    Difference scaling never asks about intervals that overlap, so with plain distances a folded scale can fit
    better than the true one. With signed intervals it cannot.
    """

    position: Any = None  # of each item in the physical order, from 0. By default the items stand in that order

    fixed_dim: ClassVar[int | None] = 1
    is_convex: ClassVar[bool] = True
    needs_levels: ClassVar[bool] = True

    def with_levels(self, levels: np.ndarray) -> Space:
        return replace(self, position=levels.argsort().argsort().astype(np.float32))

    def squared(self, z: Array, pairs: Pairs) -> Array:
        xp = namespace(z)
        interval = pairs.difference(z[:, 0]) * xp.sign(pairs.difference(xp.asarray(self._position(len(z)))))
        return interval * xp.abs(interval)

    def start(self, rng: np.random.Generator, n_items: int, dim: int) -> np.ndarray:
        return (self._position(n_items)[:, None] + super().start(rng, n_items, dim)) / n_items

    def canonical(self, z: np.ndarray) -> np.ndarray:
        return z - z[self._position(len(z)).argmin()]

    def align(self, z: np.ndarray, reference: np.ndarray) -> np.ndarray:
        return self.canonical(z)

    def span(self, z: np.ndarray) -> float:
        """From the lowest level to the highest, in the units of the loss: for probit, in standard deviations."""
        return float(self.canonical(z)[self._position(len(z)).argmax(), 0])

    def points(self, z: np.ndarray) -> dict[str, np.ndarray]:
        """The scale from 0 at the lowest level to 1 at the highest."""
        return {"x0": self.canonical(z)[:, 0] / (self.span(z) or 1)}

    def is_reversed(self, z: np.ndarray) -> bool:
        return bool(self.span(z) <= -np.ptp(z) / 2)

    def diagnostics(self, z: np.ndarray) -> list[str]:
        if abs(self.span(z)) < np.ptp(z) / 2:
            return [
                "The scale does not rise with the level, so its ends make a poor unit. Check that the ids or levels "
                "give the physical order. If the items have none, use experiment=study."
            ]
        if self.is_reversed(z):
            return ["The answers fit only when reversed. Check which answer means that the second pair differs more."]
        return []

    def _position(self, n_items: int) -> Array:
        return np.arange(n_items, dtype=np.float32) if self.position is None else self.position
