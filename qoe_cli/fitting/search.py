"""A whole fit: validation data chooses the start, the strength and the stop, and then joins the training data."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qoe_cli.data.splits import Training
from qoe_cli.fitting import starts
from qoe_cli.fitting.loop import Descent
from qoe_cli.fitting.runtime.parallel import in_parallel
from qoe_cli.fitting.solvers.base import NEVER, Stopping
from qoe_cli.fitting.trainer import Trainer, Weighted
from qoe_cli.fitting.validation import Validation, Verdict
from qoe_cli.losses.base import Loss
from qoe_cli.support.randomness import stream

FINAL_TOLERANCE = 1e-4
# A map whose widest axis has a smaller standard deviation has collapsed to a point.
COLLAPSED = 0.01
NUDGE = 0.01


class Stage(NamedTuple):
    """One descent of a fit."""

    phase: str  # "search" along a path of strengths, "fit" at a given strength, "people", or "refit"
    strength: float
    descent: Descent
    verdict: Verdict = Verdict()  # of the validation data, where there was something to choose

    @property
    def validation_error(self) -> float:
        return float(self.descent.kept.validation_error)


class Search(NamedTuple):
    """The stages that followed from one start, and the best of them on validation data."""

    trainer: Trainer  # with the version of the loss that was used
    stages: list[Stage]
    best: Stage

    @property
    def standing(self) -> tuple[float, float]:
        """The lowest is the best of several starts: by validation data, and otherwise by the objective."""
        return self.best.verdict.criterion, self.best.descent.kept.objective


@dataclass(frozen=True)
class Fit:
    """All that was tried on the training share, and what was kept."""

    starts: list[Search]
    chosen: Search
    final: Stage  # the chosen search's best stage, or its refit
    held_out: np.ndarray  # whether each comparison was validation data

    @property
    def validated(self) -> bool:
        return bool(self.held_out.any())

    @property
    def loss(self) -> Loss:
        """The loss for predictions: as it was chosen, fitted, and calibrated on validation data."""
        loss = self.chosen.trainer.loss.fitted(self.final.descent.params)
        return loss.sharpened(self.chosen.best.verdict.calibration) if loss.can_be_calibrated else loss

    @property
    def stages(self) -> list[Stage]:
        return self.chosen.stages + ([] if self.final is self.chosen.best else [self.final])


def fit(trainer: Trainer, training: Training, restarts: int) -> Fit:
    on_path, votes = trainer.regularizer.strength == "auto", training.data.votes
    # The paper's plain steps are counted, so they are not split between a search and a refit.
    validated = training.n_validation_units > 0 and (on_path or not trainer.regularizer.takes_plain_steps)
    weighted = trainer.weigh(votes, held_out=training.is_validation & validated)

    has_choice = restarts > 1 or on_path or len(trainer.losses) > 1 or trainer.loss.can_be_calibrated
    validation = Validation(training.data.take(training.is_validation), trainer) if validated and has_choice else None

    def search(loss: Loss, start: int) -> Search:
        return _search(trainer.with_loss(loss), weighted, validated, validation, start)

    by_loss = in_parallel(lambda loss: search(loss, 0), trainer.losses if validated else [trainer.loss], len(votes))
    first = min(by_loss, key=lambda each: each.best.verdict.criterion)
    trainer = first.trainer
    searches = [first, *in_parallel(lambda start: search(trainer.loss, start), range(1, restarts), len(votes))]
    chosen = min(searches, key=lambda each: each.standing)
    final = chosen.best
    if validated and trainer.solver.refit:
        stopping = _refit_stopping(trainer, final)
        descent = trainer.descend(trainer.weigh(votes), final.descent.params, final.strength, stopping)
        final = Stage("refit", final.strength, descent)
    return Fit(searches, chosen, final, training.is_validation & validated)


def until_converged(trainer: Trainer) -> Stopping:
    return _final(trainer, trainer.solver.stopping(to_convergence=True)._replace(patience=NEVER))


def _search(trainer: Trainer, weighted: Weighted, validated: bool, validation: Validation | None, start: int) -> Search:
    regularizer, rng = trainer.regularizer, stream(trainer.seed, "start", start)
    phase = "search" if regularizer.strength == "auto" else "fit"
    stopping = _stopping(trainer)
    if not validated:
        stopping = stopping._replace(patience=NEVER)
    if not (validated and trainer.solver.refit):
        stopping = _final(trainer, stopping)

    params = first = starts.start(trainer, weighted, rng)
    stages: list[Stage] = []
    for strength in trainer.strengths:
        # A strong penalty may have led the last stage into a local minimum, so the good start is tried again.
        origins = [params, first] if starts.has_local_minima(trainer) and stages else [params]
        descents = [trainer.descend(weighted, origin, strength, stopping) for origin in origins]
        descent = min(descents, key=lambda each: each.kept.objective)
        stages.append(Stage(phase, strength, descent, validation.judge(trainer, descent) if validation else Verdict()))
        # A strong penalty crumples a map of neighbours, so the early stages say nothing of the later ones.
        if _is_past_the_best(stages, regularizer.path_patience) and not trainer.has_local_questions:
            break
        params = descent.params
        if not (regularizer.finds_rank or regularizer.removes_axes):
            # A strong penalty flattens axes to a saddle point at 0, which a weaker one leaves only if nudged.
            params = params | {"z": descent.z + rng.normal(scale=NUDGE, size=descent.z.shape)}
    return Search(trainer, stages, min(reversed(stages), key=lambda stage: stage.verdict.criterion))


def _is_past_the_best(stages: list[Stage], patience: int) -> bool:
    """Collapsed maps score at random, so a path goes on until its best stage is a real map."""
    best = min(stages, key=lambda stage: stage.verdict.criterion)
    have_been_worse = all(stage.verdict.criterion > best.verdict.criterion for stage in stages[-patience:])
    return have_been_worse and bool(best.descent.z.std(axis=0).max() > COLLAPSED)


def _stopping(trainer: Trainer) -> Stopping:
    """Each strength of a path is judged at its own minimum. A well-chosen start is too near one to stop early."""
    has_good_start = starts.has_local_minima(trainer) or trainer.space.is_convex
    return trainer.solver.stopping(to_convergence=trainer.regularizer.strength == "auto" or has_good_start)


def _refit_stopping(trainer: Trainer, best: Stage) -> Stopping:
    """To convergence, unless validation chose the stop: then for no more steps than it chose."""
    stopping = _stopping(trainer)
    if stopping.patience != NEVER:
        return stopping._replace(max_steps=best.descent.kept_step, patience=NEVER)
    return until_converged(trainer)


def _final(trainer: Trainer, stopping: Stopping) -> Stopping:
    """A fit that only informs a choice can be rougher than the one that is kept."""
    return stopping._replace(tolerance=min(stopping.tolerance, FINAL_TOLERANCE)) if trainer.solver.settles else stopping
