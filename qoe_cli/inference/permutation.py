"""Whether two groups of people differ in the means of many numbers, when they may also differ in their variances.

Shuffling the labels is exact if the groups vary alike, and flipping the signs of people's deviations is nearly so if
they do not. Each p is the larger of the two. The statistics are Welch's, with the variances pooled over a block.
"""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np

from qoe_cli.support.randomness import stream

MOST_RESAMPLES, FEWEST_RESAMPLES = 4999, 999
MOST_PRODUCTS, NUMBERS_AT_ONCE = 2e9, 2_000_000

# From resamples x numbers to resamples x blocks, by adding up each block's numbers.
Blocks = Callable[[np.ndarray], np.ndarray]


class Sample(NamedTuple):
    """Two groups, or without `is_second`, each person's difference between two conditions."""

    values: np.ndarray  # people x numbers
    weights: np.ndarray
    is_second: np.ndarray | None = None

    @property
    def difference(self) -> np.ndarray:
        return _moments(self, np.ones((1, len(self.values))), self.is_second)[0][0]

    @property
    def smallest_p(self) -> float:
        """For groups that lie far apart. With few people it is not small."""
        if self.is_second is None:
            return 2 / 2 ** len(self.values)
        size, second = len(self.values), int(self.is_second.sum())
        return (1 + (size == 2 * second)) / comb(size, second)


def resampled(sample: Sample, blocks: Blocks) -> list[np.ndarray]:
    """For each way to resample, the statistic of each block: first as observed, and then in each resample."""
    rng, size = stream(0, "groups"), len(sample.values)
    count = int(np.clip(MOST_PRODUCTS / sample.values.size, FEWEST_RESAMPLES, MOST_RESAMPLES))
    ones = np.ones((count + 1, size))
    signs = np.vstack([ones[0], rng.choice([-1.0, 1.0], (count, size))])
    if sample.is_second is None:
        return [_statistics(sample, signs, ones, blocks)]
    labels, common_mean = ones * sample.is_second, np.average(sample.values, axis=0, weights=sample.weights)
    sample = sample._replace(values=sample.values - common_mean)
    shuffled = np.vstack([labels[0], rng.permuted(labels[1:], axis=1)])
    return [_statistics(sample, signs, labels, blocks), _statistics(sample, ones, shuffled, blocks)]


def p_values(statistics: np.ndarray, observed: np.ndarray | None = None) -> np.ndarray:
    """The share of `statistics` that are at least each of `observed`, or else each of themselves."""
    observed = statistics if observed is None else observed
    return 1 - np.searchsorted(np.sort(statistics), observed - 1e-9 * abs(observed)) / len(statistics)


def _statistics(sample: Sample, signs: np.ndarray, labels: np.ndarray, blocks: Blocks) -> np.ndarray:
    found = []
    for part in np.array_split(np.arange(len(signs)), len(signs) * sample.values.shape[1] // NUMBERS_AT_ONCE + 1):
        difference, variance = _moments(sample, signs[part], None if sample.is_second is None else labels[part])
        found.append(blocks(difference**2) / blocks(variance).clip(1e-300))
    return np.vstack(found)


def _moments(sample: Sample, signs: np.ndarray, labels: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """For each resample and number, the difference of the groups' weighted means, and its variance."""
    values, sides = sample.values, [(1, 1.0)] if labels is None else [(1, labels), (-1, 1 - labels)]
    difference = variance = np.zeros(())
    for sign, members in sides:
        shares = np.ones_like(signs) * members * sample.weights
        shares /= shares.sum(axis=1, keepdims=True)
        mean, concentration = (shares * signs) @ values, (shares**2).sum(axis=1, keepdims=True)
        squares = shares**2 @ values**2 - 2 * mean * ((shares**2 * signs) @ values) + concentration * mean**2
        difference, variance = difference + sign * mean, variance + squares.clip(0) / (1 - concentration).clip(1e-9)
    return difference, variance
