"""Distances between a run's items that do not come from its judgments."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.data.files.shape.feature_rows import is_embedding
from qoe_cli.embeddings.coding import Coding
from qoe_cli.support import limits

WIDE, NUMBERS_AT_ONCE = 16, 4_000_000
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
    columns: pd.DataFrame  # a number for each item and feature, or NaN. An embedding's units mean nothing alone
    table: pd.DataFrame  # what a linear map starts from: the features, or each item's row of a matrix
    n_features: int = 0


def from_table(table: pd.DataFrame, distance: str | None = None) -> Reference:
    """Numbered columns, such as x0, x1, ..., are taken as one embedding. Other features have units of their own."""
    are_units = is_embedding(table.columns) and all(kind.kind == "f" for kind in table.dtypes)
    distance = distance or ("euclidean" if are_units else "standardized")
    points = Coding.of(table).numbers(table, standardized=distance == "standardized")
    if distance == "correlation":
        points -= points.mean(axis=1, keepdims=True)
    if distance in ("cosine", "correlation"):
        points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-300)
    points -= points.mean(axis=0)
    lengths, dots = np.einsum("ij,ij->i", points, points), products(points)

    def between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        # Equal distances must tie exactly, as they do between categories, whatever the rounding.
        return ((lengths[first] + lengths[second] - 2 * dots(first, second)) / (lengths.mean() or 1)).round(10)

    columns = pd.DataFrame(index=range(len(table))) if are_units else single_features(table)
    return Reference(table.notna().any(axis=1).to_numpy(), between, DISTANCES[distance], columns, table, table.shape[1])


def from_matrix(matrix: pd.DataFrame) -> Reference:
    values, is_known = matrix.to_numpy(), matrix.notna().any(axis=1).to_numpy()
    # The diagonal may be empty, so it counts as the least distance.
    rows = pd.DataFrame(np.where(np.eye(len(values)), np.nan, values)[:, is_known])
    rows = rows.mask(np.diag(is_known)[:, is_known], np.nanmin(rows))
    return Reference(is_known, lambda first, second: values[first, second], "the matrix's values", pd.DataFrame(), rows)


def single_features(table: pd.DataFrame) -> pd.DataFrame:
    """Of two categories, one says all that the other does."""
    blocks = [_as_columns(table[title]) for title in table]
    columns = pd.concat([block.iloc[:, -1:] if block.shape[1] == 2 else block for block in blocks], axis=1)
    return columns.reset_index(drop=True)


def products(rows: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """The dot products of listed pairs of rows. For wide rows, one matrix product is far faster than look-ups."""
    if len(rows) <= limits.ITEMS_IN_MATRIX and rows.shape[1] > WIDE:
        table = rows @ rows.T
        return lambda first, second: table[first, second]

    def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        parts = np.array_split(np.array([first, second]), 1 + len(first) * rows.shape[1] // NUMBERS_AT_ONCE, axis=1)
        return np.concatenate([np.einsum("ij,ij->i", rows[one], rows[other]) for one, other in parts])

    return dots


def _as_columns(feature: pd.Series) -> pd.DataFrame:
    """A category becomes a column of 0 and 1."""
    if feature.dtype.kind == "f":
        return feature.to_frame()
    return pd.get_dummies(feature, prefix=feature.name, prefix_sep=" = ", dtype=float).where(feature.notna(), axis=0)
