"""The map of one run as a static figure."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patches import Circle
from PIL import Image

from qoe_cli.report.colourings import Colouring, colouring
from qoe_cli.report.figures import look
from qoe_cli.report.names import LONGEST_IN_LEGEND, shortened
from qoe_cli.report.projection import Plane, moves
from qoe_cli.report.words import data_name
from qoe_cli.results.run import StoredRun
from qoe_cli.support.errors import InputError

FEW_ITEMS, MANY_ITEMS = 40, 1000
IMAGE_COVER = 0.22  # the share of the figure that all images would fill side by side
SMALLEST_IMAGE, LARGEST_IMAGE = 8, 40  # points
SHORTEST_ARROW = 0.15  # of a full one. A shorter arrow points out of the plane


def draw_points(axes: Axes, colours: Colouring, plane: Plane) -> np.ndarray:
    """It returns each item's colour."""
    from matplotlib import colormaps, rcParams
    from matplotlib.colors import to_rgba

    x, y = plane.points.T
    size, painted = (
        2.2 * rcParams["font.size"] if len(plane.points) < MANY_ITEMS else 4,
        np.zeros((len(plane.points), 4)),
    )
    if colours.numbers is not None:
        ramp = colormaps["viridis"].with_extremes(bad="0.75")
        dots = axes.scatter(x, y, size, colours.numbers, cmap=ramp, plotnonfinite=True, linewidths=0)
        axes.figure.colorbar(dots, ax=axes, label=shortened(colours.name), shrink=0.7)
        painted = dots.to_rgba(colours.numbers)
    else:
        handles = []
        for series, members in enumerate(colours.classes.values()):
            handles.append(axes.scatter(x[members], y[members], size, linewidths=0, **look(series)))
            painted[members] = to_rgba(look(series)["color"])
        if "" not in colours.classes:
            title = None if colours.name == "label" else shortened(colours.name)
            names = [shortened(name, LONGEST_IN_LEGEND) for name in colours.classes]
            axes.legend(
                handles, names, title=title, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", handletextpad=0
            )
    if plane.regions:
        fills, edges = (painted * [1, 1, 1, opacity] for opacity in (0.12, 0.5))
        axes.add_collection(PolyCollection(plane.regions, facecolors=fills, edgecolors=edges, zorder=0))
    axes.set(xlabel=plane.titles[0], ylabel=plane.titles[1])
    return painted


def draw_map(axes: Axes, run: StoredRun, plane: Plane, colours: Colouring | None = None) -> np.ndarray:
    """It returns each item's colour."""
    painted = draw_points(axes, colours or colouring(run), plane)
    parts = [data_name(run.row), run.space_keys["space"], f"dim {run.row['dim']}"]
    if plane.is_disk:
        axes.add_patch(Circle((0, 0), 1, fill=False, color="grey"))
        parts.append("Poincaré disk")
    if plane.regions:
        # Not in the title, which a paper replaces.
        what = "Bars are {:.0%} bootstrap intervals." if plane.is_line else "Shaded areas are {:.0%} bootstrap regions."
        axes.figure.supxlabel(what.format(run.level), size="small", color="0.35")
    if plane.basis is not None and (moved := moves(run)):
        items, labels, *ends = zip(*moved, strict=True)
        on_plane = [np.array(each) @ plane.basis for each in ends]
        heights = [plane.points[list(items), 1]] if plane.is_line else []
        draw_moves(axes, np.column_stack([on_plane[0], *heights]), np.column_stack([on_plane[1], *heights]))
        parts.append(f"arrows from group {', '.join(dict.fromkeys(labels))}")
    axes.set_title(with_warning(", ".join(parts), run), wrap=True)
    axes.margins(0.02 if plane.is_disk else 0.14 if plane.basis is not None or not plane.is_line else 0.05)
    if not plane.is_line:
        axes.set_aspect("equal", adjustable="datalim")
    return painted


def with_warning(title: str, run: StoredRun) -> str:
    if run.row["has_structure"] is False:
        return f"{title}\nno structure was found: this map means nothing".strip()
    return title


def draw_images(
    axes: Axes, run: StoredRun, plane: Plane, frames: np.ndarray | None, side: float | None = None
) -> np.ndarray:
    """With a frame of these colours round each, and a `side` in points. It returns which items have an image."""
    pngs = list(run.tables["thumbnails"].png) if "thumbnails" in run.tables else []
    if not any(pngs):
        raise InputError("This run has no images. Fit it with a dataset.item_file that has an image column.")
    area = axes.figure.bbox.width * axes.figure.bbox.height * (72 / axes.figure.dpi) ** 2
    side = side or np.clip(np.sqrt(IMAGE_COVER * area / len(pngs)), SMALLEST_IMAGE, LARGEST_IMAGE)
    for item in np.flatnonzero(list(map(bool, pngs))):
        picture = Image.open(io.BytesIO(pngs[item]))
        image = OffsetImage(np.asarray(picture), zoom=side / max(picture.size))
        frame = {"edgecolor": "none" if frames is None else frames[item], "linewidth": 1.5}
        axes.add_artist(AnnotationBbox(image, plane.points[item], pad=0.05, bboxprops=frame)).set_in_layout(False)
    return np.array(list(map(bool, pngs)))


def draw_arrows(axes: Axes, plane: Plane, arrows: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """From the centre. An arrow of length 1 reaches as far as the farthest item. It returns their tips."""
    centre, tips = plane.points.mean(axis=0), {}
    reach = np.abs(plane.points - centre).max(axis=0)
    for name, arrow in arrows.items():
        part = np.array([arrow[0], 0]) if plane.is_line else arrow @ plane.basis
        if np.linalg.norm(part) >= SHORTEST_ARROW:
            tips[name] = centre + part * (reach[0] if plane.is_line else reach.max())
            style = {"arrowstyle": "-|>", "color": "0.25", "linewidth": 1.2, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", tips[name], centre, arrowprops=style, zorder=4)
            axes.update_datalim([tips[name]])
    axes.autoscale_view()
    return tips


def draw_moves(axes: Axes, starts: np.ndarray, ends: np.ndarray) -> None:
    for start, end in zip(starts, ends, strict=True):
        style = {"arrowstyle": "-|>", "color": "#D55E00", "linewidth": 1.4, "shrinkA": 0, "shrinkB": 2}
        axes.annotate("", end, start, arrowprops=style, zorder=4)
        axes.update_datalim([start, end])
    axes.autoscale_view()
