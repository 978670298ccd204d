"""Who guesses, who answers in reverse, and who has a map of their own.

It depends on the judgments alone, so that `qoe check` and every analysis give a person the same verdict.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from qoe_cli.data import design
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Model
from qoe_cli.fitting.observations import Observations, PackedStudy
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.participants.base import Kinds
from qoe_cli.participants.lapse import Lapse
from qoe_cli.participants.weights import LAPSE_SPREAD, Weights
from qoe_cli.results.people import ERRORS_ABOVE_CHANCE, standing_by_person, verdicts
from qoe_cli.scoring.predictions import predict
from qoe_cli.selection import folds, starts
from qoe_cli.selection.folds import Folds
from qoe_cli.selection.held_out import HeldOut, held_out
from qoe_cli.selection.kinds import FEWEST_ANSWERS, Found, favours_one_side, find_kinds
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.spaces.scale import Scale
from qoe_cli.support import progress

SPREAD = 0.5  # of people's log weights
# A map of one's own is tried for at most this many people, and only with this many trials per item.
MOST_OWN_MAPS, TRIALS_PER_ITEM = 12, 2


class Screening:
    """`study` may hold the same judgments, packed. The kinds of people are found at once, and a run may use them."""

    def __init__(self, data: Judgments, study: PackedStudy) -> None:
        self.observations = Observations(replace(data, fixed=None), study)
        self.space = Scale().with_levels(design.levels_of(data)) if design.gets_a_scale(data) else Euclidean()
        self.kinds: Found = find_kinds(self.observations, self.space, splits_stretches=False)

    def table(self) -> pd.DataFrame:
        """Each participant's held-out accuracy, kind and verdict."""
        data, (kind, (main, *others), is_reversed) = self.observations.data, self.kinds
        by_question = folds.by_question(self.observations, folds.FEW)
        own = main.model.with_participants(Lapse(LAPSE_SPREAD) if self.space.needs_levels else Weights(SPREAD))
        with progress.stage("Screening", "fit"):
            # Spare axes and a person's own weights would fit even a guesser's training answers.
            rough = _from_afresh(by_question.among(((kind == 0) & ~is_reversed)[data.subject]), main.model)
            origins = [[own.params_from(data, each.params)] for each in rough.solutions]
            kinds, solutions = (
                Kinds(kind, [each.z for each in others]),
                held_out(rough.folds, own, origins, is_warm=True).solutions,
            )
            sides = [
                predict(self.space, each.z, side, each.fitted.people._replace(kinds=kinds))
                for each, side in zip(solutions, rough.folds.sides, strict=True)
            ]
            verdict = verdicts(sides, [predict(self.space, main.z, data)])
            standing = standing_by_person(sides)
            verdict[_have_own_map(by_question, main.model, standing.n_trials * (verdict == "chance"))] = "different"
        is_one_sided = favours_one_side(data) & (standing.n_trials >= FEWEST_ANSWERS)
        # Where most people are, it is the design that favours that side.
        verdict[is_one_sided & (is_one_sided.mean() < 0.5)] = "chance"
        # The other kinds' maps have seen all their people's answers.
        columns = {"held_out_accuracy": np.where((kind == 0) & (verdict != "constant"), 1 - standing.error, np.nan)}
        return pd.DataFrame(columns | ({"kind": kind + 1} if others else {}) | {"verdict": verdict})


def _from_afresh(own: Folds, model: Model) -> HeldOut:
    rng = own.observations.stream("start")
    return held_out(own, model, [[starts.start(own.observations, model, weights, rng)] for weights in own.weights])


def _have_own_map(by_question: Folds, model: Model, n_trials: np.ndarray) -> np.ndarray:
    """Whether a map that is fitted to a person alone, or to all the suspects, predicts that person's other answers.

    `n_trials` is 0 for those who are no suspects.
    """
    suspects = n_trials > 0
    if not suspects.any():
        return suspects
    by_question = by_question.within(suspects[by_question.observations.data.subject])
    data = by_question.observations.data
    alone = [each for each in np.argsort(-n_trials)[:MOST_OWN_MAPS] if n_trials[each] >= TRIALS_PER_ITEM * data.n_items]
    sets = [np.arange(len(suspects)) == each for each in alone] + [suspects] * int(suspects.sum() > 1)

    def beat_chance(people: np.ndarray) -> np.ndarray:
        rows = people[data.subject]
        own = replace(by_question, held=[held & rows for held in by_question.held if 0 < held[rows].mean() < 1])
        if not len(own):
            return np.zeros_like(people)
        # Folds that share their training answers agree by luck, which doubles the variance.
        return standing_by_person(_from_afresh(own.among(rows), model).predictions()).from_chance > (
            2**0.5 * ERRORS_ABOVE_CHANCE
        )

    return np.any([np.zeros_like(suspects), *side_by_side(beat_chance, sets, len(data))], axis=0)
