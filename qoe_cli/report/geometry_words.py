"""Which geometry the answers have, and what no geometry can hold, in sentences."""

import pandas as pd

from qoe_cli.results.run import StoredRun
from qoe_cli.results.schema import Row
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.support.errors import counted, listing

NAMES = {
    "euclidean": "a Euclidean map",
    "cityblock": "a city-block map",
    "hyperbolic": "a hyperbolic map",
    "sphere": "a sphere",
    "tree": "a tree",
    "clusters": "a set of clusters",
}
SURE = 0.95  # the support from which a branch is counted


def named(space: str, dim: int | None = None) -> str:
    return "a circle" if space == "sphere" and pd.notna(dim) and dim == 1 else NAMES.get(space, f"the {space} space")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def headline(run: StoredRun) -> str | None:
    """For a geometry that is no map of so many dimensions."""
    row, items = run.row, f"The {run.row['n_items']:,} items"
    was_chosen = "geometries" in run.tables
    if run.is_a_tree and row["space"] == "clusters":
        return f"{items} {'fall' if was_chosen else 'were put'} into {counted(run.tree().cut().max(), 'cluster')}."
    if run.is_a_tree:
        return f"{items} {'are best described by' if was_chosen else 'were placed in'} a tree."
    if row["space"] == "sphere" and was_chosen:
        return f"{items} lie on " + ("a circle." if row["dim"] == 1 else f"a sphere of {row['dim']} dimensions.")
    return None


def ties(run: StoredRun) -> list[str]:
    table = run.tables["geometries"]
    return [named(each.space, each.dim) for each in table[table.ties].itertuples()]


def verdict(run: StoredRun) -> list[str]:
    if "geometries" not in run.tables:
        return []
    table, alike = run.tables["geometries"], ties(run)
    [winner], sentences = table[table.chosen].itertuples(), []
    if winner.space != "euclidean":
        sentences.append(
            f"{named(winner.space, winner.dim).capitalize()} predicts held-out answers better than the best Euclidean "
            f"map, by {winner.gain:,.0f} nats (standard error {winner.gain_se:,.0f})."
        )
    elif table.skipped[1:].isna().any():
        sentences.append(
            "No other geometry that was tried predicts held-out answers clearly better than a Euclidean map."
        )
    if alike:
        sentences.append(f"These answers cannot tell it from {' or '.join(alike)}.")
    for reason, names in table.groupby("skipped").space:
        sentences.append(f"These geometries were skipped, since {reason}: {listing(names)}.")
    return sentences


def of_tree(run: StoredRun) -> list[str]:
    if "branches" not in run.tables:
        return []
    table = run.tree().table()
    inner, sentences = table[table["items"].map(len) > 1], []
    if inner.support.notna().any():
        count = (inner.support >= SURE).sum()
        sentences.append(f"Of the {len(inner)} inner branches, {count} recur in {SURE:.0%} or more of the resamples.")
    if run.is_a_tree:
        sentences.append(
            f"The distances and errors are the tree's. The coordinates are those of a Euclidean map in "
            f"{counted(run.row['dim'], 'dimension')}."
        )
    return sentences


def is_asymmetric(row: Row) -> bool:
    return row["asymmetry_p"] is not None and row["asymmetry_p"] < SIGNIFICANT


def asymmetry(run: StoredRun) -> list[str]:
    row = run.row
    if "response_biases" not in run.tables:
        return []
    of_confusions, test = "confusions" in row["observations"], p_value(row["asymmetry_p"])
    if not is_asymmetric(row):
        what = "some responses are favoured" if of_confusions else "the order within a pair matters"
        return [f"There is no clear evidence that {what} ({test})."]
    lowest, *_, highest = run.tables["response_biases"].sort_values("bias").item
    if of_confusions:
        return [
            f"Some responses are favoured whatever was shown ({test}): {highest} the most, and {lowest} the least. "
            "The fit allows for that."
        ]
    return [
        f"The order within a pair matters ({test}): it accounts for {row['asymmetry']:.1%} of the variance, and a pair "
        f"is most alike with {highest} second. The distances stand for both orders."
    ]
