"""Items arranged on a screen, all of them or some. A row is the distance of two on one screen."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params, sum_by
from qoe_cli.data.blocks.base import Observed, pairs_within
from qoe_cli.data.blocks.ordered import Ordered, in_levels
from qoe_cli.data.blocks.rows import ItemRows
from qoe_cli.data.judgments import Judgments
from qoe_cli.support.errors import InputError, counted

TINY = 1e-6


@dataclass(frozen=True, eq=False)
class Arrangements(Ordered):
    """People spread any subset over the whole screen, so each screen's distances count relative to their mean."""

    n_screens: int

    name: ClassVar[str] = "arrangements"
    heading: ClassVar[str] = "relative distance on the screen"
    # One screen is a plane whatever its items are, so only whole screens can test a map.
    unit_name: ClassVar[str] = "arrangements"
    question_name: ClassVar[str] = "arrangements"
    model: ClassVar[str] = (
        "Distances on each screen and in the map were taken relative to their means over that screen's pairs, and "
        "joined by a fitted monotone spline with logistic noise"
    )
    has_dependent_rows: ClassVar[bool] = True
    # With a rate of guessing, the map would be the commonest screen, and the axes of all others would be guesses.
    has_noise_law: ClassVar[bool] = False
    has_item_effects: ClassVar[bool] = False  # No screen could show them.
    worth: ClassVar[float] = 1.0
    noise: ClassVar[float] = 0.5

    def describe(self, rows: Judgments) -> str:
        return counted(rows.n_contexts, "arrangement")

    def parameters(self, n_items: int, n_members: int) -> Params:
        """Nobody has terms of their own. The map would turn into one person's screen, and call the others noisy."""
        return super().parameters(n_items, 1)

    def comparable(self, distance: Array, rows: Observed, usual: Array) -> Array:
        # By the values' own total, so that a part of a screen is scaled as the whole would be.
        screen = rows.context + 1  # Padding has the context -1.
        on_screen, in_map = (sum_by(screen, each, self.n_screens + 1) for each in (rows.value, abs(distance)))
        return distance * ((on_screen * abs(usual).mean()) / (in_map + TINY))[screen]


def arrangements(placed: ItemRows, position: np.ndarray) -> tuple[Judgments, np.ndarray]:
    """And for each pair, the row of its first item."""
    first, second = pairs_within(placed.screen)
    screen, length = placed.screen[first], np.linalg.norm(position[first] - position[second], axis=1)
    if not (means := np.bincount(screen, length) / np.bincount(screen)).all():
        raise InputError("In some arrangements, all the items lie at one point. Leave those out with dataset.where.")
    value = length / means[screen]
    level, cuts, chance = in_levels(value)
    block, unit, trial = (
        Arrangements(False, cuts, float(len(placed.items)), len(means)),
        placed.units()[first],
        np.arange(len(first)),
    )
    return placed.pairs(first, second).judgments(block, value, level, chance, screen, trial, unit, unit), first
