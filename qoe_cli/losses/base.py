"""What every loss offers. Only `transform` has to be written."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

from qoe_cli.arrays import Array, Params, namespace, softplus
from qoe_cli.losses.answers import Answers
from qoe_cli.spaces.base import Space

LOG_HALF = math.log(0.5)
TINY = 1e-30


class Loss(ABC):
    """How badly a map explains a judgment, from the near and the far distance.

    `transform` runs once for each pair of items, and `compare` once for each comparison.
    """

    # The standard deviation of the decision noise in units of distance, if the loss takes that noise to be Gaussian.
    gaussian_noise: ClassVar[float | None] = None

    @abstractmethod
    def transform(self, squared: Array) -> Array:
        """A strictly increasing function of the squared distance, negative squares included."""

    def compare(self, near: Array, far: Array) -> Array:
        """The loss of each comparison: by default, -log of a logistic choice between the two."""
        return softplus(near - far)

    def of_answers(self, near: Array, far: Array, answers: Answers) -> Array:
        """The loss of each whole answer. For an answer of one comparison it must equal `compare`."""
        return answers.by_answer(answers.by_choice(self.compare(near, far)))

    def parameters(self) -> Params:
        """The starting values of numbers that are fitted along with Z. They may take any real value."""
        return {}

    def penalty(self, params: Params) -> Array:
        """-log of the prior on its `parameters`, in nats."""
        return 0.0

    def fitted(self, params: Params) -> "Loss":
        """This loss, with the current values of its `parameters`."""
        return self

    def at_size(self, size: Array) -> "Loss":
        """This loss for a map whose typical distance is `size`."""
        return self

    def simplified(self, fixed: Params) -> "Loss":
        """The same loss in a form that is faster, given that these of its `parameters` are held at these values."""
        return self

    def in_general_form(self) -> tuple["Loss", Params]:
        """The most general loss of which this is a special case, and the values of its `parameters` that make it so."""
        return self, {}

    def for_values(self) -> "Loss":
        """This loss as the noise law of a study that has values."""
        return self

    def has_heavy_tails(self) -> bool:
        """Whether it judges by ratios of distances, which keeps their order but not their proportions."""
        return False

    def at(self, dim: int) -> "Loss":
        """This loss, with any option that depends on the dimension filled in."""
        return self

    def candidates(self, dim: int, space: Space) -> list["Loss"]:
        """The versions of this loss that validation data chooses among. The first is used where there is none."""
        return [self.at(dim)]

    def probability(self, near: Array, far: Array) -> Array:
        """Of choosing `near` in a triplet. By default, `compare` is read as -log of it, up to a constant."""
        return namespace(near).exp(-softplus(self.compare(near, far) - self.compare(far, near)))

    def sharpened(self, factor: float) -> "Loss":
        """This loss with its transform times `factor`. A likelihood that has it is calibrated on validation data."""
        raise NotImplementedError

    @property
    def can_be_calibrated(self) -> bool:
        return type(self).sharpened is not Loss.sharpened

    @property
    def scores_whole_answers(self) -> bool:
        return type(self).of_answers is not Loss.of_answers

    def attentive(self) -> "Loss":
        """This loss without a fitted lapse rate of its own, for a model that gives each person theirs."""
        return self

    def guessing(self, own: Array) -> Array:
        """The share of guesses among values, for a person whose own rate is `own`."""
        return own

    def with_lapse(self, near: Array, far: Array, lapse: Array) -> Array:
        """`compare`, where each comparison is a guess with its probability `lapse`."""
        return with_guesses(self.compare(near, far), lapse, LOG_HALF)

    def of_comparisons(self, near: Array, far: Array, answers: Answers | None, lapse: Array | None = None) -> Array:
        """The loss of each comparison. Those of one answer share its loss, so that all weights are per comparison.

        `lapse` has the rate of guessing of whoever gave each of `answers`, or without those, each comparison.
        """
        if answers is None:
            return self.compare(near, far) if lapse is None else self.with_lapse(near, far, lapse)
        losses = self.of_answers(near, far, answers)
        if lapse is not None:
            losses = with_guesses(losses, lapse, answers.log_chance)
        return answers.shared_out(losses, len(near))


def with_guesses(losses: Array, lapse: Array, log_chance: Array) -> Array:
    """-log of a mixture: the probability exp(-loss) of an attentive answer, and that of a guess."""
    xp = namespace(losses)
    return -xp.logaddexp(xp.log1p(-lapse) - losses, xp.log(lapse + TINY) + log_chance)
