"""Sparse axes: the items that each is made of, and how well other starts find it again."""

import numpy as np
import pandas as pd

TOP_ITEMS = 8


def reproducibility(z: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each axis of Z, its highest correlation with any axis of another fit."""
    ours, theirs = ((each - each.mean(axis=0)) / each.std(axis=0).clip(1e-12) for each in (z, other))
    return (ours.T @ theirs / len(z)).max(axis=1, initial=0)


def axis_table(z: np.ndarray, items: list[str], other_starts: list[np.ndarray]) -> pd.DataFrame:
    top = [[items[item] for item in np.argsort(-axis)[:TOP_ITEMS] if axis[item] > 0] for axis in z.T]
    table = pd.DataFrame(
        {
            "axis": np.arange(1, z.shape[1] + 1),
            "total_weight": z.sum(axis=0),
            "share_of_items": (z > 0).mean(axis=0),
            "top_items": pd.Series([", ".join(names) for names in top], dtype="str"),
        }
    )
    if other_starts:
        table["reproducibility"] = np.mean([reproducibility(z, other) for other in other_starts], axis=0)
    return table
