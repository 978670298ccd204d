"""Which comparisons belong together, for a loss that scores a whole answer."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.arrays import Array, namespace, sum_by
from qoe_cli.data.judgments import Judgments

# It keeps exp finite in float32, also in a product of two. A choice this unlikely is put down to a lapse anyway.
LARGEST_MARGIN = 40.0


class Answers(NamedTuple):
    """Comparisons grouped into choices, and choices into answers.

    A choice is one pair preferred to all its rivals. An odd-one-out answer is one choice of two comparisons.
    Picking or ranking k items of n is an answer of k choices.

    Where every answer is one choice of as many comparisons, and those stand together, `choice` and `answer` may be
    None. Sums are then much faster.
    """

    choice: Array  # for each comparison, the number of its choice
    answer: Array  # for each choice, the number of its answer
    size: Array  # for each answer, how many comparisons it implies
    log_chance: Array  # for each answer, its log probability if every choice is a guess
    member: Array  # for each answer, who gave it

    def by_choice(self, of_comparisons: Array) -> Array:
        """For each choice, the sum over its comparisons."""
        if self.choice is None:
            return of_comparisons.reshape(len(self.size), -1).sum(axis=1)
        return sum_by(self.choice, of_comparisons, len(self.answer))

    def odds_against(self, near: Array, far: Array) -> Array:
        """For each choice, the sum of exp(near - far) over its rivals."""
        xp = namespace(near)
        return self.by_choice(xp.exp(xp.minimum(near - far, LARGEST_MARGIN)))

    def by_answer(self, of_choices: Array) -> Array:
        """For each answer, the sum over its choices."""
        return of_choices if self.answer is None else sum_by(self.answer, of_choices, len(self.size))

    def shared_out(self, of_answers: Array, n_comparisons: int) -> Array:
        """For each comparison, an equal share of its answer's value."""
        if self.choice is None:
            return (of_answers / self.size).repeat(n_comparisons // len(self.size))
        return (of_answers / self.size)[self.answer][self.choice]


class Screens(NamedTuple):
    """Answers in which each chosen option beat all the others, for a loss that needs only `odds_against`.

    Choosing 4 of 16 implies 48 comparisons, but shows only 16 distances. Here `near` has one for each chosen option,
    `far` one for each other, and a loss is that of a whole answer.
    """

    answer: Array  # of each chosen option
    answer_of_rival: Array
    first_choice: Array  # of each answer
    size: Array  # these three are as in `Answers`
    log_chance: Array
    member: Array

    def odds_against(self, near: Array, far: Array) -> Array:
        xp, reference = namespace(near), near[self.first_choice]
        of_rivals = xp.exp(xp.minimum(reference[self.answer_of_rival] - far, LARGEST_MARGIN))
        total = sum_by(self.answer_of_rival, of_rivals, len(self.size))
        return xp.exp(xp.minimum(near - reference[self.answer], LARGEST_MARGIN)) * total[self.answer]

    def by_answer(self, of_choices: Array) -> Array:
        return sum_by(self.answer, of_choices, len(self.size))

    def shared_out(self, of_answers: Array, n_comparisons: int) -> Array:
        return of_answers / self.size


def answers_of(data: Judgments) -> Answers:
    if data.is_one_comparison_per_answer:
        each = np.arange(len(data), dtype=np.int32)
        return Answers(each, each, np.ones(len(data)), np.full(len(data), np.log(0.5)), data.member)
    answer = pd.factorize(data.answer.astype(np.int64) * len(data) + _copy_numbers(data))[0]
    choice = answer
    if data.task in ("choose_k", "rank"):
        choice = pd.factorize(answer * data.n_items + data.pairs[:, 1])[0]
    answer_of_choice = np.zeros(choice.max() + 1, np.int32)
    answer_of_choice[choice] = answer
    log_chance = np.bincount(answer_of_choice, -np.log1p(np.bincount(choice)))
    member = np.zeros(len(log_chance), np.int32)
    member[answer] = data.member
    return Answers(choice.astype(np.int32), answer_of_choice, np.bincount(answer).astype(float), log_chance, member)


def _copy_numbers(data: Judgments) -> np.ndarray:
    """Votes that were taken one by one repeat a comparison. Each copy belongs to an answer of its own."""
    is_new = np.ones(len(data), bool)
    is_new[1:] = (data.answer[1:] != data.answer[:-1]) | (data.pairs[1:] != data.pairs[:-1]).any(axis=1)
    row = np.arange(len(data))
    return row - np.maximum.accumulate(np.where(is_new, row, 0))
