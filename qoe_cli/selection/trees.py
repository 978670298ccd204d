"""The tree of a run. Its branches and their lengths are improved in turns."""

from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.selection.folds import Folds
from qoe_cli.selection.search import NEGLIGIBLE
from qoe_cli.selection.targets import Pulls
from qoe_cli.selection.tuning import Selection, tune

MOST_ROUNDS = 8


def tuned_tree(validation: Folds, model: Model, origin: Fitted) -> Selection:
    """`origin` is a map or another tree. Each round grows a tree from the last fit, until that gains nothing."""
    observations, best = validation.observations, None
    weights = observations.weigh()
    for _ in range(MOST_ROUNDS):
        start = Pulls(observations, best.fitted if best else origin, weights).start(model)
        [grown] = solved(observations, model, [Fit(start, weights, model.until_converged, is_warm=True)])
        if best and grown.nats > best.nats - NEGLIGIBLE:
            break
        best = grown
    assert best
    return tune(validation, model, [model.strength], origin=best.params)
