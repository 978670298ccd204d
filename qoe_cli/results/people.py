"""The table of participants: how each behaved, how well the map explains them, and who stands out."""

import numpy as np
import pandas as pd

from qoe_cli.data.judgments import Judgments
from qoe_cli.metrics import Predictions

CONDUCT = ("catch_trials", "catch_accuracy", "median_rt", "side_bias")
# For Gaussian values, the standard deviation is this many median absolute deviations.
DEVIATIONS_PER_MAD = 1.48
SPREADS_TO_STAND_OUT = 3
# The weights were fitted to most of these answers, so beating chance takes more than falling below it.
ERRORS_ABOVE_CHANCE, ERRORS_BELOW_CHANCE = 3.0, 2.5
VERDICTS = {
    "chance": "no better than chance",
    "reversed": "answering in reverse",
    "different": "consistent, but different from the others",
    "worse": "better than chance, but fitted worse than the others",
}


def conduct_table(data: Judgments, by_member: bool = False) -> pd.DataFrame:
    """What is known without a fit. `by_member` gives a person one row for each group that they are in."""
    if by_member:
        table, who = data.members(), data.member
    else:
        table, who = pd.DataFrame({"participant": data.subjects}), data.subject
        table["group"] = data.members().groupby("participant").group.agg(_only).reindex(data.subjects).to_numpy()
    starts_trial = ~pd.Series(data.trial).duplicated().to_numpy()
    table["trials"] = np.bincount(who[starts_trial], minlength=table.index.max() + 1)[table.index]
    known = pd.DataFrame([data.conduct.get(name, {}) for name in table.participant], table.index, CONDUCT, float)
    return table.astype({"participant": "str", "group": "str"}).join(
        known.fillna({"catch_trials": 0}).astype({"catch_trials": int})
    )


def verdicts(own: list[Predictions], shared: list[Predictions], by_member: bool, index: pd.Index) -> pd.Series:
    """A key of VERDICTS or "" for each person, from their answers under their own weights and under the shared map.

    The fitted lapse plays no part, since small weights explain a guesser just as well.
    """
    error, n_trials, from_chance = _by_person(own, by_member, index)
    # With few trials nobody beats chance, so a person must also be clearly worse than the typical one.
    is_worse = error > np.nanmedian(error) + SPREADS_TO_STAND_OUT * 0.5 / np.sqrt(n_trials.clip(1))
    conditions = {
        "reversed": (from_chance < -ERRORS_BELOW_CHANCE) & is_worse,
        "chance": (from_chance < ERRORS_ABOVE_CHANCE) & is_worse,
        "worse": is_far_above_median(error, n_trials),
        "different": is_far_above_median(*_by_person(shared, by_member, index)[:2]),
    }
    return pd.Series(np.select(list(conditions.values()), list(conditions), ""), index, "str")


def is_far_above_median(error: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Both by how much these errors differ, and by what so few answers could do by chance."""
    median = np.nanmedian(error)
    spread = np.hypot(DEVIATIONS_PER_MAD * np.nanmedian(np.abs(error - median)), 0.5 / np.sqrt(count.clip(1)))
    return error > median + SPREADS_TO_STAND_OUT * spread


def _by_person(sides: list[Predictions], by_member: bool, index: pd.Index) -> tuple[np.ndarray, ...]:
    """Each person's mean error over trials, their number, and by how many standard errors they beat chance."""
    frames = [
        pd.DataFrame(
            {
                "who": side.data.member if by_member else side.data.subject,
                "trial": side.data.trial,
                "lead": (0.5 - side.errors) * side.data.votes,
                "votes": side.data.votes,
            }
        )
        for side in sides
    ]
    trials = pd.concat(frames).groupby(["who", "trial"]).sum()
    lead = (trials.lead / trials.votes).droplevel("trial")
    totals = pd.DataFrame({"lead": lead, "square": lead**2, "n": 1}).groupby("who").sum().reindex(index)
    from_chance = totals.lead / np.sqrt(totals.square.clip(1e-12))
    return (0.5 - totals.lead / totals.n).to_numpy(), totals.n.fillna(0).to_numpy(), from_chance.to_numpy()


def _only(groups: pd.Series) -> str | None:
    return groups.iloc[0] if len(groups) == 1 else None
