"""The uncertainty of a mean over judgments, if both the items and the people could have been others."""

from typing import NamedTuple

import numpy as np

from qoe_cli.data.judgments import Judgments


class Estimate(NamedTuple):
    mean: float
    standard_error: float
    freedom: float  # the degrees of freedom of Student's t

    def interval(self, level: float) -> tuple[float, float]:
        from scipy.special import stdtrit

        half = float(stdtrit(self.freedom, (1 + level) / 2)) * self.standard_error
        return self.mean - half, self.mean + half

    @property
    def p(self) -> float:
        """Two-sided, against a mean of 0."""
        from scipy.special import stdtr

        return float(2 * stdtr(self.freedom, -abs(self.mean) / (self.standard_error or 1e-300)))


def over_items_and_people(data: Judgments, values: np.ndarray, weights: np.ndarray) -> Estimate:
    """Of `values`, which has one for each row. The variances of two jackknives are added.

    That over items already holds the noise of single trials, so it is taken out of that over people.
    """
    mean, total = float(np.average(values, weights=weights)), float(weights.sum())
    deviations = weights * (values - mean)

    def jackknife(sums: np.ndarray, sizes: np.ndarray) -> tuple[float, int]:
        counts = (sizes > 0) & (sizes < total * (1 - 1e-9))
        count = max(2, int(counts.sum()))
        return float(((sums[counts] / (total - sizes[counts])) ** 2).sum()) * (count - 1) / count, count - 1

    # A value's error sets it against other values. An item that is left out goes from both sides of those comparisons,
    # which moves the mean twice as far (Hoeffding, 1948). A person's values are only set against each other.
    on_both_sides = deviations * (1 + data.is_value)
    of_items, item_freedom = jackknife(data.item_totals(on_both_sides), data.item_totals(weights))
    (of_people, people_freedom), (of_trials, _) = (
        jackknife(np.bincount(unit, deviations), np.bincount(unit, weights)) for unit in (data.subject, data.trial)
    )
    of_people = max(of_people - of_trials, 0)
    # Satterthwaite's approximation.
    unsteadiness = of_items**2 / item_freedom + of_people**2 / people_freedom
    freedom = (of_items + of_people) ** 2 / unsteadiness if unsteadiness else item_freedom
    return Estimate(mean, (of_items + of_people) ** 0.5, freedom)
