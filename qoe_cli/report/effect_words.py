"""By how much the groups differ, and what depends on people's traits, in sentences."""

import numpy as np
import pandas as pd

from qoe_cli.report.axis_names import axis_names
from qoe_cli.report.geometry_words import p_value
from qoe_cli.report.group_words import (
    NAMES_TOLD,
    beside_the_others,
    blends_maps,
    moved_items,
    shows_differences,
    verdict_on_groups,
)
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.support.errors import counted, listing

DIFFERENCES_TOLD = 3


def how_groups_differ(run: StoredRun) -> list[str]:
    sentences, differ_in = verdict_on_groups(run.row), run.row["groups_differ_in"] or []
    if sentences and (design := design_of_groups(run)):
        sentences.append(f"{design[0].upper()}{design[1:]}.")
    if "noise" in differ_in and "groups" in run.tables:
        table = run.tables["groups"].sort_values("error", ascending=False)
        errors = ", ".join(f"{error:.1%} in {name}" for name, error in zip(table.group, table.error, strict=True))
        sentences.append(
            f"They differ in noise, which is no difference of maps: the shared map's error is {errors} "
            f"({p_value(run.row['group_noise_p'])}). People who vary more round the map also count as noisier."
        )
    if "weights" in differ_in:
        sentences.append("They weigh the axes differently, so one group's map is a stretch of another's.")
    if moved := moved_items(run):
        sentences.append(f"These items moved, with p corrected for their number: {listing(moved, NAMES_TOLD)}.")
    if "many_items" in differ_in:
        sentences.append("The difference is spread over many items.")
    if run.row["dim_auto"] and blends_maps(run.row):
        sentences.append("One group alone may need fewer dimensions. To analyse one, select it with dataset.where.")
    if sizes := differences(run, f"simultaneous {run.level:.0%} interval "):
        told = "; ".join(sizes)
        sentences.append(
            f"{told[0].upper()}{told[1:]}." if run.space.needs_levels else f"Beside the other axes, {told}."
        )
    if found := separations(run, f"{run.level:.0%} interval "):
        sentences.append(f"The separation (the mean distance between labels over that within) is {'; '.join(found)}.")
    return sentences


def design_of_groups(run: StoredRun) -> str:
    if run.row["groups_within"]:
        return "each person was compared with themselves"
    return f"these traits were held equal: {listing(run.tables['traits'].trait)}" if "traits" in run.tables else ""


def differences(run: StoredRun, interval: str = "") -> list[str]:
    """The largest clear ones. Of two axes, one says all that the other does."""
    if not shows_differences(run) or run.row["smallest_group_p"] is None or run.row["group_p"] >= SIGNIFICANT:
        return []
    groups, names, found = run.groups(), axis_names(run), []
    clear = groups.differences().query("low > 0 or high < 0").sort_values("difference", key=abs, ascending=False)
    if (n_axes := groups.features.shape[1]) == 2 and not run.space.needs_levels:
        clear = clear[clear.axis == f"w{_axis_to_tell(names)}"]
    for feature, group, reference, *values in clear.head(DIFFERENCES_TOLD).itertuples(index=False):
        if run.space.needs_levels:
            size, low, high = (f"{each:+.2f}" for each in values)
            told = f"at item {feature}, {group} differs from {reference} by {size}"
        else:
            size, low, high = (f"{each:.2f}" for each in np.exp(beside_the_others(np.array(values), n_axes)))
            told = f"{group} gives {size} times as much weight to {names[int(feature[1:])]} as {reference}"
        found.append(f"{told} ({interval}{low} to {high})")
    return found + [f"{counted(len(clear) - len(found), 'smaller difference')} not listed"] * (len(clear) > len(found))


def separations(run: StoredRun, interval: str = "") -> list[str]:
    if "separations" not in run.tables:
        return []
    reference, *others = run.groups().separation().itertuples()
    adjusted = " with the traits held equal" * ("traits" in run.tables and not run.row["groups_within"])
    return [
        f"{each.separation:.2f} in {each.group} and {reference.separation:.2f} in {reference.group}, a difference of "
        f"{each.difference:+.2f}{adjusted} ({interval}{each.low:+.2f} to {each.high:+.2f}, {p_value(each.p)})"
        for each in others
    ]


def traits(run: StoredRun, interval: str = "") -> list[str]:
    """Those with which the map changes come first. A slope is told per standard deviation of its trait."""
    if "traits" not in run.tables:
        return []
    table, names, found = run.traits(), axis_names(run), []
    values = run.tables["people_traits"].groupby("trait").value
    for trait, own in table[table.p < SIGNIFICANT].sort_values("p", kind="stable").groupby("trait", sort=False):
        told = f"the map changes with {trait} ({p_value(own.p.iloc[0])})"
        if len(clear := own.query("low > 0 or high < 0")):
            best = own.iloc[_axis_to_tell(names)] if len(own) == 2 else clear.loc[clear.slope.abs().idxmax()]
            step = _step(values.get_group(trait))
            size, low, high = np.exp(beside_the_others(step * best[["slope", "low", "high"]].to_numpy(float), len(own)))
            per = "where that holds" if " = " in str(trait) else f"when it is higher by {step:g}"
            told += f": {per}, {names[int(best.axis) - 1]} weighs {size:.2f} times as much"
            told += f" ({interval}{low:.2f} to {high:.2f})"
        found.append(told)
    if len(rest := table[table.p >= SIGNIFICANT].drop_duplicates("trait")):
        named = (f"{each.trait} ({p_value(each.p)})" for each in rest.itertuples())
        found.append(f"there is no clear evidence of a change with {listing(named)}")
    return found


def how_traits_matter(run: StoredRun) -> list[str]:
    sentences = [f"{each[0].upper()}{each[1:]}." for each in traits(run, f"{run.level:.0%} interval ")]
    if sentences and len(run.tables["traits"]) > 1:
        sentences.append("Each trait's p holds the others equal, and is corrected for their number.")
    return sentences


def _axis_to_tell(names: list[str]) -> int:
    """Of two: the one that has a name, or else the first."""
    return int(names[0] == "axis 1" and names[1] != "axis 2")


def _step(values: pd.Series) -> float:
    """A round number near the trait's standard deviation, or the gap between its two values."""
    return float(values.max() - values.min()) if values.nunique() == 2 else float(f"{values.std():.1g}")
