"""The maps of groups and of kinds of people, side by side."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from qoe_cli.report import maps, people
from qoe_cli.report.axis_names import axis_names
from qoe_cli.report.colourings import colouring
from qoe_cli.report.figures import panels
from qoe_cli.report.group_words import moved_items, people_by_kind
from qoe_cli.report.names import add_names
from qoe_cli.report.projection import Plane, axes_of, on_axes, require_axes
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.support.errors import InputError

PANELS_IN_A_ROW = 3
# It may change a figure's size and title, which must be final before names are placed.
Adjust = Callable[[Figure], Figure]
Shown = tuple[int, int] | None  # two axes, from 0


def groups(run: StoredRun, adjusted: Adjust = lambda figure: figure, shown: Shown = None) -> Figure:
    """Each group's scale or map. An arrow leads to a moved item from where the first group has it."""
    if "scales" in run.tables and run.tables["scales"].group.notna().any():
        return adjusted(people.scales(run, "group"))
    differ_in, weights = run.row["groups_differ_in"] or [], run.compared_groups
    has_plain_weights = weights and weights.has_weights and run.space.n_axes(run.row["dim"]) == run.z.shape[1]
    # A boundary between labels that widens is no stretch, though a stretch may take up a part of it.
    labels_part = weights and weights.separations is not None and weights.separation().p.min() < SIGNIFICANT
    if weights and has_plain_weights and not (labels_part or {"items", "many_items"} & set(differ_in)):
        stretched = {name: run.z * own.to_numpy() for name, own in weights.mean_weights().iterrows()}
        return _panels(run, {str(name): z / z.std() for name, z in stretched.items()}, adjusted, shown)
    if not (own := run.maps_by("group")):
        raise InputError("This run compares no groups. That takes a group column, with two or more people in each.")
    return _panels(run, own, adjusted, shown, np.isin(run.items, moved_items(run)))


def kinds(run: StoredRun, adjusted: Adjust = lambda figure: figure, shown: Shown = None) -> Figure:
    """The map of each kind of people, turned to face the largest kind's."""
    if not (own := run.maps_by("kind")):
        raise InputError("This run found no kinds of people. participants=mixture and auto look for them.")
    sizes = people_by_kind(run.tables["participants"]).map(len)
    titled = {f"kind {kind} ({sizes.get(kind, 0)} people)": run.space.align(z, run.z) for kind, z in own.items()}
    return _panels(run, titled, adjusted, shown)


def _panels(
    run: StoredRun, by_title: dict[str, np.ndarray], adjusted: Adjust, asked: Shown, is_moved: np.ndarray | None = None
) -> Figure:
    """By default, on the two axes where the maps differ most. A line gets the run's own order as its height."""
    run.require_structure()
    points = on_axes(run, np.array(list(by_title.values())))[..., : run.row["rank"]]
    require_axes(run, asked or ())
    shown = list(asked or np.sort(np.argsort(-points.var(axis=0).sum(axis=0), kind="stable")[:2]))
    points, titles = points[..., shown], [axis_names(run)[axis] for axis in shown]
    if is_line := len(shown) == 1:
        height = axes_of(run)[:, 0].argsort().argsort() + 1
        points, titles = np.dstack([points, np.tile(height, (len(points), 1))]), [*titles, "order in the shared map"]
    figure, every = panels(len(points), (5, 4.6), PANELS_IN_A_ROW, sharex=True, sharey=True)
    for axes, title, own in zip(every, by_title, points, strict=False):
        maps.draw_points(axes, colouring(run), Plane(own, (titles[0], titles[1]), []))
        axes.set(title=title, aspect="auto" if is_line else "equal")
        axes.margins(0.15)
        if (legend := axes.get_legend()) and axes is not every[-1]:
            legend.remove()
        if is_moved is not None and axes is not every[0]:
            maps.draw_moves(axes, points[0, is_moved], own[is_moved])
    adjusted(figure)
    for axes, own in zip(every, points, strict=False):
        add_names(axes, run.items, own)
    return figure
