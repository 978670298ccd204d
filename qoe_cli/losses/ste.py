from dataclasses import dataclass

from qoe_cli.arrays import Array
from qoe_cli.losses.base import Loss


@dataclass(frozen=True)
class Ste(Loss):
    """softplus(n² - f²) (van der Maaten and Weinberger, MLSP 2012)."""

    def transform(self, squared: Array) -> Array:
        return squared
