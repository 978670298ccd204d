"""Lack of fit: how far the answers depart from the model, beyond what their own scatter explains.

Resampling people cannot see an error that they all share. Each pair's answers pull its distance one way or the other.
Under a sound model, their total pull is as large as the differences between people, or between trials, predict.
"""

from typing import NamedTuple

import numpy as np

from qoe_cli.data.blocks.base import numbered, pair_numbers
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Fitted
from qoe_cli.selection.residuals import row_slopes

# A pair about which the answers say next to nothing counts in part, from this share of the mean information down.
LEAST_INFORMATION = 0.05
FEWEST_DEGREES_OF_FREEDOM = 5
# Of units and pairs. Past this, some of the units show how far the pairs depend on each other.
MOST_CELLS = 100_000
MOST_COMPARISONS = 1_000_000


class Misfit(NamedTuple):
    ratio: float  # of the pairs' mean squared pull to what their scatter predicts: about 1 under a sound model
    p: float
    widening: float  # the factor on the resamples' spread that allows for it


def lack_of_fit(data: Judgments, fitted: Fitted, unit: np.ndarray) -> Misfit | None:
    """`unit` numbers what is resampled. None if no pair has answers of several, or the map could fit any answers."""
    from scipy.special import fdtrc

    if len(data) > MOST_COMPARISONS:
        return None
    slope, information = row_slopes(data, fitted)
    # A choice pulls its far pair apart and its near pair together, and a value has only the one.
    is_choice = ~data.is_value
    pair = pair_numbers(*np.concatenate([data.pairs[:, :2], data.pairs[is_choice, 2:]]).T)
    unit = np.concatenate([unit, unit[is_choice]])
    cell = numbered(pair, unit)
    pull = np.bincount(cell, np.concatenate([-slope, slope[is_choice]]))
    own = np.bincount(cell, np.concatenate([information, information[is_choice]])).clip(1e-12)
    first = np.unique(cell, return_index=True)[1]
    pair, unit = pair[first], unit[first]

    total, known = np.bincount(pair, pull), np.bincount(pair, own)
    weight = 1 / (known + LEAST_INFORMATION * known.mean())
    scatter = (pull - own * (total / known)[pair]) * np.sqrt(weight)[pair]
    n_pairs, within = known @ weight, (known - np.bincount(pair, own**2) / known) @ weight
    between = n_pairs - _n_parameters(fitted)
    if min(within, between) < FEWEST_DEGREES_OF_FREEDOM or not scatter.any():
        return None
    ratio = (total**2 @ weight / between) / (scatter @ scatter / within)

    n_independent = _independent_pairs(scatter, unit, pair)
    p = fdtrc(min(between, n_independent), len(pull) - len(total), ratio)
    roughness = max((block.roughness for block in data.blocks), default=1.0)
    return Misfit(float(ratio), float(p), float(roughness * np.sqrt(max(ratio, 1))))


def _independent_pairs(scatter: np.ndarray, unit: np.ndarray, pair: np.ndarray) -> float:
    """Pairs count as fewer if they move together, as in a sorting, or scatter unequally (Satterthwaite, 1946)."""
    from scipy.sparse import coo_array

    rows = unit <= max(unit.max() * MOST_CELLS / len(unit), 1)
    by_unit = coo_array((scatter[rows], (unit[rows], pair[rows]))).tocsr()
    of_units, of_pairs = (np.square(np.bincount(each[rows]), dtype=float).sum() for each in (unit, pair))
    # Both products have the same sum of squares, so the cheaper is taken.
    products = by_unit.T @ by_unit if of_units < of_pairs else by_unit @ by_unit.T
    lengths = np.bincount(unit[rows], scatter[rows] ** 2)
    return float(
        (lengths.sum() ** 2 - lengths @ lengths) / max(products.data @ products.data - lengths @ lengths, 1e-12)
    )


def _n_parameters(fitted: Fitted) -> int:
    """That set the distances. Shifts and rotations do not."""
    n_items, each = len(fitted.z), fitted.space.freedom(fitted.model.dim)
    return n_items * (each + fitted.model.has_item_effects) - each * (each + 1) // 2
