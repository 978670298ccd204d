"""A run as files for other tools."""

from collections.abc import Iterable

import pandas as pd

from qoe_cli.report.formats import csv_pieces
from qoe_cli.report.group_words import shows_differences
from qoe_cli.results.run import StoredRun
from qoe_cli.support import limits

# Stored tables, by the names of their files.
RESULTS = {
    "participant_errors": "participants",
    "own_scales": "scales",
    "axes": "axes",
    "group_maps": "group_maps",
    "kind_maps": "kind_maps",
    "moved_items": "moved_items",
    "geometries": "geometries",
    "response_biases": "response_biases",
}
DIAGNOSTICS = {
    "item_errors": "items",
    "restarts": "restarts",
    "dimension_curve": "dimensions",
    "learning_curve": "curves",
    "axis_reliability": "axis_reliability",
    "fit_by_kind": "blocks",
    "shepard": "shepard",
}
WORKED_OUT = (
    "embedding distances similarities intervals item_intervals bootstrap_ranks scale group_differences group_distances "
    "branches clusters traits separation"
)
NAMES = (*(f"{name}.csv" for name in [*WORKED_OUT.split(), *RESULTS, *DIAGNOSTICS]), "tree.nwk")


def files(run: StoredRun, with_diagnostics: bool, n_clusters: int | None) -> dict[str, Iterable[bytes]]:
    stored = RESULTS | (DIAGNOSTICS if with_diagnostics else {})
    tables = _worked_out(run) | {name: run.tables[kind] for name, kind in stored.items() if kind in run.tables}
    if "replicates" in run.tables and (with_diagnostics or run.row["finds_rank"]):
        tables["bootstrap_ranks"] = run.ranks().reset_index()
    newick: dict[str, Iterable[bytes]] = {}
    if "branches" in run.tables or n_clusters:
        tree = run.tree()
        newick["tree.nwk"] = [tree.newick().encode()]
        tables["branches"] = tree.table().assign(items=lambda table: table["items"].map("|".join))
        tables |= (
            {"clusters": tree.cut(n_clusters).reset_index()} if n_clusters or run.row["space"] == "clusters" else {}
        )
    return {f"{name}.csv": csv_pieces(table) for name, table in tables.items()} | newick


def _worked_out(run: StoredRun) -> dict[str, pd.DataFrame]:
    """Tables of all pairs are left out past the limit on their items."""
    found, pairs_fit = {"embedding": run.coordinates().reset_index()}, len(run.z) <= limits.ITEMS_IN_MATRIX
    if run.space.needs_levels:
        found["scale"] = run.scale().reset_index()
    if shows_differences(run):
        found["group_differences"] = run.groups().differences()
    if shows_differences(run) and not run.space.needs_levels:
        found["group_distances"] = run.group_distances()
    if "separations" in run.tables:
        found["separation"] = run.groups().separation()
    if "traits" in run.tables:
        found["traits"] = run.traits()
    if pairs_fit and run.space.is_similarity:
        found["similarities"] = run.similarities().reset_index(allow_duplicates=True)
    elif pairs_fit:
        found["distances"] = run.distances().reset_index(allow_duplicates=True)
    if "replicates" in run.tables:
        found["item_intervals"] = run.item_intervals().reset_index()
        found |= {"intervals": run.intervals()} if pairs_fit else {}
    return found
