from dataclasses import dataclass

from qoe_cli.arrays import Array, signed_log1p
from qoe_cli.losses.base import Loss
from qoe_cli.options import Auto, Positive


@dataclass(frozen=True)
class Tste(Loss):
    """STE under a Student-t kernel with `alpha` degrees of freedom (van der Maaten and Weinberger, 2012)."""

    alpha: Positive | Auto

    def transform(self, squared: Array) -> Array:
        alpha: Array = self.alpha
        return (alpha + 1) / 2 * signed_log1p(squared / alpha)

    def has_heavy_tails(self) -> bool:
        return self.alpha != "auto" and self.alpha <= 3

    def at(self, dim: int) -> Loss:
        return Tste(float(max(dim - 1, 1))) if self.alpha == "auto" else self
