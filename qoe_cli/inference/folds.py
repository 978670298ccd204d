"""Cross-validation over dimensions: how well each predicts questions that its fit has not seen."""

from typing import NamedTuple

import numpy as np

from qoe_cli.data.design import capped_votes, question_numbers
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting import starts
from qoe_cli.fitting.loop import Watch
from qoe_cli.fitting.runtime.parallel import in_parallel
from qoe_cli.fitting.solvers.auto import Automatic
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.fitting.solvers.lbfgs import Lbfgs
from qoe_cli.fitting.trainer import Method, Trainer
from qoe_cli.losses.answers import answers_of
from qoe_cli.losses.choice import Choice
from qoe_cli.regularizers.l2 import L2
from qoe_cli.results.metrics import predict
from qoe_cli.spaces.base import Space
from qoe_cli.support.randomness import stream

FOLDS = 10
# Without a lapse, a few flipped answers cost so much that they bend the fit, and gain or hide a dimension.
LIKELIHOOD = Choice(scale=1.0, tail=0.0, lapse=0.05)
STRENGTH = 0.05
AT_THE_TOP = Stopping(max_steps=100, window=5, tolerance=1e-3)
A_STEP_DOWN = Stopping(max_steps=40, window=5, tolerance=1e-3)
# A map fitted to little data is too sure of itself. Its margins are scaled by the best of these before it is judged.
FACTORS = 2 ** np.arange(-5, 1.1, 0.25)
MOST_TO_CALIBRATE = 20_000


class HeldOut(NamedTuple):
    """Totals with a row for each dimension and a column for each distinct question."""

    losses: np.ndarray
    errors: np.ndarray
    votes: np.ndarray  # one row only


def cross_validate(data: Judgments, space: Space, dims: list[int], seed: int, watch: Watch) -> HeldOut:
    """All trials of one question fall in one fold, or a repeated answer would count as predicted."""
    question = question_numbers(data)
    votes = capped_votes(data, question)
    fold_of = stream(seed, "folds").permutation(question.max() + 1)[question] % FOLDS
    solver = Automatic() if space.has_constraint else Lbfgs()
    trainer = Trainer(data, Method(space, LIKELIHOOD, L2(STRENGTH), solver), dims[-1], seed, watch)
    margins = np.zeros((len(dims), len(data)), np.float32)

    def fill(fold: int) -> None:
        margins[:, fold_of == fold] = _walk_down(trainer, dims, votes, fold_of == fold, fold)

    in_parallel(fill, range(fold_of.max() + 1), len(data))
    answers = answers_of(data) if trainer.needs_answers else None
    is_sampled = question < max(1, question.max() + 1) * MOST_TO_CALIBRATE / len(data)
    sample_answers = answers_of(data.take(is_sampled)) if trainer.needs_answers else None
    losses, errors = [], []
    for margin in margins:
        sample = margin[is_sampled].astype(float)
        totals = [
            LIKELIHOOD.of_comparisons(f * sample, 0 * sample, sample_answers) @ votes[is_sampled] for f in FACTORS
        ]
        scaled = FACTORS[np.argmin(totals)] * margin
        losses.append(np.bincount(question, votes * LIKELIHOOD.of_comparisons(scaled, 0 * scaled, answers)))
        errors.append(np.bincount(question, votes * (1 + np.sign(margin)) / 2))
    return HeldOut(np.array(losses), np.array(errors), np.bincount(question, votes))


def _walk_down(trainer: Trainer, dims: list[int], votes: np.ndarray, held_out: np.ndarray, fold: int) -> np.ndarray:
    """For each dimension, the near less the far distance of each held-out comparison."""
    space, rng = trainer.space, stream(trainer.seed, "fold", fold)
    weighted, held = trainer.weigh(votes, held_out), trainer.data.take(held_out)
    strength = starts.TRIAL_STRENGTH_IF_LOCAL if trainer.has_local_questions else STRENGTH

    z, margins = starts.start(trainer, weighted, rng)["z"], []
    for dim in reversed(dims):
        # A mask, not a narrower Z, so that every dimension shares one compilation.
        width = space.width(dim)
        mask = np.arange(trainer.width) < width
        origins = [z]
        if dim and trainer.has_local_questions and not space.is_similarity:
            # Spare dimensions let such a map curl up, and dropping them does not flatten it.
            origins.append(starts.sketch(trainer, weighted, rng, width))
        stopping = AT_THE_TOP if dim == dims[-1] or trainer.has_local_questions else A_STEP_DOWN
        descents = [
            trainer.descend(weighted, trainer.params_at(origin * mask), strength, stopping, free={"z": mask})
            for origin in (origins if dim else [])
        ]
        z = min(descents, key=lambda each: each.kept.objective).z if dim else 0 * z
        predictions = predict(space, z, held)
        margins.append(trainer.loss.transform(predictions.near) - trainer.loss.transform(predictions.far))
        z[:, :width] = space.strongest_first(z[:, :width])
    return np.array(margins[::-1])
