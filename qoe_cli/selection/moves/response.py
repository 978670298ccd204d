"""How answers follow from distances: the noise law, a bias towards one place, and effects of single items."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Model
from qoe_cli.losses.choice import PLAIN_DISTANCES
from qoe_cli.participants import bias
from qoe_cli.selection.held_out import Gain, HeldOut
from qoe_cli.selection.moves import dimension
from qoe_cli.selection.search import CHARGE_OF_A_TERM, Move
from qoe_cli.spaces.base import Space

# No theory has noise that shrinks with the distance, so such a power is more likely to make up for some other misfit.
# It must save this share of the loss.
SHARE_OF_LOSS = 0.01


class NoiseLaw(Move):
    """A fitted power of the distance, or plain distances."""

    def __init__(self, data: Judgments) -> None:
        # A power can stand in for a weak axis, so it pays for one too.
        self.of_a_power = CHARGE_OF_A_TERM + dimension.CHARGE * data.n_items

    def walks(self, model: Model) -> Iterable[Iterable[Model]]:
        return [[model.freeing("power") if "power" in model.held else model.holding(PLAIN_DISTANCES)]]

    def charge(self, scored: HeldOut) -> float:
        if "power" in scored.model.held:
            return 0.0
        is_high = np.mean([each.params["power"] for each in scored.solutions]) > PLAIN_DISTANCES["power"]
        return self.of_a_power + is_high * SHARE_OF_LOSS * scored.loss / scored.folds.share

    def is_tuned_first(self, gain: Gain) -> bool:
        """Spare axes may have made up for most of what a power adds, so any gain is a reason to try with fewer."""
        return gain.nats > 0


class Bias(Move):
    def __init__(self, sides: np.ndarray, space: Space) -> None:
        self.none = bias.parameters(sides)
        # On a scale it pays less, since it looks much like curvature, and bends every value if it is left out.
        self.of_a_bias = CHARGE_OF_A_TERM / (3 if space.needs_levels else 1)

    def walks(self, model: Model) -> Iterable[Iterable[Model]]:
        return [[model.freeing("bias") if "bias" in model.held else model.holding(self.none)]]

    def charge(self, scored: HeldOut) -> float:
        return self.of_a_bias * ("bias" not in scored.model.held)


class ItemEffects(Move):
    """Each item adds something of its own to all its distances. Without that, a map bends into a further axis."""

    def __init__(self, data: Judgments) -> None:
        # They are as many numbers as an axis has.
        self.of_effects = CHARGE_OF_A_TERM + dimension.CHARGE * data.n_items

    def walks(self, model: Model) -> Iterable[Iterable[Model]]:
        return [[replace(model, has_item_effects=not model.has_item_effects)]]

    def charge(self, scored: HeldOut) -> float:
        return self.of_effects * scored.model.has_item_effects

    def is_tuned_first(self, gain: Gain) -> bool:
        return gain.nats > 0
