from dataclasses import dataclass

from qoe_cli.arrays import Array, signed_root, softplus
from qoe_cli.losses.base import Loss
from qoe_cli.options import NonNegative


@dataclass(frozen=True)
class Logistic(Loss):
    """softplus(margin + n - f), the loss of LORE (Anand et al., ICLR 2026)."""

    margin: NonNegative

    def transform(self, squared: Array) -> Array:
        return signed_root(squared)

    def compare(self, near: Array, far: Array) -> Array:
        return softplus(self.margin + near - far)
