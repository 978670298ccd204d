"""Cross-validation over dimensions: how well each predicts questions that its fit has not seen."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qoe_cli.data.design import capped_votes, question_numbers
from qoe_cli.fitting.observations import Observations, TrialWeights
from qoe_cli.fitting.problem import Fit, Method, Problem
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solve import solved
from qoe_cli.fitting.solvers.auto import Automatic
from qoe_cli.fitting.solvers.base import Solver, Stopping
from qoe_cli.fitting.solvers.lbfgs import Lbfgs
from qoe_cli.losses.base import answers_for
from qoe_cli.losses.choice import Choice
from qoe_cli.metrics import predict
from qoe_cli.regularizers.l2 import L2
from qoe_cli.selection import starts
from qoe_cli.spaces.base import Space
from qoe_cli.support import progress
from qoe_cli.support.randomness import stream

FOLDS = 10
# Without a lapse, a few flipped answers cost so much that they bend the fit, and gain or hide a dimension.
LAPSE = 0.05
LIKELIHOOD = Choice(scale=1.0, tail=0.0, lapse=LAPSE)
STRENGTH = 0.05
AT_THE_TOP = Stopping(max_steps=100, window=5, tolerance=1e-3)
A_STEP_DOWN = Stopping(max_steps=40, window=5, tolerance=1e-3)
# A map fitted to little data is too sure of itself. Its margins are scaled by the best of these before it is scored.
FACTORS = 2 ** np.arange(-5, 1.1, 0.25)
MOST_TO_CALIBRATE = 20_000


class HeldOut(NamedTuple):
    """Totals with a row for each dimension and a column for each distinct question."""

    losses: np.ndarray
    errors: np.ndarray
    votes: np.ndarray  # one row only


def likelihood_problem(observations: Observations, space: Space, solver: Solver, dim: int, seed: int) -> Problem:
    """For LIKELIHOOD. Its lapse rate is a fixed parameter, so that it shares a program with a fit of that rate."""
    method = Method(space, Choice(scale=1.0, tail=0.0, lapse="auto"), L2(STRENGTH), solver)
    return Problem.pooled(observations, method, dim, seed, fixed={"lapse": np.log(LAPSE / (1 - LAPSE))})


def cross_validate(observations: Observations, space: Space, dims: list[int], seed: int) -> HeldOut:
    """All trials of one question fall in one fold, or a repeated answer would count as predicted."""
    data = observations.data
    question = question_numbers(data)
    votes = capped_votes(data, question)
    fold_of = stream(seed, "folds").permutation(question.max() + 1)[question] % FOLDS
    problem = likelihood_problem(observations, space, Automatic() if space.has_constraint else Lbfgs(), dims[-1], seed)
    margins = np.zeros((len(dims), len(data)), np.float32)
    n_folds, at_once = fold_of.max() + 1, observations.fits_at_once
    with progress.stage("Dimension", "fit", n_folds * (len(dims) - 1)) as advance:
        for first in range(0, n_folds, at_once):
            folds = range(first, min(first + at_once, n_folds))
            held_out = [fold_of == fold for fold in folds]
            weights = [observations.weigh(votes / data.votes, each) for each in held_out]
            held = [data.take(each) for each in held_out]
            for step, maps in enumerate(_walk_down(problem, dims[1:], folds, weights, advance)):
                for z, rows, judgments in zip(maps, held_out, held, strict=True):
                    predictions = predict(space, z, judgments)
                    near, far = (problem.loss.transform(each) for each in (predictions.near, predictions.far))
                    margins[-1 - step, rows] = near - far

    answers = answers_for(LIKELIHOOD, data)
    is_sampled = question < max(1, question.max() + 1) * MOST_TO_CALIBRATE / len(data)
    sample_answers, sample_votes = answers_for(LIKELIHOOD, data.take(is_sampled)), votes[is_sampled]
    losses, errors = [], []
    for margin in margins:
        sample = margin[is_sampled].astype(float)
        totals = [LIKELIHOOD.of_comparisons(f * sample, 0 * sample, sample_answers) @ sample_votes for f in FACTORS]
        scaled = FACTORS[np.argmin(totals)] * margin
        losses.append(np.bincount(question, votes * LIKELIHOOD.of_comparisons(scaled, 0 * scaled, answers)))
        errors.append(np.bincount(question, votes * (1 + np.sign(margin)) / 2))
    return HeldOut(np.array(losses), np.array(errors), np.bincount(question, votes))


def _walk_down(
    problem: Problem, dims: list[int], folds: Sequence[int], weights: list[TrialWeights], advance: Callable[[int], None]
) -> Iterator[list[np.ndarray]]:
    """Each fold's map in each dimension, from the highest down. Each drops the weakest axis of the one before."""
    space, is_local = problem.space, problem.observations.has_local_questions
    strength = starts.TRIAL_STRENGTH_IF_LOCAL if is_local else STRENGTH
    each_fold = [(own, stream(problem.seed, "fold", fold)) for own, fold in zip(weights, folds, strict=True)]
    maps = side_by_side(lambda fold: starts.start(problem, *fold)["z"], each_fold, len(problem.data))
    for dim in reversed(dims):
        # A mask, not a narrower Z, so that every dimension shares one compilation.
        width = space.width(dim)
        mask = np.arange(problem.width) < width
        origins = [maps]
        if is_local and not space.is_similarity:
            # Spare dimensions let such a map curl up, and dropping them does not flatten it.
            origins.append([starts.initial_map(problem, *fold, width) for fold in each_fold])
        stopping = AT_THE_TOP if dim == dims[-1] or is_local else A_STEP_DOWN
        fits = [
            Fit(problem.params_at(z * mask), own, strength, stopping, free={"z": mask})
            for origin in origins
            for z, own in zip(origin, weights, strict=True)
        ]
        solutions = solved(problem, fits)
        maps = [
            min(solutions[fold :: len(folds)], key=lambda each: each.score.objective).z for fold in range(len(folds))
        ]
        advance(len(folds))
        yield maps
        for z in maps:
            z[:, :width] = space.strongest_first(z[:, :width])
