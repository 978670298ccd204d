"""What further axes a study could have missed: weak ones, and any that only sets tight clusters apart."""

from dataclasses import replace

import numpy as np

from qoe_cli.fitting.model import Fitted
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.selection.dimension import COST_OF_FITTING, Evidence
from qoe_cli.selection.moves.dimension import CHARGE_IF_SCARCE
from qoe_cli.support import progress

# If an axis with this share of the others' spread could have gone unnoticed, the dimension is only a lower bound.
STRONG_AXIS = 0.8
N_AXES = 5
# Standard deviations of the further axis, as shares of the root mean square of those of the map's axes.
SPREADS = (0.2, 0.5, 1.2)
# A gain of g nats has a standard error of about √(2g). The search asks for one, and 1.3 more find it 9 times in 10.
STANDARD_ERRORS = 2.3

# More guessing would explain a forced axis away.
HELD_STILL = ("lapse", "typical_lapse", "own_lapse", "power")

MOST_CLUSTERS, FEWEST_PER_CLUSTER = 8, 3
# Cut into k parts, a smooth cloud in d dimensions keeps about k^(-2/d) of its variance within them.
TIGHT = 0.3


def with_axes_that_could_hide(observations: Observations, evidence: Evidence) -> Evidence:
    """The dimension is only a lower bound if a strong further axis could have gone unnoticed."""
    if not (fitted := evidence.fitted):
        return evidence
    if not fitted.space.is_similarity and has_tight_clusters(fitted.space.picture(fitted.z)):
        return replace(evidence, high=None, judgments_needed=None, is_clustered=True)
    if observations.data.has_dependent_rows.any():
        # The pairs of one sorting or screen imply each other, so their likelihood cannot say what they would show.
        return replace(evidence, high=None)
    # A further column of Z must be a further axis, and the search must have had room for one.
    if not fitted.space.ignores_zero_columns or evidence.dim == evidence.curve.dim.max():
        return evidence
    spread = _detectable_spread(observations, fitted)
    return replace(evidence, weakest_axis=spread) if spread < STRONG_AXIS else replace(evidence, high=None)


def under_misfit(evidence: Evidence, ratio: float) -> Evidence:
    """What the map misses is further noise, which an axis must outweigh. It gains as its spread to the fourth."""
    if evidence.weakest_axis is None:
        return evidence
    spread = evidence.weakest_axis * max(ratio, 1) ** 0.25
    is_strong = spread >= STRONG_AXIS
    return replace(evidence, weakest_axis=None, high=None) if is_strong else replace(evidence, weakest_axis=spread)


def _detectable_spread(observations: Observations, fitted: Fitted) -> float:
    """The spread from which a further axis would be found 9 times in 10, or infinity if even a strong one would not.

    Random axes are forced on the map, and held still while the rest adapts. The likelihood that is still lost is about
    what such an axis would gain if it were real.
    """
    data, width, weights = observations.data, fitted.model.width, observations.weigh()
    model = fitted.model.holding({name: value for name, value in fitted.params.items() if name in HELD_STILL})
    wider, free = replace(model, dim=model.dim + 1), {"z": np.arange(width + 1) < width}
    with progress.stage("Weak axes", "fit", N_AXES * len(SPREADS) + 1):
        [flat] = solved(observations, model, [Fit(fitted.params, weights, model.until_converged, is_warm=True)])
        axes = observations.stream("weak axes").normal(size=(N_AXES, data.n_items))
        axes = (axes - axes.mean(axis=1, keepdims=True)) * _spread(flat.z) / axes.std(axis=1, keepdims=True)
        maps = [np.column_stack([flat.z, spread * axis]) for axis in axes for spread in SPREADS]
        fits = [
            Fit(wider.params_from(data, flat.params | {"z": z}), weights, model.roughly, free, is_warm=True)
            for z in maps
        ]
        forced = solved(observations, wider, fits)

    without, *totals = (each.nats - model.strength * (each.z**2).sum() for each in [flat, *forced])
    # The rest of the map may have grown, which weakens the axis.
    spreads = [_spread(each.z[:, width]) / _spread(each.z[:, :width]) for each in forced]
    lost, spread = (np.reshape(each, (N_AXES, -1)).mean(axis=0) for each in (np.array(totals) - without, spreads))
    cost = (CHARGE_IF_SCARCE + COST_OF_FITTING) * data.n_items
    needed = (STANDARD_ERRORS / 2**0.5 + np.sqrt(STANDARD_ERRORS**2 / 2 + cost)) ** 2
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
