"""What a map predicts of some judgments. Plain NumPy in float64, so a reloaded run scores the same."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qoe_cli.arrays import Params, root
from qoe_cli.data.judgments import Judgments
from qoe_cli.losses.answers import answers_of
from qoe_cli.losses.base import Loss
from qoe_cli.losses.likelihood import Likelihood, Perceived, observed
from qoe_cli.participants.base import Kinds, People
from qoe_cli.scoring.concordance import Contexts
from qoe_cli.spaces.base import Space

SOFTNESS = 0.2  # of the root mean square margin


@dataclass(frozen=True, eq=False)
class Predictions:
    """The squared near and far distance of each comparison."""

    data: Judgments
    near: np.ndarray
    far: np.ndarray
    lapse: np.ndarray | None = None  # of each person, where people may differ
    advantage: np.ndarray | float = 0.0  # of each chosen option from its place, in units of the loss
    # For values: the squared distances of `usual_pairs`, and the blocks' fitted parameters.
    usual: np.ndarray | None = None
    params: Params | None = None
    effects: np.ndarray | None = None  # of each item, in units of distance

    @cached_property
    def _squares(self) -> tuple[np.ndarray, np.ndarray]:
        """The near and the far one whose order is predicted."""
        first, second, third, fourth = self.data.pairs.T
        return with_effects(self.near, first, second, self.effects), with_effects(self.far, third, fourth, self.effects)

    @cached_property
    def errors(self) -> np.ndarray:
        """1 where the model contradicts a comparison, and a half for a tie.

        A value's error is the share of the other values beside it whose order the distances contradict.
        """
        near, far = self._squares
        errors = (1 + np.sign(near - far)) / 2
        if self.data.blocks:
            errors[self.data.is_value] = np.nan
            errors[self._contexts.rows] = self._contexts.errors(near)
            for _, rows in self.data.by_block():
                known = errors[rows & ~np.isnan(errors)]
                errors[rows & np.isnan(errors)] = known.mean() if len(known) else 0.5
        return errors

    @cached_property
    def leads(self) -> np.ndarray:
        """By how much each row beats chance, from -1/2 to 1/2. Under guessing, they are nearly independent."""
        if not self.data.blocks:
            return 0.5 - self.errors
        near, far = self._squares
        leads, contexts = np.sign(far - near) / 2, self._contexts
        leads[contexts.rows] = 2 * contexts.value_rank * contexts.ranks(near[contexts.rows])
        return leads

    @property
    def margins(self) -> np.ndarray:
        """By how much each far distance exceeds the near one, or a value's distance departs the way that it does."""
        near, far = map(root, self._squares)
        margins = far - near
        if self.data.blocks:
            contexts = self._contexts
            margins[contexts.rows] = 4 * contexts.value_rank * contexts.centred(near[contexts.rows])
        return margins

    @cached_property
    def _contexts(self) -> Contexts:
        return self.data.once(Contexts.of)

    def of_choices(self) -> "Predictions":
        if not self.data.blocks:
            return self
        rows = ~self.data.is_value
        advantage = np.broadcast_to(self.advantage, len(rows))[rows]
        near, far = self.near[rows], self.far[rows]
        return Predictions(self.data.choices(), near, far, self.lapse, advantage, effects=self.effects)

    def mean(self, numbers: np.ndarray, where: np.ndarray | bool = True) -> float | None:
        votes = self.data.votes * where
        return float(numbers @ votes / votes.sum()) if votes.any() else None

    def error(self) -> float | None:
        return self.mean(self.errors)

    @property
    def soft_errors(self) -> np.ndarray:
        """`errors` with near ties counted in part. On a small sample they rank fits more steadily."""
        margin = self.margins
        return (1 - np.tanh(margin / (SOFTNESS * np.sqrt(self.mean(margin**2) or 1)))) / 2

    def perceived(self, loss: Loss) -> tuple[np.ndarray, np.ndarray]:
        """The near and the far distance as the loss compares them."""
        near = loss.transform(self.near)
        far = loss.transform(self.far) if self.data.has_choices else near
        if (effects := (self.params or {}).get("item_effects")) is None:
            return near, far
        first, second, third, fourth = effects[self.data.pairs.T]
        return near + first + second, far + third + fourth

    def losses(self, loss: Loss) -> np.ndarray:
        return self.losses_by_sharpness(loss)(1.0)

    def losses_by_sharpness(self, loss: Loss) -> Callable[..., np.ndarray]:
        """Each row's loss, as a function of a factor on the transformed distances and of a nudge to a value's."""
        data, likelihood = self.data, Likelihood.of(self.data)
        answers = data.once(answers_of) if loss.scores_whole_answers and not data.is_one_comparison_per_answer else None
        lapse = None if self.lapse is None else self.lapse[data.member if answers is None else answers.member]
        usual = loss.transform(np.zeros(0) if self.usual is None else self.usual)
        (near, far), params = self.perceived(loss), self.params or likelihood.parameters(data)

        def losses(factor: float, nudge: float = 0.0) -> np.ndarray:
            seen = Perceived(factor * near, factor * far, factor * usual, self.advantage, lapse)
            return likelihood.losses(loss, seen, answers, observed(data), params, nudge)

        return losses

    def auc(self) -> float:
        """For values, the share of their orders that the map keeps is that area."""
        if self.data.blocks:
            return 1 - (self.error() or 0)
        margin, votes = self.margins, self.data.votes
        return area_under_roc(margin, votes, -margin, votes)

    def missed_answers(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each whole answer: how far the model misses it, how often a guess would, and its votes."""
        answer = np.arange(len(self.data)) if self.data.is_one_comparison_per_answer else self.data.answer
        _, first, answer = np.unique(answer, return_index=True, return_inverse=True)
        chance = self.data.chance[first].astype(float)
        contradicted, ties = (np.bincount(answer, self.errors == error) for error in (1, 0.5))
        # Each tie is a coin flip, but a model that ties everything does just as well as a guess.
        return 1 - (contradicted == 0) * np.maximum(0.5**ties, chance), 1 - chance, self.data.votes[first]

    def choice_errors(self) -> dict[str, float]:
        missed, by_guessing, votes = self.missed_answers()
        return {
            "choice_error": float(np.average(missed, weights=votes)),
            "choice_chance_error": float(np.average(by_guessing, weights=votes)),
        }

    def agreement(self) -> dict[str, float | None]:
        """Errors against each question's majority, and what people's own disagreement leaves."""
        pro, contra = self.data.tallies()
        repeated = pro + contra > 1
        # Each vote of a majority carries an equal share, so that a question counts once.
        share = self.data.votes / pro * (pro > contra)
        return {
            "majority_error": float(self.errors @ share / share.sum()) if share.any() else None,
            "noise_error_low": self.mean((1 + np.sign(contra - pro)) / 2, repeated),
            "noise_error_high": self.mean((1 + np.sign(contra - (pro - 1))) / 2, repeated),
            "repeated_error": self.mean(self.errors, repeated),
        }


def predict(space: Space, z: np.ndarray, data: Judgments, people: People | None = None) -> Predictions:
    weights, lapse, bias, kinds, params, effects = people or People()
    space = space.fitted(params) if params and params.keys() >= space.parameters().keys() else space

    def between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        squares = space.between(z, first, second, weights, data.member)
        return with_own_maps(squares, space, first, second, kinds, data.subject)

    near = between(*data.pairs[:, :2].T)
    far = between(*data.pairs[:, 2:].T) if data.has_choices else near
    advantage = 0.0 if bias is None or data.sides is None else data.sides @ bias
    usual = Likelihood.of(data).usual_squares(space, z)
    return Predictions(data, near, far, lapse, advantage, usual, params, effects)


def with_effects(squares: np.ndarray, first: np.ndarray, second: np.ndarray, effects: np.ndarray | None) -> np.ndarray:
    if effects is None:
        return squares
    distances = root(squares) + effects[first] + effects[second]
    return distances * abs(distances)


def with_own_maps(
    squares: np.ndarray, space: Space, first: np.ndarray, second: np.ndarray, kinds: Kinds | None, who: np.ndarray
) -> np.ndarray:
    """The shared map's squared distances, replaced where the participant `who` is of another kind."""
    if kinds:
        for number, z in enumerate(kinds.maps, start=1):
            rows = kinds.of_participant[who] == number
            squares[rows] = space.between(z, first[rows], second[rows])
    return squares


def area_under_roc(
    positives: np.ndarray, positive_weights: np.ndarray, negatives: np.ndarray, negative_weights: np.ndarray
) -> float:
    """The chance that a positive scores above a negative, a tie counting half."""
    order, rising = np.argsort(negatives), np.argsort(positives)
    below = np.concatenate([[0], np.cumsum(negative_weights[order])])
    beaten = sum(below[np.searchsorted(negatives[order], positives[rising], side)] for side in ("left", "right"))
    return float(np.average(beaten, weights=positive_weights[rising]) / (2 * below[-1]))
