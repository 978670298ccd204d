"""Tables that a Python program hands over: pandas, polars, Arrow, or plain arrays."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qoe_cli.data.files.formats.grid import Grid, from_frame, from_matrices
from qoe_cli.data.files.formats.squares import in_array
from qoe_cli.support.errors import InputError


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


def as_grid(given: Any, may_be_matrices: bool, is_expected: bool, layout: str | None = None) -> Grid:
    """A table, a matrix in any form that a file may hold, or a mapping from each person to their matrix."""
    if isinstance(given, Mapping) or (
        isinstance(given, list | tuple) and any(isinstance(each, pd.DataFrame) for each in given)
    ):
        people = given.items() if isinstance(given, Mapping) else enumerate(given, 1)
        found = {person: as_grid(own, True, True).matrices for person, own in people}
        if not found or not all(len(own) == 1 for own in found.values()):
            raise InputError("judgments: expected a DataFrame, or a square matrix for each person.")
        return from_matrices([matrix._replace(person=str(person)) for person, [matrix] in found.items()])
    given = np.ma.filled(given.astype(float), np.nan) if np.ma.isMaskedArray(given) else given
    if may_be_matrices and isinstance(given, np.ndarray | list | tuple):
        # Rows of unequal lengths are refused as a table.
        with suppress(ValueError):
            given = np.asarray(given) if np.asarray(given).dtype.kind in "biuf" else given
        if isinstance(given, np.ndarray) and (matrices := in_array(given, "", is_expected, layout=layout)):
            return from_matrices(matrices)
    frame = as_frame(given, "judgments")
    if frame.empty:
        raise InputError("judgments: the table is empty.")
    if may_be_matrices or (layout or "").startswith(("piles", "positions")):
        return from_table(frame, is_expected and may_be_matrices)
    return from_frame(frame, has_names(frame))


def from_table(frame: pd.DataFrame, is_expected: bool = False) -> Grid:
    """A square one with names along both sides is a matrix, if one is expected or they are the same names."""
    left, top = list(map(str, frame.index)), list(map(str, frame.columns))
    is_named = not isinstance(frame.index, pd.RangeIndex)
    if len(set(left)) == len(left) == len(top) and (set(left) == set(top) or (is_expected and is_named)):
        for matrix in in_array(frame.to_numpy(), is_expected=is_expected or has_names(frame)):
            return from_matrices([matrix._replace(names=left, top=top)])
    is_indexed = any(frame.index.names) and not set(frame.index.names) & set(frame.columns)
    return from_frame(frame.reset_index() if is_indexed and has_names(frame) else frame, has_names(frame))


def has_names(frame: pd.DataFrame) -> bool:
    return not isinstance(frame.columns, pd.RangeIndex)
