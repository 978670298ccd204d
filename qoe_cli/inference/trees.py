"""How well the answers fix a tree: its branches, and the length that all its twigs share."""

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Fitted
from qoe_cli.fitting.observations import Observations
from qoe_cli.inference.intervals import Units
from qoe_cli.scoring.predictions import predict
from qoe_cli.selection.search import NEGLIGIBLE
from qoe_cli.selection.targets import Pulls
from qoe_cli.spaces.targets import Targets
from qoe_cli.spaces.tree import Tree


def branch_support(observations: Observations, fitted: Fitted, units: Units, count: int, widening: float) -> np.ndarray:
    """For each of `Tree.branches`, the share of resamples that have it (Felsenstein, 1985).

    Under lack of fit, each resample departs further by `widening`.
    """
    tree, pulls = fitted.space, Pulls(observations, fitted, observations.weigh())
    assert isinstance(tree, Tree)
    splits, distances, information = tree.branches(fitted.z).splits, pulls.targets().distances, pulls.information
    found = np.zeros(len(splits))
    for number in range(count):
        drawn = pulls.targets(observations.weigh(units.drawn(observations.stream("bootstrap", number))))
        own = set(
            tree.grown(Targets((distances + widening * (drawn.distances - distances)).clip(0), information)).splits
        )
        found += [split in own for split in splits]
    return found / count


def has_free_twigs(data: Judgments, fitted: Fitted) -> bool:
    """Whether adding one length to every distance changes no prediction, as for choices under constant noise."""
    z = fitted.z.copy()
    z[:, 0] = np.sqrt(z[:, 0] ** 2 + fitted.space.size(z) / 4)
    both = (predict(fitted.space, each, data, fitted.people).losses(fitted.loss) @ data.votes for each in (z, fitted.z))
    return bool(abs(np.subtract(*both)) < NEGLIGIBLE)
