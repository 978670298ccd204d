from dataclasses import dataclass
from typing import Literal

from qoe_cli.arrays import Array, namespace, signed_root
from qoe_cli.losses.base import Loss
from qoe_cli.options import Positive


@dataclass(frozen=True)
class Gnmds(Loss):
    """max(0, margin + n - f)^power (Agarwal et al., AISTATS 2007; Terada and von Luxburg, ICML 2014)."""

    margin: Positive
    power: Literal[1, 2]

    def transform(self, squared: Array) -> Array:
        return signed_root(squared)

    def compare(self, near: Array, far: Array) -> Array:
        return namespace(near).maximum(self.margin + near - far, 0.0) ** self.power
