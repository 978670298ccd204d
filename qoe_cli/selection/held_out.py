"""A model fitted on each fold, how well it then predicts the rest, and the comparison of two such models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from qoe_cli.arrays import Params
from qoe_cli.fitting.model import Model
from qoe_cli.fitting.solve import Fit, Solution, solved
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.scoring.uncertainty import beats_chance, mean_and_error
from qoe_cli.selection.folds import Folds
from qoe_cli.selection.starts import LOW_DIM

# A penalty shrinks a map, and little data makes it too sure of itself. So a likelihood's margins are scaled by the
# factor that predicts best. Its logarithm has a standard Gaussian prior, and is looked for in steps of this size.
CALIBRATION_STEP = 0.2
# Two fits are in different minima if they are this many nats apart, and this share of their loss.
LEAST_GAP, LEAST_RELATIVE_GAP = 5.0, 0.01
FEWEST_PEOPLE_AS_UNITS = 10
# A map whose widest axis has a smaller standard deviation has collapsed to a point.
COLLAPSED = 0.01


class Gain(NamedTuple):
    """By how much a richer model predicts held-out answers better than a simpler one."""

    nats: float
    error: float  # the standard error

    @classmethod
    def of(cls, gains: np.ndarray, votes: np.ndarray) -> "Gain":
        """From the total of each independent unit, and its votes."""
        return cls(*(float(votes.sum()) * each for each in mean_and_error(gains, votes)))

    def is_clear(self, charge: float = 0.0, standard_errors: float = 1.0) -> bool:
        """By luck alone, a held-out gain exceeds c nats about once in exp(c) times, so a charge sets a test's level."""
        return self.nats > max(charge, standard_errors * self.error)


class _Scores(NamedTuple):
    calibration: float
    by_unit: np.ndarray
    by_person: np.ndarray


@dataclass(frozen=True, eq=False)
class HeldOut:
    folds: Folds
    model: Model
    solutions: list[Solution]  # of each fold
    # Whether to score the order of the distances in place of the loss, which would depend on the size of the map.
    by_order: bool = False

    @property
    def loss(self) -> float:
        return float(self._scores.by_unit.sum())

    @property
    def calibration(self) -> float:
        return self._scores.calibration

    @property
    def is_collapsed(self) -> bool:
        return bool(self.solutions[0].z.std(axis=0).max() <= COLLAPSED)

    def losses(self, by_person: bool = False) -> np.ndarray:
        return self._scores.by_person if by_person else self._scores.by_unit

    def predictions(self) -> list[Predictions]:
        """Of each fold's held-out rows. They are made anew, since a search would keep many."""
        return [each.fitted.predict(side) for each, side in zip(self.solutions, self.folds.sides, strict=True)]

    def totals(self, of_side: Callable[[Predictions], np.ndarray], by_person: bool = False) -> np.ndarray:
        return self.folds.totals(np.concatenate([of_side(side) for side in self.predictions()]), by_person)

    @property
    def has_people_as_units(self) -> bool:
        """An axis that helps only a person or two would not be found again in another sample of people.

        Everybody's values of a pair share that pair's luck, so there the pairs stay the units.
        """
        is_enough = len(self.losses(by_person=True)) >= FEWEST_PEOPLE_AS_UNITS
        return self.model.participants.stretches_axes and is_enough and not self.folds.observations.data.blocks

    @cached_property
    def _scores(self) -> _Scores:
        sides, calibration = self.predictions(), 1.0
        if self.by_order:
            losses = np.concatenate([side.soft_errors for side in sides])
        else:
            each = [side.losses_by_sharpness(own.fitted.loss) for side, own in zip(sides, self.solutions, strict=True)]

            def at(factor: float) -> np.ndarray:
                return np.concatenate([damped(side, own(factor)) for side, own in zip(sides, each, strict=True)])

            calibration, losses = _calibrated(at, self.folds.votes) if is_likelihood(self) else (1.0, at(1.0))
        return _Scores(calibration, self.folds.totals(losses), self.folds.totals(losses, by_person=True))


def is_likelihood(scored: HeldOut) -> bool:
    return scored.model.loss.can_be_calibrated or bool(scored.folds.observations.data.blocks)


def damped(side: Predictions, losses: np.ndarray) -> np.ndarray:
    for block, rows in side.data.by_block():
        losses[rows] = block.damped(losses[rows])
    return losses


def held_out(
    folds: Folds,
    model: Model,
    starts: Sequence[Sequence[Params]],
    stopping: Stopping | None = None,
    by_order: bool = False,
    is_warm: bool = False,
) -> HeldOut:
    """Each fold is fitted from each of its `starts`, and keeps the fit with the lowest training objective."""
    stopping = stopping or model.roughly
    fits = [
        Fit(start, weights, stopping, is_warm=is_warm)
        for own, weights in zip(starts, folds.weights, strict=True)
        for start in own
    ]
    found = iter(solved(folds.observations, model, fits))
    solutions = [min((next(found) for _ in own), key=lambda each: each.nats) for own in starts]
    scored = HeldOut(folds, model, solutions, by_order)
    return _out_of_local_minima(scored, stopping) if len(folds) > 1 and model.dim <= LOW_DIM else scored


def compare(simple: HeldOut, rich: HeldOut) -> Gain:
    by_person = simple.has_people_as_units and rich.has_people_as_units
    return Gain.of(simple.losses(by_person) - rich.losses(by_person), simple.folds.totals(1.0, by_person))


def _out_of_local_minima(scored: HeldOut, stopping: Stopping) -> HeldOut:
    """A fold that fits all the answers far worse than the best fold does tries that one's map."""
    folds, solutions = scored.folds, list(scored.solutions)
    totals = np.array([each.nats + each.held_out_nats for each in solutions])
    stuck = np.flatnonzero(totals > totals.min() + max(LEAST_GAP, LEAST_RELATIVE_GAP * totals.min()))
    if not len(stuck):
        return scored
    # Random values have many minima, and the best of them would bring its held-out values along.
    if folds.observations.data.blocks and not beats_chance(scored.totals(lambda side: side.leads), folds.totals(1.0)):
        return scored
    fits = [Fit(solutions[totals.argmin()].params, folds.weights[fold], stopping, is_warm=True) for fold in stuck]
    for fold, other in zip(stuck, solved(folds.observations, scored.model, fits), strict=True):
        # That map has seen this fold's held-out answers, so it is taken only if it is clearly another minimum.
        if other.nats < solutions[fold].nats - LEAST_GAP:
            solutions[fold] = other
    return HeldOut(folds, scored.model, solutions, scored.by_order)


def _calibrated(losses_at: Callable[[float], np.ndarray], votes: np.ndarray) -> tuple[float, np.ndarray]:
    """The best factor and its losses: downhill in steps, and then to the bottom of a parabola."""
    losses = cache(lambda step: losses_at(np.exp(CALIBRATION_STEP * step)))

    def cost(step: int) -> float:
        return float(losses(step) @ votes) + (CALIBRATION_STEP * step) ** 2 / 2

    step = 0
    while (better := min(step, step - 1, step + 1, key=cost)) != step:
        step = better
    below, at, above = (cost(step + each) for each in (-1, 0, 1))
    shift = (below - above) / (2 * (below - 2 * at + above) or 1)
    shares = {-1: shift * (shift - 1) / 2, 0: 1 - shift**2, 1: shift * (shift + 1) / 2}
    between = np.sum([share * losses(step + each) for each, share in shares.items()], axis=0)
    return float(np.exp(CALIBRATION_STEP * (step + shift))), between
