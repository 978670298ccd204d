"""One HTML page that needs no other file and no network."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from qoe_cli.report import (
    compared,
    effect_words,
    explorer,
    geometries,
    geometry_words,
    group_words,
    groups,
    methods,
    people,
    plots,
    summary,
    words,
)
from qoe_cli.report.axis_names import axis_names
from qoe_cli.report.figures import for_a_phone, rendered, style
from qoe_cli.report.problems import Problem, how_to_exclude, problems
from qoe_cli.report.projection import axis_ends
from qoe_cli.results.people import ERRORS_ABOVE_CHANCE, ERRORS_BELOW_CHANCE, SPREADS_TO_STAND_OUT, VERDICTS
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.uncertainty import REPLICATED
from qoe_cli.support.errors import InputError

TEMPLATES = Path(__file__).with_name("web")
PAIRS_SHOWN = 15
AXES_SHOWN = 6
ITEMS_AT_AN_END = 5
# The heading and the format of each column, for those that a table has.
COLUMNS = {
    "group": ("Group", ""),
    "kind": ("Kind", "d"),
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
THRESHOLDS = {
    "no better than chance": f"Their error is {SPREADS_TO_STAND_OUT} standard errors above the median person's, and "
    f"less than {ERRORS_ABOVE_CHANCE:g} below chance. Or nine in ten of their answers are on one side.",
    "answering in reverse": f"Their error is {ERRORS_BELOW_CHANCE:g} standard errors above chance, and nearer to the "
    "mirror image of the median person's than to chance.",
    "fitted worse": f"Even with their own weights, their error is {SPREADS_TO_STAND_OUT} SD above the median.",
    "different": "The shared map fits them that much worse, but their own weights or their own map fit them well.",
}


def render(run: StoredRun) -> str:
    every_item, run = run.tables.get("items"), run.placed
    row, tables = run.row, run.tables
    if every_item is not None:
        every_item = every_item.merge(tables["embeddings"][["item", "label"]], how="left")
    is_scale, has_groups = run.space.needs_levels, group_words.shows_differences(run)
    has_map, features = bool(row["rank"]) and not (is_scale or row["obstacle"]), compared.with_item_file(run)
    scene, moved = None, group_words.moved_items(run)
    if has_map:
        directions = features.directions if features else pd.DataFrame({"feature": [], "r2": [], "p": []})
        scene = explorer.scene(run, compared.arrows(directions), list(directions.feature))
    paragraphs, concerns = summary.paragraphs(run), summary.concerns(run)
    told = [*(sentence for each in paragraphs for sentence in each), *concerns]
    names = axis_names(run) if has_map else []
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("page.html").render(
        row=row,
        level=f"{100 * run.level:g}%",
        axis_names=names,
        title=words.data_name(row),
        headline=summary.headline(run),
        findings=[" ".join(map(summary.without_commands, each)) for each in paragraphs],
        concerns=list(map(summary.without_commands, concerns)),
        advice=how_to_exclude(run) + [each for each in told if summary.without_commands(each) != each],
        scene=scene,
        images=dict(zip(run.items, explorer.images(run), strict=True)),
        scale=run.scale().reset_index().to_dict("records") if is_scale else [],
        has_regions="replicates" in tables,
        axes=_records(tables["axes"]) if "axes" in tables else [],
        ends=axis_ends(run, AXES_SHOWN, ITEMS_AT_AN_END),
        features=features,
        about_geometry=geometry_words.verdict(run),
        geometries=_records(tables["geometries"]) if "geometries" in tables else [],
        about_tree=geometry_words.of_tree(run),
        is_a_tree=run.is_a_tree,
        about_asymmetry=geometry_words.asymmetry(run),
        dimension=[row["obstacle"]] if row["obstacle"] else words.dimension(row) + words.quaternions(row),
        ranks=run.ranks().to_dict() if "replicates" in tables and row["finds_rank"] else {},
        group_axes=_records(run.groups().differences()) if has_groups else [],
        group_pairs=_records(run.group_distances().head(PAIRS_SHOWN)) if has_groups and not is_scale else [],
        about_groups=list(map(summary.without_commands, effect_words.how_groups_differ(run))),
        about_traits=effect_words.how_traits_matter(run),
        traits=_records(run.traits().dropna()) if "traits" in tables else [],
        moved=_records(tables["moved_items"][tables["moved_items"].item.isin(moved)]) if moved else [],
        axis_reliability=_records(tables["axis_reliability"]) if "axis_reliability" in tables else [],
        reliability=words.reliability(row),
        people=_listed(tables["participants"], problems(run)) if "participants" in tables else None,
        about_people=_about_people(run, names) if "participants" in tables else [],
        replicated=REPLICATED,
        thresholds=THRESHOLDS,
        items=None if every_item is None else _listed(every_item),
        blocks=_records(tables["blocks"]) if "blocks" in tables else [],
        figures=_figures(run),
        fit=words.fitted(row),
        restarts=_records(tables["restarts"]) if "restarts" in tables else [],
        methods=methods.paragraphs(run),
        references=methods.references(run),
    )


def _about_people(run: StoredRun, names: list[str]) -> list[str]:
    table = run.tables["participants"]
    sentences = group_words.how_people_differ(run.row) + group_words.who_is_of_which_kind(table, len(table))
    if run.row["participants_supported"] == "weights" and names:
        sentences += group_words.who_weighs_differently(table, names)
    return sentences + (group_words.who_stands_out(table) if "verdict" in table else [])


def _figures(run: StoredRun) -> dict[str, list[str]]:
    """Each as it is for a page, and for a phone."""

    def tree(run: StoredRun) -> Figure:
        return geometries.tree(run, images=any(explorer.images(run)))

    drawings = [
        plots.dimension,
        plots.scale,
        plots.shepard,
        plots.learning,
        people.participants,
        people.weights,
        people.traits,
        groups.groups,
        groups.kinds,
        geometries.geometries,
        geometries.asymmetry,
        tree,
    ]
    if not run.space.needs_levels and "dimensions" not in run.tables:
        drawings.append(plots.spectrum)
    figures = {}
    with style():
        for draw in drawings:
            # Each refuses a run that has nothing for it to draw.
            with suppress(InputError):
                wide = draw(run)
                with for_a_phone():
                    narrow = draw(run)
                figures[draw.__name__] = [explorer.address(rendered(each, "svg"), "svg+xml") for each in (wide, narrow)]
    return figures


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _listed(errors: pd.DataFrame, named: Sequence[Problem] = ()) -> dict[str, Any]:
    """Every participant or item. Those that stand out or that a warning names come first, and then the worst."""
    own = errors.iloc[:, 0].map(lambda name: [each.in_short for each in named if name in each.names])
    errors = errors.assign(problems=own, is_flagged=errors.stands_out | (own.map(len) > 0))
    ordered = errors.sort_values(["is_flagged", "error"], ascending=False)
    weights = {key: (f"Axis {int(key[1:]) + 1}", ".2f") for key in errors.filter(regex=r"^w\d+$")}
    columns = COLUMNS | weights
    keys = [key for key in columns if key in ordered and ordered[key].notna().any()]
    rows = []
    for each in _records(ordered):
        verdict = VERDICTS.get(each.get("verdict", ""), "")
        remarks = [verdict] * (not any(verdict in problem for problem in each["problems"])) + each["problems"]
        cells = [(each[key], "-" if each[key] is None else format(each[key], columns[key][1])) for key in keys]
        rows.append(
            {
                "name": each[errors.columns[0]],
                "cells": cells,
                "remark": ": ".join(
                    filter(None, ["stands out" * each["stands_out"], "; ".join(filter(None, remarks))])
                ),
                "stands_out": each["is_flagged"],
            }
        )
    return {"columns": {key: columns[key] for key in keys}, "rows": rows, "median": errors.error.median()}
