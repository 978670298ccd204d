"""One HTML page that needs no other file and no network."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from qoe_cli.errors import InputError
from qoe_cli.report import compared, explorer, methods, people, plots, summary, words
from qoe_cli.report.figures import rendered, style
from qoe_cli.report.projection import axis_ends
from qoe_cli.results.people import VERDICTS
from qoe_cli.results.run import Run

TEMPLATES = Path(__file__).with_name("web")
PAIRS_SHOWN = 15
AXES_SHOWN = 6
ITEMS_AT_AN_END = 5
# The heading and the format of each column, for those that a table has.
COLUMNS = {
    "group": ("Group", ""),
    "label": ("Label", ""),
    "trials": ("Trials", ",d"),
    "votes": ("Votes", ",d"),
    "error": ("Error", ".1%"),
    "test_error": ("Held-out error", ".1%"),
    "catch_accuracy": ("Catch trials right", ".0%"),
    "median_rt": ("Median time", ",.6g"),
    "side_bias": ("Side bias", "+.2f"),
    "lapse": ("Lapse", ".0%"),
}


def render(run: Run) -> str:
    every_item, run = run.tables.get("items"), run.placed
    row, tables = run.row, run.tables
    if every_item is not None:
        every_item = every_item.merge(tables["embeddings"][["item", "label"]], how="left")
    is_scale, has_groups = run.space.needs_levels, row["group_p"] is not None
    has_map, features = bool(row["rank"]) and not (is_scale or row["obstacle"]), compared.with_item_file(run)
    scene = None
    if has_map:
        directions = features.directions if features else pd.DataFrame({"feature": [], "r2": [], "p": []})
        scene = explorer.scene(run, compared.arrows(directions), list(directions.feature))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("page.html").render(
        row=row,
        title=words.data_name(row),
        headline=summary.headline(row),
        findings=summary.findings(run),
        concerns=run.interruption + summary.concerns(run) + row["warnings"],
        scene=scene,
        images=dict(zip(run.items, explorer.images(run), strict=True)),
        scale=run.scale().reset_index().to_dict("records") if is_scale else [],
        has_regions="replicates" in tables,
        axes=_records(tables["axes"]) if "axes" in tables else [],
        ends=axis_ends(run, AXES_SHOWN, ITEMS_AT_AN_END),
        features=features,
        dimension=[row["obstacle"]] if row["obstacle"] else words.dimension(row),
        ranks=run.ranks().to_dict() if "replicates" in tables and row["finds_rank"] else {},
        group_axes=_records(run.groups().differences()) if has_groups else [],
        group_pairs=_records(run.group_distances().head(PAIRS_SHOWN)) if has_groups and not is_scale else [],
        people=_listed(tables["participants"]) if "participants" in tables else None,
        items=None if every_item is None else _listed(every_item),
        figures=_figures(run),
        fit=words.fitted(row) + words.errors(row),
        restarts=_records(tables["restarts"]) if "restarts" in tables else [],
        methods=methods.paragraph(run),
    )


def _figures(run: Run) -> dict[str, str]:
    drawings = [plots.dimension, plots.scale, plots.learning, people.participants, people.groups]
    if not run.space.needs_levels and "dimensions" not in run.tables:
        drawings.append(plots.spectrum)
    figures = {}
    with style():
        for draw in drawings:
            # Each refuses a run that has nothing for it to draw.
            with suppress(InputError):
                figures[draw.__name__] = explorer.address(rendered(draw(run), "svg"), "svg+xml")
    return figures


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.replace({np.nan: None}).to_dict("records")


def _listed(errors: pd.DataFrame) -> dict[str, Any]:
    """Every participant or item, with those that stand out or fit worst first."""
    ordered = errors.sort_values(["stands_out", "error"], ascending=False)
    keys = [key for key in COLUMNS if key in ordered and ordered[key].notna().any()]
    rows = []
    for each in _records(ordered):
        remarks = ["stands out" if each["stands_out"] else "", VERDICTS.get(each.get("verdict", ""), "")]
        cells = [(each[key], "-" if each[key] is None else format(each[key], COLUMNS[key][1])) for key in keys]
        rows.append(
            {
                "name": each[errors.columns[0]],
                "cells": cells,
                "remark": ": ".join(filter(None, remarks)),
                "stands_out": each["stands_out"],
            }
        )
    return {"columns": {key: COLUMNS[key] for key in keys}, "rows": rows, "median": errors.error.median()}
