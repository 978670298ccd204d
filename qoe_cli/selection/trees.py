"""The tree of a run. Its branches and their lengths are improved in turns."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.observations import Observations, TrialWeights
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solve import Fit, Solution, solved
from qoe_cli.selection.folds import Folds
from qoe_cli.selection.search import NEGLIGIBLE
from qoe_cli.selection.targets import Pulls
from qoe_cli.selection.tuning import Selection, tune
from qoe_cli.spaces.tree import Tree
from qoe_cli.support import progress

MOST_ROUNDS, ROUNDS_OF_A_RESAMPLE = 8, 2


def tuned_tree(validation: Folds, model: Model, origin: Fitted) -> Selection:
    """`origin` is a map or another tree."""
    observations = validation.observations
    best = _grown(observations, model, origin, observations.weigh(), MOST_ROUNDS)
    return tune(validation, model, [model.strength], origin=best.params)


def trees_beside(
    observations: Observations, model: Model, maps: Sequence[Fitted], weights: Callable[[int], TrialWeights]
) -> list[Solution]:
    """A tree for each map of a resample or a half, whose trials have the `weights` of its number.

    One that started from the run's tree would keep most of its branches, right or wrong. So each grows as that one did.
    """

    def grown(number: int) -> Solution:
        return _grown(observations, model, maps[number], weights(number), ROUNDS_OF_A_RESAMPLE)

    with progress.stage("Trees", "fit"):
        return side_by_side(grown, range(len(maps)), len(observations.data))


def _grown(observations: Observations, model: Model, origin: Fitted, weights: TrialWeights, rounds: int) -> Solution:
    """The first round tries every way to grow a tree. Each further one starts from the last, until it gains nothing."""
    assert isinstance(model.space, Tree)

    def best_from(fitted: Fitted, ways: list[Tree]) -> Solution:
        pulls = Pulls(observations, fitted, weights)
        starts = [pulls.start(replace(model, space=each)) for each in ways]
        fits = [Fit(each, weights, model.until_converged, is_warm=True) for each in starts]
        return min(solved(observations, model, fits), key=lambda each: each.nats)

    best = best_from(origin, model.space.ways_to_grow())
    for _ in range(rounds - 1):
        if (again := best_from(best.fitted, [model.space])).nats > best.nats - NEGLIGIBLE:
            break
        best = again
    return best
