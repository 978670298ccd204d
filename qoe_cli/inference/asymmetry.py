"""Whether a pair's two orders differ, as far as one bias for each item accounts for it. No distance can."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.arrays import Params
from qoe_cli.data.blocks.confusions import Confusions
from qoe_cli.data.judgments import Judgments
from qoe_cli.support import limits

# Both orders must be given for this many pairs per item, or the biases would fit any asymmetry.
FEWEST_PAIRS_PER_ITEM = 2


class Asymmetry(NamedTuple):
    share: float  # of the cells' variance that lies between the two orders of a pair
    p: float  # for the biases being all the same
    biases: np.ndarray  # how much more alike an item is as the second of a pair, or its log odds of being the response
    pairs: pd.DataFrame  # the two items, and the value in that order and in the other


def asymmetry(data: Judgments, params: Params) -> Asymmetry | None:
    """Of the first kind of value that has enough pairs in both orders. `params` are those of the fit."""
    for block, rows in data.by_block() if data.n_items <= limits.ITEMS_IN_STORED_MATRIX else []:
        cell = data.pairs[rows, 0] * data.n_items + data.pairs[rows, 1]
        total, count = (
            np.bincount(cell, each, data.n_items**2).reshape(data.n_items, -1).astype(float)
            for each in (data.of_values.value[rows], None)
        )
        has_both = (count > 0) & (count.T > 0) & ~np.eye(data.n_items, dtype=bool)
        if block.has_dependent_rows or has_both.sum() < 2 * FEWEST_PAIRS_PER_ITEM * data.n_items:
            continue
        if isinstance(block, Confusions):
            values, p = total / total.sum(axis=1, keepdims=True).clip(max=-1), _p_of_confusions(-total * (count > 0))
            biases = params[f"biases {data.blocks.index(block)}"]
        else:
            values = block.as_given(total / count.clip(1))
            biases, p = _of_values(total / count.clip(1), has_both / (1 / count.clip(1) + 1 / count.T.clip(1)))
        first, second = np.nonzero(np.triu(has_both))
        forward, backward = values[first, second], values[second, first]
        # A symmetric matrix may have been given whole.
        if not np.allclose(forward, backward, atol=0):
            share = np.mean((forward - backward) ** 2) / 4 / np.var([forward, backward])
            pairs = pd.DataFrame({"item": first, "other": second, "forward": forward, "backward": backward})
            return Asymmetry(float(share), p, biases - biases.mean(), pairs)
    return None


def _of_values(dissimilarity: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, float]:
    """Weighted least squares on the difference of each pair's two orders, with the F test."""
    from scipy.special import fdtrc

    skew, laplacian = dissimilarity - dissimilarity.T, np.diag(weight.sum(axis=1)) - weight
    totals = (weight * skew).sum(axis=1)
    biases, _, rank, _ = np.linalg.lstsq(laplacian, totals, rcond=1e-9)
    explained, n_left = biases @ totals, np.count_nonzero(weight) / 2 - rank
    left = max((weight * skew**2).sum() / 2 - explained, 1e-300)
    return biases, float(fdtrc(rank, n_left, explained / rank / (left / n_left)))


def _p_of_confusions(counts: np.ndarray) -> float:
    """A score test. Without biases, a pair's confusions divide between its two orders as its right answers do."""
    from scipy.special import chdtrc

    right, both = counts.diagonal() + 0.5, (counts + counts.T) * (1 - np.eye(len(counts)))
    # A stimulus that was never shown says nothing of the order in which it comes first.
    both *= np.outer(counts.any(axis=1), counts.any(axis=1))
    expected = right[:, None] / (right[:, None] + right)
    score, weight = (counts * (both > 0) - both * expected).sum(axis=1), both * expected * expected.T
    laplacian = np.diag(weight.sum(axis=1)) - weight
    solved, _, rank, _ = np.linalg.lstsq(laplacian + (laplacian / right) @ laplacian, score, rcond=1e-9)
    return float(chdtrc(max(rank, 1), score @ solved))
