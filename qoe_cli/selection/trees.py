"""The tree of a run. Its branches and their lengths are improved in turns."""

from collections.abc import Callable, Sequence

from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.observations import Observations, TrialWeights
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solve import Fit, Solution, solved
from qoe_cli.selection.folds import Folds
from qoe_cli.selection.search import NEGLIGIBLE
from qoe_cli.selection.targets import Pulls
from qoe_cli.selection.tuning import Selection, tune
from qoe_cli.support import progress

MOST_ROUNDS, ROUNDS_OF_A_RESAMPLE = 8, 2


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


def trees_beside(
    observations: Observations, model: Model, maps: Sequence[Fitted], weights: Callable[[int], TrialWeights]
) -> list[Solution]:
    """A tree for each map of a resample or a half, whose trials have the `weights` of its number.

    One that started from the run's tree would keep most of its branches, right or wrong. So each grows as that one did.
    """

    def grown(number: int) -> Solution:
        fitted, own = maps[number], weights(number)
        for _ in range(ROUNDS_OF_A_RESAMPLE):
            start = Pulls(observations, fitted, own).start(model)
            [solution] = solved(observations, model, [Fit(start, own, model.until_converged, is_warm=True)])
            fitted = solution.fitted
        return solution

    with progress.stage("Trees", "fit", ROUNDS_OF_A_RESAMPLE * len(maps)):
        return side_by_side(grown, range(len(maps)), len(observations.data))
