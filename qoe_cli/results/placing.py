"""Positions for unseen items, from their features and what a run has stored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.embeddings.regression import Components
from qoe_cli.scoring.uncertainty import half_width
from qoe_cli.spaces.base import Space
from qoe_cli.support.errors import listing

# An item is far outside the judged ones if its leverage is this many times the highest of theirs.
FAR_OUTSIDE = 2.0
LEAST_EXPLAINED = 0.1  # of the variance of the judged items' positions


@dataclass(frozen=True, eq=False)
class Placed:
    z: np.ndarray
    half_widths: np.ndarray  # of the 90% intervals
    is_outside: np.ndarray
    warnings: list[str]


def place(
    features: pd.DataFrame, predictors: pd.DataFrame, z: np.ndarray, is_judged: np.ndarray, placement: pd.DataFrame
) -> Placed:
    """`features` have the columns of `predictors`, which are those of the map's own items."""
    components, share = Components.of(predictors), placement.share.iloc[0]
    regression, rows = components.regression(is_judged), components.coding.rows(features)
    # A judged item is measured as if it were unseen too.
    own = regression.leverages(share, components.coding.rows(predictors[regression.is_used]), left_out=True)
    leverage = regression.leverages(share, rows)
    variance = np.outer(((1 + leverage) / (1 + own.mean())).clip(1), placement.spread**2)
    # Each missing feature leaves more of the map's whole spread open.
    variance += np.outer(features.isna().mean(axis=1), z[is_judged].var(axis=0))
    is_outside = (leverage > FAR_OUTSIDE * own.max()) | components.coding.has_new_category(features)
    warnings = []
    if is_outside.any():
        names = listing(features.index[is_outside])
        warnings.append(
            f"These items' features lie far outside the judged items', so their places are guesses: {names}."
        )
    if (placement.spread**2).sum() > (1 - LEAST_EXPLAINED) * z[is_judged].var(axis=0).sum():
        warnings.append("The features explain little or nothing of the map, so the intervals span most of it.")
    predicted = regression.predicted(z, share, rows @ components.axes)
    return Placed(predicted, half_width(variance, placement.n_items.iloc[0]), is_outside, warnings)


def as_table(placed: Placed, names: pd.Index, space: Space, z: np.ndarray) -> pd.DataFrame:
    """On the columns of the map's Z, or on a scale from 0 to 1."""

    def columns(points: np.ndarray) -> np.ndarray:
        points = space.project(points)
        return space.points(np.vstack([z, points]))["x0"][len(z) :, None] if space.needs_levels else points

    low, high = np.sort([columns(placed.z + sign * placed.half_widths) for sign in (-1, 1)], axis=0)
    table = {f"x{axis}": column for axis, column in enumerate(columns(placed.z).T)}
    for axis in range(low.shape[1]):
        table |= {f"x{axis}_low": low[:, axis], f"x{axis}_high": high[:, axis]}
    return pd.DataFrame(table | {"is_outside": placed.is_outside}, names.rename("item"))
