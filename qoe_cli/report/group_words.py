"""How people and groups differ, in sentences."""

import numpy as np
import pandas as pd

from qoe_cli.results.groups import groups_of
from qoe_cli.results.people import UNUSABLE, VERDICTS
from qoe_cli.results.run import StoredRun
from qoe_cli.results.schema import Row
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.support.errors import counted, listing

DIFFERENCES_TOLD, NAMES_TOLD = 3, 12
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


def proportions(table: pd.DataFrame) -> pd.DataFrame:
    """Each trained person's log weights less their mean, by name and with the axes numbered from 1."""
    table = table[table.train_votes > 0]
    logs = np.log(table.filter(regex=r"^w\d+$")).rename(columns=lambda name: int(name[1:]) + 1)
    names = table.participant
    if "group" in table:
        names = names.where(~names.duplicated(keep=False), names + " (" + table.group.fillna("no group") + ")")
    return logs.sub(logs.mean(axis=1), axis=0).set_axis(names)


def who_weighs_differently(table: pd.DataFrame) -> list[str]:
    """The people whose weights are the most uneven, each with the axis that sets them apart."""
    logs = proportions(table[~table.stands_out])
    if logs.shape[1] < 2:
        return []
    largest = logs.abs().max(axis=1).sort_values(ascending=False)
    notable = largest.index[largest >= np.log(NOTABLE_WEIGHT)]
    bar = f"{NOTABLE_WEIGHT:g} times more or less than their others"
    if notable.empty:
        return [f"Nobody weighs an axis {bar}."]
    axis = logs.abs().idxmax(axis=1)
    told = (f"{name} (axis {axis[name]}, ×{np.exp(logs.loc[name, axis[name]]):.2f})" for name in notable)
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
    maps, test = "scales" if row["space"] == "scale" else "maps", f"p = {row['group_p']:.2g}"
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


def how_groups_differ(run: StoredRun) -> list[str]:
    sentences, differ_in = verdict_on_groups(run.row), run.row["groups_differ_in"] or []
    if "noise" in differ_in and "groups" in run.tables:
        table = run.tables["groups"].sort_values("error", ascending=False)
        errors = ", ".join(f"{error:.1%} in {name}" for name, error in zip(table.group, table.error, strict=True))
        sentences.append(
            f"They differ in noise, which is no difference of maps: the shared map's error is {errors} "
            f"(p = {run.row['group_noise_p']:.2g}). People who vary more round the map also count as noisier."
        )
    if "weights" in differ_in:
        sentences.append("They weigh the axes differently, so one group's map is a stretch of another's.")
    if moved := moved_items(run):
        sentences.append(f"These items moved, with p corrected for their number: {listing(moved, NAMES_TOLD)}.")
    if "many_items" in differ_in:
        sentences.append("The difference is spread over many items.")
    if run.row["dim_auto"] and blends_maps(run.row):
        sentences.append("One group alone may need fewer dimensions. To analyse one, select it with dataset.where.")
    return sentences + (_largest_differences(run) if shows_differences(run) else [])


def shows_differences(run: StoredRun) -> bool:
    """Weights would also take up moved items, so they are shown only where the test found none."""
    differ_in = set(run.row["groups_differ_in"] or [])
    is_misleading = not run.space.needs_levels and differ_in & {"items", "many_items"}
    return run.row["group_p"] is not None and groups_of(run.tables) is not None and not is_misleading


def _largest_differences(run: StoredRun) -> list[str]:
    if run.row["smallest_group_p"] is None or run.row["group_p"] >= SIGNIFICANT:
        return []
    clear = run.groups().differences().query("low > 0 or high < 0").sort_values("difference", key=abs, ascending=False)
    sentences = []
    for feature, group, reference, *values in clear.head(DIFFERENCES_TOLD).itertuples(index=False):
        if run.space.needs_levels:
            size, low, high = (f"{each:+.2f}" for each in values)
            found = f"At item {feature}, {group} differs from {reference} by {size}"
        else:
            size, low, high = (f"{each:.2f}" for each in np.exp(values))
            found = f"On axis {int(feature[1:]) + 1}, the weight of {group} is {size} times that of {reference}"
        sentences.append(f"{found} (simultaneous 90% interval {low} to {high}).")
    return sentences
