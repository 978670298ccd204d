from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params, namespace
from qoe_cli.participants.base import People
from qoe_cli.participants.lapse import Lapse

LAPSE_SPREAD = 2.0
# Stretching all axes alike changes no comparison, only how steady the answers are. That is far harder to measure
# than the proportions, so its prior is narrower by this factor.
OVERALL_SHARE = 0.5
# Of the prior on a group's mean log weights. It only keeps those of a tiny group finite.
SPREAD_OF_GROUPS = 2.0


@dataclass(frozen=True)
class Weights(Lapse):
    """Each person also stretches the shared axes by exp(w) (Carroll and Chang, Psychometrika 1970).

    Here `spread` is the standard deviation of the Gaussian prior on w.
    """

    spread_of_lapse: float = LAPSE_SPREAD
    # People x groups. A person's prior is round their group's mean, or it would shrink the groups' difference.
    membership: Any = field(default=None, repr=False)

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
        of_groups = 0.0
        if self.membership is not None:
            members = presence[:, None] * self.membership
            means = members.T @ logs / (members.sum(axis=0) + (spread / SPREAD_OF_GROUPS) ** 2)[:, None]
            logs, of_groups = logs - self.membership @ means, (means**2).sum() / (2 * SPREAD_OF_GROUPS**2)
        squares = (logs**2).sum(axis=1) + logs.sum(axis=1) ** 2 / n_axes * (1 / OVERALL_SHARE**2 - 1)
        return super().penalty(params, presence) + presence @ squares / (2 * spread**2) + of_groups

    def round_groups(self, membership: np.ndarray) -> "Weights":
        return replace(self, membership=membership)

    def with_axes_in(self, order: Array, params: Params) -> Params:
        logs = params["log_weights"]
        return params | {"log_weights": np.hstack([logs[:, order], logs[:, len(order) :]])}

    @property
    def lapse_spread(self) -> Array:
        return self.spread_of_lapse
