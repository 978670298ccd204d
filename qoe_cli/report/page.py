"""One HTML page that needs no other file and no network."""

import base64
import html
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from qoe_cli.errors import InputError
from qoe_cli.report import methods, people, plots, words
from qoe_cli.report.figures import COLOURS, rendered, style
from qoe_cli.report.maps import classes
from qoe_cli.report.projection import Plane, axis_ends, principal_plane
from qoe_cli.results.people import VERDICTS
from qoe_cli.results.run import Run

SYMBOLS = (
    "circle",
    "square",
    "diamond",
    "triangle-up",
    "triangle-down",
    "triangle-left",
    "triangle-right",
    "cross",
    "x",
)
UNIT_CIRCLE = {"type": "circle", "x0": -1, "x1": 1, "y0": -1, "y1": 1, "line": {"color": "grey"}}
MOST_NAMES_ON_MAP = 40
WORST_SHOWN, MOST_PEOPLE_SHOWN = 15, 300
CONDUCT_TITLES = {
    "group": "Group",
    "trials": "Trials",
    "catch_accuracy": "Catch trials right",
    "median_rt": "Median time",
    "side_bias": "Side bias",
    "lapse": "Lapse",
}
AXES_SHOWN = 6
ITEMS_AT_AN_END = 5


def render(run: Run) -> str:
    row, tables = run.row, run.tables
    is_scale = run.space.needs_levels
    has_map = bool(row["rank"]) and not is_scale
    thumbnails = tables.get("thumbnails", pd.DataFrame({"item": [], "png": []}))
    images = {name: _address(png, "png") for name, png in zip(thumbnails["item"], thumbnails.png, strict=True) if png}
    wanted = {
        "dimension": "dimensions" in tables,
        "spectrum": has_map,
        "scale": is_scale,
        "learning": "curves" in tables,
    }
    with style():
        figures = {
            name: _address(rendered(getattr(plots, name)(run), "svg"), "svg+xml") for name in wanted if wanted[name]
        }
        figures |= _figures_of_people(run)

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("page.html").render(
        row=row,
        title=words.data_name(row),
        verdicts=VERDICTS,
        axes=_records(tables["axes"]) if "axes" in tables else [],
        group_axes=_records(run.groups().differences()) if row["group_p"] is not None else [],
        group_pairs=_records(run.group_distances().head(WORST_SHOWN))
        if row["group_p"] is not None and not is_scale
        else [],
        findings=words.findings(run),
        scale=run.scale().reset_index().to_dict("records") if is_scale else [],
        fit=words.fitted(row) + words.errors(row),
        dimension=words.dimension(row),
        ranks=run.ranks().to_dict() if "replicates" in tables and row["finds_rank"] else {},
        has_regions="replicates" in tables,
        figures=figures,
        map=_map(run, principal_plane(run)) if has_map else None,
        names=run.items,
        images=[images.get(name) for name in run.items],
        place={name: number for number, name in enumerate(run.items)},
        ends=axis_ends(run, AXES_SHOWN, ITEMS_AT_AN_END),
        worst={kind: _worst(tables[kind]) for kind in ("participants", "items") if kind in tables and row["rank"]},
        restarts=_records(tables["restarts"]) if "restarts" in tables else [],
        methods=methods.paragraph(run),
        plotly=get_plotlyjs() if has_map else "",
    )


def _figures_of_people(run: Run) -> dict[str, str]:
    figures = {}
    for draw in (people.participants, people.groups):
        # Each refuses a run that has nothing for it to draw.
        with suppress(InputError):
            figures[draw.__name__] = _address(rendered(draw(run), "svg"), "svg+xml")
    return figures


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.replace({np.nan: None}).to_dict("records")


def _map(run: Run, plane: Plane) -> dict[str, Any]:
    """Plotly reads its text as HTML, so every name is escaped."""
    groups, traces = classes(run), []
    for series, (label, members) in enumerate(groups.items()):
        colour, shared = COLOURS[series % len(COLOURS)], {"legendgroup": str(series), "type": "scatter"}
        if plane.regions:
            x, y = (
                [value for item in members for value in [*plane.regions[item][:, axis].round(4).tolist(), None]]
                for axis in (0, 1)
            )
            shading = {
                "fill": "toself",
                "opacity": 0.25,
                "line": {"color": colour, "width": 3 if plane.is_line else 1},
            }
            traces.append(
                shared | shading | {"x": x, "y": y, "mode": "lines", "hoverinfo": "skip", "showlegend": False}
            )
        traces.append(
            shared
            | {
                "x": plane.points[members, 0].tolist(),
                "y": plane.points[members, 1].tolist(),
                "name": html.escape(label, quote=False),
                "text": [html.escape(run.items[item], quote=False) for item in members],
                "customdata": members.tolist(),
                "mode": "markers+text" if len(run.z) <= MOST_NAMES_ON_MAP else "markers",
                "textposition": "top center",
                "cliponaxis": False,
                "hoverinfo": "text",
                "marker": {
                    "color": colour,
                    "symbol": SYMBOLS[series % len(SYMBOLS)],
                    "size": 9 if len(run.z) < 1000 else 4,
                },
            }
        )
    layout = {
        "xaxis": {"title": {"text": plane.titles[0]}, "zeroline": False},
        "yaxis": {
            "title": {"text": plane.titles[1]},
            "zeroline": False,
            "scaleanchor": False if plane.is_line else "x",
        },
        "shapes": [UNIT_CIRCLE] if plane.is_disk else [],
        "showlegend": "" not in groups,
        "hovermode": "closest",
        "margin": {"t": 30, "r": 30, "b": 50, "l": 60},
    }
    return {
        "data": traces,
        "layout": layout,
        "config": {"displaylogo": False, "showSendToCloud": False, "responsive": True},
    }


def _worst(errors: pd.DataFrame) -> dict[str, Any]:
    ordered = errors.set_axis(["name", *errors.columns[1:]], axis=1).sort_values(
        ["stands_out", "error"], ascending=False
    )
    shown = ordered.head(MOST_PEOPLE_SHOWN if "participant" in errors else WORST_SHOWN)
    extras = {key: title for key, title in CONDUCT_TITLES.items() if key in shown and shown[key].notna().any()}
    return {"count": len(errors), "median": errors.error.median(), "rows": _records(shown), "extras": extras}


def _address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
