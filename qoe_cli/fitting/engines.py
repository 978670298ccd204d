"""Three ways to get each comparison's near and far distance, and the choice between them."""

from typing import NamedTuple

from qoe_cli.arrays import Array, namespace
from qoe_cli.losses.answers import Answers
from qoe_cli.losses.base import Loss
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import AllPairs, ListedPairs

MOST_ITEMS_IN_TABLE = 5000


class PairTable(NamedTuple):
    """Take all N² distances with a matrix product, then look two up for each comparison."""

    near: Array  # places in the flattened table
    far: Array

    def distances(self, space: Space, loss: Loss, z: Array, weights: None = None) -> tuple[Array, Array]:
        return _looked_up(loss.transform(space.squared(z, AllPairs())).ravel(), self.near, self.far)


class PairList(NamedTuple):
    """Take the distance of each pair that occurs, once, then look two up for each comparison."""

    first: Array
    second: Array
    near: Array  # places in that list
    far: Array

    def distances(self, space: Space, loss: Loss, z: Array, weights: None = None) -> tuple[Array, Array]:
        return _looked_up(loss.transform(space.squared(z, ListedPairs(self.first, self.second))), self.near, self.far)


class Rows(NamedTuple):
    """Gather the items of each comparison. Nothing grows with N²."""

    first: Array  # the near pairs' first items, then the far pairs'
    second: Array

    def distances(self, space: Space, loss: Loss, z: Array, weights: Array = None) -> tuple[Array, Array]:
        """`weights` has a row for each comparison."""
        both = None if weights is None else namespace(weights).concatenate([weights, weights])
        near, far = loss.transform(space.squared(z, ListedPairs(self.first, self.second, both))).reshape(2, -1)
        return near, far


Engine = PairTable | PairList | Rows


class Block(NamedTuple):
    """Some comparisons as compiled code takes them."""

    engine: Engine
    answers: Answers | None  # only for a loss that scores whole answers
    member: Array | None = None  # who made each comparison, only where people may differ


def prefers_table(n_items: int, n_comparisons: int, width: int) -> bool:
    """A cell of the table costs about as much as one coordinate of a gathered comparison."""
    return n_items <= MOST_ITEMS_IN_TABLE and n_items**2 <= n_comparisons * width


def _looked_up(distances: Array, *places: Array) -> tuple[Array, Array]:
    # A write in place makes XLA store the distances. Otherwise it works one out again at every look-up.
    stored = distances.at[places[0][0]].add(0)
    near, far = (stored.at[each].get(mode="promise_in_bounds", wrap_negative_indices=False) for each in places)
    return near, far
