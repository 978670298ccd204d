"""The table of participants: how each behaved, how well the map explains them, and who stands out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.data.blocks.base import CHOICES
from qoe_cli.data.judgments import Judgments
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.scoring.uncertainty import NORMAL_QUANTILE

CONDUCT = ("catch_trials", "catch_accuracy", "median_rt", "side_bias")
# For Gaussian values, the standard deviation is this many median absolute deviations.
DEVIATIONS_PER_MAD = 1.48
SPREADS_TO_STAND_OUT = 3
# The weights were fitted to most of these answers, so beating chance takes more than falling below it.
ERRORS_ABOVE_CHANCE, ERRORS_BELOW_CHANCE = 3.0, 2.5
# The verdicts of those whose answers say nothing about the map.
UNUSABLE = ("chance", "reversed", "constant")
FEWEST_TO_BE_CONSTANT = 10  # values
VERDICTS = {
    "chance": "no better than chance",
    "reversed": "answering in reverse",
    "constant": "giving one value throughout",
    "different": "consistent, but different from the others",
    "unusual": "unlike the others, though one sorting or screen cannot show why",
    "worse": "better than chance, but fitted worse than the others",
}


class Standing(NamedTuple):
    """For each participant, over all their trials."""

    error: np.ndarray
    n_trials: np.ndarray
    from_chance: np.ndarray  # by how many standard errors they beat it


def conduct_table(data: Judgments, by_member: bool = False) -> pd.DataFrame:
    """What is known without a fit. `by_member` gives a person one row for each group that they are in."""
    if by_member:
        table, who = data.members(), data.member
    else:
        table, who = pd.DataFrame({"participant": data.subjects}), data.subject
        table["group"] = data.members().groupby("participant").group.agg(_only).reindex(data.subjects).to_numpy()
    starts_trial = ~pd.Series(data.trial).duplicated().to_numpy()
    if data.values:
        starts_trial |= data.values.block != CHOICES  # A second rating of a pair counts too.
    table["trials"] = np.bincount(who[starts_trial], minlength=table.index.max() + 1)[table.index]
    known = pd.DataFrame([data.conduct.get(name, {}) for name in table.participant], table.index, CONDUCT, float)
    if data.has_one_side:
        known["side_bias"] = np.nan  # The file has the chosen option first, so its sides are not the screen's.
    return table.astype({"participant": "str", "group": "str"}).join(
        known.fillna({"catch_trials": 0}).astype({"catch_trials": int})
    )


def verdicts(own: list[Predictions], shared: list[Predictions]) -> np.ndarray:
    """A key of VERDICTS or "" for each participant, from their answers under their own map and under the shared one.

    The fitted lapse plays no part, since small weights explain a guesser just as well.
    """
    error, n_trials, from_chance = standing = standing_by_person(own)
    # With few trials nobody beats chance, so a person must also be clearly worse than the typical one.
    is_worse = error > np.nanmedian(error) + SPREADS_TO_STAND_OUT * 0.5 / np.sqrt(n_trials.clip(1))
    conditions = {
        "reversed": is_mirrored(standing) & is_worse,
        "chance": (from_chance < ERRORS_ABOVE_CHANCE) & is_worse,
        "worse": is_far_above_median(error, n_trials),
        "different": is_far_above_median(*standing_by_person(shared)[:2]),
    }
    found = np.select(list(conditions.values()), list(conditions), "").astype(object)
    if not own[0].data.blocks:
        return found
    rows = pd.concat([_values_of(side.data) for side in own]).groupby("subject")
    people = rows.nunique().join([rows.size().rename("count"), rows.is_dependent.all().rename("only_dependent")])
    people = people.reindex(range(len(found)))
    # Few piles, or a plane, show only a part of the map. So only a person whom it does not predict at all is named.
    # Their pairs imply each other, so their luck is that of the items which they placed.
    n_placed = np.sqrt(2 * people["count"] * people.unit).fillna(0).to_numpy()
    is_unexplained = (from_chance < NORMAL_QUANTILE) & is_far_above_median(error, n_placed)
    found[people.only_dependent.eq(True) & ~is_unexplained] = ""
    found[(found != "") & (people.unit == 1)] = "unusual"
    found[(people.value == 1) & (people["count"] >= FEWEST_TO_BE_CONSTANT)] = "constant"
    return found


def _values_of(data: Judgments) -> pd.DataFrame:
    """A choice counts as a value unlike any other."""
    value = np.where(data.is_value, data.of_values.value, data.trial + 0.1)
    columns = {"unit": data.smallest_unit, "value": value, "is_dependent": data.has_dependent_rows}
    return pd.DataFrame({"subject": data.subject, **columns})


def is_mirrored(standing: Standing) -> np.ndarray:
    """An unrelated map may be a little below chance, so the error must be nearer to the typical one's mirror image."""
    halfway = 0.5 + (0.5 - np.nanmedian(standing.error)) / 2
    return (standing.from_chance < -ERRORS_BELOW_CHANCE) & (standing.error > halfway)


def is_far_above_median(error: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Both by how much these errors differ, and by what so few answers could do by chance."""
    median = np.nanmedian(error)
    spread = np.hypot(DEVIATIONS_PER_MAD * np.nanmedian(np.abs(error - median)), 0.5 / np.sqrt(count.clip(1)))
    return error > median + SPREADS_TO_STAND_OUT * spread


def standing_by_person(sides: list[Predictions]) -> Standing:
    """A trial counts once, however many comparisons it has."""
    totals, n_people = np.zeros((4, len(sides[0].data.subjects))), len(sides[0].data.subjects)
    for side in sides:
        data = side.data
        trial, keys = pd.factorize(data.trial.astype(np.int64) * n_people + data.subject)
        error, lead, votes = (np.bincount(trial, each * data.votes) for each in (side.errors, side.leads, 1))
        terms = (None, error / votes, lead / votes, (lead / votes) ** 2)
        totals += [np.bincount(keys % n_people, term, n_people) for term in terms]
    count, errors, leads, square = totals
    return Standing(errors / np.where(count, count, np.nan), count, leads / np.sqrt(square.clip(1e-12)))


def _only(groups: pd.Series) -> str | None:
    return groups.iloc[0] if len(groups) == 1 else None
