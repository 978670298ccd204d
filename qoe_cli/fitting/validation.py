"""How validation data judges a fit."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.loop import Descent
from qoe_cli.fitting.trainer import Trainer
from qoe_cli.losses.answers import answers_of
from qoe_cli.losses.base import Loss
from qoe_cli.results.metrics import Predictions, predict

# The factors on a likelihood's scale that are tried, and the standard deviation of the prior on their logarithm.
FACTORS = 2 ** np.arange(-1.5, 2.6, 0.25)
FACTOR_PRIOR = 0.5


class Verdict(NamedTuple):
    """One descent on the validation data."""

    criterion: float = 0.0  # the lowest chooses the strength and the start
    soft_error: float = 0.0
    calibration: float = 1.0  # the factor on the loss's scale that predicts these answers best


class Validation:
    """The validation trials of one fit."""

    def __init__(self, data: Judgments, trainer: Trainer) -> None:
        self.data, self.space = data, trainer.space
        self.answers = answers_of(data) if trainer.needs_answers else None

    def judge(self, trainer: Trainer, descent: Descent) -> Verdict:
        """A penalty shrinks the map as well as smoothing it, so neither criterion depends on the map's size.

        A loss that can be calibrated is judged by its value at the best scale, and any other by the soft error.
        """
        predictions, loss = (
            predict(self.space, descent.z, self.data, descent.people),
            trainer.loss.fitted(descent.params),
        )
        soft_error = predictions.soft_error()
        if not loss.can_be_calibrated:
            return Verdict(soft_error, soft_error)
        totals = [losses @ self.data.votes for losses in self._losses(loss, predictions, FACTORS)]
        with_prior = totals + (np.log(FACTORS) / FACTOR_PRIOR) ** 2 / 2
        return Verdict(float(with_prior.min()) / self.data.n_votes, soft_error, float(FACTORS[with_prior.argmin()]))

    def losses(self, trainer: Trainer, descent: Descent, verdict: Verdict) -> np.ndarray:
        """Of each comparison, at the scale that the verdict found."""
        predictions = predict(self.space, descent.z, self.data, descent.people)
        return next(self._losses(trainer.loss.fitted(descent.params), predictions, [verdict.calibration]))

    def _losses(self, loss: Loss, predictions: Predictions, factors: Iterable[float]) -> Iterator[np.ndarray]:
        near, far = loss.transform(predictions.near), loss.transform(predictions.far)
        for factor in factors:
            yield loss.of_comparisons(factor * near, factor * far, self.answers, predictions.lapse, self.data.member)
