"""How often each stimulus got each response: the similarity choice model (Luce, 1963).

A response's probability is in proportion to its bias times exp(-distance). The counts are fitted as Poisson, with a
free total for each stimulus. That gives the same estimates, and lets a fold hold out the cells of a pair.
"""

from dataclasses import dataclass
from math import log
from typing import ClassVar

import numpy as np

from qoe_cli.arrays import Array, Params, namespace
from qoe_cli.data.blocks.base import Block, Observed, numbered, pair_numbers
from qoe_cli.data.blocks.rows import PairRows
from qoe_cli.data.judgments import Judgments
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, counted
from qoe_cli.support.randomness import stream

# The counts are dealt into this many tables, so that a split or a resample of rows is one of counts.
PARTS = 10
SPREAD_OF_TOTAL, SPREAD_OF_BIAS = 2.0, 1.0  # of the priors on their logarithms
UNIT = 1 / 4
USUAL_DEVIANCE = 3.0
# No cell is expected to have more than this many times the confusions of a usual row.
MOST_ROWS_IN_A_CELL = 4


@dataclass(frozen=True, eq=False)
class Confusions(Block):
    """Right answers have a rate of their own, or every item would need an axis of its own to explain them."""

    name: ClassVar[str] = "confusions"
    heading: ClassVar[str] = "count of confusions in a tenth of the trials"
    unit_name: ClassVar[str] = "counts"
    model: ClassVar[str] = (
        "Confusions followed the similarity choice model with response biases (Luce, 1963), in which similarity fell "
        "exponentially with distance and right answers had a rate of their own"
    )
    has_item_effects: ClassVar[bool] = False  # Its totals and biases are such effects already.
    worth: ClassVar[float] = 0.3

    def describe(self, rows: Judgments) -> str:
        counts, is_wrong = -rows.of_values.value, rows.pairs[:, 0] != rows.pairs[:, 1]
        return f"{counted(counts[is_wrong].sum(), 'confusion')} in {counted(counts.sum(), 'trial')}"

    def in_words(self, value: float) -> str:
        return "are a stimulus and a response to it"

    def parameters(self, n_items: int, n_members: int) -> Params:
        return {"totals": np.zeros(n_items), "biases": np.zeros(n_items), "rates": np.zeros(2)}

    def penalty(self, params: Params) -> Array:
        spreads = {"totals": SPREAD_OF_TOTAL, "biases": SPREAD_OF_BIAS, "rates": SPREAD_OF_TOTAL / UNIT}
        return sum(((params[name] / spread) ** 2).sum() for name, spread in spreads.items()) / 2

    def losses(self, distance: Array, rows: Observed, usual: Array, params: Params, lapse: Array) -> Array:
        xp, count, is_right = namespace(distance), -rows.value, rows.first == rows.second
        nearest = usual.min()
        similarity = nearest - distance - xp.log(xp.exp(nearest - usual).mean())
        of_right, of_wrong = UNIT * params["rates"]
        log_odds = params["biases"][rows.second] + xp.where(is_right, of_right, of_wrong + similarity)
        share = (
            (1 - lapse) * xp.exp(xp.minimum(log_odds, log(MOST_ROWS_IN_A_CELL * len(params["totals"])))) + lapse + 1e-9
        )
        expected = rows.chance * xp.exp(params["totals"][rows.first]) * share
        # The Poisson deviance, which is 0 for a perfect fit.
        return expected - count - count * xp.log(expected / xp.maximum(count, 1))

    def damped(self, losses: np.ndarray) -> np.ndarray:
        """A rate of guessing bounds no deviance, and one close pair that a fold misplaces could outweigh the rest."""
        return USUAL_DEVIANCE * np.log1p(losses / USUAL_DEVIANCE)


def confusions(rows: PairRows, count: np.ndarray) -> tuple[Judgments, np.ndarray]:
    """`rows` are (stimulus, response), and a cell without one has a count of 0.

    For each of the result's rows it also returns one of the same person's.
    """
    if (count < 0).any() or (count % 1).any():
        raise InputError(
            "Confusions are whole counts of trials, and these are not. For shares, use dataset.values=similarity"
        )
    if not np.isin(rows.first, rows.second).any():
        stimulus, response = rows.items[rows.first[0]], rows.items[rows.second[0]]
        raise InputError(
            f"No response is ever a stimulus: they have names such as '{response}' and '{stimulus}'. "
            "Give each response the name of the stimulus for which it is right."
        )
    n_items, (members, own_row, person) = (
        len(rows.items),
        np.unique(rows.member, return_index=True, return_inverse=True),
    )
    n_parts = -(-PARTS // len(members))
    limits.enforce(len(members) * n_parts * n_items**2, limits.VALUES, "cells of confusion tables")
    tables = np.zeros((len(members), n_items, n_items), np.int64)
    np.add.at(tables, (person, rows.first, rows.second), count.astype(np.int64))
    person, first, second = np.nonzero(np.broadcast_to(tables.any(axis=2, keepdims=True), tables.shape))
    cells, is_right = tables[person, first, second], first == second
    if not cells[~is_right].any():
        raise InputError("No item was ever confused with another, so the counts say nothing of their distances.")
    kind_of_cell = 2 * person + is_right
    usual = (np.bincount(kind_of_cell, cells) + 0.5) / np.bincount(kind_of_cell).clip(1) / n_parts
    dealt = stream(0, "confusions").multinomial(cells, np.full(n_parts, 1 / n_parts)).ravel()
    person, first, second, chance = (each.repeat(n_parts) for each in (person, first, second, usual[kind_of_cell]))
    trial, parts = np.arange(len(dealt)), PairRows(rows.items, first, second, members[person])
    context, pair = numbered(person, first), pair_numbers(first, second)
    return parts.judgments(Confusions(True), -dealt, 0 * dealt, chance, context, trial, trial, pair), own_row[person]
