"""Figures of how people and groups differ."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from qoe_cli.errors import InputError
from qoe_cli.report import maps
from qoe_cli.report.colourings import colouring
from qoe_cli.report.figures import canvas, look
from qoe_cli.report.names import add_names
from qoe_cli.report.projection import Plane
from qoe_cli.results.run import Run

PANELS_IN_A_ROW = 3
LONGEST_LEGEND = 16
WIDE_RANGE = 4  # the highest weight over the lowest


def participants(run: Run) -> Figure:
    """Each person's weights as a line across the axes, or their own scale."""
    if "scales" in run.tables:
        return _scales(run, "participant")
    people = run.tables.get("participants")
    if people is None or "w0" not in people:
        raise InputError(
            "This run has no weights or scales for its participants. "
            "That takes several of them, and participants=weights or space=scale."
        )
    figure, people = canvas(7.2), people[people.train_votes > 0]
    axes, handles = figure.subplots(), {}
    for series, (group, members) in enumerate(people.groupby(people.group.fillna("everybody"))):
        weights = members.filter(regex=r"^w\d+$").to_numpy()
        places, colour = np.arange(1, weights.shape[1] + 1), look(series)["color"]
        for own, stands_out in zip(weights, members.stands_out, strict=True):
            axes.plot(places, own, ":" if stands_out else "-", color=colour, alpha=0.6, linewidth=0.8, marker=".")
        # As in the comparison of groups, the mean leaves out those who stand out.
        mean = np.exp(np.log(members[~members.stands_out].filter(regex=r"^w\d+$")).mean())
        [handles[group]] = axes.plot(places, mean, linewidth=2.5, **look(series))
    axes.set(xlabel="axis", ylabel="weight (1 is the average person's)", xticks=places)
    axes.set_yscale("log", base=2)
    low, high = axes.get_ylim()
    # Where people hardly differ, there may be no round number but 1 in view.
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)) if high > WIDE_RANGE * low else MaxNLocator(5))
    axes.yaxis.set_major_formatter("{x:g}")
    dotted = "; dotted people stand out" if people.stands_out.any() else ""
    axes.set_title(f"Thin lines are people, and thick lines are means{dotted}", size=10)
    axes.legend(handles.values(), handles.keys(), loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def groups(run: Run, adjusted: Callable[[Figure], Figure] = lambda figure: figure) -> Figure:
    """Each group's map on the same two axes, those on which the groups differ most, or each group's scale.

    `adjusted` may change the figure's size and title, which must be final before names are placed.
    """
    if "scales" in run.tables and run.tables["scales"].group.notna().any():
        return adjusted(_scales(run, "group"))
    weights = run.groups().mean_weights()
    if run.space.n_axes(run.row["dim"]) != run.z.shape[1] or run.z.shape[1] < 2:
        raise InputError("Maps of groups need two or more Euclidean axes. qoe plot participants draws the weights.")
    shown = np.sort(np.argsort(-np.ptp(weights.to_numpy(), axis=0) * run.z.std(axis=0))[:2])
    n_columns, n_rows = min(len(weights), PANELS_IN_A_ROW), -(-len(weights) // PANELS_IN_A_ROW)
    figure = canvas(5 * n_columns, 4.6 * n_rows)
    panels = list(figure.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False).flat)
    stretched = [run.z * own / np.sqrt(((run.z * own) ** 2).mean()) for own in weights.to_numpy()]
    for axes, name, points in zip(panels, weights.index, stretched, strict=False):
        maps.draw_points(
            axes, colouring(run), Plane(points[:, shown], (f"axis {shown[0] + 1}", f"axis {shown[1] + 1}"), [])
        )
        axes.set(title=name, aspect="equal")
        axes.margins(0.15)
    for axes in panels[len(weights) :]:
        axes.remove()
    adjusted(figure)
    for axes, points in zip(panels, stretched, strict=False):
        add_names(axes, run.items, points[:, shown])
    return figure


def _scales(run: Run, by: str) -> Figure:
    scales = run.tables["scales"].merge(run.scale()[["level"]], on="item").sort_values("level")
    scales = scales[scales.participant.isna() == (by == "group")].fillna({"participant": "", "group": ""})
    people = run.tables.get("participants")
    flagged = set() if people is None else set(people.participant[people.stands_out])
    if by == "group" and run.row["group_p"] is not None:
        # The means that the groups are compared by, which leave out those who stand out.
        means = run.groups().features.groupby("group").mean().stack()
        scales = scales.assign(scale=means.reindex(pd.MultiIndex.from_frame(scales[["group", "item"]])).to_numpy())
    figure, handles = canvas(7.2), {}
    axes = figure.subplots()
    # Observers take the colour of their group, if they have one.
    series_by = "group" if scales.group.any() else "participant"
    for series, (name, members) in enumerate(scales.groupby(series_by)):
        for observer, own in members.groupby("participant"):
            line = ":" if observer in flagged else "-"
            [handles[name]] = axes.plot(own.level, own.scale, linestyle=line, markersize=4, linewidth=1, **look(series))
    axes.set(xlabel="physical level", ylabel="perceived scale")
    if flagged and by == "participant":
        axes.set_title("Dotted observers stand out", size=10)
    if len(handles) <= LONGEST_LEGEND:
        axes.legend(handles.values(), handles.keys(), title=series_by, loc="upper left", bbox_to_anchor=(1, 1))
    return figure
