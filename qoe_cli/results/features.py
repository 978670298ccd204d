"""Distances between a run's items that do not come from its judgments."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.spaces.euclidean import Euclidean

DISTANCES = {
    "standardized": "the features' Euclidean distances, each feature standardized,",
    "euclidean": "the features' Euclidean distances",
    "cosine": "the features' cosine distances",
    "correlation": "the features' correlation distances",
}


@dataclass(frozen=True, eq=False)
class Reference:
    """Another view of the same items, by their numbers in the run."""

    is_known: np.ndarray  # for each item, whether this view has it
    between: Callable[[np.ndarray, np.ndarray], np.ndarray]  # anything that rises with the distance of each pair
    how: str  # the distance, in words
    columns: pd.DataFrame  # a number for each item and feature, or NaN


def from_table(table: pd.DataFrame, distance: str | None = None) -> Reference:
    """Numbered columns, such as x0, x1, ..., are taken as one embedding. Other features have units of their own."""
    numbers = table.select_dtypes("number")
    is_embedding = numbers.shape == table.shape and len({re.sub(r"\d+$", "", title) for title in table}) == 1
    distance = distance or ("euclidean" if is_embedding else "standardized")
    blocks = [_as_columns(table[title]) for title in table]
    # A gap counts as the mean, which says least about an item.
    filled = [block.fillna(block.mean()).to_numpy() for block in blocks]
    if distance == "standardized":
        filled = [block / np.sqrt(block.var(axis=0).sum()) for block in filled]
    points = np.hstack(filled)
    if distance == "correlation":
        points = points - points.mean(axis=1, keepdims=True)
    if distance in ("cosine", "correlation"):
        points = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-300)
    else:
        points = points - points.mean(axis=0)
    # Equal distances must tie exactly, as they do between categories, whatever the rounding.
    unit = points.var(axis=0).sum() or 1
    # Of two categories, one says all that the other does.
    columns = pd.concat([block.iloc[:, -1:] if block.shape[1] == 2 else block for block in blocks], axis=1)
    return Reference(
        table.notna().any(axis=1).to_numpy(),
        lambda first, second: (Euclidean().between(points, first, second) / unit).round(10),
        DISTANCES[distance],
        columns.reset_index(drop=True),
    )


def from_matrix(matrix: pd.DataFrame) -> Reference:
    values, is_known = matrix.to_numpy(), matrix.notna().any(axis=1).to_numpy()
    return Reference(is_known, lambda first, second: values[first, second], "the matrix's values", pd.DataFrame())


def _as_columns(feature: pd.Series) -> pd.DataFrame:
    """A category becomes a column of 0 and 1."""
    if feature.dtype.kind == "f":
        return feature.to_frame()
    return pd.get_dummies(feature, prefix=feature.name, prefix_sep=" = ", dtype=float).where(feature.notna(), axis=0)
