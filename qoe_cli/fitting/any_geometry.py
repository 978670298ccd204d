"""The usual geometries as one space, in which a number says which is meant. They then share one compiled program."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from qoe_cli.arrays import Array, Params
from qoe_cli.fitting.runtime.compiled import traceable
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.cityblock import CityBlock
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.spaces.hyperbolic import Hyperbolic
from qoe_cli.spaces.pairs import AllPairs, Pairs
from qoe_cli.spaces.sphere import Sphere
from qoe_cli.spaces.tree import Clusters, Tree

WITH_AXES = (Euclidean(), CityBlock().smoothed())
SPHERE, HYPERBOLIC = Sphere("auto"), Hyperbolic("auto")
FAMILY = (*WITH_AXES, SPHERE, HYPERBOLIC, Tree(), Clusters())


@dataclass(frozen=True)
class AnyGeometry(Space):
    number: Any  # in FAMILY
    tree: Tree
    table: Any = None  # of all pairs, for a geometry without axes. `fitted` works it out once for each step

    ignores_zero_columns: ClassVar[bool] = True

    @classmethod
    def of(cls, space: Space, n_items: int) -> "AnyGeometry":
        tree = Tree(np.zeros((n_items, n_items), np.float32), getattr(space, "sameness", 0.0))
        return cls(np.int32(FAMILY.index(space)), traceable(tree))

    def squared(self, z: Array, pairs: Pairs) -> Array:
        ways = [lambda space=space: space.squared(z, pairs) for space in WITH_AXES]
        return jax.lax.switch(self.number, [*ways, lambda: pairs.look_up(self.table)])

    def size(self, z: Array) -> Array:
        return jnp.where(self.number >= FAMILY.index(Tree()), self.tree.size(z), super().size(z))

    def parameters(self) -> Params:
        return HYPERBOLIC.parameters()

    def penalty(self, params: Params) -> Array:
        return HYPERBOLIC.penalty(params) + (self.number == FAMILY.index(SPHERE)) * SPHERE.penalty(params)

    def with_discrete(self, params: Params) -> Space:
        return replace(self, tree=self.tree.with_discrete(params))  # type: ignore[arg-type]

    def fitted(self, params: Params) -> Space:
        z, spaces = params["z"], (SPHERE, HYPERBOLIC.fitted(params), self.tree)
        ways = [
            lambda: jnp.zeros((len(z), len(z))),
            *(lambda each=each: each.squared(z, AllPairs()) for each in spaces),
        ]
        return replace(self, table=jax.lax.switch(self.number - 1, ways))

    def n_axes(self, dim: int) -> int:
        return dim
