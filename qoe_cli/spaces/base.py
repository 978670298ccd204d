"""What every space offers. Only `squared` has to be written."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array
from qoe_cli.spaces.pairs import AllPairs, ListedPairs, Pairs

PAIRS_AT_ONCE = 100_000
START_SPREAD = 0.1
OFF_CENTRE = 0.5  # of an axis's root mean square


class Space(ABC):
    """A map from the free coordinates Z, which have one row per item, to points with a distance."""

    dim_step: ClassVar[int] = 1  # `dim` must be a multiple of this
    fixed_dim: ClassVar[int | None] = None  # for a space that has only one size
    wraps_round: ClassVar[bool] = False  # whether a large enough Z comes back to the same point
    is_convex: ClassVar[bool] = False  # whether distances are linear in Z, so that a fit has one minimum
    needs_levels: ClassVar[bool] = False  # whether `with_levels` must be given the items' physical order
    in_unit_ball: ClassVar[bool] = False  # whether `picture` gives points inside the unit ball

    @abstractmethod
    def squared(self, z: Array, pairs: Pairs) -> Array:
        """The squared distance of each pair."""

    def project(self, z: Array) -> Array:
        """The nearest Z that is allowed, for a space with a constraint."""
        return z

    @property
    def has_constraint(self) -> bool:
        return type(self).project is not Space.project

    def with_levels(self, levels: np.ndarray) -> "Space":
        return self

    def doubts(self, z: np.ndarray) -> list[str]:
        """Warnings about a fitted Z that only this space can give."""
        return []

    def width(self, dim: int) -> int:
        """How many columns Z has."""
        return dim

    def start(self, rng: np.random.Generator, n_items: int, dim: int) -> np.ndarray:
        """Random coordinates to fit from. A small cloud grows along the data's main axes first."""
        return rng.normal(scale=START_SPREAD, size=(n_items, self.width(dim)))

    def canonical(self, z: np.ndarray) -> np.ndarray:
        """Z in a standard pose, by a symmetry of the space."""
        return z

    def strongest_first(self, z: np.ndarray) -> np.ndarray:
        """Z with the same distances, and its last columns the ones that matter least."""
        return self.canonical(z)

    def align(self, z: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Z moved near `reference` by a map that changes no comparison."""
        return z

    def points(self, z: np.ndarray) -> dict[str, np.ndarray]:
        """The named coordinates that users are given."""
        return {f"x{axis}": column for axis, column in enumerate(z.T)}

    def picture(self, z: np.ndarray) -> np.ndarray:
        """The items as Euclidean points, for drawing."""
        return z

    def between(self, z: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Squared distances of listed pairs, with memory that grows with the list and not with N²."""
        if len(z) ** 2 <= 4 * len(first):
            return self.squared(z, AllPairs())[first, second]
        parts = len(first) // PAIRS_AT_ONCE + 1
        chunks = map(ListedPairs, np.array_split(first, parts), np.array_split(second, parts))
        return np.concatenate([self.squared(z, chunk) for chunk in chunks])


def principal_axes(z: np.ndarray) -> np.ndarray:
    """The rotation that puts Z's strongest axis first.

    On each axis, the first item that is clearly off the centre gets a negative coordinate.
    A rule by the shape of the cloud, such as its skew, would flip from fit to fit where the cloud is symmetric.
    """
    axes = np.linalg.eigh(z.T @ z).eigenvectors[:, ::-1]
    rotated = z @ axes
    first = (rotated**2 >= OFF_CENTRE**2 * (rotated**2).mean(axis=0)).argmax(axis=0)
    return axes * np.where(rotated[first, np.arange(len(first))] > 0, -1, 1)


def rotated_onto(z: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The orthogonal Procrustes fit."""
    left, _, right = np.linalg.svd(z.T @ reference)
    return z @ left @ right
