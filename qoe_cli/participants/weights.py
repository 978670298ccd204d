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
# Of the prior on a group's mean log weights, and on a trait's slope. It only keeps those of a tiny group finite.
SPREAD_OF_GROUPS = 2.0


@dataclass(frozen=True)
class Weights(Lapse):
    """Each person also stretches the shared axes by exp(w) (Carroll and Chang, Psychometrika 1970).

    Here `spread` is the standard deviation of the Gaussian prior on w.
    """

    spread_of_lapse: float = LAPSE_SPREAD
    # People x groups and traits. A person's prior is round what those predict, or it would shrink their effects.
    covariates: Any = field(default=None, repr=False)
    regression: Any = field(default=None, repr=False)  # from the log weights to those effects. `for_fit` sets it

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
        if self.regression is not None:
            effects = self.regression @ logs
            logs, of_groups = logs - self.covariates @ effects, (effects**2).sum() / (2 * SPREAD_OF_GROUPS**2)
        squares = (logs**2).sum(axis=1) + logs.sum(axis=1) ** 2 / n_axes * (1 / OVERALL_SHARE**2 - 1)
        return super().penalty(params, presence) + presence @ squares / (2 * spread**2) + of_groups

    def for_fit(self, presence: np.ndarray) -> "Weights":
        if self.covariates is None:
            return self
        present, ridge = self.covariates.T * presence, (float(self.spread) / SPREAD_OF_GROUPS) ** 2
        regression = np.linalg.solve(present @ self.covariates + ridge * np.eye(len(present)), present)
        return replace(self, regression=regression.astype(np.float32))

    def with_axes_in(self, order: Array, params: Params) -> Params:
        logs = params["log_weights"]
        return params | {"log_weights": np.hstack([logs[:, order], logs[:, len(order) :]])}

    @property
    def lapse_spread(self) -> Array:
        return self.spread_of_lapse
