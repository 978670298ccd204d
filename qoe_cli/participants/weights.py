from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params, namespace
from qoe_cli.participants.base import People
from qoe_cli.participants.lapse import Lapse

LAPSE_SPREAD = 2.0
# Stretching all axes alike changes no comparison, only how steady the answers are. That is far harder to measure
# than the proportions, so its prior is narrower by this factor.
OVERALL_SHARE = 0.5


@dataclass(frozen=True)
class Weights(Lapse):
    """Each person also stretches the shared axes by exp(w) (Carroll and Chang, Psychometrika 1970).

    Here `spread` is the standard deviation of the Gaussian prior on w.
    """

    spread_of_lapse: float = LAPSE_SPREAD

    name: ClassVar[str] = "weights"
    stretches_axes: ClassVar[bool] = True
    ignores_zero_columns: ClassVar[bool] = True
    spreads: ClassVar[tuple[float, ...]] = (0.7, 0.35, 0.18, 0.06)

    def parameters(self, n_people: int, n_axes: int) -> Params:
        return super().parameters(n_people, n_axes) | {"log_weights": np.zeros((n_people, n_axes))}

    def people(self, params: Params, presence: Array) -> People:
        logs = params["log_weights"]
        # The shared map is the average person's, and so is that of a person who was not seen.
        centred = logs - (presence @ logs / presence.sum())[None, :]
        weights = namespace(logs).exp(centred * (presence > 0)[:, None])
        return super().people(params, presence)._replace(weights=weights)

    def penalty(self, params: Params, presence: Array) -> Array:
        spread: Array = self.spread
        logs = params["log_weights"]
        # Columns of zeros are padding, and no axes.
        n_axes = (logs != 0).any(axis=0).sum().clip(1)
        squares = (logs**2).sum(axis=1) + logs.sum(axis=1) ** 2 / n_axes * (1 / OVERALL_SHARE**2 - 1)
        return super().penalty(params, presence) + presence @ squares / (2 * spread**2)

    def with_axes_in(self, order: Array, params: Params) -> Params:
        logs = params["log_weights"]
        return params | {"log_weights": np.hstack([logs[:, order], logs[:, len(order) :]])}

    @property
    def lapse_spread(self) -> Array:
        return self.spread_of_lapse
