"""What every kind of value offers. Its formulas run on NumPy and on JAX alike."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.arrays import Array, Params
from qoe_cli.support import limits

if TYPE_CHECKING:
    from qoe_cli.data.judgments import Judgments

CHOICES = -1  # in place of a block's number


class Values(NamedTuple):
    """An entry for each row of a study. Those of choices have CHOICES as their block."""

    block: np.ndarray
    value: np.ndarray  # higher for a pair that is less alike
    level: np.ndarray  # the value's place among ordered categories, from 0
    context: np.ndarray  # values can be set against each other only within one, such as a person or a screen
    unit: np.ndarray  # what a split or a resample keeps whole
    question: np.ndarray  # what a fold keeps whole, so that nothing in it can be told from the same answer


class Observed(NamedTuple):
    """Rows as a likelihood takes them."""

    block: Array
    value: Array
    level: Array
    context: Array
    chance: Array  # the probability of the value if it is a guess, or the count that guessing would give
    member: Array
    first: Array  # the two items
    second: Array


@dataclass(frozen=True, eq=False)
class Block(ABC):
    """One kind of observation in a study, with whatever its likelihood needs to know of the whole."""

    # In the file. The rows' values are turned so that a high one never does, so no likelihood depends on it.
    high_means_alike: bool = field(compare=False)

    name: ClassVar[str]  # in the plural, as results and messages have it
    heading: ClassVar[str]  # for the axis of a Shepard diagram
    unit_name: ClassVar[str]  # in the plural
    question_name: ClassVar[str] = "pairs"
    model: ClassVar[str]  # for the methods paragraph
    # Whether the rows of one context imply each other, as the pairs of one screen do.
    has_dependent_rows: ClassVar[bool] = False
    is_binary: ClassVar[bool] = False  # whether a row has two possible values
    has_noise_law: ClassVar[bool] = True  # whether a rate of guessing and a power of the distance are fitted
    has_item_effects: ClassVar[bool] = True  # whether an item may add something of its own to its distances
    # About how many comparisons of two distances say as much as one row.
    worth: ClassVar[float]
    # Its noise, as a share of that of a choice. Priors on the map then suit every kind about equally.
    noise: ClassVar[float] = 1.0
    # The factor on the intervals for an error of its likelihood that a map takes up, so that no misfit shows it.
    roughness: ClassVar[float] = 1.0

    @abstractmethod
    def describe(self, rows: "Judgments") -> str:
        """How many there are, in the field's words."""

    @abstractmethod
    def parameters(self, n_items: int, n_members: int) -> Params:
        """Zeros, which are also the means of their priors."""

    @abstractmethod
    def penalty(self, params: Params) -> Array:
        """-log of the prior, in nats."""

    def comparable(self, distance: Array, rows: Observed, usual: Array) -> Array:
        """Each row's distance, as its value responds to it. `usual` is a sample of the map's distances."""
        return distance

    @abstractmethod
    def losses(self, distance: Array, rows: Observed, usual: Array, params: Params, lapse: Array) -> Array:
        """-log of each row's probability, of which the share `lapse` is that of a guess."""

    def damped(self, losses: np.ndarray) -> np.ndarray:
        """Held-out losses as the search for the dimension counts them. No single row may decide it."""
        return losses

    def reversed(self, value: np.ndarray, level: np.ndarray) -> tuple["Block", np.ndarray, np.ndarray]:
        """The block, the values and the levels if the file's direction were the other one."""
        return self, value, level

    def in_words(self, value: float) -> str:
        """What one row says of its two items."""
        return f"have a {self.heading} of {self.as_given(value):g}"

    def as_given(self, value: Array) -> Array:
        return 0 - value if self.high_means_alike else value


def numbered(*keys: np.ndarray) -> np.ndarray:
    """A number from 0 for each combination of keys, in the order in which they occur."""
    number = pd.factorize(keys[0])[0]
    for key in keys[1:]:
        number = pd.factorize(number * (int(key.max()) + 2) + key)[0]
    return number.astype(np.int32)


def pair_numbers(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return numbered(np.minimum(first, second), np.maximum(first, second))


def pairs_within(group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two rows of each pair of rows in one group."""
    sizes = np.bincount(group)
    limits.enforce((sizes * (sizes - 1.0) / 2).sum(), limits.VALUES, "pairs of items")
    members = np.split(np.argsort(group, kind="stable"), sizes.cumsum()[:-1])
    first, second = np.hstack([rows[np.array(np.triu_indices(len(rows), 1))] for rows in members])
    return first, second
