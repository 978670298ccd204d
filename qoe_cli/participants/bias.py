"""A response bias: the advantage that an option has from its place on the screen, whatever it shows."""

import numpy as np

from qoe_cli.arrays import Array, Params

SPREAD = 2.0  # of its Gaussian prior, in units of the loss
# A bias bears on every answer, and a coordinate on few. In these units they take steps of like size.
UNIT = 1 / 8


def parameters(sides: np.ndarray) -> Params:
    return {"bias": np.zeros(sides.shape[1])}


def advantages(params: Params) -> Array:
    """Of each later place over the first, or None if the model has no bias."""
    return UNIT * params["bias"] if "bias" in params else None


def penalty(params: Params) -> Array:
    return ((UNIT * params["bias"] / SPREAD) ** 2).sum() / 2 if "bias" in params else 0.0
