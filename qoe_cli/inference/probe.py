"""Two quick fits for `qoe check`: the answers as they were read, and turned round."""

import numpy as np

from qoe_cli.config.registry import component
from qoe_cli.data.checks import too_few
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.splits import SplitOptions, split
from qoe_cli.fitting.search import fit
from qoe_cli.fitting.trainer import Method, Trainer
from qoe_cli.results.metrics import Predictions, predict
from qoe_cli.results.uncertainty import mean_and_error

# Low on purpose: with many dimensions, reversed answers can be fitted nearly as well as true ones.
DIM = 3
SPLIT = SplitOptions(ratio=0.3, validation=0.1, by="trial")


def probe(data: Judgments) -> tuple[str, list[str]]:
    """What the fits found, and warnings."""
    if too_few(data):
        return "There are too few judgments to test the answers with a fit.", []
    as_read, swapped = _held_out(data), _held_out(data.swapped())
    finding = (
        f"A quick {DIM}-D fit errs on {as_read.error():.3f} of held-out votes (chance is 0.5), "
        f"and on {swapped.error():.3f} with near and far swapped."
    )
    trial, votes = as_read.data.trial, as_read.data.votes
    gain, error = mean_and_error(
        np.bincount(trial, (as_read.errors - swapped.errors) * votes), np.bincount(trial, votes)
    )
    if swapped.beats_chance() and gain > max(3 * error, 0.02):
        return finding, ["The reversed reading fits far better: near and far may be swapped. Check the columns."]
    if not as_read.beats_chance():
        return finding, ["Held-out accuracy is at chance, so there is no structure and no dimension to report."]
    return finding, []


def _held_out(data: Judgments) -> Predictions:
    names = {"space": "euclidean", "loss": "tste", "regularizer": "l2", "optimizer": "auto"}
    method = Method(**{group: component(group, name) for group, name in names.items()})
    parts = split(data, SPLIT, seed=0)
    fitted = fit(Trainer(parts.training.data, method, DIM, 0), parts.training, restarts=1)
    return predict(method.space, fitted.final.descent.z, parts.test)
