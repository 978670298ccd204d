"""Who guesses, who answers in reverse, and who has a map of their own.

It depends on the judgments alone, so that `qoe check` and every analysis give a person the same verdict.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from qoe_cli.data import design
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.observations import Observations, PackedStudy
from qoe_cli.fitting.problem import Fit, Problem
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solve import solved
from qoe_cli.metrics import Predictions, predict
from qoe_cli.participants.base import Kinds
from qoe_cli.participants.lapse import Lapse
from qoe_cli.participants.weights import LAPSE_SPREAD, Weights
from qoe_cli.results.people import ERRORS_ABOVE_CHANCE, standing_by_person, verdicts
from qoe_cli.selection import starts
from qoe_cli.selection.folds import strength_of_likelihood
from qoe_cli.selection.kinds import FEWEST_ANSWERS, STOPPING, favours_one_side, find_kinds
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.spaces.scale import Scale
from qoe_cli.support import progress
from qoe_cli.support.randomness import stream

SPREAD = 0.5  # of people's log weights
FOLDS = 4
# A map of one's own is tried for at most this many people, and only with this many trials per item.
MOST_OWN_MAPS, TRIALS_PER_ITEM = 12, 2
# Past this many comparisons, those fits visit only the flagged people's, at the cost of another compilation.
MOST_COMPARISONS_TO_SHARE = 60_000


def screen(data: Judgments, study: PackedStudy | None = None) -> pd.DataFrame:
    """Each participant's held-out accuracy, kind and verdict. `study` may hold the same judgments, packed."""
    data = replace(data, fixed=None)
    is_scaling = design.gets_a_scale(data)
    space = Scale().with_levels(design.levels_of(data)) if is_scaling else Euclidean()
    kind, (main, *others), pooled = find_kinds(Observations(data, study), space, 0, splits_stretches=False)

    question = design.question_numbers(data)
    fold = stream(0, "screening").permutation(question.max() + 1)[question] % FOLDS
    problem = pooled.with_participants(Lapse(LAPSE_SPREAD) if is_scaling else Weights(SPREAD))
    strength = strength_of_likelihood(problem.observations)

    def held_out(number: int) -> Predictions:
        """Spare axes and a person's own weights would fit even a guesser's training answers."""
        weights = problem.observations.weigh(kind[data.subject] == 0, fold == number)
        [rough] = solved(pooled, [Fit(starts.start(pooled, weights, stream(0, "start")), weights, strength, STOPPING)])
        [own] = solved(problem, [Fit(problem.params_from(rough.params), weights, strength, STOPPING)])
        people = own.people._replace(kinds=Kinds(kind, [each.z for each in others]))
        advance(1)
        return predict(space, own.z, data.take(fold == number), people)

    with progress.stage("Screening", "fold", FOLDS) as advance:
        sides = side_by_side(held_out, np.unique(fold).tolist(), len(data))
        verdict = verdicts(sides, [predict(space, main.z, data)])
        verdict[_have_own_map(pooled, verdict == "chance", fold)] = "different"
    standing = standing_by_person(sides)
    is_one_sided = favours_one_side(data) & (standing.n_trials >= FEWEST_ANSWERS)
    # Where most people are, it is the design that favours that side.
    verdict[is_one_sided & (is_one_sided.mean() < 0.5)] = "chance"
    # The other kinds' maps have seen all their people's answers.
    accuracy = np.where(kind == 0, 1 - standing.error, np.nan)
    return pd.DataFrame({"held_out_accuracy": accuracy, **({"kind": kind + 1} if others else {}), "verdict": verdict})


def _have_own_map(problem: Problem, suspects: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Whether a map that is fitted to a person alone, or to all the suspects, predicts that person's other answers."""
    found, rows = np.zeros_like(suspects), suspects[problem.data.subject]
    if not rows.any():
        return found
    if len(rows) > MOST_COMPARISONS_TO_SHARE:
        problem, fold = replace(problem, observations=Observations(problem.data.take(rows))), fold[rows]
    data = problem.data
    n_trials = standing_by_person([Predictions(data, *np.zeros((2, len(data))))]).n_trials * suspects
    alone = [each for each in np.argsort(-n_trials)[:MOST_OWN_MAPS] if n_trials[each] >= TRIALS_PER_ITEM * data.n_items]
    sets = [np.arange(len(suspects)) == each for each in alone] + [suspects] * int(suspects.sum() > 1)

    def beat_chance(people: np.ndarray) -> np.ndarray:
        own, sides = people[data.subject], []
        for number in range(FOLDS):
            weights = problem.observations.weigh(own, fold == number)
            if weights.n_votes and weights.n_validation_votes:
                start = problem.params_at(problem.space.start(stream(0, "own map"), data.n_items, problem.dim))
                [solution] = solved(problem, [Fit(start, weights, starts.TRIAL_STRENGTH, STOPPING)])
                sides.append(predict(problem.space, solution.z, data.take(own & (fold == number))))
        # Folds that share their training answers agree by luck, which doubles the variance.
        return standing_by_person(sides).from_chance > 2**0.5 * ERRORS_ABOVE_CHANCE if sides else found

    return np.any([found, *side_by_side(beat_chance, sets, len(data))], axis=0)
