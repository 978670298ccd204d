"""What all answers share besides the map: the advantage of each place on the screen, and each item's own effect.

An item's effect adds to all its distances, as for an item that is unusual in a way of its own (Krumhansl, 1978).
"""

import numpy as np

from qoe_cli.arrays import Array, Params

SPREAD = 2.0  # of its Gaussian prior, in units of the loss
SPREAD_OF_ITEMS = 0.7  # the same for an item's effect
# A bias bears on every answer, and a coordinate on few. In these units they take steps of like size.
UNIT = 1 / 8


def parameters(sides: np.ndarray) -> Params:
    return {"bias": np.zeros(sides.shape[1])}


def advantages(params: Params) -> Array:
    """Of each later place over the first, or None if the model has no bias."""
    return UNIT * params["bias"] if "bias" in params else None


def of_items(n_items: int) -> Params:
    return {"item_effects": np.zeros(n_items)}


def penalty(params: Params) -> Array:
    spreads = {"bias": SPREAD / UNIT, "item_effects": SPREAD_OF_ITEMS}
    return sum(((params[name] / spread) ** 2).sum() / 2 for name, spread in spreads.items() if name in params)
