"""Names beside the points of a static map, placed by textalloc so that they cover neither points nor each other."""

import io
import warnings
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.offsetbox import AnnotationBbox

MOST_NAMES = 300
LONGEST_NAME, LONGEST_IN_LEGEND, KEPT_AT_THE_END = 28, 40, 10
MOST_CHARACTERS_IN_LARGE_TYPE = 400
POINT_RADIUS = 3  # points
# The nearest and the farthest that a name may stand from its point, and the gap between names, as shares of the axes.
NEAREST, FARTHEST, GAP = 0.008, 0.22, 0.002
PLACES_TRIED = 600


def shortened(name: str, longest: int = LONGEST_NAME) -> str:
    """On one line. A phrase loses its end, and a file's name its middle, since those often differ only at the end."""
    name = " ".join(name.split())
    if len(name) <= longest:
        return name
    end = "" if " " in name else name[-KEPT_AT_THE_END:]
    return f"{name[: longest - len(end) - 1].rstrip()}…{end}"


def add_names(
    axes: Axes,
    names: list[str],
    points: np.ndarray,
    is_named: np.ndarray | None = None,
    arrow_tips: dict[str, np.ndarray] | None = None,
) -> int:
    """Call it last, since it fixes the layout. It returns how many names found no room."""
    import textalloc

    allocate: Any = textalloc.allocate  # Its annotations refuse values that it documents.

    wanted = np.arange(len(names)) if is_named is None else np.flatnonzero(is_named)
    # Where all may fit, the crowded middle chooses first. Otherwise the outermost items say the most.
    spread = np.linalg.norm(points[wanted] - points.mean(axis=0), axis=1)
    items = wanted[np.argsort(spread if len(wanted) <= MOST_NAMES else -spread)][:MOST_NAMES]
    tips = arrow_tips or {}
    texts, places = [*tips, *(names[item] for item in items)], np.vstack([*tips.values(), points[items]])
    if not texts:
        return 0
    size = 8 if sum(map(len, texts)) <= MOST_CHARACTERS_IN_LARGE_TYPE else 6.5
    # The library prints where it places nothing, and the figure's own rendering warns of missing characters.
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        axes.figure.draw_without_rendering()  # type: ignore[union-attr]
        images = [each.get_window_extent().width / 2 for each in axes.artists if isinstance(each, AnnotationBbox)]
        shafts = [np.array([points.mean(axis=0), tip]).T for tip in tips.values()]
        # The limits must now stay, or the names would move on to each other.
        axes.set(autoscale_on=False, adjustable="box")
        placed, _, labels, lines = allocate(
            axes,
            places[:, 0],
            places[:, 1],
            [shortened(text) for text in texts],
            x_scatter=points[:, 0],
            y_scatter=points[:, 1],
            scatter_sizes=np.full(len(points), max(images, default=POINT_RADIUS * axes.figure.dpi / 72)),
            x_lines=[x for x, _ in shafts] or None,
            y_lines=[y for _, y in shafts] or None,
            textsize=[9] * len(tips) + [size] * len(items),
            fontweight=["bold"] * len(tips) + ["normal"] * len(items),
            margin=GAP,
            min_distance=NEAREST,
            max_distance=FARTHEST,
            nbr_candidates=PLACES_TRIED,
            draw_all=False,
            linecolor="0.6",
            linewidth=0.5,
            va="bottom",
        )
    for artist in filter(None, [*labels, *lines]):
        artist.set_in_layout(False)
    return len(wanted) - sum(place is not None for place in placed[len(tips) :])
