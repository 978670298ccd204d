"""Tables that a Python program hands over: pandas, polars, Arrow, or plain arrays."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qoe_cli.data.files.grid import Grid, from_frame, from_matrices
from qoe_cli.data.files.layouts import plain_name, presets
from qoe_cli.data.files.matrices import in_array
from qoe_cli.support.errors import InputError, listing

OPTION_ROLES = (("a", "b"), ("near", "far"))
USUAL_NAMES = (
    ("anchor", "head", "query", "reference", "probe", "target", "center", "centre"),
    ("near", "a", "winner", "positive", "chosen", "closer"),
    ("far", "b", "loser", "negative", "unchosen", "farther"),
)
ANSWERS = ("answer", "response", "choice", "winner", "resp")
NO_MEANING = re.compile(r"[a-z]|[a-z]*\d+")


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


def as_grid(given: Any, may_be_matrices: bool, is_expected: bool) -> Grid:
    """A table, a matrix in any form that a file may hold, or a mapping from each person to their matrix."""
    if isinstance(given, Mapping) or (
        isinstance(given, list | tuple) and any(isinstance(each, pd.DataFrame) for each in given)
    ):
        people = given.items() if isinstance(given, Mapping) else enumerate(given, 1)
        found = {person: as_grid(own, True, True).matrices for person, own in people}
        if not found or not all(len(own) == 1 for own in found.values()):
            raise InputError("judgments: expected a DataFrame, or a square matrix for each person.")
        return from_matrices([matrix._replace(person=str(person)) for person, [matrix] in found.items()])
    if may_be_matrices and isinstance(given, np.ndarray | list | tuple):
        # Rows of unequal lengths are refused as a table.
        with suppress(ValueError):
            given = np.asarray(given) if np.asarray(given).dtype.kind in "biuf" else given
        if isinstance(given, np.ndarray) and (matrices := in_array(given, is_expected=is_expected)):
            return from_matrices(matrices)
    frame = as_frame(given, "judgments")
    if frame.empty:
        raise InputError("judgments: the table is empty.")
    return from_table(frame, is_expected) if may_be_matrices else from_frame(frame, has_names(frame))


def from_table(frame: pd.DataFrame, is_expected: bool = False) -> Grid:
    """One with the same names along both sides is a matrix."""
    names = list(map(str, frame.index))
    if len(set(names)) == len(names) == frame.shape[1] and set(names) == set(map(str, frame.columns)):
        square = frame.set_axis(list(map(str, frame.columns)), axis=1)[names].to_numpy()
        if matrices := in_array(square, is_expected=is_expected or has_names(frame), names=names):
            return from_matrices(matrices)
    return from_frame(frame, has_names(frame))


def has_names(frame: pd.DataFrame) -> bool:
    return not isinstance(frame.columns, pd.RangeIndex)


def triplet_rows(table: Any, own_columns: Mapping[str, Any], says_which: bool = False) -> np.ndarray:
    """Rows of (anchor, a, b). Named columns are found in any order and case, by the run's own names or the usual.

    With `says_which`, the table itself must say that a is the nearer, so no name may leave that open.
    """
    frame = as_frame(table, "triplets")
    header = [plain_name(str(name)) for name in frame.columns] if has_names(frame) else []
    found = [[name for name in header if name in names] for names in USUAL_NAMES]
    known = _triplet_headings(own_columns) + ([tuple(names[0] for names in found)] if all(found) else [])
    if not says_which:
        known += [("anchor", "left", "right")]
        known += [names for layout in presets().values() for names in _triplet_headings(layout.columns)]
    for names in known:
        if all(header.count(name) == 1 for name in names):
            if says_which and (answers := set(header) & set(ANSWERS) - set(names)):
                raise InputError(f"The column {listing(answers)} holds answers. Pass them as y, or use qoe_cli.fit.")
            return frame.iloc[:, [header.index(name) for name in names]].to_numpy(object)

    # Other names are taken in order only if they say nothing, as x0 and i do.
    if header and (len(header) != 3 or not all(map(NO_MEANING.fullmatch, header)) or header != sorted(header)):
        raise InputError(
            f"Triplets need the columns anchor, {'near and far' if says_which else 'a and b'}. This table has "
            f"{listing(frame.columns)}. Rename them, or pass an array with the columns in that order."
        )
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
