"""What the page's map needs to know. map.js draws it."""

import base64
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from qoe_cli.report import colourings, projection
from qoe_cli.report.figures import look
from qoe_cli.results.run import StoredRun

MOST_ITEMS = 5000
NEIGHBOURS = 8
MOST_AXES, MOST_AXES_WITH_REGIONS = 100, 16
MOST_NUMBERS_FOR_REGIONS = 300_000
MOST_COLOURINGS = 40
SHADES = 32
PAIRS_AT_ONCE = 1_000_000


def address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def images(run: StoredRun) -> list[str | None]:
    pngs = run.tables["thumbnails"].png if "thumbnails" in run.tables else [None] * len(run.z)
    return [address(png, "png") if png else None for png in pngs]


def scene(run: StoredRun, arrows: dict[str, np.ndarray], best_features: list[str]) -> dict[str, Any]:
    """Past MOST_ITEMS, it has those with the most judgments."""
    votes = run.tables["items"].votes.to_numpy() if "items" in run.tables else np.zeros(len(run.z))
    shown = np.sort(np.argsort(-votes, kind="stable")[:MOST_ITEMS])
    points, pictures = projection.axes_of(run)[shown, :MOST_AXES], images(run)
    n_axes = min(points.shape[1], MOST_AXES_WITH_REGIONS, int(np.sqrt(MOST_NUMBERS_FOR_REGIONS / len(shown))))
    shapes = projection.region_shapes(run, projection.basis_of(run, range(n_axes)))
    features = run.tables.get("features")
    if features is not None and features.shape[1] > MOST_COLOURINGS:
        features = features[
            [*dict.fromkeys([*filter(features.__contains__, best_features), *features])][:MOST_COLOURINGS]
        ]
    columns = colourings.choices(run, features)
    return {
        "names": [run.items[item] for item in shown],
        "images": [pictures[item] for item in shown],
        "points": _rounded(points),
        "titles": projection.axis_titles(run)[:MOST_AXES],
        "shapes": None if shapes is None else _rounded(shapes[shown]),
        "isDisk": run.space.in_unit_ball,
        "measure": "similarity" if run.space.is_similarity else "distance",
        "colourings": [_painted(colourings.from_column(name, column.iloc[shown])) for name, column in columns.items()],
        "arrows": [{"name": name, "direction": _rounded(arrow)} for name, arrow in arrows.items()],
        "moves": [
            {
                "item": int(np.searchsorted(shown, item)),
                "groups": groups,
                "ends": _rounded(np.array(ends)[:, :MOST_AXES]),
            }
            for item, groups, *ends in projection.moves(run)
            if item in shown
        ],
    } | _neighbours(run, shown)


def _neighbours(run: StoredRun, shown: np.ndarray) -> dict[str, Any]:
    """By the run's own distance in all its dimensions, which two axes may not show."""
    size, nearest, distances = len(shown), [], []
    for rows in np.array_split(np.arange(size), size**2 // PAIRS_AT_ONCE + 1):
        first, second = rows.repeat(size), np.tile(np.arange(size), len(rows))
        squares = run.geometry.between(run.z, shown[first], shown[second]).reshape(len(rows), size)
        squares[np.arange(len(rows)), rows] = np.inf
        nearest.append(squares.argsort(axis=1)[:, : min(NEIGHBOURS, size - 1)])
        distances.append(run.space.reported(np.take_along_axis(squares, nearest[-1], axis=1)))
    sign = -1 if run.space.is_similarity else 1
    return {"neighbours": np.vstack(nearest).tolist(), "distances": _rounded(sign * np.vstack(distances))}


def _painted(colouring: colourings.Colouring) -> dict[str, Any]:
    """`styles` are colours with shapes, and `style` has each item's place among them."""
    if colouring.numbers is None:
        style = np.zeros(sum(map(len, colouring.classes.values())), int)
        for series, members in enumerate(colouring.classes.values()):
            style[members] = series
        styles = [look(series) | {"name": name} for series, name in enumerate(colouring.classes)]
        return {"name": colouring.name, "styles": styles, "style": style.tolist()}
    numbers, low, high = colouring.numbers, np.nanmin(colouring.numbers), np.nanmax(colouring.numbers)
    shade = np.nan_to_num(np.round((numbers - low) / (high - low or 1) * (SHADES - 1)), nan=SHADES).astype(int)
    ramp = [*map(to_hex, colormaps["viridis"](np.linspace(0, 1, SHADES))), "#bfbfbf"]
    styles = [{"color": colour, "marker": "o", "name": ""} for colour in ramp]
    return {"name": colouring.name, "styles": styles, "style": shade.tolist(), "range": [f"{low:.3g}", f"{high:.3g}"]}


def _rounded(values: np.ndarray) -> list:
    """To five digits of the largest, which keeps the page small."""
    return values.round(4 - int(np.floor(np.log10(np.abs(values).max() or 1)))).tolist()
