"""What every model of participants offers. The base class is the model in which nothing differs."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from qoe_cli.arrays import Array, Params


class Kinds(NamedTuple):
    """Where people fall into kinds, the shared map is that of the largest."""

    of_participant: Array  # from 0 for the largest
    maps: list[Array]  # of the others


class People(NamedTuple):
    """How each person departs from the shared map. A person who is in several groups counts once for each."""

    weights: Array | None = None  # people x axes: the factor by which they stretch each axis
    lapse: Array | None = None  # the share of each one's answers that are guesses
    bias: Array | None = None  # the advantage of each later place on the screen over the first, which all share
    kinds: Kinds | None = None
    params: Params | None = None  # all that was fitted, which says how they use a scale of values
    effects: Array | None = None  # what each item adds to its distances, which all share too

    @property
    def number(self) -> int:
        return 1 if self.lapse is None else np.size(self.lapse)


@dataclass(frozen=True)
class Participants:
    """`participants=pooled`: everybody has the same map and guesses equally often.

    In the methods, `presence` says how often each person is in the data that is being fitted: about 1, or the
    number of draws in a resample, or 0 for a person who is held out.
    """

    name: ClassVar[str] = "pooled"
    stretches_axes: ClassVar[bool] = False
    # For a model that stretches axes: whether further axes, with parameters fixed at 0, change nothing.
    ignores_zero_columns: ClassVar[bool] = False

    @property
    def is_pooled(self) -> bool:
        return type(self) is Participants

    def parameters(self, n_people: int, n_axes: int) -> Params:
        return {}

    def people(self, params: Params, presence: Array) -> People:
        return People()

    def penalty(self, params: Params, presence: Array) -> Array:
        """-log of the prior, in nats."""
        return 0.0

    def for_fit(self, presence: np.ndarray) -> "Participants":
        """With what can be worked out before a fit begins."""
        return self

    def with_axes_in(self, order: Array, params: Params) -> Params:
        """The parameters of a map whose first axes have been put in this order."""
        return params

    def candidates(self) -> list["Participants"]:
        """This model at each strength of its prior that validation data chooses among, weakest first."""
        return [self]
