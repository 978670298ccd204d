"""Whether two groups of people differ in the means of many numbers, when they may also differ in their variances.

Shuffling the labels is exact if the groups vary alike, and rotating each group's deviations at random is nearly so
if they do not. Each p is the larger of the two.
The statistics are Welch's, with the variances pooled over a block.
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


class Slope(NamedTuple):
    """The same for any regressor, with other ones held equal. For two groups alone, its statistic is Welch's too."""

    values: np.ndarray
    weights: np.ndarray
    regressor: np.ndarray
    others: np.ndarray  # people x regressors, besides a constant

    @property
    def design(self) -> np.ndarray:
        return np.column_stack([self.regressor, np.ones(len(self.values)), self.others]) * self.weights[:, None] ** 0.5

    @property
    def difference(self) -> np.ndarray:
        return np.linalg.pinv(self.design)[0] @ (self.values * self.weights[:, None] ** 0.5)

    @property
    def smallest_p(self) -> float:
        """Of two groups."""
        return Sample(self.values, self.weights, self.regressor > 0).smallest_p


def resampled(sample: Sample | Slope, blocks: Blocks, most: int = MOST_RESAMPLES) -> list[np.ndarray]:
    """For each way to resample, the statistic of each block: first as observed, and then in each resample."""
    rng, size = stream(0, "groups"), len(sample.values)
    count = min(most, int(max(MOST_PRODUCTS / sample.values.size, FEWEST_RESAMPLES)))
    if isinstance(sample, Slope):
        return _of_slope(sample, blocks, max(count // 2, min(count, FEWEST_RESAMPLES)), rng)
    ones = np.ones((count + 1, size))
    random = np.vstack([ones[0], rng.normal(size=(count, size))])
    if sample.is_second is None:
        return [_statistics(sample, np.sign(random), ones, blocks)]
    labels, common_mean = ones * sample.is_second, np.average(sample.values, axis=0, weights=sample.weights)
    # Flipping signs would do too, but a small group has too few ways to flip them for any p to be small.
    for members in (sample.is_second, ~sample.is_second):
        random[:, members] /= np.sqrt((random[:, members] ** 2).mean(axis=1, keepdims=True))
    sample = sample._replace(values=sample.values - common_mean)
    shuffled = np.vstack([labels[0], rng.permuted(labels[1:], axis=1)])
    return [_statistics(sample, random, labels, blocks), _statistics(sample, ones, shuffled, blocks)]


def p_values(statistics: np.ndarray, observed: np.ndarray | None = None) -> np.ndarray:
    """The share of `statistics` that are at least each of `observed`, or else each of themselves."""
    observed = statistics if observed is None else observed
    return 1 - np.searchsorted(np.sort(statistics), observed - 1e-9 * abs(observed)) / len(statistics)


def _of_slope(slope: Slope, blocks: Blocks, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """What the other regressors leave gets random signs, or is shuffled (Freedman and Lane, 1983)."""
    design, size = slope.design, len(slope.values)
    solver, values = np.linalg.pinv(design), slope.values * slope.weights[:, None] ** 0.5
    left = (values - design[:, 1:] @ np.linalg.lstsq(design[:, 1:], values)[0]).astype(np.float32)
    shares = solver[0] ** 2 / (1 - (design * solver.T).sum(axis=1)).clip(1e-9)
    design, solver, shares = (each.astype(np.float32) for each in (design, solver, shares))

    def statistics(draws: np.ndarray) -> np.ndarray:
        coefficients = solver @ draws
        return blocks(coefficients[:, 0] ** 2) / blocks(shares @ (draws - design @ coefficients) ** 2).clip(1e-30)

    signs = np.vstack([np.ones(size), rng.choice([-1, 1], (count, size))]).astype(np.float32)
    orders = np.vstack([np.arange(size), rng.permuted(np.tile(np.arange(size), (count, 1)), axis=1)])
    parts = np.array_split(np.arange(count + 1), min(count, count * left.size // NUMBERS_AT_ONCE + 1))
    return [
        np.vstack([statistics(signs[part, :, None] * left) for part in parts]),
        np.vstack([statistics(left[orders[part]]) for part in parts]),
    ]


def _statistics(sample: Sample, factors: np.ndarray, labels: np.ndarray, blocks: Blocks) -> np.ndarray:
    found = []
    for part in np.array_split(np.arange(len(factors)), len(factors) * sample.values.shape[1] // NUMBERS_AT_ONCE + 1):
        difference, variance = _moments(sample, factors[part], None if sample.is_second is None else labels[part])
        found.append(blocks(difference**2) / blocks(variance).clip(1e-300))
    return np.vstack(found)


def _moments(sample: Sample, factors: np.ndarray, labels: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """For each resample and number, the difference of the groups' weighted means, and its variance."""
    values, sides = sample.values, [(1, 1.0)] if labels is None else [(1, labels), (-1, 1 - labels)]
    difference = variance = np.zeros(())
    for sign, members in sides:
        shares = np.ones_like(factors) * members * sample.weights
        shares /= shares.sum(axis=1, keepdims=True)
        mean, size = (shares * factors) @ values, (shares > 0).sum(axis=1, keepdims=True)
        squares = (shares**2 @ values**2 - mean**2 / size).clip(0)
        difference, variance = difference + sign * mean, variance + squares * size / (size - 1)
    return difference, variance
