"""What every regularizer offers. Only `value` has to be written."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from qoe_cli.arrays import Array, namespace
from qoe_cli.options import Auto, NonNegative


class Shrunk(NamedTuple):
    """The result of a proximal step."""

    z: Array
    penalty: Array  # the regularizer's value at z
    axis_sizes: Array  # exactly 0 for each axis that the step removed


@dataclass(frozen=True)
class Regularizer(ABC):
    """A penalty on the coordinates Z, which is added to the mean loss."""

    strength: NonNegative | Auto

    # The strengths that `auto` tries, in order. Each fit starts from the one before.
    path: ClassVar[tuple[float, ...]] = (0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001, 0.00003, 0.00001, 0.000001)
    # A path ends after this many strengths in a row that do no better than the best, or at one that is far worse.
    path_patience: ClassVar[int] = 3
    # Whether axes die along that path, so that the fewest that predict as well are wanted.
    removes_axes: ClassVar[bool] = False
    # Whether its proximal step removes whole axes, so that the count of those left is the dimension.
    finds_rank: ClassVar[bool] = False
    # Whether further columns of zeros leave it unchanged.
    ignores_zero_columns: ClassVar[bool] = False
    # Whether rotating Z leaves it unchanged. If not, the fitted axes mean something, and are stored as they are.
    ignores_rotation: ClassVar[bool] = False

    @abstractmethod
    def value(self, z: Array, strength: Array) -> Array:
        """The penalty."""

    def prox(self, z: Array, step: Array) -> Array:
        """The x that minimises value(x, step) + |x - z|² / 2. Write it if the penalty is not smooth."""
        raise NotImplementedError

    def weight(self, strength: float, n_items: int, n_votes: float) -> Array:
        """What `value` is given for a typed strength. A penalty may scale it with the size of the data."""
        return strength

    def where_non_negative(self) -> "Regularizer":
        """The same penalty for a Z that cannot be negative, where it may have a simpler form."""
        return self

    def strength_of_replicates(self, strength: float) -> float:
        """The strength at which the bootstrap refits, given that of the main fit."""
        return strength

    def axis_sizes(self, z: Array) -> Array:
        return namespace(z).linalg.norm(z, axis=0)

    def shrink(self, z: Array, strength: Array, step_size: Array, last_sizes: Array) -> Shrunk:
        """The proximal step as the solver takes it. `last_sizes` lets a penalty that is not convex be linearised."""
        z = self.prox(z, strength * step_size)
        return Shrunk(z, self.value(z, strength), self.axis_sizes(z))

    @property
    def is_smooth(self) -> bool:
        """Whether a solver can follow its gradient. Otherwise it needs proximal steps."""
        return type(self).prox is Regularizer.prox and type(self).shrink is Regularizer.shrink

    @property
    def takes_plain_steps(self) -> bool:
        """Whether it asks for proximal steps of a fixed size and number, without momentum."""
        return False
