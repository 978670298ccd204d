"""Refits on resampled trials or participants."""

from typing import NamedTuple

import numpy as np

from qoe_cli.data.splits import Training
from qoe_cli.fitting import starts
from qoe_cli.fitting.loop import Descent
from qoe_cli.fitting.runtime.parallel import in_parallel
from qoe_cli.fitting.search import Fit, until_converged
from qoe_cli.support.randomness import stream

# With fewer, their spread says next to nothing, so `resample=participants` falls back on trials.
FEWEST_PARTICIPANTS = 3
# Distances that few answers bear on move slowly. Where the loss has no bias of its own, they are worth the wait.
TOLERANCE_OF_LIKELIHOODS = 1e-5


class Resamples(NamedTuple):
    """The bootstrap's fits, and what was drawn to make them."""

    descents: list[Descent]
    unit: str  # "participants" or "trials"
    n_units: int


def resample(training: Training, fit: Fit, count: int, prefers_participants: bool) -> Resamples:
    """Each replicate is the same list of comparisons under other weights."""
    trainer, n_people = fit.chosen.trainer, training.n_participants
    by_participant = (training.by_subject and n_people > 1) or (
        prefers_participants and n_people >= FEWEST_PARTICIPANTS
    )
    cluster = training.clusters(by_participant, stream(trainer.seed, "clusters"))
    n_units = int(cluster.max()) + 1

    strength = trainer.regularizer.strength_of_replicates(fit.final.strength)
    stopping = until_converged(trainer)
    if trainer.loss.can_be_calibrated:
        stopping = stopping._replace(tolerance=min(stopping.tolerance, TOLERANCE_OF_LIKELIHOODS))

    def replicate(number: int) -> Descent:
        rng = stream(trainer.seed, "bootstrap", number)
        draws = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)
        weighted = trainer.weigh(training.data.votes * draws[cluster])
        params = fit.final.descent.params
        if trainer.regularizer.finds_rank:
            # From the main fit alone, the rank could only fall.
            params = starts.start(trainer, weighted, rng, near=params["z"])
        # Stopped early, a replicate would stay near the main fit, and the intervals would be too narrow.
        return trainer.descend(weighted, params, strength, stopping)

    descents = in_parallel(replicate, range(count), len(training.data))
    return Resamples(descents, "participants" if by_participant else "trials", n_units)
