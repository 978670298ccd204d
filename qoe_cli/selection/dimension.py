"""`dim=auto`: how many dimensions the judgments support, and whether they can rule out more."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.observations import Observations
from qoe_cli.selection.folds import HeldOut, cross_validate
from qoe_cli.spaces.base import Space
from qoe_cli.uncertainty import beats_chance, mean_and_error

# All of these are in nats of total held-out loss, per item and axis.
# An axis must gain this much to count. In scarce data, spare axes gain a little by smoothing the others.
LEAST_GAIN, LEAST_GAIN_IF_SCARCE = 0.15, 0.25
# The weakest axis must gain this much before the absence of a further one like it means anything.
CLEAR_GAIN = 1.5
# Fitting a coordinate costs about this much in held-out loss, whether or not the axis is real.
COST_OF_FITTING = 0.5

# With fewer judgments per item, data is scarce, and cannot rule out weak structure.
AMPLE = 40
# The fewest judgments per item and axis that can rule out one more axis.
JUDGMENTS_PER_COORDINATE = 7
LEAST_INCREASE = 1.5
# In cross-validation any two questions that agree by luck help each other, which doubles the variance of the
# error under guessing. The best of many dimensions is tested, so the bar is 3 such standard errors.
STANDARD_ERRORS_FROM_CHANCE = 3 * 2**0.5


@dataclass(frozen=True)
class Evidence:
    """What cross-validation says about the dimension."""

    dim: int
    low: int
    high: int | None  # None if the data cannot rule out more
    judgments_needed: int | None  # in that case, roughly how many could
    at_the_top: bool  # whether it was dim_max that ended the search
    curve: pd.DataFrame  # the held-out loss and error of each dimension


def find_dimension(observations: Observations, space: Space, dim_max: int, seed: int) -> Evidence:
    data, step = observations.data, space.dim_step
    # N points span N - 1 dimensions at most.
    top = min(dim_max // step, -(-(data.n_items - 1) // space.width(step))) * step
    dims = list(range(0, top + 1, step))
    held_out = cross_validate(observations, space, dims, seed)
    return _weigh(held_out, dims, space.width(step), data, top + step > dim_max)


def _weigh(held_out: HeldOut, dims: list[int], axes_per_step: int, data: Judgments, is_cut: bool) -> Evidence:
    losses, errors, votes = held_out
    totals, per_step = losses.sum(axis=1), data.n_items * axes_per_step
    curve = pd.DataFrame({"dim": dims})
    for name, values in {"loss": losses, "error": errors, "excess": losses - losses[totals.argmin()]}.items():
        curve[[name, f"{name}_se"]] = [mean_and_error(row, votes) for row in values]

    least_gain = LEAST_GAIN if data.n_answers >= AMPLE * data.n_items else LEAST_GAIN_IF_SCARCE
    charged = totals + least_gain * per_step * np.arange(len(dims))
    best = int(charged.argmin())
    behind = charged - charged[best]
    error = votes.sum() * np.array([mean_and_error(row - losses[best], votes)[1] for row in losses])
    chosen = int(np.argmax(totals - totals[best] <= error))
    if behind[0] <= error[0] or not beats_chance(errors[totals.argmin()], votes, STANDARD_ERRORS_FROM_CHANCE):
        needed: float = AMPLE * data.n_items
        if len(votes) >= needed:
            return Evidence(0, 0, 0, None, False, curve)
        return Evidence(0, 0, None, _roughly(needed, data), False, curve)

    is_worse = behind > 2 * error
    is_worse[chosen] = False
    alike = np.array(dims)[~is_worse & (is_worse.cumsum() == is_worse.cumsum()[chosen])]

    # An axis's gain, before the cost of fitting it, grows in proportion to the number of judgments.
    gain = max(totals[chosen - 1] - totals[chosen], 0) / per_step
    needed = max(
        data.n_answers * (CLEAR_GAIN + COST_OF_FITTING) / (gain + COST_OF_FITTING),
        JUDGMENTS_PER_COORDINATE * per_step * (chosen + 1) * data.n_answers / data.n_votes,
    )
    if is_cut and best == len(dims) - 1:
        return Evidence(dims[chosen], int(alike.min()), None, None, True, curve)
    if needed > data.n_answers:
        return Evidence(dims[chosen], int(alike.min()), None, _roughly(needed, data), False, curve)
    return Evidence(dims[chosen], int(alike.min()), int(alike.max()), None, False, curve)


def _roughly(needed: float, data: Judgments) -> int:
    """To two digits, and enough more than there are to make a difference."""
    return int(float(f"{max(needed, LEAST_INCREASE * data.n_answers):.2g}"))
