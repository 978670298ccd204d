from dataclasses import dataclass

from qoe_cli.spaces.euclidean import Euclidean


@dataclass(frozen=True)
class BestOf(Euclidean):
    """A Euclidean map, unless one of the spaces named in `among` clearly predicts held-out answers better."""

    among: list
