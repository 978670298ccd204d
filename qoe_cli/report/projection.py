"""A run's items on a plane."""

from dataclasses import dataclass

import numpy as np

from qoe_cli.results.run import Run
from qoe_cli.results.uncertainty import half_width, region_radius
from qoe_cli.spaces.base import principal_axes

OUTLINE_POINTS = 33
SAME_AXIS = 0.99  # the cosine above which a principal axis is a stored one


@dataclass(frozen=True)
class Plane:
    """The items as points in two dimensions, ready to be drawn."""

    points: np.ndarray
    titles: tuple[str, str]
    regions: list[np.ndarray]  # the outline of each item's confidence region, if there are replicates
    is_disk: bool = False
    is_line: bool = False


def on_axes(run: Run, z: np.ndarray) -> np.ndarray:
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


def principal_plane(run: Run) -> Plane:
    run.require_structure()
    points = on_axes(run, run.z)
    deviations = (on_axes(run, run.replicates) - points)[..., :2] if "replicates" in run.tables else None
    shares = (points**2).sum(axis=0) / (points**2).sum()
    first, second, *_ = [f"axis {axis + 1} ({share:.0%} of the spread)" for axis, share in enumerate(shares)] + [""]
    if run.row["rank"] > 1:
        regions = [] if deviations is None else list(points[:, None, :2] + _ellipses(deviations, run.n_resampled))
        return Plane(points[:, :2], (first, second), regions, is_disk=run.space.in_unit_ball)

    # On one line the names would pile up, so each item gets a height of its own.
    height = points[:, 0].argsort().argsort() + 1
    halves = np.empty(0) if deviations is None else half_width((deviations[..., 0] ** 2).mean(axis=0), run.n_resampled)
    regions = [
        np.array([[x - half, y], [x + half, y]]) for x, y, half in zip(points[:, 0], height, halves, strict=False)
    ]
    return Plane(np.column_stack([points[:, 0], height]), (first, "order along axis 1"), regions, is_line=True)


def tsne_plane(run: Run) -> Plane:
    from sklearn.manifold import TSNE

    run.require_structure()
    distances = run.distances().to_numpy(copy=True)
    # The two distances that are no metrics can be negative, and need not be 0 from an item to itself.
    distances -= min(distances.min(), 0)
    np.fill_diagonal(distances, 0)
    perplexity = min(30, max(1, (len(distances) - 1) / 5))
    tsne = TSNE(metric="precomputed", init="random", perplexity=perplexity, random_state=0)
    return Plane(tsne.fit_transform(distances), ("t-SNE 1", "t-SNE 2"), [])


def axis_ends(run: Run, n_axes: int, n_items: int) -> list[tuple[list[str], list[str]]]:
    """For each of the strongest axes, the items at its low end and at its high end, outermost first."""
    if not run.row["rank"]:
        return []
    n_items, names = min(n_items, len(run.z) // 2), np.array(run.items, object)
    orders = on_axes(run, run.z)[:, : min(n_axes, run.row["rank"])].argsort(axis=0).T
    return [(list(names[order[:n_items]]), list(names[order[::-1][:n_items]])) for order in orders]


def _ellipses(deviations: np.ndarray, n_units: int | None) -> np.ndarray:
    """For each item, the outline of its confidence region round 0, from how its replicates deviate."""
    variances, axes = np.linalg.eigh(np.einsum("rni,rnj->nij", deviations, deviations) / len(deviations))
    angles = np.linspace(0, 2 * np.pi, OUTLINE_POINTS)
    circle = region_radius(n_units) * np.column_stack([np.cos(angles), np.sin(angles)])
    return (circle * np.sqrt(variances.clip(0))[:, None]) @ axes.swapaxes(1, 2)
