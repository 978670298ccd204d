"""The distances that the answers would have, if no geometry held them together: a start for any geometry.

Each pair takes one Newton step from a fitted model. So this serves every task, and a pair without answers stays
where that model has it.
"""

import numpy as np

from qoe_cli.arrays import Params, root
from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.observations import Observations, TrialWeights
from qoe_cli.selection.residuals import row_slopes
from qoe_cli.spaces.pairs import AllPairs
from qoe_cli.spaces.targets import Targets

# The model counts for this share of a usual pair's answers, or one surprising answer would move a pair without bound.
TRUST = 0.25


class Pulls:
    """How each answer pulls on the distances of a fit to the trials that have `weights`."""

    def __init__(self, observations: Observations, fitted: Fitted, weights: TrialWeights) -> None:
        self.observations, self.fitted, data = observations, fitted, observations.data
        self.distances = root(fitted.space.squared(fitted.z, AllPairs())).clip(0)
        self._slope, information = row_slopes(data, fitted)
        self._is_choice = ~data.is_value
        low, high = (self.distances + each * (self.distances.mean() / 100 or 1) for each in (0, 1))
        self._steepness = (fitted.loss.transform(high**2) - fitted.loss.transform(low**2)) / (high - low)
        known = self._by_pair(information, information, weights) * self._steepness**2
        self.information = known + TRUST * known.mean() + 1e-12
        self.weights = weights

    def targets(self, weights: TrialWeights | None = None) -> Targets:
        """Under other weights, such as a resample's, they move as far as its estimates would."""
        weights = weights or self.weights
        share = weights.n_votes / self.weights.n_votes
        step = self._by_pair(-self._slope, self._slope, weights) * self._steepness / (share * self.information)
        distances = (self.distances + step.clip(-self.distances.mean(), self.distances.mean())).clip(0)
        return Targets(distances * (1 - np.eye(len(distances))), share * self.information)

    def start(self, model: Model, weights: TrialWeights | None = None) -> Params:
        """Of a model whose space can be laid out. It takes over the other parameters of the fit."""
        targets, effects = self.targets(weights), self.fitted.people.effects
        if effects is not None and not model.has_item_effects:
            added = (effects[:, None] + effects) * (1 - np.eye(len(effects)))
            targets = Targets((targets.distances + added).clip(0), targets.information)
        # People's weights were on other axes.
        others = {name: value for name, value in self.fitted.params.items() if name != "log_weights"}
        return model.params_from(self.observations.data, others | model.space.laid_out(targets, model.dim))

    def _by_pair(self, of_near: np.ndarray, of_far: np.ndarray, weights: TrialWeights) -> np.ndarray:
        data, counts = self.observations.data, weights.training[self.observations.trial]
        cells, size = data.pairs[:, ::2] * data.n_items + data.pairs[:, 1::2], data.n_items**2
        totals = np.bincount(cells[:, 0], counts * of_near, size)
        totals += np.bincount(cells[:, 1], counts * of_far * self._is_choice, size)
        table = totals.reshape(data.n_items, -1)
        return (table + table.T) * (1 - np.eye(data.n_items))
