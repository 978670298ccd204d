"""Standard errors that respect trials: the comparisons of one trial are not independent evidence."""

import numpy as np

# One-sided, so coin flips pass about once in 160 times.
STANDARD_ERRORS_FROM_CHANCE = 2.5


def mean_and_error(totals: np.ndarray, votes: np.ndarray) -> tuple[float, float]:
    """The mean for a vote and its standard error, from each unit's total and its count of votes."""
    mean = totals.sum() / votes.sum()
    return float(mean), float(np.linalg.norm(totals - mean * votes) / votes.sum())


def beats_chance(errors: np.ndarray, votes: np.ndarray) -> bool:
    """Whether units with these counts of errors and votes do better than guessing.

    The spread is taken round chance itself, so that a handful of lucky trials is not certain.
    """
    lead = votes / 2 - errors
    return bool(lead.sum() > STANDARD_ERRORS_FROM_CHANCE * np.linalg.norm(lead))
