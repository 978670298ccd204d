"""How people and groups differ, in sentences."""

import numpy as np
import pandas as pd

from qoe_cli.arrays import Array
from qoe_cli.report.geometry_words import p_value
from qoe_cli.results.people import UNUSABLE, VERDICTS
from qoe_cli.results.run import StoredRun
from qoe_cli.results.schema import Row
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.support.errors import counted, listing

NAMES_TOLD = 12
# A person is named if they stretch an axis by this factor or its inverse, beside their other axes.
NOTABLE_WEIGHT, PEOPLE_TOLD = 1.5, 5
HOW_PEOPLE_DIFFER = {
    "pooled": "Held-out trials show no clear difference between people.",
    "lapse": "Allowing for each person's guesses predicts held-out trials better. Those trials show no clear "
    "difference between people's maps.",
    "weights": "People differ in how much weight they give to each axis.",
}


def how_people_differ(row: Row) -> list[str]:
    if (row["n_kinds"] or 1) > 1:
        return [
            f"People fall into {row['n_kinds']} kinds, each with its own map. The dimension and the intervals are "
            "those of the largest kind's map."
        ]
    return [HOW_PEOPLE_DIFFER[name] for name in HOW_PEOPLE_DIFFER if name == row["participants_supported"]]


def people_by_kind(table: pd.DataFrame) -> pd.Series:
    """Without those whose answers cannot show their kind."""
    can_tell = ~table.verdict.isin(UNUSABLE) & (table.get("train_votes", table.trials) > 0)
    return table[can_tell].groupby("kind").participant.unique()


def who_is_of_which_kind(table: pd.DataFrame, most_names: int = NAMES_TOLD) -> list[str]:
    if "kind" not in table or table.kind.max() == 1:
        return []
    names = people_by_kind(table)
    return [
        f"Kind {kind} has {counted(len(own), 'participant')}: {listing(own, most_names)}."
        for kind, own in names.items()
    ]


def who_stands_out(table: pd.DataFrame) -> list[str]:
    names = {verdict: table.participant[table.verdict == verdict].unique() for verdict in VERDICTS}
    return [
        f"{meaning.capitalize()}: {listing(names[verdict])}."
        for verdict, meaning in VERDICTS.items()
        if len(names[verdict])
    ]


def beside_the_others(centred: Array, n_axes: int) -> Array:
    """From a log weight less the mean of all the axes, to that weight less the mean of the other axes."""
    return centred * n_axes / max(n_axes - 1, 1)


def proportions(table: pd.DataFrame) -> pd.DataFrame:
    """Each trained person's log weights beside their other axes, by name and with the axes numbered from 1."""
    table = table[table.train_votes > 0]
    logs = np.log(table.filter(regex=r"^w\d+$")).rename(columns=lambda name: int(name[1:]) + 1)
    names = table.participant
    if "group" in table:
        names = names.where(~names.duplicated(keep=False), names + " (" + table.group.fillna("no group") + ")")
    return beside_the_others(logs.sub(logs.mean(axis=1), axis=0), logs.shape[1]).set_axis(names)


def who_weighs_differently(table: pd.DataFrame, axis_names: list[str]) -> list[str]:
    """The people whose weights are the most uneven, each with the axis that sets them apart."""
    logs = proportions(table[~table.stands_out])
    if logs.shape[1] < 2:
        return []
    largest = logs.abs().max(axis=1).sort_values(ascending=False)
    notable = largest.index[largest >= np.log(NOTABLE_WEIGHT)]
    bar = f"{NOTABLE_WEIGHT:g} times more or less than their others"
    if notable.empty:
        return [f"Nobody weighs an axis {bar}."]
    # Of two axes, one is as much heavier as the other is lighter.
    axis = (logs if logs.shape[1] == 2 else logs.abs()).idxmax(axis=1)
    told = (f"{name} ({axis_names[axis[name] - 1]}, ×{np.exp(logs.loc[name, axis[name]]):.2f})" for name in notable)
    return [f"These people weigh an axis at least {bar}: {listing(told, PEOPLE_TOLD)}."]


def moved_items(run: StoredRun) -> list[str]:
    """The clearest first. None are named where the difference is spread over the map."""
    if "items" not in (run.row["groups_differ_in"] or []) or "moved_items" not in run.tables:
        return []
    table = run.tables["moved_items"].sort_values("p", kind="stable")
    return list(table.item[table.p < SIGNIFICANT])


def verdict_on_groups(row: Row) -> list[str]:
    if row["group_p"] is None:
        return []
    maps, test = "scales" if row["space"] == "scale" else "maps", p_value(row["group_p"])
    if row["smallest_group_p"] is None:
        return [
            f"An earlier release gave {test} for the groups, by a test that can take a difference in noise for one of "
            f"{maps}. Analyse the file again."
        ]
    if row["smallest_group_p"] >= SIGNIFICANT:
        return [f"The groups are too small to test: p cannot fall below {row['smallest_group_p']:.2g} ({test})."]
    if row["group_p"] >= SIGNIFICANT:
        return [f"There is no clear evidence that the groups have different {maps} ({test})."]
    return [f"The groups have different {maps} ({test})."]


def blends_maps(row: Row) -> bool:
    """Whether the run's one map stands for groups that put items in different places."""
    return (row["n_kinds"] or 1) == 1 and bool({"items", "many_items"} & set(row["groups_differ_in"] or []))


def shows_differences(run: StoredRun) -> bool:
    """Weights would also take up moved items, so they are shown only where the test found none."""
    differ_in = set(run.row["groups_differ_in"] or [])
    is_misleading = not run.space.needs_levels and differ_in & {"items", "many_items"}
    has_weights = run.compared_groups is not None and run.compared_groups.has_weights
    return run.row["group_p"] is not None and has_weights and not is_misleading
