"""Numbers that mark a missing value. A plain one is set aside, and the user is asked about any other."""

import numpy as np
import pandas as pd

from qoe_cli.data.files.blame import one_of
from qoe_cli.support.errors import InputError, listing

CODES = (-9999, -999, -99, -98, -9, -8, -1, 8, 9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999)
# A single digit could also be a rare large count, unless it is there this often.
FEWEST_OF_A_DIGIT = 5
SAMPLED = 1_000_000


def suspects(numbers: np.ndarray) -> tuple[list[int], list[int]]:
    """The usual codes that lie well outside the other numbers, and those that only stand apart from them."""
    is_code = np.isin(numbers, CODES)
    others = np.unique(numbers[np.isfinite(numbers) & ~is_code][:SAMPLED])
    if len(others) < 3:
        return [], []
    low, high, widest, plain, unclear = others[0], others[-1], np.diff(others).max(), [], []
    counts = pd.Series(numbers[is_code]).astype(int).value_counts()
    for code in sorted(counts.index, key=lambda code: max(low - code, code - high)):
        outside = max(low - code, code - high)
        is_far = outside > (high - low) / 2 and outside > 1.5 * widest
        if code < 0 <= low or (is_far and (abs(code) > 9 or counts[code] >= FEWEST_OF_A_DIGIT)):
            plain.append(code)
        elif is_far or (outside > 1.5 * widest and counts[code] > 1):
            unclear.append(code)
        else:
            low, high = min(low, code), max(high, code)
    return plain, unclear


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
    if is_zero.mean() < 0.02 or value.min() < 0 or (n_points := len(np.unique(value)) - 1) < 3:
        return False
    counts = np.histogram(value[~is_zero], min(n_points, 10))[0]
    if is_matrix and is_zero.sum() > 2 * counts[0] and counts.argmax():
        return True  # An empty matrix begins as zeros, and the other values thin out towards them.
    # Other people would have given a pair at the end of the scale lower values than they gave one near it.
    total, count = np.bincount(pair, value)[pair] - value, np.bincount(pair, ~is_zero)[pair] - ~is_zero
    others = pd.Series(total / np.where(count > 0, count, np.nan))
    at_zero, near_zero = others[is_zero], others[~is_zero & (value <= np.quantile(value[~is_zero], 0.25))]
    return bool(at_zero.mean() - near_zero.mean() > 3 * np.hypot(at_zero.sem(), near_zero.sem()))
