"""Refits on resampled trials or participants.

Resampling alone finds no variation where the answers only bound a distance, as between tight clusters. There each
resample also has a weak prior round its own random distortion of the map. It counts for nothing in what the answers
fix, and spreads the resamples over what they leave free.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qoe_cli.arrays import resized
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.splits import Training
from qoe_cli.embeddings.base import Embedding
from qoe_cli.fitting.initialization import random_axes
from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.objective import Pull
from qoe_cli.fitting.observations import Observations, TrialWeights
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solve import Fit, Solution, solved
from qoe_cli.inference.weak_axes import TIGHT, has_tight_clusters
from qoe_cli.scoring.predictions import predict
from qoe_cli.selection import starts
from qoe_cli.selection.trees import trees_beside
from qoe_cli.support import progress
from qoe_cli.support.randomness import stream

# With fewer, their spread says next to nothing, so `resample=participants` falls back on trials.
FEWEST_PARTICIPANTS = 3
# With fewer resamples, the width of an interval is itself uncertain by more than a sixth.
FEWEST_REPLICATES = 20
# The distortion's standard deviation is this many times the map's own. It is smooth over about this share of the
# root mean square distance, so that a cluster moves as one.
DISTORTION, REACH = 2.0, 0.4
# Of the logarithm of the factor by which the prior's map is larger. Clear answers set no upper bound on its size.
GROWTH = 0.8
FIRST_SPREAD_OF_SPARE_AXIS = 0.2
FEWEST_CONTRADICTIONS = 10


class Units(NamedTuple):
    """What the bootstrap draws."""

    name: str  # "participants", "trials", or a block's units
    of_comparison: np.ndarray  # numbered from 0

    @property
    def number(self) -> int:
        return int(self.of_comparison.max()) + 1

    def drawn(self, rng: np.random.Generator) -> np.ndarray:
        """How often each comparison is in one resample."""
        return np.bincount(rng.integers(self.number, size=self.number), minlength=self.number)[self.of_comparison]


def units_to_draw(training: Training, prefers_participants: bool, seed: int) -> Units:
    n_people = training.data.n_present
    by_participant = (training.by_subject and n_people > 1) or (
        prefers_participants and n_people >= FEWEST_PARTICIPANTS
    )
    name = "participants" if by_participant else training.data.unit_name
    return Units(name, training.clusters(by_participant, stream(seed, "clusters")))


def resample(
    observations: Observations,
    fitted: Fitted,
    units: Units,
    count: int,
    wants_spare_axis: bool = False,
    old_maps: np.ndarray | None = None,
) -> list[Solution]:
    """Each replicate is the same list of comparisons under other weights, and fits every parameter anew.

    With `wants_spare_axis`, a Euclidean Z gets one more column, for a dimension that cannot be ruled out.
    Under `fixed_run`, each replicate holds the old items where one of `old_maps` has them.
    """
    data, own = observations.data, fitted.model
    has_spare_axis = wants_spare_axis and _has_plain_axes(own) and not own.space.fixed_dim
    has_random_prior = has_spare_axis or (_has_plain_axes(own) and _is_only_bounded(data, fitted))
    # What is unknown of the bias and the noise law belongs in the intervals, also where the search left them out.
    # Every replicate would share the features' bias, and each holds old items at places of its own.
    model = replace(own, dim=own.dim + has_spare_axis, held={}, embedding=Embedding())
    model = model.at_strength(own.regularizer.strength_of_replicates(own.strength))
    params = model.params_from(data, fitted.params | {"z": resized(fitted.z, (data.n_items, model.width))})

    if not (has_random_prior or model.regularizer.finds_rank or old_maps is not None):
        # What the weaker penalty changes is the same for all, so it is done once.
        whole = Fit(params, observations.weigh(), model.until_converged, is_warm=True)
        params = solved(observations, model, [whole])[0].params

    def replicate(number: int) -> Fit:
        rng = observations.stream("bootstrap", number)
        fit = Fit(params, observations.weigh(units.drawn(rng)), model.until_converged, is_warm=True)
        if model.regularizer.finds_rank:
            # From the main fit alone, the rank could only fall.
            return fit._replace(start=starts.start(observations, model, fit.weights, rng, near=params["z"]))
        fit = _with_random_prior(fit, fitted.z, rng) if has_random_prior else fit
        if old_maps is None:
            return fit
        is_old, old = data.is_fixed[:, None], resized(old_maps[number % len(old_maps)], params["z"].shape)
        return fit._replace(start=fit.start | {"z": np.where(is_old, old, fit.start["z"])}, free={"z": ~is_old})

    solutions, at_once = [], observations.fits_at_once
    with progress.stage("Intervals", "resample", count):
        for first in range(0, count, at_once):
            fits = side_by_side(replicate, range(first, min(first + at_once, count)), len(data))
            solutions += solved(observations, model, fits)
    return solutions


def resample_tree(observations: Observations, tree: Fitted, units: Units, maps: list[Solution]) -> list[Solution]:
    """On the very resamples that gave these maps."""

    def weights(number: int) -> TrialWeights:
        return observations.weigh(units.drawn(observations.stream("bootstrap", number)))

    return trees_beside(observations, tree.model, [each.fitted for each in maps], weights)


def _has_plain_axes(model: Model) -> bool:
    """Whether any distortion of Z is again a map, which can be aligned with the first."""
    return (model.space.ignores_zero_columns or model.space.is_convex) and model.regularizer.ignores_zero_columns


def _is_only_bounded(data: Judgments, fitted: Fitted) -> bool:
    """Whether the answers may leave much of the map free. Elsewhere the random prior would only slow the fits."""
    if data.blocks:
        return False
    n_contradicted = predict(fitted.space, fitted.z, data).errors @ data.votes
    return n_contradicted < max(FEWEST_CONTRADICTIONS, fitted.z.size / 4) or has_tight_clusters(fitted.z, 2 * TIGHT)


def _with_random_prior(fit: Fit, fitted: np.ndarray, rng: np.random.Generator) -> Fit:
    z, spread = fit.start["z"], np.sqrt(fitted.var(axis=0).mean()) or 1
    axes, growth = spread * random_axes(fitted, z.shape[1], REACH, rng), np.exp(GROWTH * abs(rng.normal()))
    # An axis of zeros would have no gradient but the prior's.
    start = z + FIRST_SPREAD_OF_SPARE_AXIS * axes * (np.arange(z.shape[1]) >= fitted.shape[1])
    prior = Pull(growth * (z + DISTORTION * axes), 1 / (growth * spread) ** 2)
    return fit._replace(start=fit.start | {"z": start}, pull=prior)
