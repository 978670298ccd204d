"""A run's items on a plane."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qoe_cli.report.group_words import moved_items
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.uncertainty import half_width, region_radius
from qoe_cli.spaces.base import principal_axes
from qoe_cli.support.errors import InputError

OUTLINE_POINTS = 33
SAME_AXIS = 0.99  # the cosine above which a principal axis is a stored one


@dataclass(frozen=True)
class Plane:
    """The items as points in two dimensions, ready to be drawn."""

    points: np.ndarray
    titles: tuple[str, str]
    regions: list[np.ndarray]  # the outline of each item's confidence region, if there are replicates
    basis: np.ndarray | None = None  # the map's axes x those that are drawn. t-SNE has none
    is_disk: bool = False
    is_line: bool = False


def on_axes(run: StoredRun, z: np.ndarray) -> np.ndarray:
    """`z`, or each of a stack of them, on the principal axes of the run's own picture."""
    own = run.space.picture(run.z)
    # The disk has a centre of its own.
    centre = 0 if run.space.in_unit_ball else own.mean(axis=0)
    pictures = run.space.picture(z.reshape(-1, z.shape[-1])) - centre
    axes = principal_axes(own - centre)
    # A map that was stored on its principal axes keeps its signs, by whatever rule they were chosen.
    axes *= np.where(np.diagonal(axes) < -SAME_AXIS, -1, 1)
    turned = pictures if run.keeps_axes and own.shape == run.z.shape else pictures @ axes
    return turned.reshape(*z.shape[:-1], -1)


def axes_of(run: StoredRun) -> np.ndarray:
    """The items on the axes that figures number from 1."""
    return on_axes(run, run.z)[:, : run.row["rank"]]


def axis_titles(run: StoredRun) -> list[str]:
    spreads = (on_axes(run, run.z) ** 2).sum(axis=0)
    shares = spreads[: run.row["rank"]] / spreads.sum()
    return [f"axis {axis + 1} ({share:.0%} of the spread)" for axis, share in enumerate(shares)]


def require_axes(run: StoredRun, axes: Sequence[int]) -> None:
    run.require_structure()
    if max(axes, default=0) >= run.row["rank"]:
        raise InputError(f"This map has no axis {max(axes) + 1}: its rank is {run.row['rank']}.")


def basis_of(run: StoredRun, axes: Sequence[int]) -> np.ndarray:
    require_axes(run, axes)
    return np.eye(run.row["rank"])[:, list(axes)]


def region_shapes(run: StoredRun, basis: np.ndarray) -> np.ndarray | None:
    """For each item a matrix S over these directions. On any two of them, its confidence region is xᵀS⁻¹x ≤ 1."""
    if "replicates" not in run.tables:
        return None
    deviations = (on_axes(run, run.replicates) - on_axes(run, run.z))[..., : len(basis)] @ basis
    radius = (
        region_radius(run.n_resampled, run.level) if len(basis) > 1 else half_width(1.0, run.n_resampled, run.level)
    )
    return radius**2 * np.einsum("rni,rnj->nij", deviations, deviations) / len(deviations)


def principal_plane(run: StoredRun, axes: tuple[int, int] | None = None) -> Plane:
    """`axes` count from 0, and are the two strongest by default."""
    require_axes(run, axes or ())
    points, titles, (first, second) = axes_of(run), axis_titles(run), axes or (0, 1)
    if len(titles) > 1:
        return _plane(run, basis_of(run, [first, second]), (titles[first], titles[second]))
    # On one line the names would pile up, so each item gets a height of its own.
    height, shapes = points[:, 0].argsort().argsort() + 1, region_shapes(run, np.eye(1))
    halves = [] if shapes is None else np.sqrt(shapes[:, 0, 0])
    regions = [
        np.array([[x - half, y], [x + half, y]]) for x, y, half in zip(points[:, 0], height, halves, strict=False)
    ]
    return Plane(
        np.column_stack([points[:, 0], height]), (titles[0], "order along axis 1"), regions, np.eye(1), is_line=True
    )


def turned_plane(run: StoredRun, name: str, values: np.ndarray) -> Plane:
    """The direction in which a feature rises runs across, and the strongest of all others up."""
    require_axes(run, [1])
    points, is_given = axes_of(run), np.isfinite(values)
    across = np.linalg.lstsq(np.column_stack([points, np.ones(len(points))])[is_given], values[is_given])[0][:-1]
    across /= np.linalg.norm(across) or 1
    rest = points - np.outer(points @ across, across)
    r = np.corrcoef((points @ across)[is_given], values[is_given])[0, 1]
    titles = f"direction of {name} (r = {r:.2f})", "strongest other direction"
    return _plane(run, np.column_stack([across, principal_axes(rest - rest.mean(axis=0))[:, 0]]), titles)


def _plane(run: StoredRun, basis: np.ndarray, titles: tuple[str, str]) -> Plane:
    points, shapes = axes_of(run) @ basis, region_shapes(run, basis)
    regions = [] if shapes is None else list(points[:, None] + _ellipses(shapes))
    return Plane(points, titles, regions, basis, run.space.in_unit_ball)


def against(run: StoredRun, name: str, values: np.ndarray, axis: int) -> Plane:
    """One axis of the map against a feature. Its sign is arbitrary, so it is turned to rise with the feature."""
    basis = basis_of(run, [axis])
    places, shapes, is_given = axes_of(run)[:, axis], region_shapes(run, basis), np.isfinite(values)
    places = -places if np.cov(places[is_given], values[is_given])[0, 1] < 0 else places
    halves = [] if shapes is None else np.sqrt(shapes[:, 0, 0])
    regions = [np.array([[x, y - half], [x, y + half]]) for x, y, half in zip(values, places, halves, strict=False)]
    titles = ("number in the item's name" if name == "name" else name, f"axis {axis + 1}")
    return Plane(np.column_stack([values, places]), titles, regions, is_line=True)


def tsne_plane(run: StoredRun) -> Plane:
    from sklearn.manifold import TSNE

    run.require_structure()
    distances = run.distances().to_numpy(copy=True)
    # The two distances that are no metrics can be negative, and need not be 0 from an item to itself.
    distances -= min(distances.min(), 0)
    np.fill_diagonal(distances, 0)
    perplexity = min(30, max(1, (len(distances) - 1) / 5))
    tsne = TSNE(metric="precomputed", init="random", perplexity=perplexity, random_state=0)
    return Plane(tsne.fit_transform(distances), ("t-SNE 1", "t-SNE 2"), [])


def axis_ends(run: StoredRun, n_axes: int, n_items: int) -> list[tuple[list[str], list[str]]]:
    """For each of the strongest axes, the items at its low end and at its high end, outermost first."""
    if not run.row["rank"] or run.row["obstacle"]:
        return []
    n_items, names = min(n_items, len(run.z) // 2), np.array(run.items, object)
    orders = axes_of(run)[:, :n_axes].argsort(axis=0).T
    return [(list(names[order[:n_items]]), list(names[order[::-1][:n_items]])) for order in orders]


def _ellipses(shapes: np.ndarray) -> np.ndarray:
    """For each item, the outline of its confidence region round 0."""
    squares, axes = np.linalg.eigh(shapes)
    angles = np.linspace(0, 2 * np.pi, OUTLINE_POINTS)
    return (np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(squares.clip(0))[:, None]) @ axes.swapaxes(1, 2)


def moves(run: StoredRun) -> list[tuple[int, str, np.ndarray, np.ndarray]]:
    """For each moved item and each group but the first: its place in the first group's map and in that group's."""
    places = {name: on_axes(run, z)[:, : run.row["rank"]] for name, z in run.maps_by("group").items()}
    first, *others = places or [None]
    items = map(run.items.index, moved_items(run) if places else [])
    return [(item, f"{first} to {name}", places[first][item], places[name][item]) for item in items for name in others]
