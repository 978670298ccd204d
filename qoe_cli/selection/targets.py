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
    """Where the answers pull the distances of a fit to the trials that have `weights`."""

    def __init__(self, observations: Observations, fitted: Fitted, weights: TrialWeights) -> None:
        self.data, self.fitted, self._counts = observations.data, fitted, weights.training[observations.trial]
        distances = root(fitted.space.squared(fitted.z, AllPairs())).clip(0)
        usual, (slope, information) = distances.mean() or 1, row_slopes(self.data, fitted)
        near, far = (fitted.loss.transform((distances + each) ** 2) for each in (0, usual / 100))
        steepness = (far - near) / (usual / 100)
        known = self._by_pair(information, information) * steepness**2
        self.information = known + TRUST * known.mean() + 1e-12
        self.distances = distances + (self._by_pair(-slope, slope) * steepness / self.information).clip(-usual, usual)

    def start(self, model: Model) -> Params:
        """Of a model whose space can be laid out. It takes over the other parameters of the fit."""
        distances, effects = self.distances, self.fitted.people.effects
        if effects is not None and not model.has_item_effects:
            distances = distances + effects[:, None] + effects
        targets = Targets(distances.clip(0) * (1 - np.eye(len(distances))), self.information)
        # People's weights were on other axes.
        others = {name: value for name, value in self.fitted.params.items() if name != "log_weights"}
        return model.params_from(self.data, others | model.space.laid_out(targets, model.dim))

    def _by_pair(self, of_near: np.ndarray, of_far: np.ndarray) -> np.ndarray:
        pairs, n_items = self.data.pairs, self.data.n_items
        near, far = (pairs[:, ::2] * n_items + pairs[:, 1::2]).T
        totals = np.bincount(near, self._counts * of_near, n_items**2)
        totals += np.bincount(far, self._counts * of_far * ~self.data.is_value, n_items**2)
        table = totals.reshape(n_items, -1)
        return (table + table.T) * (1 - np.eye(n_items))
