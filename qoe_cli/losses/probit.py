from dataclasses import dataclass
from typing import ClassVar

from qoe_cli.arrays import Array, log_normal_cdf, signed_root
from qoe_cli.losses.base import Loss


@dataclass(frozen=True)
class Probit(Loss):
    """-log Φ(f - n): Gaussian noise on the difference of the two distances, as in difference scaling."""

    gaussian_noise: ClassVar[float | None] = 1.0

    def transform(self, squared: Array) -> Array:
        return signed_root(squared)

    def compare(self, near: Array, far: Array) -> Array:
        return -log_normal_cdf(far - near)
