from dataclasses import dataclass
from typing import ClassVar

from qoe_cli.participants.base import Participants


@dataclass(frozen=True)
class Supported(Participants):
    """Whichever of the other models held-out data supports. Without named participants it is pooled."""

    name: ClassVar[str] = "auto"
