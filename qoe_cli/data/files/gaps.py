"""Numbers that mark a missing value. A plain one is set aside, and the user is asked about any other."""

import numpy as np
import pandas as pd

from qoe_cli.data.blocks.ratings import MOST_POINTS
from qoe_cli.data.files.blame import one_of
from qoe_cli.data.files.names.spelling import as_numbers
from qoe_cli.support.errors import InputError, listing

NINES = (-99999, -9999, -999, -99, 99, 999, 9999, 99999)
CODES = (
    *NINES,
    *(-9, -8, -7, -1),
    8,
    9,
    *(sign * code for code in (66, 77, 88, 96, 97, 98, 666, 777, 888, 997, 998) for sign in (-1, 1)),
)
# Any other code could also be a rare large value, unless it is there this often.
FEWEST_OF_A_CODE = 5
SAMPLED = 1_000_000


def suspects(numbers: np.ndarray) -> tuple[list[int], list[int]]:
    """The usual codes that lie well outside the other numbers, and those that only stand apart from them."""
    is_code = np.isin(numbers, CODES)
    others = np.unique(numbers[np.isfinite(numbers) & ~is_code][:SAMPLED])
    if len(others) < 2:
        return [], []
    low, high, steps, plain, unclear = others[0], others[-1], np.diff(others), [], []
    is_short_scale = len(others) <= MOST_POINTS and not (others % 1).any()
    counts = pd.Series(numbers[is_code]).astype(int).value_counts()
    for code in sorted(counts.index, key=lambda code: max(low - code, code - high)):
        outside = max(low - code, code - high)
        is_apart, is_often = outside > 1.5 * steps.max(), counts[code] >= FEWEST_OF_A_CODE
        is_far, is_negative = is_apart and outside > (high - low) / 2, code < 0 <= low
        # A scale of 1, 2, 4 may well go on to 8.
        if (is_negative and (is_apart or not is_short_scale)) or (
            is_far and (code in NINES or code < 0 <= low or (is_often and (code > 9 or not np.ptp(steps))))
        ):
            plain.append(code)
        elif is_far or is_negative or (is_apart and counts[code] > 1):
            unclear.append(code)
        else:
            low, high = min(low, code), max(high, code)
    return plain, unclear


def as_typed(codes: list) -> np.ndarray:
    """Those of `dataset.missing` as numbers. A word among them is NaN, which equals no value."""
    return as_numbers(pd.Series(list(map(str, codes)), dtype="str"))


def certain(plain: list[int], unclear: list[int], title: str) -> list[int]:
    if unclear:
        raise InputError(
            f"{listing(unclear)} in {title} may mark a gap, or be a value like any other. Say which codes are gaps:"
            f"{one_of('missing', [[*plain, *unclear], plain])}"
        )
    return plain


def zeros_stand_apart(value: np.ndarray, pair: np.ndarray, is_matrix: bool) -> bool:
    """Whether they may be pairs that were not rated, and not the end of the scale."""
    is_zero = value == 0
    if is_zero.sum() < 3 or value.min() < 0 or len(ties := np.unique(value[~is_zero], return_counts=True)[1]) < 3:
        return False
    counts = np.histogram(value[~is_zero], min(len(ties), 10))[0]
    # An empty matrix begins as zeros. The other values then thin out towards them, and tie far less often.
    if is_matrix and counts.argmax() and is_zero.sum() > 2 * min(counts[0], ties.max()):
        return True
    # Other people would have given a pair at the end of the scale lower values than they gave one near it.
    total, count = np.bincount(pair, value)[pair] - value, np.bincount(pair, ~is_zero)[pair] - ~is_zero
    others = pd.Series(total / np.where(count > 0, count, np.nan))
    at_zero, near_zero = others[is_zero], others[~is_zero & (value <= np.quantile(value[~is_zero], 0.25))]
    return bool(at_zero.mean() - near_zero.mean() > 3 * np.hypot(at_zero.sem(), near_zero.sem()))
