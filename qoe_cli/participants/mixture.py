from dataclasses import dataclass
from typing import ClassVar

from qoe_cli.participants.lapse import Lapse


@dataclass(frozen=True)
class Mixture(Lapse):
    """People fall into a few kinds, each with its own map. Within a kind, they differ in how often they guess."""

    name: ClassVar[str] = "mixture"
