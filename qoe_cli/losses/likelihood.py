"""The loss of each row of a study, whether it is a choice or a value. The fit and the scores both take it from here.

The run's loss gives the noise law and the lapse rate, and each block of values its own likelihood.
"""

from typing import Any, NamedTuple

import numpy as np

from qoe_cli.arrays import Array, Params, namespace
from qoe_cli.data.blocks.base import Block, Observed
from qoe_cli.data.judgments import Judgments
from qoe_cli.losses.answers import Answers
from qoe_cli.losses.base import Loss
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import ListedPairs

FEWEST_USUAL_PAIRS, FEWEST_PER_ITEM = 1024, 2
# Where choices, another block or a fixed map set the unit of length, a block's log slope has this prior.
SPREAD_OF_LOG_SLOPE, UNIT = 1.5, 1 / 8
ALL = 1 - 1e-6


class Perceived(NamedTuple):
    """What a model makes of some rows. Distances are after the loss's transform."""

    near: Array  # of a choice's nearer pair, or of a value's pair
    far: Array
    usual: Array  # of `usual_pairs`, if there are any values
    advantage: Array  # that each chosen option has from its place on the screen
    lapse: Array | None  # of whoever gave each answer, or each row where those are the same


class Likelihood(NamedTuple):
    """The kinds of row that a study has. Only its structure shapes a compiled program."""

    blocks: tuple[Block, ...] = ()
    choices: tuple[()] | None = ()  # None where there are only values

    @classmethod
    def of(cls, data: Judgments) -> "Likelihood":
        return cls(data.blocks, () if data.has_choices else None)

    def parameters(self, data: Judgments) -> Params:
        """Each block's, with its number after their names."""
        params: Params = {}
        for number, block in enumerate(self.blocks):
            own = block.parameters(data.n_items, data.n_members)
            if number or data.has_choices or data.fixed is not None:
                own["log_slope"] = np.zeros(())
            params |= {f"{name} {number}": value for name, value in own.items()}
        return params

    def penalty(self, params: Params) -> Array:
        owns = [_own(params, number) for number in range(len(self.blocks))]
        slopes = sum((UNIT * own["log_slope"] / SPREAD_OF_LOG_SLOPE) ** 2 / 2 for own in owns if "log_slope" in own)
        return slopes + sum(block.penalty(own) for block, own in zip(self.blocks, owns, strict=True))

    def usual_squares(self, space: Space, z: Array) -> Array:
        return space.squared(z, usual_pairs(len(z))) if self.blocks else namespace(z).zeros(0)

    def losses(
        self,
        loss: Loss,
        seen: Perceived,
        answers: Any,
        values: Observed | None,
        params: Params,
        nudge: float = 0.0,
    ) -> Array:
        """`answers` are `Answers`, `Screens` or None. `nudge` is added to each value's distance, to find slopes."""
        losses: Array = None
        if self.choices is not None:
            losses = loss.of_comparisons(seen.near - seen.advantage, seen.far, answers, seen.lapse)
        if values is None:
            return losses
        xp, lapse = namespace(seen.near), loss.guessing(0.0 if seen.lapse is None else _by_row(seen.lapse, answers))
        for number, block in enumerate(self.blocks):
            own, is_own, rows = _own(params, number), values.block == number, values
            slope = xp.exp(UNIT * own["log_slope"]) / block.noise if "log_slope" in own else 1 / block.noise
            if len(self.blocks) > 1 or self.choices is not None:
                # Other blocks' rows get harmless entries.
                zeroed = {name: xp.where(is_own, getattr(values, name), 0) for name in ("value", "level")}
                rows = values._replace(context=xp.where(is_own, values.context, -1), **zeroed)
            distance = block.comparable(seen.near, rows, seen.usual) + nudge
            # Every block has a lapse of 1, which is the model without a map.
            guesses = lapse * (block.has_noise_law | (lapse > ALL))
            found = block.losses(slope * distance, rows, slope * seen.usual, own, guesses)
            losses = found if losses is None else xp.where(is_own, found, losses)
        return losses


def centred(params: Params, presence: Array) -> Params:
    """With each person's terms taken from the mean person's, and 0 for a person whom the fit has not seen.

    `presence` has a row for each block. So the shared terms suit a new person, and only the map has a size.
    """
    params = dict(params)
    for number in (number for number in range(len(presence)) if f"people {number}" in params):
        terms, share = params[f"people {number}"], presence[number] / (presence[number].sum() + 1e-9)
        params[f"people {number}"] = (terms - (share @ terms)[None, :]) * (share > 0)[:, None]
    return params


def usual_pairs(n_items: int) -> ListedPairs:
    """A sample of all pairs that has every item equally often. Its distances say how large the map is."""
    count = min(n_items // 2, max(FEWEST_PER_ITEM, FEWEST_USUAL_PAIRS // n_items))
    shifts = np.ceil((np.arange(count) + 0.5) / count * (n_items // 2)).astype(np.int32)
    first = np.tile(np.arange(n_items, dtype=np.int32), count)
    return ListedPairs(first, (first + shifts.repeat(n_items)) % n_items)


def observed(data: Judgments) -> Observed | None:
    if data.values is None:
        return None
    block, value, level, context, *_ = data.values
    return Observed(block, value, level, context, data.chance, data.member, data.pairs[:, 0], data.pairs[:, 1])


def _by_row(of_answers: Array, answers: Answers | None) -> Array:
    return of_answers if answers is None else of_answers[answers.answer][answers.choice]


def _own(params: Params, number: int) -> Params:
    return {name.partition(" ")[0]: value for name, value in params.items() if name.endswith(f" {number}")}
