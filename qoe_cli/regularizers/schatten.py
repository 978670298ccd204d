from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from qoe_cli.arrays import Array, namespace
from qoe_cli.options import Auto, NonNegative, Rule


@dataclass(frozen=True)
class Schatten:
    """strength · Σ σᵢ(Z)^p: LORE (Anand et al., ICLR 2026), or the nuclear norm at p = 1."""

    strength: NonNegative | Auto
    p: Annotated[float, Rule("a number above 0, up to 1", lambda value: 0 < value <= 1)]
    solver: Literal["accelerated", "plain"]

    # Weak to strong, since a direction at zero never returns.
    path: ClassVar[tuple[float, ...]] = (0.0001, 0.0003, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)

    def weight(self, strength: float, n_items: int) -> float:
        """The factor of Σ σ^p.

        The loss is a mean while σ grows as √N, so a fixed strength would collapse a large set. The penalty
        is on σ √(100/N) instead, which is the paper's at N = 100. The plain solver keeps the paper's form.
        """
        return strength if self.solver == "plain" else strength * (100 / n_items) ** (self.p / 2)

    def penalty(self, spectrum: Array) -> Array:
        return (spectrum**self.p).sum()

    def shrink(self, z: Array, last_spectrum: Array, step: Array) -> tuple[Array, Array]:
        """Lower Z's singular values by `step` times the penalty's slope at the last ones, not below 0."""
        xp = namespace(z)
        left, spectrum, right = xp.linalg.svd(z, full_matrices=False)
        spectrum = xp.maximum(spectrum - step * self.p * (last_spectrum + 1e-6) ** (self.p - 1), 0.0)
        return (left * spectrum) @ right, spectrum
