"""A stand-in for a user's own space, so that a run can be read where that class is not at hand."""

from dataclasses import dataclass

import numpy as np

from qoe_cli.arrays import Array
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import Pairs
from qoe_cli.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Tabulated(Space):
    """It looks up the distances that were stored with the run, and so knows one Z only."""

    z: np.ndarray
    table: np.ndarray  # the squared distances of all pairs
    refusal: str  # the message for any other Z

    def squared(self, z: Array, pairs: Pairs) -> Array:
        if not np.array_equal(z, self.z):
            raise InputError(self.refusal)
        return pairs.look_up(self.table)
