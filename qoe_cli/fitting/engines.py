"""Two ways to get each comparison's near and far distance, and the choice between them."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd

from qoe_cli.arrays import Array
from qoe_cli.data.judgments import Judgments
from qoe_cli.losses.base import Loss
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import AllPairs, ListedPairs

MOST_ITEMS_IN_TABLE = 5000
ROWS_AT_ONCE = 16_384


class PairTable(NamedTuple):
    """Take all N² distances with a matrix product, then look two up for each comparison."""

    near: Array
    far: Array

    def distances(self, space: Space, loss: Loss, z: Array) -> tuple[Array, Array]:
        table = loss.transform(space.squared(z, AllPairs())).ravel()
        # A write in place makes XLA store the table. Otherwise it works a cell out again at every look-up.
        table = table.at[self.near[0]].add(0)
        near, far = (table.at[cells].get(mode="promise_in_bounds", wrap_negative_indices=False) for cells in self)
        return near, far


class Rows(NamedTuple):
    """Gather the items of each comparison. Nothing grows with N²."""

    first: Array  # the near pairs' first items, then the far pairs'
    second: Array

    def distances(self, space: Space, loss: Loss, z: Array) -> tuple[Array, Array]:
        near, far = loss.transform(space.squared(z, ListedPairs(*self))).reshape(2, -1)
        return near, far


def prefers_table(n_items: int, n_comparisons: int, width: int) -> bool:
    """A cell of the table costs about as much as one coordinate of a gathered comparison."""
    return n_items <= MOST_ITEMS_IN_TABLE and n_items**2 <= n_comparisons * width


@dataclass(frozen=True, eq=False)
class Comparisons:
    """A list of comparisons on the device, in equal chunks. Fits of it differ only in their weights."""

    chunks: PairTable | Rows
    slot: np.ndarray  # where each comparison of the data went
    shape: tuple[int, int]

    def weights(self, votes: np.ndarray) -> Array:
        """Each slot's share of the votes. Padding gets 0."""
        totals = np.bincount(self.slot, votes, minlength=self.shape[0] * self.shape[1])
        return jax.device_put((totals / max(totals.sum(), 1)).astype(np.float32).reshape(self.shape))


def whole(data: Judgments, width: int) -> Comparisons:
    """For full gradients. The table also merges repeated comparisons into one weight."""
    if prefers_table(data.n_items, len(data), width):
        near, far = _cells(data.pairs, data.n_items)
        slot, distinct = pd.factorize(near.astype(np.int64) * data.n_items**2 + far)
        return arrange(data, slot, (1, _bucket(len(distinct))), table=True)
    size = min(_bucket(len(data)), max(ROWS_AT_ONCE, _bucket(data.n_items)))
    return arrange(data, np.arange(len(data)), (-(-len(data) // size), size), table=False)


def batches(data: Judgments, width: int, size: int, rng: np.random.Generator) -> Comparisons:
    """For mini-batches: dealt at random, like cards, so that no batch is left nearly empty."""
    size = min(size, _bucket(len(data)))
    count = -(-len(data) // size)
    place, batch = np.divmod(rng.permutation(len(data)), count)
    return arrange(data, batch * size + place, (count, size), prefers_table(data.n_items, size, width))


def arrange(data: Judgments, slot: np.ndarray, shape: tuple[int, int], table: bool) -> Comparisons:
    # Padding repeats a real comparison, so that its loss is finite wherever the others' is.
    source = np.zeros(shape[0] * shape[1], np.int32)
    source[slot] = np.arange(len(data))
    pairs = data.pairs.take(source.reshape(shape), axis=0)
    if table:
        return Comparisons(jax.device_put(PairTable(*_cells(pairs, data.n_items))), slot, shape)
    first, second = (np.concatenate([pairs[..., end], pairs[..., end + 2]], axis=1) for end in (0, 1))
    return Comparisons(jax.device_put(Rows(first, second)), slot, shape)


def _cells(pairs: np.ndarray, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    return pairs[..., 0] * n_items + pairs[..., 1], pairs[..., 2] * n_items + pairs[..., 3]


def _bucket(size: int) -> int:
    """Round up by at most an eighth, so that splits of nearly one size share a compilation."""
    step = max(256, 2 ** (size.bit_length() - 4))
    return -(-size // step) * step
