"""Standard errors and intervals that respect how judgments depend on each other."""

from statistics import NormalDist

import numpy as np

LEVEL = 0.9  # of intervals and regions, unless --level gives another
NORMAL_QUANTILE = 1.645  # for an interval at LEVEL
SIGNIFICANT = 0.05
# A model is said to lack fit under this p. The test is only approximate, so it is stricter than the others.
LACKS_FIT = 0.01
# An axis counts as replicated from this split-half reliability up.
REPLICATED = 0.8
# One-sided, so coin flips pass about once in 160 times.
STANDARD_ERRORS_FROM_CHANCE = 2.5


def mean_and_error(totals: np.ndarray, votes: np.ndarray) -> tuple[float, float]:
    """The mean for a vote and its standard error, from each unit's total and its count of votes."""
    mean = totals.sum() / votes.sum()
    return float(mean), float(np.linalg.norm(totals - mean * votes) / votes.sum())


def beats_chance(leads: np.ndarray, votes: np.ndarray, standard_errors: float = STANDARD_ERRORS_FROM_CHANCE) -> bool:
    """Whether units with these totals of `Predictions.leads` and of votes do better than guessing.

    Each unit counts once, so that a few with many votes cannot drown the rest. The spread is taken round chance
    itself, so that a handful of lucky trials is not certain.
    """
    lead = leads[votes > 0] / votes[votes > 0]
    return bool(lead.sum() > standard_errors * np.linalg.norm(lead))


def wilson_interval(share: float, count: float, level: float = LEVEL) -> tuple[float, float]:
    quantile = NORMAL_QUANTILE if level == LEVEL else NormalDist().inv_cdf((1 + level) / 2)
    extra = quantile**2
    centre = (share * count + extra / 2) / (count + extra)
    half = quantile * np.sqrt(share * (1 - share) * count + extra / 4) / (count + extra)
    return float(max(centre - half, 0)), float(min(centre + half, 1))


def half_width(mean_square_deviation: np.ndarray | float, n_units: int | None, level: float = LEVEL) -> np.ndarray:
    """Of the interval round an estimate, from how far its bootstrap replicates lie from it.

    Deviations are taken from the estimate and not from the replicates' mean, so that a bias widens the interval.
    Resampling few units understates the spread, which Student's t and the factor n / (n - 1) make up for.
    """
    from scipy.special import stdtrit

    n = max(n_units, 2) if n_units else 1e9
    return stdtrit(n - 1, (1 + level) / 2) * np.sqrt(mean_square_deviation * n / (n - 1))


def region_radius(n_units: int | None, level: float) -> float:
    """The same for an ellipse in a plane, in standard deviations, by Hotelling's T²."""
    from scipy.special import fdtri

    n = max(n_units, 3) if n_units else 1e9
    return float(np.sqrt(2 * n / (n - 2) * fdtri(2, n - 2, level)))
