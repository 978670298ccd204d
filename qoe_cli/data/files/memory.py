"""Tables that a Python program hands over: pandas, polars, Arrow, or plain arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qoe_cli.data.files.layouts import plain_name, presets
from qoe_cli.errors import InputError, listing

OPTION_ROLES = (("a", "b"), ("near", "far"))


def as_frame(table: Any, what: str) -> pd.DataFrame:
    """Columns without names are numbered from 0."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "__arrow_c_stream__") and not isinstance(table, pd.Series):
        try:
            return pa.table(table).to_pandas(ignore_metadata=True, integer_object_nulls=True)
        except pa.ArrowException as error:
            raise InputError(f"{what}: expected a table with a row for each judgment.") from error
    rows = table if isinstance(table, np.ndarray) else np.asarray(table, object)
    if rows.ndim != 2:
        raise InputError(f"{what}: expected a DataFrame, or an array with a row for each judgment.")
    return pd.DataFrame(rows).infer_objects()


def has_names(frame: pd.DataFrame) -> bool:
    return not isinstance(frame.columns, pd.RangeIndex)


def triplet_rows(table: Any, own_columns: Mapping[str, Any]) -> np.ndarray:
    """Rows of (anchor, a, b). Named columns are found in any order and case, by the run's own names or the usual."""
    frame = as_frame(table, "triplets")
    header = [plain_name(str(name)) for name in frame.columns] if has_names(frame) else []
    usual = [("anchor", "a", "b"), ("anchor", "near", "far"), ("anchor", "left", "right")]
    known = _triplet_headings(own_columns) + usual
    known += [names for layout in presets().values() for names in _triplet_headings(layout.columns)]
    for names in known:
        if all(header.count(name) == 1 for name in names):
            return frame.iloc[:, [header.index(name) for name in names]].to_numpy(object)

    # Three columns of other names are taken in order, unless a name says that they stand otherwise.
    usual_place = {name: place for names in usual for place, name in enumerate(names)}
    is_out_of_order = any(usual_place.get(name, place) != place for place, name in enumerate(header))
    if header and (len(header) != 3 or is_out_of_order):
        raise InputError(f"Triplets need the columns anchor, a and b. This table has {listing(frame.columns)}.")
    if frame.shape[1] != 3:
        raise InputError(f"Triplets are rows of three items (anchor, a, b), not an array of shape {frame.shape}.")
    return frame.to_numpy(object)


def _triplet_headings(columns: Mapping[str, Any]) -> list[tuple[str, ...]]:
    candidates = [[columns.get(role) for role in ("anchor", *options)] for options in OPTION_ROLES]
    return [
        tuple(plain_name(str(name)) for name in names)
        for names in candidates
        if all(isinstance(name, str) for name in names)
    ]
