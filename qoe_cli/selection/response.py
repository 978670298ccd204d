"""Whether the answers need another noise law than that of plain distances, or a bias towards one place."""

from dataclasses import replace

import numpy as np

from qoe_cli.arrays import Params
from qoe_cli.fitting.problem import Fit, Problem, Solution
from qoe_cli.fitting.solve import solved
from qoe_cli.regularizers.l2 import L2
from qoe_cli.selection import starts
from qoe_cli.selection.search import Selection, Stage
from qoe_cli.selection.stopping import until_converged
from qoe_cli.selection.weak_axes import has_tight_clusters
from qoe_cli.support.randomness import stream

# The parameters that are tested. At 0, each leaves the plain model.
TERMS = ("power", "bias")
# A bias must gain this many nats, and one more for each of its numbers: a likelihood-ratio test at about 0.5%.
# In difference scaling it is hard to tell from the scale's curvature, which it bends, so there the test is at 5%.
GAIN_OF_BIAS, GAIN_OF_BIAS_ON_A_SCALE = 3.0, 0.92
# A power also makes up for other misfits, so it must gain far more, and this share of the loss.
# One under 1 needs no more than this much per item, since a map would soon spend an axis on its lack.
GAIN_OF_POWER, SHARE_OF_LOSS, GAIN_PER_ITEM = 8.0, 0.01, 0.25
# It must gain this many times more in tight clusters, where it also stands in for an axis that was too weak to find.
TIMES_IN_CLUSTERS = 3
# A low power lets a small map predict as sharply as a large one, so any real penalty on Z would favour it.
STRENGTH = 1e-5
TOLERANCE = 1e-5


def with_supported_terms(problem: Problem, start: Params | None = None) -> Problem:
    """The problem, with each term held at 0 or, if it makes the training answers far likelier, at its estimate."""
    plain = {name: 0 * value for name, value in problem.params_at(np.zeros((1, 1))).items() if name in TERMS}
    if not plain:
        return problem
    others = {name: value for name, value in problem.fixed.items() if name not in TERMS}
    weak = replace(problem, regularizer=L2(), solver=problem.solver.for_resamples(), fixed=others)
    weights, stopping = problem.observations.weigh(), until_converged(problem)._replace(tolerance=TOLERANCE)

    def fit(start: Params, held: Params) -> Solution:
        free = {name: np.zeros(()) for name in held}
        return solved(weak, [Fit(start | held, weights, STRENGTH, stopping, free)])[0]

    start = start or starts.start(replace(weak, fixed=others | plain), weights, stream(problem.seed, "response"))
    full, held = fit(start, {}), {}
    for name, zeros in plain.items():
        without = fit(full.params, {name: zeros})
        # That fit may have gone on to a better minimum, which the full model can reach too.
        full = min(full, fit(without.params, {}), key=lambda each: each.score.objective)
        if (without.score.objective - full.score.objective) * weights.n_votes < _least_gain(
            name, problem, full, weights.n_votes
        ):
            held[name] = zeros
    estimates = fit(full.params, held).params if 0 < len(held) < len(plain) else full.params | held
    return replace(problem, fixed=problem.fixed | {name: estimates[name] for name in plain})


def with_terms_retested(selection: Selection) -> Selection:
    """For a model of participants. One map for people who differ errs most on long distances, as under Weber's law."""
    if not np.any(selection.problem.fixed.get("power", 0)):
        return selection
    problem = with_supported_terms(selection.problem, selection.final.solution.params)
    final = selection.final
    held_out = selection.held_out & (final is selection.chosen.best)
    fit = Fit(
        final.solution.params, problem.observations.weigh(held_out=held_out), final.strength, until_converged(problem)
    )
    [solution] = solved(problem, [fit])
    return replace(
        selection, chosen=selection.chosen._replace(problem=problem), final=Stage("refit", final.strength, solution)
    )


def _least_gain(name: str, problem: Problem, full: Solution, n_votes: float) -> float:
    if name == "bias":
        return (GAIN_OF_BIAS_ON_A_SCALE if problem.space.needs_levels else GAIN_OF_BIAS) + full.params[name].size
    total_loss = full.score.objective * n_votes
    notable = SHARE_OF_LOSS * total_loss
    if full.params[name] < 0:
        notable = min(notable, GAIN_OF_POWER + GAIN_PER_ITEM * problem.data.n_items)
    # A likelihood ratio is too large where few answers are contradicted for each coordinate.
    inflation = 1 + full.z.size / max(total_loss, 1)
    is_clustered = has_tight_clusters(problem.space.picture(full.z))
    return max(GAIN_OF_POWER * inflation * (TIMES_IN_CLUSTERS if is_clustered else 1), notable)
