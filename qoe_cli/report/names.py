"""Names on a static map, placed so that each can belong to only one point."""

import warnings
from itertools import product
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.offsetbox import AnnotationBbox

MOST_NAMES, RIVALS = 300, 6
LONGEST_NAME, LONGEST_IN_LEGEND, KEPT_AT_THE_END = 28, 40, 10
MOST_CHARACTERS_IN_LARGE_TYPE = 400
# All in points. A name at the first distance from its marker has no leader line.
POINT_RADIUS, DISTANCES, PADDING = 2.6, (1.0, 8, 13, 19, 27, 37, 50, 66), 0.6
# Without a leader, other points are CLEARANCE farther from a name than its own. Leaders pass other names by ROOM.
CLEARANCE, ROOM = 4.0, 1.5
# What a place costs besides its distance: if another point is nearer than its own, and if it touches something.
ASTRAY, FAULT = 18, 1000
# To the right, to the left, above and below, and then between those.
ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, *np.arange(22.5, 360, 45)])
# A leader has a dot in the middle of its point. It lies over regions, markers and images.
LEADER: dict[str, Any] = {"color": "0.1", "linewidth": 0.6, "marker": "o", "markersize": 1, "markevery": [0]}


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
    insists: bool = False,
) -> int:
    """Call it last, since it fixes the layout. It returns how many names found no room.

    With `insists`, those are drawn all the same, each with a leader line.
    """
    from scipy.spatial.distance import cdist

    is_drawn = np.isfinite(points).all(axis=1)
    wanted = np.flatnonzero(is_drawn if is_named is None else is_named & is_drawn)
    centre, tips = points[is_drawn].mean(axis=0), arrow_tips or {}
    # Where all may fit, the most hemmed in choose first. Otherwise the outermost items say the most.
    if len(wanted) <= MOST_NAMES:
        turns = np.sort(cdist(points[wanted], points[is_drawn]))[:, : RIVALS + 1].sum(axis=1)
    else:
        turns = -np.linalg.norm(points[wanted] - centre, axis=1)
    items = wanted[np.argsort(turns)][: None if insists else MOST_NAMES]
    labels = [(text, tip, "bold") for text, tip in tips.items()] + [
        (names[item], points[item], "normal") for item in items
    ]
    if not labels:
        return 0
    size = min(
        rcParams["font.size"] - 1, 8 if sum(len(each[0]) for each in labels) <= MOST_CHARACTERS_IN_LARGE_TYPE else 6.5
    )
    # The figure's own rendering warns of missing characters.
    with warnings.catch_warnings(action="ignore"):
        board = _Board(axes, points[is_drawn], [(centre, tip) for tip in tips.values()])
        has_room = [
            board.place(shortened(text), at, size, weight, insists or weight == "bold") for text, at, weight in labels
        ]
    return len(wanted) - sum(has_room[len(tips) :])


class _Board:
    """What a map holds so far, in points from the figure's corner. A box is its two corners, and a line its ends."""

    def __init__(self, axes: Axes, points: np.ndarray, shafts: list[tuple[np.ndarray, np.ndarray]]) -> None:
        axes.figure.draw_without_rendering()  # type: ignore[union-attr]
        # The limits and the layout must now stay, or the names would move on to each other.
        axes.set(autoscale_on=False, adjustable="box")
        self.axes, self.unit = axes, axes.figure.dpi / 72
        self.points, self.frame = self._on_page(points), axes.bbox.get_points() / self.unit
        images = [each.get_window_extent().width / 2 for each in axes.artists if isinstance(each, AnnotationBbox)]
        self.radius = max(images, default=POINT_RADIUS * self.unit) / self.unit
        self.boxes, self.lines = np.zeros((0, 2, 2)), self._on_page(np.reshape(shafts, (-1, 2))).reshape(-1, 2, 2)

    def place(self, text: str, at: np.ndarray, size: float, weight: str, insists: bool) -> bool:
        label = self.axes.text(0, 0, text, size=size, weight=weight, ha="center", va="center", in_layout=False)
        half, [own] = np.array(label.get_window_extent().size) / self.unit / 2 + PADDING, self._on_page(at[None])
        gaps, angles = np.array(list(product(DISTANCES, ANGLES))).T
        ways = np.column_stack([np.cos(angles), np.sin(angles)]).round(9)
        ends = own + ways * (self.radius + gaps)[:, None]
        has_leader = gaps > DISTANCES[0]
        # A leader meets the middle of a side, since a corner could as well be that of the next name.
        sides = np.where(np.abs(ways[:, :1]) > 0.5, np.sign(ways) * [1, 0], (ways * 2).clip(-1, 1))
        centres = ends + np.where(has_leader[:, None], sides, np.sign(ways)) * half
        boxes = np.stack([centres - half, centres + half], axis=1)
        leaders = np.stack([np.broadcast_to(own, ends.shape), ends], axis=1)

        others = self.points[(self.points != own).any(axis=1) | (np.cumsum((self.points == own).all(axis=1)) > 1)]
        others = others[(np.abs(others - own) < 2 * half + 2 * self.radius + DISTANCES[-1] + 2 * CLEARANCE).all(axis=1)]
        to_others = np.linalg.norm((np.abs(others - centres[:, None]) - half).clip(0), axis=2)
        is_outside = ((boxes[:, 0] < self.frame[0]) | (boxes[:, 1] > self.frame[1])).any(axis=1)
        overlaps = ((boxes[:, None, 0] < self.boxes[:, 1]) & (boxes[:, None, 1] > self.boxes[:, 0])).all(axis=2)
        # No leader can avoid a point that overlaps its own.
        apart = others[np.linalg.norm(others - own, axis=1) > 1.5 * self.radius]
        markers, room = np.stack([apart - self.radius, apart + self.radius], axis=1), [[-ROOM], [ROOM]]
        nearest, beside = to_others.min(axis=1, initial=np.inf), self.radius + DISTANCES[0]
        # A name at a corner of its point is easily read as that of a point level with it.
        is_close = nearest < beside + CLEARANCE * np.where(~has_leader & ways.all(axis=1), 2, 1)
        faults = (
            10 * is_outside
            + 3 * overlaps.sum(axis=1)
            + (to_others < beside).sum(axis=1)
            + _crossings(self.lines, boxes + room).sum(axis=0)
            + has_leader * _crossings(leaders, np.concatenate([self.boxes + room, markers])).sum(axis=1)
        )
        costs = gaps + ASTRAY * (nearest < self.radius + gaps) + ASTRAY * is_close + FAULT * faults
        best = int(np.where(has_leader | ~(is_close | (faults > 0)), costs, np.inf).argmin())
        if not (has_room := not faults[best]) and not insists:
            label.remove()
            return False
        to_data = self.axes.transData.inverted().transform
        label.set_position(tuple(to_data(centres[best] * self.unit)))
        self.boxes = np.concatenate([self.boxes, boxes[[best]]])
        if has_leader[best]:
            self.axes.plot(*to_data(leaders[best] * self.unit).T, in_layout=False, zorder=5, **LEADER)
            self.lines = np.concatenate([self.lines, leaders[[best]]])
        return has_room

    def _on_page(self, points: np.ndarray) -> np.ndarray:
        return self.axes.transData.transform(points) / self.unit


def _crossings(lines: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """For each line and box, whether the line passes through it (Liang and Barsky, 1984)."""
    start, step = lines[:, None, None, 0], (lines[:, 1] - lines[:, 0])[:, None, None]
    times = (boxes - start) / np.where(step == 0, 1e-9, step)
    return times.min(axis=2).max(axis=2).clip(0) < times.max(axis=2).min(axis=2).clip(max=1)
