"""A run as tables for other tools."""

import pandas as pd

from qoe_cli.report.group_words import shows_differences
from qoe_cli.results.run import StoredRun
from qoe_cli.support import limits

STORED = {
    "item_errors": "items",
    "participant_errors": "participants",
    "restarts": "restarts",
    "dimension_curve": "dimensions",
    "learning_curve": "curves",
    "own_scales": "scales",
    "axes": "axes",
    "axis_reliability": "axis_reliability",
    "moved_items": "moved_items",
    "group_maps": "group_maps",
    "kind_maps": "kind_maps",
    "fit_by_kind": "blocks",
    "shepard": "shepard",
}
NAMES = (
    "embedding",
    "distances",
    "similarities",
    "intervals",
    "item_intervals",
    "bootstrap_ranks",
    "scale",
    "group_differences",
    "group_distances",
    *STORED,
)


def tables(run: StoredRun) -> dict[str, pd.DataFrame]:
    """By file name. Tables of all pairs are left out past the limit on their items."""
    found = {"embedding": run.coordinates().reset_index()}
    found |= {name: run.tables[kind] for name, kind in STORED.items() if kind in run.tables}
    if run.space.needs_levels:
        found["scale"] = run.scale().reset_index()
    if shows_differences(run):
        found["group_differences"] = run.groups().differences()
    if shows_differences(run) and not run.space.needs_levels:
        found["group_distances"] = run.group_distances()
    pairs_fit = len(run.z) <= limits.ITEMS_IN_MATRIX
    if pairs_fit and run.space.is_similarity:
        found["similarities"] = run.similarities().reset_index(allow_duplicates=True)
    elif pairs_fit:
        found["distances"] = run.distances().reset_index(allow_duplicates=True)
    if "replicates" in run.tables:
        found |= {
            "item_intervals": run.item_intervals().reset_index(),
            "bootstrap_ranks": run.ranks().reset_index(),
        }
        found |= {"intervals": run.intervals()} if pairs_fit else {}
    return found
