"""Refits on resampled trials or participants."""

import numpy as np

from qoe_cli.data.splits import Training
from qoe_cli.fitting import starts
from qoe_cli.fitting.loop import Descent
from qoe_cli.fitting.runtime.parallel import in_parallel
from qoe_cli.fitting.search import Fit, until_converged
from qoe_cli.fitting.trainer import Trainer
from qoe_cli.support.randomness import stream


def resample(trainer: Trainer, training: Training, fit: Fit, count: int) -> list[Descent]:
    """Each replicate is the same list of comparisons under other weights, at the main fit's strength."""
    if not count:
        return []
    cluster = training.clusters(stream(trainer.seed, "clusters"))
    n_units = cluster.max() + 1

    def replicate(number: int) -> Descent:
        rng = stream(trainer.seed, "bootstrap", number)
        draws = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)
        weighted = trainer.weigh(training.data.votes * draws[cluster])
        params = fit.final.descent.params
        if trainer.regularizer.finds_rank:
            # From the main fit alone, the rank could only fall.
            params = starts.start(trainer, weighted, rng, near=params["z"])
        # Stopped early, a replicate would stay near the main fit, and the intervals would be too narrow.
        return trainer.descend(weighted, params, fit.final.strength, until_converged(trainer))

    return in_parallel(replicate, range(count), len(training.data))
