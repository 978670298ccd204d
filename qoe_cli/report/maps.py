"""The labelled map of one run."""

import warnings

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.patches import Circle
from matplotlib.transforms import Bbox

from qoe_cli.report.figures import look
from qoe_cli.report.projection import Plane
from qoe_cli.report.words import data_name
from qoe_cli.results.run import Run
from qoe_cli.results.uncertainty import LEVEL

MOST_NAMES = 300
MOST_CLASSES = 24
LONGEST_NAME = 28
# Where a name may go: its offset in points, and its alignment.
PLACES = (
    (4, 0, "left", "center"),
    (-4, 0, "right", "center"),
    (0, 4, "center", "bottom"),
    (0, -4, "center", "top"),
)


def classes(run: Run) -> dict[str, np.ndarray]:
    """The items of each label, the commonest first. One empty name stands for no labels at all."""
    labels = run.tables["embeddings"]["label"]
    if labels.isna().all():
        return {"": np.arange(len(labels))}
    common = labels.value_counts().index[:MOST_CLASSES]
    members = {name: np.flatnonzero(labels == name) for name in common}
    rest = np.flatnonzero(~labels.isin(common))
    return members | ({"(no label)" if labels[rest].isna().all() else "(the rest)": rest} if len(rest) else {})


def draw_points(axes: Axes, run: Run, plane: Plane) -> None:
    groups, dots = classes(run), []
    for series, members in enumerate(groups.values()):
        x, y = plane.points[members].T
        dots.append(axes.scatter(x, y, s=18 if len(run.z) < 1000 else 3, linewidths=0, **look(series)))
        if plane.regions:
            colour, outlines = look(series)["color"], [plane.regions[item] for item in members]
            axes.add_collection(
                PolyCollection(outlines, facecolors=[(colour, 0.12)], edgecolors=[(colour, 0.5)], zorder=0)
            )
    if "" not in groups:
        axes.legend(
            dots,
            [name[:LONGEST_NAME] for name in groups],
            loc="upper left",
            bbox_to_anchor=(1, 1),
            fontsize=8,
        )
    axes.set(xlabel=plane.titles[0], ylabel=plane.titles[1])


def draw_map(axes: Axes, run: Run, plane: Plane) -> None:
    draw_points(axes, run, plane)
    if plane.is_disk:
        axes.add_patch(Circle((0, 0), 1, fill=False, color="grey"))
    notes = []
    if plane.is_disk:
        notes.append("Poincaré disk")
    if plane.regions:
        notes.append(f"{LEVEL:.0%} bootstrap regions")
    if run.row["has_structure"] is False:
        notes.append("no structure was found: this map means nothing")
    title = ", ".join([data_name(run.row), run.row["space"], f"dim {run.row['dim']}", *notes])
    axes.set_title(title)
    axes.margins(0.02 if plane.is_disk else 0.1)
    if not plane.is_line:
        axes.set_aspect("equal", adjustable="datalim")


def add_names(axes: Axes, names: list[str], points: np.ndarray) -> None:
    """As many as fit without overlapping, the outermost first. Call it once the layout is final."""
    with warnings.catch_warnings(action="ignore"):
        surface = FigureCanvasAgg(axes.figure)  # type: ignore[arg-type]
        surface.draw()
        renderer, frame = surface.get_renderer(), axes.get_window_extent()
        dots = [Bbox([centre - 3, centre + 3]) for centre in axes.transData.transform(points[:MOST_NAMES])]
        taken = dots if len(points) <= MOST_NAMES else []
        for item in np.argsort(-np.linalg.norm(points - points.mean(axis=0), axis=1))[:MOST_NAMES]:
            name = " ".join(names[item].split())
            name = name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
            for x, y, across, up in PLACES:
                size = 9 if len(names) <= 40 else 7
                text = axes.annotate(
                    name, points[item], (x, y), textcoords="offset points", ha=across, va=up, size=size
                )
                text.set_in_layout(False)
                box = text.get_window_extent(renderer)
                if not box.count_overlaps(taken) and frame.containsx(box.x0) and frame.containsx(box.x1):
                    taken.append(box.padded(1))
                    break
                text.remove()
