"""Two quick fits that test a file: its answers as they were read, and turned round."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.data import design
from qoe_cli.data.checks import too_few
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.loop import Descent
from qoe_cli.fitting.search import until_converged
from qoe_cli.fitting.solvers.auto import Automatic
from qoe_cli.fitting.starts import TRIAL_STRENGTH_IF_LOCAL, start
from qoe_cli.fitting.trainer import Method, Trainer
from qoe_cli.inference.folds import LIKELIHOOD
from qoe_cli.participants.lapse import Lapse
from qoe_cli.participants.weights import LAPSE_SPREAD, Weights
from qoe_cli.regularizers.l2 import L2
from qoe_cli.results.metrics import predict
from qoe_cli.results.people import verdicts
from qoe_cli.results.uncertainty import beats_chance, mean_and_error
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.spaces.scale import Scale
from qoe_cli.support.randomness import stream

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


def probe(data: Judgments) -> Probe:
    if too_few(data):
        return Probe("There are too few judgments to test the answers with a fit.", [])
    question, votes, is_held_out = _split(data)
    if is_held_out.all() or not is_held_out.any():
        return Probe("There are too few distinct questions to test the answers with a fit.", [])
    as_read, swapped = (
        np.bincount(question[is_held_out], votes[is_held_out] * _held_out_errors(each, votes, is_held_out))
        for each in (data, data.swapped())
    )
    held_votes = np.bincount(question[is_held_out], votes[is_held_out])
    finding = (
        f"A quick {DIM}-D fit errs on {as_read.sum() / held_votes.sum():.3f} of held-out votes (chance is 0.5), "
        f"and on {swapped.sum() / held_votes.sum():.3f} with near and far swapped."
    )
    gain, error = mean_and_error(as_read - swapped, held_votes)
    if beats_chance(swapped, held_votes) and gain > max(STANDARD_ERRORS * error, LEAST_GAIN):
        warning = "The reversed reading fits far better: near and far may be swapped. Check the columns."
        return Probe(finding, [warning], is_reversed=True)
    if not beats_chance(as_read, held_votes):
        return Probe(finding, ["Held-out accuracy is at chance, so there is no structure and no dimension to report."])
    return Probe(finding, [])


def probe_people(data: Judgments) -> pd.DataFrame:
    """Each participant's held-out accuracy and verdict, from a quick fit in which they have their own weights."""
    _, votes, is_held_out = _split(data)
    if design.is_difference_scaling(data) and design.has_levels(data):
        trainer, pooled = _quick_fit(data, votes, is_held_out, Scale().with_levels(design.levels_of(data)))
        trainer = trainer.with_participants(Lapse(LAPSE_SPREAD))
    else:
        trainer, pooled = _quick_fit(data, votes, is_held_out, Euclidean())
        trainer = trainer.with_participants(Weights(SPREAD))
    weighted, stopping = trainer.weigh(votes, is_held_out), until_converged(trainer)._replace(tolerance=ROUGHLY)
    descent = trainer.descend(weighted, trainer.params_at(pooled.z), _strength(trainer), stopping)
    own, shared = (predict(trainer.space, descent.z, data, people) for people in (descent.people, None))
    right, held = (np.bincount(data.subject, data.votes * is_held_out * each) for each in (1 - own.errors, 1))
    table = pd.DataFrame({"held_out_accuracy": right / np.where(held, held, np.nan)})
    return table.assign(verdict=verdicts([own], [shared], False, table.index))


def _split(data: Judgments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each comparison's question, its capped votes, and whether it is held out."""
    question = design.question_numbers(data)
    is_held_out = stream(0, "probe").permutation(question.max() + 1)[question] < HELD_OUT * question.max()
    return question, design.capped_votes(data, question), is_held_out


def _held_out_errors(data: Judgments, votes: np.ndarray, is_held_out: np.ndarray) -> np.ndarray:
    trainer, descent = _quick_fit(data, votes, is_held_out, Euclidean())
    return predict(trainer.space, descent.z, data.take(is_held_out)).errors


def _quick_fit(data: Judgments, votes: np.ndarray, is_held_out: np.ndarray, space: Space) -> tuple[Trainer, Descent]:
    # Each comparison is taken alone, since the reverse of an answer need not be an answer to the same task.
    singly = replace(data, task="quadruplet")
    trainer = Trainer(singly, Method(space, LIKELIHOOD, L2(STRENGTH), Automatic()), space.fixed_dim or DIM, seed=0)
    weighted, stopping = trainer.weigh(votes, is_held_out), until_converged(trainer)._replace(tolerance=ROUGHLY)
    params = start(trainer, weighted, stream(0, "start"))
    return trainer, trainer.descend(weighted, params, _strength(trainer), stopping)


def _strength(trainer: Trainer) -> float:
    return TRIAL_STRENGTH_IF_LOCAL if trainer.has_local_questions else STRENGTH
