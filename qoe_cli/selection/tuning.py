"""Validation data chooses the loss, the start, the strength and the stop, and then joins the training data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from qoe_cli.arrays import Params
from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solve import Fit, Solution, solved
from qoe_cli.fitting.solvers.base import NEVER, ROUGHLY, Stopping
from qoe_cli.losses.base import Loss
from qoe_cli.regularizers.l2 import L2
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.selection import starts
from qoe_cli.selection.folds import Folds
from qoe_cli.selection.held_out import HeldOut
from qoe_cli.selection.likelihood import usual_strength
from qoe_cli.selection.moves.penalty import Strength
from qoe_cli.selection.search import Move, Search
from qoe_cli.support import progress

# A small study's validation share cannot rank two strengths, so folds join it until they have this many answers.
ENOUGH_ANSWERS = 400


class Stage(NamedTuple):
    """One fit on the way to a run's map."""

    phase: str  # "search" along a path of strengths, "fit" at a given strength, or "refit"
    solution: Solution


class Start(NamedTuple):
    """The best model that followed from one start, and the fits that led to it."""

    best: HeldOut
    stages: list[Stage]

    @property
    def solution(self) -> Solution:
        """Of the fold that holds out the validation share."""
        return self.best.solutions[0]

    def validation(self) -> Predictions | None:
        return self.solution.fitted.predict(side) if len(side := self.best.folds.sides[0]) else None


@dataclass(frozen=True)
class Selection:
    """All that was tried on the training share, and what was kept."""

    starts: list[Start]
    chosen: Start
    refit: Solution | None  # with the validation data

    @property
    def solution(self) -> Solution:
        return self.refit or self.chosen.solution

    @property
    def fitted(self) -> Fitted:
        return self.solution.fitted

    @property
    def is_validation(self) -> np.ndarray:
        return self.chosen.best.folds.held[0]

    @property
    def loss(self) -> Loss:
        """The loss for predictions: as it was chosen, fitted, and calibrated on validation data."""
        loss, best = self.fitted.loss, self.chosen.best
        if not (loss.can_be_calibrated and self.is_validation.any()):
            return loss
        return loss.sharpened(replace(best, by_order=False).calibration if best.by_order else best.calibration)

    @property
    def stages(self) -> list[Stage]:
        return self.chosen.stages + ([Stage("refit", self.refit)] if self.refit else [])


def tune(
    folds: Folds,
    model: Model,
    path: Sequence[float],
    losses: Sequence[Loss] = (),
    restarts: int = 1,
    origin: Params | None = None,
    moves: Sequence[Move] = (),
) -> Selection:
    """`path` and `losses` are to be chosen among. The first start, from `origin` if there is one, chooses for all."""
    observations, on_path = folds.observations, len(path) > 1
    # The paper's plain steps are counted, so they are not split between a search and a refit.
    if model.regularizer.takes_plain_steps and not on_path:
        folds = replace(folds, held=[np.zeros_like(folds.held[0])])
    is_validated = bool(folds.held[0].any())
    has_good_start = origin is not None or model.space.is_convex or starts.has_local_minima(observations, model)
    if on_path and starts.has_local_minima(observations, model) and isinstance(model.regularizer, L2):
        # A strong penalty would crumple that start. Elsewhere it wipes out what a start knows of validation data.
        model = model.at_strength(min(path, key=lambda each: abs(np.log(each / usual_strength(observations)))))
    # Each strength of a path is scored at its own minimum. A good start is too near one to stop early.
    stopping = _stopping(model, is_validated, stops_early=not (on_path or has_good_start))
    versions = [replace(model, loss=loss) for loss in losses] if is_validated and losses else [model]
    folds = folds.until(ENOUGH_ANSWERS if on_path or len(versions) > 1 else 1)
    # A penalty shrinks a map as well as smoothing it, so only a loss that can be calibrated is a fair score. Without
    # a rate of guessing, one sorter with criteria of their own would outweigh all the others' loss.
    by_order = not (model.loss.can_be_calibrated or observations.data.blocks) or not observations.data.has_noise_law

    def searched(first: Model, moves: Sequence[Move], number: int) -> Start:
        rng = observations.stream("start", number)
        params = origin if origin and not number else starts.start(observations, first, folds.weights[0], rng)
        search = Search(folds, Strength(path, model.regularizer.path_patience), moves, stopping, by_order)
        best = search.run(first, [first.params_from(observations.data, params)] * len(folds), has_good_start)
        own = [each for each in search.trail if each.model.embedding == best.model.embedding]
        return Start(best, [Stage("search" if on_path else "fit", each.solutions[0]) for each in own])

    with progress.stage("Map", "fit"):
        # A map that is in place under one version of the loss may be folded or far too large under another.
        first = _best(side_by_side(lambda each: searched(each, moves, 0), versions, len(observations.data)))
        again = first.best.model.at_strength(model.strength)
        others = side_by_side(lambda number: searched(again, [], number), range(1, restarts), len(observations.data))
        ranked = _best([first, *others])
        return Selection([first, *others], ranked, _refit(ranked, stopping) if is_validated else None)


def _best(found: list[Start]) -> Start:
    """By validation data, and otherwise by the objective. A single one is not scored, which would take time."""
    if len(found) == 1:
        return found[0]
    return min(found, key=lambda each: each.best.loss if each.best.folds.held[0].any() else each.solution.nats)


def _stopping(model: Model, is_validated: bool, stops_early: bool) -> Stopping:
    """Rough, if a refit will go on to convergence."""
    stopping = model.solver.stopping(to_convergence=not (stops_early and is_validated))
    if not is_validated:
        return stopping._replace(patience=NEVER)
    if stopping.patience != NEVER:
        # Validation data is to choose the stop, and its error may still fall where the objective hardly does.
        return stopping._replace(tolerance=stopping.tolerance / ROUGHLY)
    return stopping.roughly() if model.solver.refit else stopping


def _refit(start: Start, stopping: Stopping) -> Solution | None:
    """To convergence, unless validation chose the stop: then for no more steps than it chose."""
    observations, model = start.best.folds.observations, start.best.model
    if not model.solver.refit:
        return None
    if stopping.patience == NEVER:
        stopping = model.until_converged
    else:
        stopping = stopping._replace(max_steps=start.solution.kept_step, patience=NEVER)
    return solved(observations, model, [Fit(start.solution.params, observations.weigh(), stopping, is_warm=True)])[0]
