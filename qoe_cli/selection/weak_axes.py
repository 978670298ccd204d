"""What further axes a study could have missed: weak ones, and any that only sets tight clusters apart."""

from dataclasses import replace

import numpy as np

from qoe_cli.arrays import Params
from qoe_cli.fitting.problem import Fit, Problem
from qoe_cli.fitting.solve import solved
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.selection.folds import strength_of_likelihood
from qoe_cli.support import progress
from qoe_cli.support.randomness import stream

N_AXES = 5
# Standard deviations of the further axis, as shares of the root mean square of those of the map's axes.
SPREADS = (0.2, 0.5, 1.2)
STOPPING = Stopping(max_steps=60, window=5, tolerance=5e-4)
# What cross-validation takes from an axis's gain, in nats per item: its charge, and the cost of fitting it.
COST_PER_ITEM = 0.75
# A gain of g nats has a standard error of about √(2g). The search asks for one, and 1.3 more find it 9 times in 10.
STANDARD_ERRORS = 2.3

MOST_CLUSTERS, FEWEST_PER_CLUSTER = 8, 3
# Cut into k parts, a smooth cloud in d dimensions keeps about k^(-2/d) of its variance within them.
TIGHT = 0.3


def detectable_spread(problem: Problem, params: Params, dim: int) -> float:
    """The spread from which a further axis would be found 9 times in 10, or infinity if even a strong one would not.

    `params` has a map in its first `dim` columns. Random axes are forced on it in the next, and held still while the
    rest adapts. The likelihood that is still lost is about what such an axis would gain if it were real.
    """
    observations, n_items = problem.observations, problem.data.n_items
    problem = replace(problem, fixed=problem.fixed | {name: params[name] for name in params if "lapse" in name})
    weights, strength = observations.weigh(), strength_of_likelihood(observations)
    free, column = {"z": np.arange(problem.width) < dim}, np.arange(problem.width) == dim
    with progress.stage("Weak axes", "fit", N_AXES * len(SPREADS) + 1) as advance:
        [flat] = solved(problem, [Fit(params, weights, strength, STOPPING._replace(tolerance=1e-4), free)], advance)
        axes = stream(problem.seed, "weak axes").normal(size=(N_AXES, n_items))
        axes *= _spread(flat.z[:, :dim]) / axes.std(axis=1, keepdims=True)
        maps = [flat.z + np.outer(spread * (axis - axis.mean()), column) for axis in axes for spread in SPREADS]
        fits = [Fit(flat.params | {"z": z}, weights, strength, STOPPING, free) for z in maps]
        forced = solved(problem, fits, advance)

    without, *totals = (
        each.score.objective * weights.n_votes - strength * (each.z**2).sum() for each in [flat, *forced]
    )
    # The rest of the map may have grown, which weakens the axis.
    spreads = [_spread(each.z[:, dim]) / _spread(each.z[:, :dim]) for each in forced]
    lost, spread = (np.reshape(each, (N_AXES, -1)).mean(axis=0) for each in (np.array(totals) - without, spreads))
    needed = (STANDARD_ERRORS / 2**0.5 + np.sqrt(STANDARD_ERRORS**2 / 2 + COST_PER_ITEM * n_items)) ** 2
    # For a weak axis, the loss grows as the fourth power of the spread.
    roots = np.maximum.accumulate(lost.clip(0)) ** 0.25
    return float(np.interp(needed**0.25, [0, *roots], [0, *spread], right=np.inf))


def has_tight_clusters(z: np.ndarray, tight: float = TIGHT) -> bool:
    """A few tight clusters act like a few items, whose distances may keep their order in too few dimensions."""
    centred = z - z.mean(axis=0)
    variances = np.linalg.svd(centred, compute_uv=False) ** 2
    if not variances.any():
        return False
    n_dimensions = variances.sum() ** 2 / (variances**2).sum()
    # Each further cluster forms round the item that is farthest from all before.
    squares = [((centred - centred[(centred**2).sum(axis=1).argmax()]) ** 2).sum(axis=1)]
    for count in range(2, min(MOST_CLUSTERS, len(z) // FEWEST_PER_CLUSTER) + 1):
        squares.append(((centred - centred[np.min(squares, axis=0).argmax()]) ** 2).sum(axis=1))
        cluster = np.argmin(squares, axis=0)
        within = sum(centred[cluster == each].var(axis=0).sum() * (cluster == each).sum() for each in set(cluster))
        if within < tight * count ** (-2 / n_dimensions) * variances.sum():
            return True
    return False


def _spread(columns: np.ndarray) -> float:
    return float(np.sqrt(columns.var(axis=0).mean()))
