"""What every space offers. Only `squared` has to be written."""

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import count
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params, root
from qoe_cli.spaces.pairs import AllPairs, ListedPairs, Pairs
from qoe_cli.spaces.targets import Targets

PAIRS_AT_ONCE = 20_000
START_SPREAD = 0.1
OFF_CENTRE = 0.5  # of an axis's root mean square


class Space(ABC):
    """A map from the free coordinates Z, which have one row per item, to points with a distance."""

    dim_step: ClassVar[int] = 1  # `dim` must be a multiple of this
    fixed_dim: ClassVar[int | None] = None  # for a space that has only one size
    is_periodic: ClassVar[bool] = False  # whether a large enough Z comes back to the same point
    is_flat_when_small: ClassVar[bool] = False  # whether only a large map feels the curvature, which has no bound
    is_convex: ClassVar[bool] = False  # whether distances are linear in Z, so that a fit has one minimum
    is_similarity: ClassVar[bool] = False  # whether `squared` is minus a similarity, over axes that are not negative
    ignores_zero_columns: ClassVar[bool] = False  # whether further columns of zeros change no distance
    needs_levels: ClassVar[bool] = False  # whether `with_levels` must be given the items' physical order
    in_unit_ball: ClassVar[bool] = False  # whether `picture` gives points inside the unit ball
    keeps_axes: ClassVar[bool] = False  # whether the axes mean something as they are, so that no picture turns them
    has_rank: ClassVar[bool] = True  # whether the rank of Z is its dimension, so that a penalty can find that
    has_coordinates: ClassVar[bool] = True  # whether a row of Z is an item's place
    discrete: ClassVar[tuple[str, ...]] = ()  # the fields that `laid_out` sets, and that no gradient can change

    @abstractmethod
    def squared(self, z: Array, pairs: Pairs) -> Array:
        """The squared distance of each pair."""

    def parameters(self) -> Params:
        """The starting values of numbers that are fitted along with Z. They may take any real value."""
        return {}

    def penalty(self, params: Params) -> Array:
        """-log of the prior on its `parameters`, in nats."""
        return 0.0

    def fitted(self, params: Params) -> "Space":
        """This space, with fields that hold the current values of its `parameters`."""
        return self

    def with_discrete(self, params: Params) -> "Space":
        fields = {name: params[name] for name in self.discrete if name in params}
        return replace(self, **fields) if fields else self  # type: ignore[type-var]

    def smoothed(self) -> "Space":
        """The form in which it is fitted, if its distance has corners at which a solver would stall."""
        return self

    def size(self, z: Array) -> Array:
        """About a typical distance."""
        return (2 * z.var(axis=0).sum() + 1e-3) ** 0.5

    def reported(self, squared: np.ndarray) -> np.ndarray:
        """What is reported for a value of `squared`."""
        return root(squared)

    def project(self, z: Array) -> Array:
        """The nearest Z that is allowed, for a space with a constraint."""
        return z

    @property
    def has_constraint(self) -> bool:
        return type(self).project is not Space.project

    def with_levels(self, levels: np.ndarray) -> "Space":
        return self

    def diagnostics(self, z: np.ndarray) -> list[str]:
        """Warnings about a fitted Z that only this space can give."""
        return []

    def width(self, dim: int) -> int:
        """How many columns Z has."""
        return dim

    def freedom(self, dim: int) -> int:
        """How many free numbers each item has."""
        return self.width(dim)

    def dim_of(self, z: np.ndarray) -> int:
        return next(dim for dim in count(self.dim_step, self.dim_step) if self.width(dim) >= z.shape[1])

    def laid_out(self, targets: Targets, dim: int) -> Params:
        """A start whose distances are near the targets, for a space in which random starts end in local minima."""
        raise NotImplementedError

    @property
    def can_be_laid_out(self) -> bool:
        return type(self).laid_out is not Space.laid_out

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

    def n_axes(self, dim: int) -> int | None:
        """How many separate axes a person could stretch, or None if the distance is no sum over axes."""
        return None

    def sorted_axes(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a space with `n_axes`: Z in a standard pose that turns no axis, and where each axis came from."""
        raise NotImplementedError

    def between(
        self, z: np.ndarray, first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None, who: Array = None
    ) -> np.ndarray:
        """Squared distances of listed pairs, with memory that grows with the list and not with N².

        `weights` stretch the axes. They are one person's, or a row for each person with `who` judging each pair.
        """
        if weights is None and len(z) ** 2 <= 4 * len(first):
            return self.squared(z, AllPairs())[first, second]
        squares = []
        for start in range(0, len(first) or 1, PAIRS_AT_ONCE):
            part = slice(start, start + PAIRS_AT_ONCE)
            own = None if weights is None else weights[None] if who is None else weights[who[part]]
            squares.append(self.squared(z, ListedPairs(first[part], second[part], own)))
        return np.concatenate(squares)


def principal_axes(z: np.ndarray) -> np.ndarray:
    """The rotation that puts Z's strongest axis first, with the signs of `standard_signs`."""
    axes = np.linalg.eigh(z.T @ z).eigenvectors[:, ::-1]
    return axes * standard_signs(z @ axes)


def standard_signs(z: np.ndarray) -> np.ndarray:
    """On each axis, the first item that is clearly off the centre gets a negative coordinate.

    A rule by the shape of the cloud, such as its skew, would flip from fit to fit where the cloud is symmetric.
    """
    first = (z**2 >= OFF_CENTRE**2 * (z**2).mean(axis=0)).argmax(axis=0)
    return np.where(z[first, np.arange(len(first))] > 0, -1, 1)


def best_rotation(z: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The orthogonal Procrustes fit."""
    left, _, right = np.linalg.svd(z.T @ reference)
    return left @ right


def rotated_onto(z: np.ndarray, reference: np.ndarray) -> np.ndarray:
    return z @ best_rotation(z, reference)
