from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params, namespace
from qoe_cli.options import Auto, Positive
from qoe_cli.participants.base import Participants, People

# The prior on the typical person's log odds of guessing. It keeps the typical rate away from 0, where each
# person's gradient would vanish.
TYPICAL_LOG_ODDS, TYPICAL_SPREAD = -3.0, 1.5
# float32 would round a rate nearer to 1 up to it, where its logarithm has no slope.
LARGEST_LAPSE = 0.9999


@dataclass(frozen=True)
class Lapse(Participants):
    """Each person has a rate of guessing, whose log odds are Gaussian round the typical person's."""

    spread: Positive | Auto  # the standard deviation of that prior

    name: ClassVar[str] = "lapse"
    spreads: ClassVar[tuple[float, ...]] = (3.0, 1.5, 0.7, 0.2)

    def parameters(self, n_people: int, n_axes: int) -> Params:
        return {"typical_lapse": np.array(TYPICAL_LOG_ODDS), "own_lapse": np.zeros(n_people)}

    def people(self, params: Params, presence: Array) -> People:
        xp = namespace(params["own_lapse"])
        lapse = LARGEST_LAPSE * (1 + xp.tanh((params["typical_lapse"] + params["own_lapse"]) / 2)) / 2
        return People(lapse=xp.where(presence > 0, lapse, presence @ lapse / presence.sum()))

    def penalty(self, params: Params, presence: Array) -> Array:
        typical = (params["typical_lapse"] - TYPICAL_LOG_ODDS) / TYPICAL_SPREAD
        return (typical**2 + presence @ (params["own_lapse"] / self.lapse_spread) ** 2) / 2

    def candidates(self) -> list[Participants]:
        return [replace(self, spread=spread) for spread in self.spreads] if self.spread == "auto" else [self]

    @property
    def lapse_spread(self) -> Array:
        return self.spread
