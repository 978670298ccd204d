"""Two quick fits that test a file: its answers as they were read, and turned round."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.arrays import Params
from qoe_cli.data import design
from qoe_cli.data.checks import too_few
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.observations import Observations, TrialWeights
from qoe_cli.fitting.problem import Fit, Problem, Solution
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solve import solved
from qoe_cli.fitting.solvers.auto import Automatic
from qoe_cli.metrics import predict
from qoe_cli.participants.lapse import Lapse
from qoe_cli.participants.weights import LAPSE_SPREAD, Weights
from qoe_cli.results.people import verdicts
from qoe_cli.selection.folds import likelihood_problem
from qoe_cli.selection.starts import TRIAL_STRENGTH_IF_LOCAL, start
from qoe_cli.selection.stopping import until_converged
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.spaces.scale import Scale
from qoe_cli.support import progress
from qoe_cli.support.randomness import stream
from qoe_cli.uncertainty import beats_chance, mean_and_error
from qoe_cli.workflow import presets

# Low on purpose: with many dimensions, reversed answers can be fitted nearly as well as true ones.
DIM = 3
STRENGTH = 0.1
HELD_OUT = 0.3
SPREAD = 0.5  # of people's log weights
ROUGHLY = 1e-3
# The reversed reading must have an error that is lower by this much, and by this many standard errors.
LEAST_GAIN, STANDARD_ERRORS = 0.02, 3


class Probe(NamedTuple):
    """What the two fits found."""

    finding: str
    warnings: list[str]
    is_reversed: bool = False


def probe(data: Judgments, space: Space | None = None) -> Probe:
    """`space` is that of the data's fixed items, if it has any."""
    space = space or Euclidean()
    if too_few(data):
        return Probe("There are too few judgments to test the answers with a fit.", [])
    question, votes, is_held_out = _split(data)
    if is_held_out.all() or not is_held_out.any():
        return Probe("There are too few distinct questions to test the answers with a fit.", [])
    with progress.stage("Checking the answers", "fit", 2) as advance:

        def held_out_errors(reading: Judgments) -> np.ndarray:
            _, solution = _pooled_fit(reading, votes, is_held_out, space)
            advance(1)
            errors = predict(space, solution.z, reading.take(is_held_out)).errors
            return np.bincount(question[is_held_out], votes[is_held_out] * errors)

        as_read, swapped = side_by_side(held_out_errors, [data, data.swapped()], len(data))
    held_votes = np.bincount(question[is_held_out], votes[is_held_out])
    fit = f"{DIM}-D fit" if data.fixed is None else "fit on the old map"
    finding = (
        f"A quick {fit} errs on {as_read.sum() / held_votes.sum():.3f} of held-out votes (chance is 0.5), "
        f"and on {swapped.sum() / held_votes.sum():.3f} with near and far swapped."
    )
    gain, error = mean_and_error(as_read - swapped, held_votes)
    if beats_chance(swapped, held_votes) and gain > max(STANDARD_ERRORS * error, LEAST_GAIN):
        warning = "The reversed reading fits far better: near and far may be swapped. Check the columns."
        return Probe(finding, [warning], is_reversed=True)
    if not beats_chance(as_read, held_votes):
        return Probe(finding, ["Held-out accuracy is at chance, so there is no structure and no dimension to report."])
    return Probe(finding, [])


def reversal_warnings(data: Judgments, space: Space | None) -> list[str]:
    found = probe(data, space)
    return found.warnings if found.is_reversed else []


def probe_people(data: Judgments) -> pd.DataFrame:
    """Each participant's held-out accuracy and verdict, from a quick fit in which they have their own weights."""
    _, votes, is_held_out = _split(data)
    data, is_scaling = replace(data, fixed=None), presets.is_scaling(data)
    space = Scale().with_levels(design.levels_of(data)) if is_scaling else Euclidean()
    problem, pooled = _pooled_fit(data, votes, is_held_out, space)
    problem = problem.with_participants(Lapse(LAPSE_SPREAD) if is_scaling else Weights(SPREAD))
    weights = problem.observations.weigh(votes / data.votes, is_held_out)
    solution = _rough_fit(problem, weights, problem.params_from(pooled.params))
    own, shared = (predict(space, solution.z, data, people) for people in (solution.people, None))
    right, held = (np.bincount(data.subject, data.votes * is_held_out * each) for each in (1 - own.errors, 1))
    table = pd.DataFrame({"held_out_accuracy": right / np.where(held, held, np.nan)})
    return table.assign(verdict=verdicts([own], [shared], False, table.index))


def _split(data: Judgments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each comparison's question, its capped votes, and whether it is held out."""
    question = design.question_numbers(data)
    is_held_out = stream(0, "probe").permutation(question.max() + 1)[question] < HELD_OUT * question.max()
    return question, design.capped_votes(data, question), is_held_out


def _pooled_fit(data: Judgments, votes: np.ndarray, is_held_out: np.ndarray, space: Space) -> tuple[Problem, Solution]:
    # Each comparison is taken alone, since the reverse of an answer need not be an answer to the same task.
    singly = Observations(replace(data, task="quadruplet"))
    problem = likelihood_problem(singly, space, Automatic(), space.fixed_dim or DIM, seed=0)
    if data.fixed is not None:
        dim = data.fixed.shape[1] * space.dim_step // space.width(space.dim_step)
        problem = replace(problem, dim=dim, fixed=problem.fixed | {"z": data.fixed})
    weights = singly.weigh(votes / data.votes, is_held_out)
    return problem, _rough_fit(problem, weights, start(problem, weights, stream(0, "start")))


def _rough_fit(problem: Problem, weights: TrialWeights, params: Params) -> Solution:
    strength = TRIAL_STRENGTH_IF_LOCAL if problem.observations.has_local_questions else STRENGTH
    return solved(problem, [Fit(params, weights, strength, until_converged(problem)._replace(tolerance=ROUGHLY))])[0]
