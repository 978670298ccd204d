"""Looking values up by index, in the form that suits a batch of fits on a GPU.

The gradient of a look-up adds many numbers into one place. A GPU does that in no fixed order, so two runs round
differently, and XLA's deterministic mode has been very slow under vmap (jax-ml/jax issues 13672 and 17844).
With `Lists`, each place instead gathers and sums the entries that looked it up.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import custom_vmap

from qoe_cli.arrays import Array

LIST_WIDTHS = (2, 4, 8, 16, 32)


class Lists(NamedTuple):
    """An index with its inverse. Long lists are cut into rows, and each level sums the rows of the level before."""

    index: Array
    levels: tuple[Array, ...]  # a number past the last entry is padding. The last level has a row for each place


def with_lists(index: np.ndarray, n_places: int) -> Lists:
    levels, owner = [], index
    while (counts := np.bincount(owner, minlength=n_places)).max() > 1:
        width = next((each for each in LIST_WIDTHS if each >= counts[counts > 0].mean()), LIST_WIDTHS[-1])
        n_rows = -(-counts // width)
        order = np.argsort(owner, kind="stable")
        shift = width * (n_rows.cumsum() - n_rows) - (counts.cumsum() - counts)
        level = np.full((n_rows.sum(), width), len(owner), np.int32)
        level.flat[np.arange(len(owner)) + shift[owner[order]]] = order
        levels.append(level)
        owner = np.repeat(np.arange(n_places), n_rows)
    last = np.full((n_places, 1), len(owner), np.int32)
    last[owner, 0] = np.arange(len(owner))
    return Lists(index, (*levels, last))


def look_up(values: Array, places: Array | Lists) -> Array:
    if isinstance(places, Lists):
        return _look_up_with_lists(values, places)
    return _rows(values, places)


def _rows(values: Array, index: Array) -> Array:
    return jnp.asarray(values).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _sum_lists(values: Array, levels: tuple[Array, ...]) -> Array:
    for level in levels:
        values = values.at[level].get(mode="fill", fill_value=0, wrap_negative_indices=False).sum(axis=1)
    return values


def _with_fits_last(function: Array) -> Array:
    """Under vmap, the fits become the last axis, so that one look-up moves a contiguous row for all of them."""
    batched = custom_vmap(function)

    @batched.def_vmap
    def for_all_fits(size: int, is_batched: list[bool], values: Array, index: Array) -> tuple[Array, bool]:
        return jnp.moveaxis(function(jnp.moveaxis(values, 0, -1), index), -1, 0), True

    return batched


take, _totals = _with_fits_last(_rows), _with_fits_last(_sum_lists)


@jax.custom_vjp
def _look_up_with_lists(values: Array, places: Lists) -> Array:
    return take(values, places.index)


_look_up_with_lists.defvjp(
    lambda values, places: (take(values, places.index), places.levels),
    lambda levels, gradients: (_totals(gradients, levels), None),
)
