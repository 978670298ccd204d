"""Refits on resampled trials or participants."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qoe_cli.arrays import Params
from qoe_cli.data.splits import Training
from qoe_cli.fitting.problem import Fit, Problem, Solution
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solve import solved
from qoe_cli.selection import starts
from qoe_cli.selection.stopping import until_converged
from qoe_cli.support import progress
from qoe_cli.support.randomness import stream

# With fewer, their spread says next to nothing, so `resample=participants` falls back on trials.
FEWEST_PARTICIPANTS = 3
# Distances that few answers bear on move slowly. Where the loss has no bias of its own, they are worth the wait.
TOLERANCE_OF_LIKELIHOODS = 1e-5


class FittedModel(NamedTuple):
    """All that resampling needs of the fit that was kept."""

    problem: Problem
    params: Params
    strength: float


class Units(NamedTuple):
    """What the bootstrap draws."""

    name: str  # "participants" or "trials"
    of_comparison: np.ndarray  # numbered from 0

    @property
    def number(self) -> int:
        return int(self.of_comparison.max()) + 1


def units_to_draw(training: Training, prefers_participants: bool, seed: int) -> Units:
    n_people = training.n_participants
    by_participant = (training.by_subject and n_people > 1) or (
        prefers_participants and n_people >= FEWEST_PARTICIPANTS
    )
    name = "participants" if by_participant else "trials"
    return Units(name, training.clusters(by_participant, stream(seed, "clusters")))


def resample(model: FittedModel, units: Units, count: int) -> list[Solution]:
    """Each replicate is the same list of comparisons under other weights."""
    problem, n_units = replace(model.problem, solver=model.problem.solver.for_resamples()), units.number
    strength = problem.regularizer.strength_of_replicates(model.strength)
    # Stopped early, a replicate would stay near the main fit, and the intervals would be too narrow.
    stopping = until_converged(problem)
    if problem.loss.can_be_calibrated:
        stopping = stopping._replace(tolerance=min(stopping.tolerance, TOLERANCE_OF_LIKELIHOODS))

    def replicate(number: int) -> Fit:
        rng = stream(problem.seed, "bootstrap", number)
        draws = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)
        weights, start = problem.observations.weigh(draws[units.of_comparison]), model.params
        if problem.regularizer.finds_rank:
            # From the main fit alone, the rank could only fall.
            start = starts.start(problem, weights, rng, near=start["z"])
        return Fit(start, weights, strength, stopping)

    solutions, at_once = [], problem.observations.fits_at_once
    with progress.stage("Intervals", "resample", count) as advance:
        for first in range(0, count, at_once):
            fits = side_by_side(replicate, range(first, min(first + at_once, count)), len(problem.data))
            solutions += solved(problem, fits, advance)
    return solutions
