"""Ratings of pairs on a few points."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from qoe_cli.data.blocks.base import numbered, pair_numbers
from qoe_cli.data.blocks.ordered import Ordered, in_levels
from qoe_cli.data.blocks.rows import PairRows
from qoe_cli.data.judgments import Judgments
from qoe_cli.support.errors import counted

MOST_POINTS = 12


@dataclass(frozen=True, eq=False)
class Ratings(Ordered):
    name: ClassVar[str] = "ratings"
    unit_name: ClassVar[str] = "ratings"
    model: ClassVar[str] = (
        "Ratings were ordered categories under a cumulative logit of the distance (McCullagh, 1980), with shared "
        "thresholds and with each rater's own offset, range and slope"
    )
    worth: ClassVar[float] = 3.0
    noise: ClassVar[float] = 0.5

    @property
    def heading(self) -> str:  # type: ignore[override]
        return "similarity rating" if self.high_means_alike else "dissimilarity rating"

    def describe(self, rows: Judgments) -> str:
        return f"{counted(len(rows), 'rating')} on {len(self.cuts) + 1} points"


def ratings(rows: PairRows, value: np.ndarray, high_means_alike: bool) -> Judgments:
    """A person's ratings of one pair are one trial."""
    value, pair = -value if high_means_alike else value, pair_numbers(rows.first, rows.second)
    level, cuts, _ = in_levels(value)
    trial = numbered(rows.member, pair)
    # A guesser takes each point equally often.
    chance = np.float32(1 / (len(cuts) + 1))
    return rows.judgments(
        Ratings(high_means_alike, cuts, float(len(rows.items))), value, level, chance, rows.member, trial, trial, pair
    )
