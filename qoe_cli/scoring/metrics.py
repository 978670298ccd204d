"""Figures of a map itself: its rank, and how well it agrees with labels, the truth or another map."""

import numpy as np
import pandas as pd

from qoe_cli.scoring.predictions import area_under_roc
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.support.randomness import stream

# Without a penalty that makes exact zeros, a singular value counts if it is this share of the largest.
RANK_TOLERANCE = 0.01
ROUNDING_ERROR = 1e-9
MOST_PAIRS = 1_000_000
NO_CLASS = (None, "other")


def label_auc(space: Space, z: np.ndarray, labels: list[str | None] | None) -> float | None:
    """How well nearness tells pairs of one class from other pairs. A large class has most of the pairs."""
    first, second, nearness = _nearness_by_class(space, z, labels)
    return _unweighted_auc(nearness[first == second], nearness[first != second])


def mean_label_auc(space: Space, z: np.ndarray, labels: list[str | None] | None) -> float | None:
    """The mean over classes, each with its own pairs against the pairs that join it to another class."""
    first, second, nearness = _nearness_by_class(space, z, labels)
    same = first == second
    own = pd.Series(nearness[same]).groupby(first[same])
    joining = pd.Series(np.tile(nearness[~same], 2)).groupby(np.concatenate([first[~same], second[~same]]))
    areas = [
        _unweighted_auc(pairs.to_numpy(), joining.get_group(label).to_numpy())
        for label, pairs in own
        if label in joining.indices
    ]
    return float(np.mean(np.array(areas))) if areas else None


def pairs_with_classes(labels: list[str | None] | None) -> tuple[np.ndarray, ...]:
    """For pairs of items that both have a class: the two items, and their classes."""
    classes = pd.factorize(np.array([None if label in NO_CLASS else label for label in labels or []], object))[0]
    members = np.flatnonzero(classes >= 0)
    first, second = (members[end] for end in item_pairs(len(members)))
    return first, second, classes[first], classes[second]


def _nearness_by_class(space: Space, z: np.ndarray, labels: list[str | None] | None) -> tuple[np.ndarray, ...]:
    first, second, *classes = pairs_with_classes(labels)
    return *classes, -space.between(z, first, second) if len(first) else np.zeros(0)


def _unweighted_auc(positives: np.ndarray, negatives: np.ndarray) -> float | None:
    if not (len(positives) and len(negatives)):
        return None
    return area_under_roc(positives, np.ones(len(positives)), negatives, np.ones(len(negatives)))


def distance_correlation(space: Space, z: np.ndarray, other: np.ndarray) -> float | None:
    """How well two fits agree, whatever their pose."""
    return correlation(*(pair_distances(space, each) for each in (z, other)))


def linear_misses(z: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For each item, the squared residual of the best linear function of `z`, as a share of the target's variance."""
    z, target = z - z.mean(axis=0), target - target.mean(axis=0)
    return ((target - z @ np.linalg.lstsq(z, target)[0]) ** 2).sum(axis=1) / (target.var(axis=0).sum() or 1)


def truth_correlation(space: Space, z: np.ndarray, truth: np.ndarray | None) -> float | None:
    """Of the fitted distances with those of the points that generated the answers."""
    return None if truth is None else correlation(pair_distances(space, z), pair_distances(Euclidean(), truth))


def pair_distances(space: Space, z: np.ndarray) -> np.ndarray:
    return space.reported(space.between(z, *item_pairs(len(z))))


def correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else None


def item_pairs(n_items: int) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of items, or a fixed random sample where there are too many."""
    if n_items * (n_items - 1) // 2 <= MOST_PAIRS:
        first, second = np.triu_indices(n_items, 1)
        return first, second
    rng = stream(0, "pairs")
    first = rng.integers(n_items, size=MOST_PAIRS)
    return first, (first + rng.integers(1, n_items, size=MOST_PAIRS)) % n_items


def spectrum(z: np.ndarray, exact_rank: int | None) -> np.ndarray:
    """Z's non-zero singular values. A solver that makes exact zeros knows how many there are."""
    sizes = np.linalg.svd(z, compute_uv=False)[:exact_rank]
    tolerance = RANK_TOLERANCE if exact_rank is None else ROUNDING_ERROR
    return sizes[sizes > tolerance * sizes.max(initial=0)]
