"""Folds: which rows each fit does without. Every held-out score in qoe takes its folds from here."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from qoe_cli.data.design import capped_votes, question_numbers
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.splits import Training
from qoe_cli.fitting.observations import Observations, TrialWeights

# A small study needs nine tenths of its answers to show a weak axis. A larger one can spare a fifth.
MANY, FEW, LARGE = 10, 5, 5000


@dataclass(frozen=True, eq=False)
class Folds:
    observations: Observations
    held: list[np.ndarray]  # for each fold, the mask of the rows that it holds out
    unit: np.ndarray  # for each row, a number that it shares with the rows whose luck it shares
    factor: np.ndarray | float = 1.0  # on each row's votes

    def __len__(self) -> int:
        return len(self.held)

    @cached_property
    def weights(self) -> list[TrialWeights]:
        return [self.observations.weigh(self.factor, rows) for rows in self.held]

    @cached_property
    def sides(self) -> list[Judgments]:
        """The rows that each fold holds out."""
        return [self.observations.data.take(rows) for rows in self.held]

    @cached_property
    def votes(self) -> np.ndarray:
        """Of the held-out rows, fold after fold."""
        return self._held_out(self.observations.data.votes * self.factor)

    @cached_property
    def share(self) -> float:
        """Of all the votes, that are held out by some fold."""
        return float(self.votes.sum() / (self.observations.data.votes * self.factor).sum())

    def totals(self, values: np.ndarray | float, by_person: bool = False) -> np.ndarray:
        """Over each unit's or each person's votes. `values` has one for each held-out row, fold after fold."""
        return np.bincount(self._units[by_person], self.votes * values)

    def until(self, n_answers: int) -> "Folds":
        """Only as many of the folds as hold out this many answers."""
        data = self.observations.data
        per_fold = self.held[0].mean() * data.n_answers
        return replace(self, held=self.held[: int(np.ceil(n_answers / max(per_fold, 1)))])

    def among(self, rows: np.ndarray) -> "Folds":
        """With only these rows to train on. The others are still predicted."""
        return replace(self, factor=self.factor * rows)

    def within(self, rows: np.ndarray) -> "Folds":
        """Of these rows alone."""
        factor = np.broadcast_to(self.factor, len(rows))[rows]
        return Folds(self.observations.of_rows(rows), [held[rows] for held in self.held], self.unit[rows], factor)

    @cached_property
    def _units(self) -> list[np.ndarray]:
        return [pd.factorize(self._held_out(each))[0] for each in (self.unit, self.observations.data.subject)]

    def _held_out(self, column: np.ndarray) -> np.ndarray:
        return np.concatenate([column[rows] for rows in self.held])


def deal(unit: np.ndarray, count: int, rng: np.random.Generator, strata: np.ndarray | None = None) -> np.ndarray:
    """The fold of each entry of `unit`. The units are dealt like cards, and so evenly within each of `strata`."""
    number = pd.factorize(unit)[0]
    keys = [rng.random(number.max() + 1)]
    if strata is not None:
        keys.append(pd.Series(strata).groupby(number).first().to_numpy())
    return (np.lexsort(keys).argsort() % count)[number]


def by_unit(
    observations: Observations, unit: np.ndarray, count: int, rng: np.random.Generator, strata: np.ndarray | None = None
) -> Folds:
    """Each keeps whole what shares a number in `unit`, such as a person."""
    fold = deal(unit, count, rng, strata)
    return Folds(observations, [fold == number for number in range(fold.max() + 1)], unit)


def by_question(observations: Observations, count: int | None = None) -> Folds:
    """All trials of one question fall in one fold, or a repeated answer would count as predicted."""
    data = observations.data
    question = data.once(question_numbers)
    count = count or (MANY if len(data) <= LARGE else FEW)
    # A person's other screens may be trained on, which is how their weights can be tested.
    whole = np.where(data.has_dependent_rows, -1 - data.smallest_unit, question)
    folds = by_unit(observations, whole, count, observations.stream("folds"))
    return replace(folds, unit=question, factor=capped_votes(data, question) / data.votes)


def by_trial(observations: Observations) -> Folds:
    """A fold's questions are trained on too, where other people answered them."""
    return by_unit(observations, observations.data.smallest_unit, MANY, observations.stream("folds"))


def by_item(observations: Observations, items: np.ndarray, count: int) -> tuple[Folds, list[np.ndarray]]:
    """Each holds out some of `items` with all their trials. It also returns those."""
    data, fold = observations.data, deal(items, count, observations.stream("item folds"))
    unseen = [items[fold == number] for number in range(fold.max() + 1)]
    held = [data.trials_with(np.isin(np.arange(data.n_items), each)) > 0 for each in unseen]
    return Folds(observations, held, data.trial), unseen


def of_validation(observations: Observations, training: Training) -> Folds:
    """The validation share is the first fold, and the rest of the training share makes further ones of its size.

    Where items are held out, or earlier answers chose later questions, only that share is fit to be one.
    """
    size, data = training.n_validation_units, training.data
    is_alone = not size or training.by_item or (data.asked_after is not None and data.asked_after.any())
    count = 1 if is_alone else min((int(training.unit.max()) + 1) // size, MANY)
    held = [(number * size <= training.unit) & (training.unit < (number + 1) * size) for number in range(count)]
    return Folds(observations, held[:1] + [rows for rows in held[1:] if rows.any()], data.smallest_unit)
