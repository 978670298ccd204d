"""Additive trees (Sattath and Tversky, 1977), and clusters as the simplest of them.

No gradient can change which items a branch sets apart. So that comes with a fit's start, and only the lengths are
fitted. Z holds their square roots, which keeps them from being negative: its first column has each item's twig, and
its second the inner branches.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params, namespace, resized
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.branches import Branches, average_linkage, clustered, neighbour_joining
from qoe_cli.spaces.pairs import AllPairs, Pairs
from qoe_cli.spaces.targets import Targets

# Of the mean distance. A branch that starts with no length could not grow.
SHORTEST_AT_FIRST = 0.01


@dataclass(frozen=True)
class Tree(Space):
    """d is the length of the path between two items."""

    clades: Any = field(default=None, repr=False)  # items x inner branches: 1 for the items on one side
    sameness: float = 0.0  # at 1, all twigs have one length

    has_coordinates: ClassVar[bool] = False
    has_rank: ClassVar[bool] = False
    discrete: ClassVar[tuple[str, ...]] = ("clades",)

    def squared(self, z: Array, pairs: Pairs) -> Array:
        twigs, xp = self._twigs(z), namespace(z)
        inner = AllPairs().gap(self.clades * z[None, :, 1])
        return pairs.look_up((inner + (twigs[:, None] + twigs[None, :]) * (1 - xp.eye(len(z)))) ** 2)

    def size(self, z: Array) -> Array:
        share = self.clades.mean(axis=0)
        return 2 * (self._twigs(z).mean() + (share * (1 - share)) @ z[:, 1] ** 2) + 1e-3

    def fitted(self, params: Params) -> Space:
        return self.with_discrete(params)

    def width(self, dim: int) -> int:
        return 2

    def laid_out(self, targets: Targets, dim: int) -> Params:
        (members, lengths), n_items = self.grown(targets), len(targets.distances)
        roots = np.sqrt(lengths.clip(SHORTEST_AT_FIRST * targets.distances.mean()))
        return {
            "z": np.column_stack([roots[:n_items], resized(roots[n_items:], (n_items,))]),
            "clades": resized(members[:, n_items:], (n_items, n_items)).astype(np.float32),
        }

    def grown(self, targets: Targets) -> Branches:
        return neighbour_joining(targets.distances)

    def ways_to_grow(self) -> list["Tree"]:
        return [self, _ByLinkage()]

    def branches(self, z: np.ndarray) -> Branches:
        members = np.hstack([np.eye(len(z)), self.clades]) > 0
        return Branches(members, np.concatenate([self._twigs(z), z[:, 1] ** 2]))

    def _twigs(self, z: Array) -> Array:
        own = z[:, 0] ** 2
        return own + self.sameness * (own.mean() - own)


@dataclass(frozen=True)
class _ByLinkage(Tree):
    """Neighbour joining relies on the long distances. Sortings leave those as a map has them, in a row for instance."""

    def grown(self, targets: Targets) -> Branches:
        return average_linkage(targets.distances)


@dataclass(frozen=True)
class Clusters(Tree):
    """All items of a cluster are equally far apart, and each cluster has a branch from one centre."""

    sameness: float = 1.0

    def freedom(self, dim: int) -> int:
        return 0

    def grown(self, targets: Targets) -> Branches:
        return clustered(targets)

    def ways_to_grow(self) -> list[Tree]:
        return [self]
