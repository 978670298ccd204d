"""How well the answers fix a tree: its branches, and the length that all its twigs share."""

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Fitted
from qoe_cli.scoring.predictions import predict
from qoe_cli.selection.search import NEGLIGIBLE
from qoe_cli.spaces.branches import SHORTEST, Branches


def branch_support(tree: Branches, copies: list[Branches], widening: float) -> np.ndarray:
    """For each branch, the share of the resamples' trees that have it, with any length (Felsenstein, 1985).

    Under lack of fit, each resample departs further from the tree by `widening`.
    """
    found = (dict(zip(copy.splits, copy.lengths, strict=True)) for copy in copies)
    lengths = np.array([[own.get(split, 0.0) for split in tree.splits] for own in found])
    return (tree.lengths + widening * (lengths - tree.lengths) > SHORTEST * tree.distances().mean()).mean(axis=0)


def has_free_twigs(data: Judgments, fitted: Fitted) -> bool:
    """Whether adding one length to every distance changes no prediction, as for choices under constant noise."""
    z = fitted.z.copy()
    z[:, 0] = np.sqrt(z[:, 0] ** 2 + fitted.space.size(z) / 4)
    both = (predict(fitted.space, each, data, fitted.people).losses(fitted.loss) @ data.votes for each in (z, fitted.z))
    return bool(abs(np.subtract(*both)) < NEGLIGIBLE)
