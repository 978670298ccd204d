"""Free sortings into piles. A row says whether two items share a pile."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params, namespace
from qoe_cli.data.blocks.base import Block, Observed, pairs_within
from qoe_cli.data.blocks.rows import ItemRows
from qoe_cli.data.judgments import Judgments
from qoe_cli.support.errors import InputError, counted

SPREAD_OF_LOG_RATE = 0.3
SHORTEST, LONGEST = 1e-4, 30.0


@dataclass(frozen=True, eq=False)
class Sortings(Block):
    """Two items at one point always share a pile, and the probability falls exponentially (Shepard, 1987).

    A person's rate is taken round the one that their share of joined pairs suggests, which needs no map. So a
    held-out sorter's coarseness is known.
    """

    share_together: float

    name: ClassVar[str] = "sortings"
    heading: ClassVar[str] = "share of sortings with the pair apart"
    # The pairs of one sorting imply each other, so only whole sortings can test a map.
    unit_name: ClassVar[str] = "sortings"
    question_name: ClassVar[str] = "sortings"
    model: ClassVar[str] = (
        "The probability that two items share a pile fell exponentially with their distance, at a rate of each "
        "sorter's own"
    )
    has_dependent_rows: ClassVar[bool] = True
    is_binary: ClassVar[bool] = True
    # A rate of guessing would explain away the rare piles that join distant items, and with them a weak axis.
    # A power of the distance would trade against further axes.
    has_noise_law: ClassVar[bool] = False
    # An item at the edge of the map is often alone in its pile, which would pass for an effect of its own.
    has_item_effects: ClassVar[bool] = False
    worth: ClassVar[float] = 0.3
    noise: ClassVar[float] = 2.0
    # Whether two items share a pile also depends on what lies between them. It was set on simulated sorters.
    roughness: ClassVar[float] = 1.3

    def describe(self, rows: Judgments) -> str:
        return counted(rows.n_contexts, "sorting")

    def in_words(self, value: float) -> str:
        return "are in different piles" if value else "are in one pile"

    def parameters(self, n_items: int, n_members: int) -> Params:
        return {"people": np.zeros((n_members, 1))}

    def penalty(self, params: Params) -> Array:
        return ((params["people"] / SPREAD_OF_LOG_RATE) ** 2).sum() / 2

    def losses(self, distance: Array, rows: Observed, usual: Array, params: Params, lapse: Array) -> Array:
        xp = namespace(distance)
        # A space of similarities has negative distances.
        length = xp.maximum(distance - xp.minimum(usual.min(), 0), 0)
        own_share = xp.clip(xp.where(rows.level == 0, rows.chance, 1 - rows.chance), SHORTEST, 1 - SHORTEST)
        rate = xp.log(own_share) / xp.log(self.share_together) * xp.exp(params["people"][rows.member, 0])
        exponent = -xp.clip(rate * length, SHORTEST, LONGEST)
        probability = xp.where(rows.level == 0, xp.exp(exponent), -xp.expm1(exponent))
        return -xp.log((1 - lapse) * probability + lapse * rows.chance)


def sortings(placed: ItemRows, pile: np.ndarray) -> tuple[Judgments, np.ndarray]:
    """And for each pair, the row of its first item."""
    first, second = pairs_within(placed.screen)
    is_apart = (pile[first] != pile[second]).astype(float)
    if is_apart.all() or not is_apart.any():
        raise InputError("Every sorting has a single pile, or none has a pile of two items. Check the column of piles.")
    screen, unit, trial = placed.screen[first], placed.units()[first], np.arange(len(first))
    apart = ((np.bincount(screen, is_apart) + 0.5) / (np.bincount(screen) + 1))[screen]
    block, chance = Sortings(False, float(1 - is_apart.mean())), np.where(is_apart, apart, 1 - apart)
    data = placed.pairs(first, second).judgments(block, is_apart, is_apart, chance, screen, trial, unit, unit)
    return data, first
