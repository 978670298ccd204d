"""How well a map agrees with another view of its items. Items are the units of every test and interval."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.results.features import Reference
from qoe_cli.scoring.ceiling import noise_ceiling
from qoe_cli.scoring.metrics import correlation, item_pairs
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.scoring.uncertainty import LEVEL
from qoe_cli.support.randomness import stream

PERMUTATIONS, FEWEST_PERMUTATIONS, RESAMPLES = 999, 199, 1000
# The test and the interval take a sample of the items past this many, which makes both a little cautious.
MOST_ITEMS_RESAMPLED = 400
MOST_PRODUCTS = 2e10  # over all the permutations of all features
FEWEST_IN_CATEGORY, FEWEST_WITH_FEATURE = 3, 5
# Where there are nearly as many axes as items, this much ridge keeps a prediction finite.
RIDGE = 1e-6

Distances = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Agreement(NamedTuple):
    """Spearman's correlation of two sets of distances, its interval, and its one-sided p."""

    rho: float
    low: float
    high: float
    p: float
    n_items: int
    level: float


def agreement(of_map: Distances, reference: Reference, level: float = LEVEL) -> Agreement | None:
    """None if either side has all its distances equal. The test is Mantel's (Cancer Research, 1967)."""
    known, rng = np.flatnonzero(reference.is_known), stream(0, "comparison")
    rho = _without_gaps(*_ranks(known, of_map, reference.between))
    some = rng.permutation(known)[:MOST_ITEMS_RESAMPLED]
    ranks = _ranks(some, of_map, reference.between)
    if rho is None or (of_sample := _without_gaps(*ranks)) is None:
        return None
    # A pair that the reference lacks adds nothing to any sum.
    ours, theirs = (_square(np.nan_to_num(each - np.nanmean(each)), len(some)) for each in ranks)
    is_given = _square(np.isfinite(ranks[1]), len(some))

    observed = np.vdot(ours, theirs)
    orders = (rng.permutation(len(some)) for _ in range(PERMUTATIONS))
    as_high = sum(np.vdot(ours[order][:, order], theirs) >= observed - 1e-9 * abs(observed) for order in orders)

    # A pair counts as often as both its items were drawn, and an item with itself not at all.
    draws = rng.multinomial(len(some), np.full(len(some), 1 / len(some)), RESAMPLES).astype(float)
    terms = (is_given, ours * is_given, theirs, ours**2 * is_given, theirs**2, ours * theirs)
    n, x, y, xx, yy, xy = (((draws @ term) * draws).sum(axis=1) for term in terms)
    spread = np.sqrt(((n * xx - x**2) * (n * yy - y**2)).clip(0))
    resampled = (n * xy - x * y)[spread > 0] / spread[spread > 0]
    low, high = (np.quantile(resampled, [(1 - level) / 2, (1 + level) / 2]) + rho - of_sample).clip(-1, 1)
    return Agreement(rho, min(low, rho), max(high, rho), (1 + as_high) / (1 + PERMUTATIONS), len(known), level)


def directions(points: np.ndarray, columns: pd.DataFrame) -> pd.DataFrame:
    """For each feature: how well the axes predict it for an item that is left out, and the direction where it rises.

    `p` is the share of shuffles of the items in which any feature does as well, so it allows for their number
    (Westfall and Young, 1993).
    """
    is_rare = (columns.nunique() == 2) & (columns == columns.max()).sum().lt(FEWEST_IN_CATEGORY)
    columns = columns.loc[:, (columns.count() >= FEWEST_WITH_FEATURE) & (columns.nunique() > 1) & ~is_rare]
    axes = [f"axis_{axis + 1}" for axis in range(points.shape[1])]
    if columns.empty:
        return pd.DataFrame(columns=["feature", "r2", "p", *axes])
    count = int(np.clip(MOST_PRODUCTS / (columns.size * (len(axes) + 10)), FEWEST_PERMUTATIONS, PERMUTATIONS))
    values, rng = columns.to_numpy(), stream(0, "directions")
    r2, slopes = np.zeros(values.shape[1]), np.zeros((values.shape[1], len(axes)))
    # Features with the same gaps are fitted together.
    patterns, pattern_of = np.unique(np.isfinite(values), axis=1, return_inverse=True)
    for number, is_given in enumerate(patterns.T):
        own = pattern_of == number
        y, (x, solver) = _standardized(values[is_given][:, own]), _regression(points[is_given])
        r2[own], slopes[own] = _left_out_r2(x, solver, y), (solver @ y).T

    # The test counts a gap as the mean, shuffled or not, so that one product serves all the features.
    is_given = np.isfinite(values).any(axis=1)
    y, (x, solver) = _standardized(values[is_given]), _regression(points[is_given])
    shuffles = (rng.permutation(len(x)) for _ in range(count))
    best_by_chance = np.array([_left_out_r2(x[order], solver[:, order], y).max() for order in shuffles])
    p = (1 + (best_by_chance >= _left_out_r2(x, solver, y)[:, None] - 1e-9).sum(axis=1)) / (1 + count)
    units = pd.DataFrame(slopes / np.linalg.norm(slopes, axis=1, keepdims=True).clip(1e-300), columns=axes)
    table = pd.DataFrame({"feature": columns.columns, "r2": r2, "p": p}).join(units)
    return table.sort_values("r2", ascending=False, ignore_index=True)


def held_out_errors(reference: Reference, of_map: Predictions) -> pd.DataFrame:
    """A row for the features and one for the map, on the same comparisons: those whose pairs are both known.

    Nothing is fitted to the features, so their number gives them no advantage.
    """
    rows = reference.is_known[of_map.data.pairs].all(axis=1)
    distances = np.full((2, len(rows)), np.nan)
    distances[:, rows] = [reference.between(*of_map.data.pairs[rows, end : end + 2].T) for end in (0, 2)]
    rows = np.isfinite(distances).all(axis=0)
    data, distances = of_map.data.take(rows), distances[:, rows]
    if not len(data):
        return pd.DataFrame({"predictor": [], "error": []}).astype({"predictor": "str"})
    sides = {"features": Predictions(data, *distances), "map": Predictions(data, of_map.near[rows], of_map.far[rows])}
    if data.blocks:
        errors = [{"predictor": name, "error": side.error(), "votes": data.n_votes} for name, side in sides.items()]
        return pd.DataFrame(errors).assign(of_values=True)
    counts = {"votes": data.n_votes, "n_repeated": int(data.votes[np.add(*data.tallies()) > 1].sum())}
    scores = [{"predictor": name, "error": side.error()} | counts | side.agreement() for name, side in sides.items()]
    # Taking out unknown items may cut an answer of several comparisons.
    if rows.all() or data.is_one_comparison_per_answer:
        scores = [score | noise_ceiling(side) for score, side in zip(scores, sides.values(), strict=True)]
    return pd.DataFrame(scores).fillna(np.nan).infer_objects()


def _ranks(items: np.ndarray, *sides: Distances) -> list[np.ndarray]:
    first, second = (items[end] for end in item_pairs(len(items)))
    return [pd.Series(between(first, second)).rank().to_numpy() for between in sides]


def _without_gaps(ours: np.ndarray, theirs: np.ndarray) -> float | None:
    is_given = np.isfinite(theirs)
    return correlation(ours if is_given.all() else pd.Series(ours[is_given]).rank().to_numpy(), theirs[is_given])


def _standardized(values: np.ndarray) -> np.ndarray:
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    return centred / centred.std(axis=0)


def _regression(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centred points, and the matrix that turns a feature into its slopes."""
    x = points - points.mean(axis=0)
    return x, np.linalg.solve(x.T @ x + RIDGE * (np.vdot(x, x) or 1) * np.eye(x.shape[1]), x.T)


def _square(of_pairs: np.ndarray, size: int) -> np.ndarray:
    matrix = np.zeros((size, size))
    matrix[np.triu_indices(size, 1)] = of_pairs
    return matrix + matrix.T


def _left_out_r2(x: np.ndarray, solver: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For standardized columns of y. A linear fit's residual without an item follows from the item's leverage."""
    leverage = 1 / len(x) + (x * solver.T).sum(axis=1)
    return 1 - (((y - x @ (solver @ y)) / (1 - leverage).clip(1e-9)[:, None]) ** 2).mean(axis=0)
