"""Whether people fall into a few kinds, each with a map of its own.

Two maps predict any varied population better than one. So a split counts only if each kind's map, fitted without a
person, predicts that person better than the other map does, and a gap in their agreement lies between the kinds.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.participants.base import Participants
from qoe_cli.results.people import ERRORS_ABOVE_CHANCE, is_mirrored, standing_by_person
from qoe_cli.scoring.predictions import Predictions, predict
from qoe_cli.selection import folds, starts
from qoe_cli.selection.held_out import Gain
from qoe_cli.selection.likelihood import likelihood_model
from qoe_cli.selection.residuals import residuals
from qoe_cli.selection.search import FAR_BEHIND
from qoe_cli.spaces.base import Space
from qoe_cli.support import progress
from qoe_cli.support.randomness import stream

FEWEST_IN_A_KIND, MOST_KINDS = 2, 5
# People with fewer answers cannot show their kind. The first guess at a split takes at most this many people.
FEWEST_ANSWERS, MOST_PEOPLE = 30, 200
# The kinds' means must be this many of their standard deviations apart, and further than in all but a few Gaussian
# samples of that size when those are cut in two.
LEAST_SEPARATION, CHANCE_OF_SEPARATION, SAMPLES = 4.5, 0.005, 4000
ONE_SIDED = 0.9


class Found(NamedTuple):
    kind: np.ndarray  # of each participant, from 0 for the largest. Those who fit no map count among the largest
    maps: list[Fitted]
    is_reversed: np.ndarray  # for each participant, whether they answer as if the task were the opposite one


def find_kinds(observations: Observations, space: Space, splits_stretches: bool) -> Found:
    """Without `splits_stretches`, maps that differ only in their axis weights are one kind."""
    data = observations.data
    search = _Search(observations, likelihood_model(observations, space, starts.roomy_dim(space)), splits_stretches)
    present = np.bincount(data.subject, minlength=len(data.subjects)) > 0
    settled: list[tuple[np.ndarray, Fitted]] = []
    with progress.stage("Kinds of people", "fit"):
        pending = [(present, search.fit(present))]
        while pending:
            people, fitted = pending.pop(0)
            parts = search.split(people, fitted) if len(pending) + len(settled) + 1 < MOST_KINDS else []
            pending += parts
            settled += [] if parts else [(people, fitted)]
    settled.sort(key=lambda part: -part[0].sum())
    members, maps = np.array([people for people, _ in settled]), [each for _, each in settled]
    standings = [standing_by_person([predict(space, each.z, data)]) for each in maps]
    is_reversed = is_mirrored(standings[0]) & ~members[1:].any(axis=0)
    # Those with too few answers to help divide the people may still follow one map, by a standard error more.
    leads = np.array([each.from_chance for each in standings])
    follows = (leads - leads[0] > 1) & (leads > ERRORS_ABOVE_CHANCE) & (leads == leads.max(axis=0))
    follows &= ~favours_one_side(data)
    return Found(np.where(members.any(axis=0), members, follows).argmax(axis=0), maps, is_reversed)


def own_map(observations: Observations, model: Model, people: np.ndarray) -> Fitted:
    """Of the participants in the mask `people`, from a fresh start."""
    weights, pooled = observations.weigh(people[observations.data.subject]), replace(model, participants=Participants())
    start = model.params_from(observations.data, starts.start(observations, pooled, weights, stream(0, "kinds")))
    return solved(observations, model, [Fit(start, weights, model.until_converged)])[0].fitted


def favours_one_side(data: Judgments) -> np.ndarray:
    """For each participant, whether nearly all their answers are in one place. A fixed design makes that a map."""
    if data.sides is None:
        return np.zeros(len(data.subjects), bool)
    chose = np.column_stack([(data.sides <= 0).all(axis=1), data.sides > 0])
    counts = np.array([np.bincount(data.subject, data.votes * each, len(data.subjects)) for each in chose.T])
    return counts.max(axis=0) > ONE_SIDED * counts.sum(axis=0)


class _Search:
    """Sets of people are masks over the participants."""

    def __init__(self, observations: Observations, model: Model, splits_stretches: bool) -> None:
        self.observations, self.model, self.splits_stretches = observations, model, splits_stretches
        self.data, self.n_people = observations.data, len(observations.data.subjects)
        self.fitted: dict[bytes, Fitted] = {}

    def fit(self, people: np.ndarray) -> Fitted:
        weights = self.observations.weigh(people[self.data.subject])
        start = starts.start(self.observations, self.model, weights, stream(0, "kinds"))
        return solved(self.observations, self.model, [Fit(start, weights, self.model.roughly)])[0].fitted

    def split(self, people: np.ndarray, shared: Fitted) -> list[tuple[np.ndarray, Fitted]]:
        """Two kinds with their maps, or none."""
        if not self.splits_stretches and self.data.has_dependent_rows.any():
            return []  # One sorting or screen shows only some of a person's axes, so sorters always fall into kinds.
        standing = standing_by_person([self._predict(shared)])
        can_tell = people & (standing.n_trials >= FEWEST_ANSWERS) & ~favours_one_side(self.data)
        can_tell &= ~is_mirrored(standing)
        if can_tell.sum() < 2 * FEWEST_IN_A_KIND:
            return []
        for chosen, second in self._first_guesses(can_tell, shared, standing.error):
            if parts := self._confirmed(can_tell, chosen & ~second, second):
                return parts
        return []

    def _first_guesses(self, people: np.ndarray, shared: Fitted, error: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        """Those who pull the shared map one way against the rest, and those whom it fits worst."""
        sample = stream(0, "kinds").permutation(np.flatnonzero(people))[:MOST_PEOPLE]
        chosen = np.isin(np.arange(self.n_people), sample)
        unit = (chosen.cumsum() - 1)[self.data.subject]
        pulls = residuals(self.data, shared, chosen[self.data.subject], unit).displacement.reshape(chosen.sum(), -1)
        pulls /= np.linalg.norm(pulls, axis=1, keepdims=True).clip(1e-12)
        pulls -= pulls.mean(axis=0)
        guesses: list[tuple[np.ndarray, ...]] = []
        for values in (np.linalg.eigh(pulls @ pulls.T).eigenvectors[:, -1], error[chosen]):
            second = np.zeros_like(chosen)
            second[chosen] = values > _best_cut(values[None])[0][0]
            guesses.append((chosen, second))
        return guesses

    def _confirmed(self, people: np.ndarray, *kinds: np.ndarray) -> list[tuple[np.ndarray, Fitted]]:
        """The kinds that a guess leads to, if people who were left out of the fits bear them out."""
        for number, is_left_out in enumerate([False, False, True, True]):
            if min(map(np.sum, kinds)) < FEWEST_IN_A_KIND:
                return []
            sides = self._left_out(kinds) if is_left_out else list(map(self._predict, self._fit_each(kinds)))
            leaning = self._leaning(*sides)
            best = np.maximum(*(standing_by_person([side]).from_chance for side in sides))
            last, kinds = kinds, tuple(people & (best > ERRORS_ABOVE_CHANCE) & (sign * leaning > 0) for sign in (-1, 1))
            is_settled = np.array_equal(last, kinds)
            if min(map(np.sum, kinds)) < FEWEST_IN_A_KIND or (
                (number or is_settled) and not _lie_apart(leaning, kinds)
            ):
                return []
            if is_settled and is_left_out:
                break
        if not all(map(self._beats, sides, sides[::-1], kinds)):
            return []
        maps = self._fit_each(kinds)
        if not self.splits_stretches and self.model.space.n_axes(self.model.dim):
            stretched = [replace(own, params={"z": _stretched(other.z, own.z)}) for own, other in (maps, maps[::-1])]
            if not any(map(self._beats, sides, map(self._predict, stretched), kinds)):
                return []
        return list(zip(kinds, maps, strict=True))

    def _beats(self, own: Predictions, other: Predictions, people: np.ndarray) -> bool:
        trial, votes = self.data.smallest_unit, self.data.votes * people[self.data.subject]
        gain = Gain.of(np.bincount(trial, votes * (other.errors - own.errors)), np.bincount(trial, votes))
        return gain.is_clear(standard_errors=FAR_BEHIND)

    def _fit_each(self, sets: tuple[np.ndarray, ...]) -> list[Fitted]:
        new = {each.tobytes(): each for each in sets if each.tobytes() not in self.fitted}
        self.fitted |= zip(new, side_by_side(self.fit, list(new.values()), len(self.data)), strict=True)
        return [self.fitted[each.tobytes()] for each in sets]

    def _left_out(self, kinds: tuple[np.ndarray, ...]) -> list[Predictions]:
        """Everybody's answers under each kind's map, as it is when fitted without them."""
        fold = folds.deal(np.arange(self.n_people), folds.FEW, stream(0, "kinds"), np.select(kinds, [1, 2]))
        sides = []
        for kind in kinds:
            maps = self._fit_each(tuple(kind & (fold != number) for number in range(folds.FEW)))
            each = list(map(self._predict, maps))
            own = fold[self.data.subject]
            sides.append(
                Predictions(self.data, *(np.choose(own, [getattr(p, end) for p in each]) for end in ("near", "far")))
            )
        return sides

    def _leaning(self, first: Predictions, second: Predictions) -> np.ndarray:
        """For each person, the angle from the mean of two maps towards the second of the blend that fits them best."""
        subject, votes = self.data.subject, self.data.votes

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(subject, votes * values, self.n_people)

        def standard(values: np.ndarray) -> np.ndarray:
            return values / np.sqrt(total(values**2)).clip(1e-12)[subject]

        ours, theirs = (standard(side.margins) for side in (first, second))
        return np.arctan2(total(standard(theirs - ours)), total(standard(theirs + ours)))

    def _predict(self, fitted: Fitted) -> Predictions:
        return predict(self.model.space, fitted.z, self.data)


def _lie_apart(values: np.ndarray, kinds: tuple[np.ndarray, ...]) -> bool:
    first, second = (values[kind] for kind in kinds)
    size = len(first) + len(second)
    within = np.sqrt((first.var() * len(first) + second.var() * len(second)) / size)
    return bool(abs(first.mean() - second.mean()) > within * max(LEAST_SEPARATION, _chance_separation(size)))


@cache
def _chance_separation(size: int) -> float:
    samples = stream(0, "separation").normal(size=(SAMPLES, min(size, MOST_PEOPLE)))
    return float(np.quantile(_best_cut(samples)[1], 1 - CHANCE_OF_SEPARATION))


def _best_cut(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the cut that leaves the least variance in two kinds, and their separation there."""
    rows, size = np.sort(rows), rows.shape[1]
    below = np.arange(FEWEST_IN_A_KIND, size - FEWEST_IN_A_KIND + 1)
    sums = rows.cumsum(axis=1)
    gap = (sums[:, -1:] - sums[:, below - 1]) / (size - below) - sums[:, below - 1] / below
    within = (rows.var(axis=1, keepdims=True) - gap**2 * below * (size - below) / size**2).clip(1e-12)
    best, each = within.argmin(axis=1), np.arange(len(rows))
    return rows[each, below[best] - 1], (gap / np.sqrt(within))[each, best]


def _stretched(z: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The linear function of `z` that is nearest to `target`."""
    z = z - z.mean(axis=0)
    return z @ np.linalg.lstsq(z, target, rcond=None)[0]
