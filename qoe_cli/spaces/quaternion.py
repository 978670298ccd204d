"""Items as D/4 quaternions, compared through their matrices (Hou et al., IJCAI 2022, Eq. 1, 2 and 5).

No matrix is built: every trace has a closed form in the quaternions.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from qoe_cli.arrays import Array, namespace
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import Pairs


@dataclass(frozen=True)
class QuaternionSpace(Space):
    """Each item is D/4 quaternions. docs/methods.md explains the four forms of the distance."""

    distance: Literal["chordal", "printed", "released", "flat"]

    dim_step: ClassVar[int] = 4
    is_periodic: ClassVar[bool] = True
    matrix_size: ClassVar[int]

    @abstractmethod
    def frobenius(self, q: Array, pairs: Pairs) -> Array:
        """Σ |Ma - Mb|² over an item's quaternions."""

    @abstractmethod
    def trace(self, q: Array, pairs: Pairs) -> Array:
        """Σ tr(Ma Mb), with no transpose."""

    def squared(self, z: Array, pairs: Pairs) -> Array:
        q = self.quaternions(z)
        if self.distance == "flat":
            return self.frobenius(q, pairs)
        if self.distance == "chordal":
            # For orthogonal m x m matrices, m - tr(MaᵀMb) = |Ma - Mb|² / 2, which does not cancel near 0.
            return self.frobenius(q, pairs) / 2
        return self.matrix_size * q.shape[1] - self.trace(q, pairs)

    @property
    def unit(self) -> bool:
        return self.distance in ("chordal", "printed")

    def quaternions(self, z: Array) -> Array:
        """Items x quaternions x (w, x, y, z)."""
        blocks = self._blocks(z)
        return exponential(blocks) if self.unit else blocks

    def width(self, dim: int) -> int:
        return dim // 4 * (3 if self.unit else 4)

    def strongest_first(self, z: np.ndarray) -> np.ndarray:
        return self.sorted_axes(z)[0]

    def n_axes(self, dim: int) -> int | None:
        """A whole quaternion counts as one axis. The two forms that are no metrics cannot be stretched."""
        return dim // 4 if self.distance in ("chordal", "flat") else None

    def sorted_axes(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        blocks = self._blocks(z)
        order = np.argsort(-blocks.var(axis=0).sum(axis=1))
        return blocks[:, order].reshape(z.shape), order

    def points(self, z: np.ndarray) -> dict[str, np.ndarray]:
        q = self.quaternions(z)
        return {f"q{k}_{name}": q[:, k, part] for k in range(q.shape[1]) for part, name in enumerate("wxyz")}

    def _blocks(self, z: Array) -> Array:
        size = self.width(4)
        return z.reshape(len(z), z.shape[1] // size, size)


class QuatQ(QuaternionSpace):
    """The 4 x 4 matrices of Eq. 1: tr(QaᵀQb) = 4<a, b> and tr(QaQb) = 4 Re(ab)."""

    matrix_size = 4

    def frobenius(self, q: Array, pairs: Pairs) -> Array:
        return 4 * pairs.gap(_side_by_side(q))

    def trace(self, q: Array, pairs: Pairs) -> Array:
        return 4 * pairs.dot(_side_by_side(q), _side_by_side(_conjugate(q)))

    def picture(self, z: np.ndarray) -> np.ndarray:
        return _side_by_side(self.quaternions(z))


class QuatR(QuaternionSpace):
    """The rotations of Eq. 2: tr(RaᵀRb) = 4<a, b>² - |a|²|b|² and tr(RaRb) = 4 Re(ab)² - |a|²|b|²."""

    matrix_size = 3

    def frobenius(self, q: Array, pairs: Pairs) -> Array:
        gap = 4 * pairs.gap(_products(q))
        return gap if self.unit else gap - pairs.gap((q**2).sum(axis=-1))

    def trace(self, q: Array, pairs: Pairs) -> Array:
        lengths = (q**2).sum(axis=-1)
        return 4 * pairs.dot(_products(q), _products(_conjugate(q))) - pairs.dot(lengths, lengths)

    def start(self, rng: np.random.Generator, n_items: int, dim: int) -> np.ndarray:
        # Begin round a half turn, where R is symmetric and Eq. 5 is small for neighbours. At the identity
        # it is small for opposites, and a free quaternion at 0 has no gradient.
        centre = np.zeros(self.width(4))
        if self.distance != "chordal":
            centre[-1] = np.pi if self.unit else 1
        return super().start(rng, n_items, dim) + np.tile(centre, dim // 4)

    def picture(self, z: np.ndarray) -> np.ndarray:
        return _products(self.quaternions(z))


def exponential(v: Array) -> Array:
    """q = (cos(|v|/2), sin(|v|/2) v/|v|). The tiny addition keeps the slope finite at v = 0."""
    xp = namespace(v)
    angle = xp.sqrt((v**2).sum(axis=-1, keepdims=True) + 1e-12)
    return xp.concatenate([xp.cos(angle / 2), xp.sin(angle / 2) / angle * v], axis=-1)


def _conjugate(q: Array) -> Array:
    return namespace(q).concatenate([q[..., :1], -q[..., 1:]], axis=-1)


def _products(q: Array) -> Array:
    """Ten numbers a quaternion whose dot product is <a, b>², so that one matrix product makes the table."""
    mixed = [2**0.5 * q[..., :-shift] * q[..., shift:] for shift in (1, 2, 3)]
    return _side_by_side(namespace(q).concatenate([q**2, *mixed], axis=-1))


def _side_by_side(blocks: Array) -> Array:
    return blocks.reshape(len(blocks), blocks.shape[1] * blocks.shape[2])
