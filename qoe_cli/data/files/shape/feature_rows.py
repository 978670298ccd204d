"""The rows of a file of features, before they are matched with any items."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qoe_cli.data.files.blame import naming
from qoe_cli.data.files.formats import endings
from qoe_cli.data.files.formats.memory import as_frame
from qoe_cli.data.files.formats.squares import in_array
from qoe_cli.data.files.formats.text import read_bytes
from qoe_cli.data.files.formats.variables import NAME_VARIABLES, own_name, texts_of
from qoe_cli.data.files.names.items import HEADINGS, OVER_ONE_COLUMN
from qoe_cli.data.files.names.spelling import as_numbers, tidy_ids
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.shape.header import below_title, under_header
from qoe_cli.data.files.shape.matrices import aligned, asymmetry, given
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, counted, listing

NAME_HEADINGS = (*HEADINGS["name"], *HEADINGS["id"], *HEADINGS["image"], *OVER_ONE_COLUMN, "file", "path")
NO_FEATURES = ("", "unnamed0", *HEADINGS["name"], *HEADINGS["id"], *HEADINGS["image"])
FEATURE_VARIABLES = ("features", "embedding", "embeddings", "activations", "x")
PANDAS_INDEX = "__index_level_0__"

# Which column holds the items' names, if any does.
FindNames = Callable[[pd.DataFrame], int | None]


@dataclass(frozen=True, eq=False)
class Rows:
    """The columns of `table` hold numbers, or text that has yet to be typed."""

    table: pd.DataFrame
    names: list[str] | None  # None if the rows have only their order
    has_headings: bool
    notes: list[str] = field(default_factory=list)
    is_matrix: bool = False  # of an array. A table's headings show whether it is one


def read_rows(source: Any, reading: Reading, find_names: FindNames) -> Rows:
    """`source` is a path, an array, or a table whose names are in its index or in a column."""
    if not isinstance(source, Path):
        with naming("features"):
            if isinstance(source, np.ndarray | list | tuple):
                return _of_array(np.asarray(source), None)
            return _of_frame(
                source.to_frame() if isinstance(source, pd.Series) else as_frame(source, "table"), find_names
            )
    raw, ending = read_bytes(source), endings.ending(source.name)
    if ending in endings.ARRAY_READERS or ending in endings.PARQUET:
        with naming(str(source)):
            endings.require_data(source.name, raw)
            if ending in endings.PARQUET:
                return _of_frame(endings.parquet_frame(raw).rename(columns={PANDAS_INDEX: ""}), find_names)
            return _of_arrays(endings.ARRAY_READERS[ending](raw), str(reading.variable or ""))
    grid = endings.read_grid(str(source), raw, reading)
    del raw
    with naming(str(source)):
        if len(grid.matrices) > 1:
            raise InputError(f"it holds {len(grid.matrices)} matrices. Save the one to compare with by itself.")
        if grid.matrices:
            matrix = aligned(grid.matrices[0], is_strict=False)
            return replace(_of_array(matrix.numbers, matrix.names or None), is_matrix=True)
        first = as_numbers(grid.cells.iloc[top := below_title(grid)])
        is_bare = not np.isnan(first).any() and (first % 1).any()
        frame = grid.cells.iloc[top:].apply(as_numbers).reset_index(drop=True) if is_bare else under_header(grid, top)
        return replace(_of_frame(frame, find_names), notes=grid.notes)


def is_embedding(titles: pd.Index) -> bool:
    """Whether the columns are only numbered, as x0, x1, ... are."""
    return len(titles) > 1 and len({re.sub(r"\d+$", "", title) for title in titles}) == 1


def _of_frame(frame: pd.DataFrame, find_names: FindNames) -> Rows:
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        frame = pd.concat([frame.index.to_series(name="name" if frame.index.name else ""), frame], axis=1)
    elif list(frame) == list(range(frame.shape[1])):
        return _of_array(frame.to_numpy(), None)
    frame = frame.set_axis([str(title).strip() for title in frame.columns], axis=1)
    limits.enforce(frame.size, limits.FEATURE_VALUES, "values of features")
    names, place = None, find_names(frame)
    if place is not None:
        texts = frame.iloc[:, place].astype("str").fillna("").str.strip()
        frame = frame.iloc[(texts != "").to_numpy(), np.arange(frame.shape[1]) != place]
        names = list(texts[texts != ""].map(tidy_ids(set(texts))))
    if frame.empty:
        raise InputError("it has no features.")
    # A data set of vectors has each in one cell.
    if len(vectors := [title for title, cell in frame.iloc[0].items() if isinstance(cell, np.ndarray | list)]) == 1:
        if frame[vectors[0]].map(np.shape).nunique() > 1:
            raise InputError(f"the vectors in '{vectors[0]}' differ in length.")
        return _of_array(np.stack(list(frame[vectors[0]])), names)
    return Rows(frame.reset_index(drop=True), names, has_headings=True)


def _of_arrays(arrays: dict[str, np.ndarray], variable: str) -> Rows:
    numbers = {name: array for name, array in arrays.items() if array.dtype.kind in "biuf" and array.size > 1}
    texts = [name for name, array in arrays.items() if array.dtype.kind in "OSU" and array.size > 1]
    of_names = [name for name in arrays if own_name(name).lower() in (*NAME_VARIABLES, "ids")] or texts
    of_names = [name for name in of_names if name in texts] or of_names
    if len(of_names) > 1 and own_name(of_names[0]).lower() not in NAME_VARIABLES:
        raise InputError(f"{listing(of_names)} could each hold the items' names. Call the right one 'names'.")
    of_names.sort(key=lambda name: own_name(name).lower() == "labels")
    names = texts_of(arrays[of_names[0]]) if of_names else None
    numbers = {name: array for name, array in numbers.items() if name not in of_names}
    tables = [name for name, array in numbers.items() if array.ndim > 1]
    if not tables and len(numbers) > 1 and len({array.shape for array in numbers.values()}) == 1:
        # With names, each vector is a feature. Without, each is an item's, under that item's name.
        frame = pd.DataFrame({own_name(name): array for name, array in numbers.items()})
        return (
            Rows(frame, names, True)
            if names and len(names) == len(frame)
            else _of_array(frame.to_numpy().T, list(numbers))
        )
    wanted = [variable.lower()] if variable else FEATURE_VARIABLES
    found = [name for name in numbers if own_name(name).lower() in wanted] or (
        [] if variable else tables or list(numbers)
    )
    if len(found) != 1:
        raise InputError(f"call the array with the features 'features'. It has: {listing(arrays, 30) or 'nothing'}.")
    return _of_array(numbers[found[0]], names)


def _of_array(array: np.ndarray, names: list[str] | None) -> Rows:
    if array.dtype.kind not in "biuf" or not array.size:
        raise InputError("expected an array of numbers, with a row for each item.")
    limits.enforce(array.size, limits.FEATURE_VALUES, "values of features")
    array = array.reshape(len(array) if array.ndim else 1, -1)
    if names and len(names) != len(array):
        if len(names) != array.shape[1]:
            raise InputError(f"it has {len(names):,} names for {counted(len(array), 'row')} of features.")
        array = array.T
    is_matrix = array.shape[0] == array.shape[1] and not asymmetry(array, given(array)[0])
    numbers = array.astype(np.float64 if array.dtype.itemsize > 4 else np.float32, copy=False)
    names = names and list(map(tidy_ids(set(names)).__getitem__, names))
    return Rows(pd.DataFrame(numbers, copy=False).add_prefix("x"), names, False, is_matrix=is_matrix)


def as_condensed(rows: Rows, n_items: int) -> Rows:
    """One long column may be SciPy's condensed form of a matrix."""
    if rows.has_headings or rows.table.shape != (n_items * (n_items - 1) // 2, 1) or n_items <= 3:
        return rows
    [matrix] = in_array(rows.table.to_numpy().ravel(), is_expected=True)
    return replace(_of_array(matrix.numbers, None), is_matrix=True)


def plain_numbers(table: pd.DataFrame) -> pd.DataFrame | None:
    """An embedding's thousands of columns at once, or None if any needs a closer look."""
    if not is_embedding(table.columns) or table.columns.duplicated().any():
        return None
    if all(kind.kind in "biuf" for kind in table.dtypes):
        numbers = table.to_numpy(np.float32 if (table.dtypes == np.float32).all() else float, na_value=np.nan)
    else:
        try:
            numbers = np.array([pa.array(column).cast(pa.float64()) for _, column in table.items()]).T
        except pa.ArrowException:
            return None
    return pd.DataFrame(np.where(np.isfinite(numbers), numbers, np.nan), table.index, table.columns, copy=False)
