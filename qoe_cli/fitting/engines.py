"""The ways to get each comparison's near and far distance. docs/speed.md says when each is used."""

from typing import NamedTuple

import jax.numpy as jnp

from qoe_cli.arrays import Array
from qoe_cli.data.blocks.base import Observed
from qoe_cli.fitting.lookup import Lists, look_up
from qoe_cli.losses.answers import Answers, Screens
from qoe_cli.losses.base import Loss
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import AllPairs, ListedPairs, Pairs, PairsPerPerson

MOST_CELLS = 25_000_000
# Up to this many cells cost less than the rest of a step.
FEW_CELLS = 1024


class Table(NamedTuple):
    """Take each distance once, then look two up for each comparison.

    The table has all N² pairs or the listed ones, and under people's own weights a row of the listed for each person.
    """

    near: Array | Lists  # places in the flattened table
    far: Array | Lists
    first: Array | None = None  # the items of the listed pairs
    second: Array | None = None

    def distances(
        self, space: Space, loss: Loss, z: Array, weights: Array, member: Array, n_rows: int, effects: Array
    ) -> tuple[Array, Array]:
        """After the loss's transform. Any `weights` have a row for each person, and `effects` one for each item."""
        pairs: Pairs = AllPairs()
        if self.first is not None:
            ends = self.first, self.second
            pairs = ListedPairs(*ends) if weights is None else PairsPerPerson(*ends, weights)
        squares = space.squared(z, pairs).ravel()
        index, other = (each.index if isinstance(each, Lists) else each for each in (self.near, self.far))
        transforms_table = len(squares) <= len(index) + len(other)
        table, added = loss.transform(squares) if transforms_table else squares, None
        if effects is not None:
            added = (
                (effects[:, None] + effects[None, :]).ravel()
                if self.first is None
                else effects[self.first] + effects[self.second]
            )
        if added is not None and transforms_table:
            table, added = (table.reshape(-1, len(added)) + added[None, :]).ravel(), None
        if transforms_table or weights is None:
            # A write in place makes XLA store the table. Otherwise it works a cell out again at every look-up.
            table = table.at[index[0]].add(0, unique_indices=True)
        near, far = look_up(table, self.near), look_up(table, self.far)
        if not transforms_table:
            near, far = loss.transform(near), loss.transform(far)
        if added is None:
            return near, far
        return near + look_up(added, index % len(added)), far + look_up(added, other % len(added))


class Rows(NamedTuple):
    """Gather the items of each comparison. Nothing grows with N²."""

    first: Array  # the near pairs' first items, then the far pairs' if there are any choices
    second: Array

    def distances(
        self, space: Space, loss: Loss, z: Array, weights: Array, member: Array, n_rows: int, effects: Array
    ) -> tuple[Array, Array]:
        copies = len(self.first) // n_rows
        own = None if weights is None else jnp.concatenate([look_up(weights, member)] * copies)
        found = loss.transform(space.squared(z, ListedPairs(self.first, self.second, own)))
        if effects is not None:
            found += look_up(effects, self.first) + look_up(effects, self.second)
        by_copy = found.reshape(copies, -1)
        return by_copy[0], by_copy[-1]


class Packed(NamedTuple):
    """Some comparisons as compiled code takes them."""

    engine: Table | Rows
    answers: Answers | Screens | None  # only for a loss that scores whole answers
    member: Array | Lists | None = None  # who made each comparison, only where people may differ
    sides: Array | None = None  # places x comparisons, only for a model with a response bias
    values: Observed | None = None  # only for a study with blocks


def prefers_table(n_cells: int, n_comparisons: int, width: int) -> bool:
    """A cell of the table costs about as much as one coordinate of a gathered comparison."""
    return n_cells <= min(MOST_CELLS, max(FEW_CELLS, n_comparisons * width))
