from abc import ABC, abstractmethod

from qoe_cli.arrays import Array, softplus


class Loss(ABC):
    """The transform runs once for each pair of items; only `compare` runs for each comparison."""

    @abstractmethod
    def transform(self, squared: Array) -> Array:
        """Strictly increasing, negative squares included."""

    def compare(self, near: Array, far: Array) -> Array:
        """The loss of each comparison: by default, -log of a logistic choice between the two."""
        return softplus(near - far)

    def has_heavy_tails(self) -> bool:
        """Whether it judges by ratios of distances, which keeps their order but not their proportions."""
        return False

    def at(self, dim: int) -> "Loss":
        """This loss, with any option that depends on the dimension filled in."""
        return self
