from dataclasses import dataclass
from typing import ClassVar, Literal

from qoe_cli.arrays import Array
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import Pairs


@dataclass(frozen=True)
class Matrix(Space):
    """A free 3 x 3 matrix per item (Hou et al., Table 5): d² = |Ma - Mb|², or 3 - tr(MaMb)."""

    distance: Literal["flat", "released"]

    fixed_dim: ClassVar[int | None] = 9

    def squared(self, z: Array, pairs: Pairs) -> Array:
        if self.distance == "flat":
            return pairs.gap(z)
        transposed = z.reshape(-1, 3, 3).swapaxes(1, 2).reshape(z.shape)
        return 3 - pairs.dot(z, transposed)
