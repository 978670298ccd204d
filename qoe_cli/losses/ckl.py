from dataclasses import dataclass

from qoe_cli.arrays import Array, signed_log1p
from qoe_cli.losses.base import Loss
from qoe_cli.options import Positive


@dataclass(frozen=True)
class Ckl(Loss):
    """-log((mu + f²) / (2 mu + n² + f²)) (Tamuz et al., ICML 2011): a logistic choice on log(mu + d²)."""

    mu: Positive

    def transform(self, squared: Array) -> Array:
        return signed_log1p(squared / self.mu)

    def has_heavy_tails(self) -> bool:
        return True
