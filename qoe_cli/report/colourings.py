"""What the points of a map can be coloured by."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.results.run import StoredRun
from qoe_cli.support.errors import InputError, suggestion

MOST_CLASSES = 24


@dataclass(frozen=True, eq=False)
class Colouring:
    """Either classes, which get a colour and a shape each, or a number for each item."""

    name: str
    classes: dict[str, np.ndarray]  # the items of each, the commonest first. One empty name stands for no classes
    numbers: np.ndarray | None = None


def choices(run: StoredRun, features: pd.DataFrame | None = None) -> dict[str, pd.Series]:
    """The usual one comes first."""
    embeddings, columns = run.tables["embeddings"], {}
    if embeddings.label.notna().any():
        columns["label"] = embeddings.label
    if "fixed" in embeddings:
        columns["placed"] = embeddings.fixed.map({True: "kept in place", False: "new"})
    if "predicted" in embeddings and embeddings.predicted.any():
        columns["placed"] = embeddings.predicted.map({True: "from its features", False: "judged"})
    columns["none"] = pd.Series(None, embeddings.index, "str")
    if "items" in run.tables:
        columns["error"] = run.tables["items"].error
    return columns | ({} if features is None else dict(features.items()))


def colouring(run: StoredRun, name: str | None = None, features: pd.DataFrame | None = None) -> Colouring:
    columns = choices(run, features)
    name = name or next(iter(columns))
    if name not in columns:
        advice = " For a column of your own file, add --features FILE." if features is None else ""
        raise InputError(f"--color {name}: there is no such column. {suggestion(name, columns)}{advice}")
    return from_column(name, columns[name])


def from_column(name: str, column: pd.Series) -> Colouring:
    if column.dtype.kind == "f" or column.isna().all():
        return Colouring(name, {"": np.arange(len(column))}, column.to_numpy(float) if column.notna().any() else None)
    common = column.value_counts().index[:MOST_CLASSES]
    members = {label: np.flatnonzero(column == label) for label in common}
    if len(rest := np.flatnonzero(~column.isin(common))):
        members["(no label)" if column.iloc[rest].isna().all() else "(the rest)"] = rest
    return Colouring(name, members)
