"""NumPy, MATLAB and HDF5 files, as named arrays. Nothing is ever unpickled."""

import io
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli.data.files.blame import parsing
from qoe_cli.data.files.formats.grid import Grid, from_frame
from qoe_cli.data.files.formats.variables import from_variables
from qoe_cli.data.files.options import Reading
from qoe_cli.data.judgments import Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError

Variables = Iterator[tuple[str, np.ndarray]]


def read_matlab(raw: bytes, reading: Reading) -> Grid:
    return replace(from_variables(in_matlab(raw, bool(reading.variable)), reading), first_id=1)


def read_hdf5(raw: bytes, reading: Reading) -> Grid:
    arrays = in_hdf5(raw)
    return _psiz(arrays) if "stimulus_set" in arrays else from_variables(arrays, reading)


def in_npy(raw: bytes) -> dict[str, np.ndarray]:
    return {"array": _load_npy(raw)}


def in_npz(members: dict[str, bytes]) -> dict[str, np.ndarray]:
    return {name.removesuffix(".npy"): _load_npy(raw, name.removesuffix(".npy")) for name, raw in members.items()}


def in_matlab(raw: bytes, may_skip_objects: bool = False) -> dict[str, np.ndarray]:
    from scipy.io import loadmat

    if raw.startswith(b"MATLAB 7.3") or raw.startswith(b"\x89HDF"):
        variables = in_hdf5(raw, matlab=True)
    else:
        with parsing(), warnings.catch_warnings(action="ignore"):
            _refuse_matlab_bomb(raw)
            variables = dict(_fields(loadmat(io.BytesIO(raw), simplify_cells=True)))
    # That is where MATLAB keeps what is inside its objects, in a form that it does not document.
    if not may_skip_objects and variables.keys() & {"__function_workspace__", "#subsystem#"}:
        raise InputError(
            "it holds a string, a table or another object that only MATLAB can read. Save a string with cellstr, and "
            "a table with writetable. If nothing in those is needed, name the judgments in dataset.variable."
        )
    is_readable = {name: not {"s0", "_Class"} & set(each.dtype.names or ()) for name, each in variables.items()}
    return {name: each for name, each in variables.items() if is_readable[name] and not name.startswith(("__", "#"))}


def in_hdf5(raw: bytes, matlab: bool = False) -> dict[str, np.ndarray]:
    import h5py

    with parsing(), h5py.File(io.BytesIO(raw)) as file:
        # This passes over links, which like external storage would read other files than the one that was named.
        members: dict[str, Any] = {}
        file.visititems(members.__setitem__)
        datasets = {name: each for name, each in members.items() if isinstance(each, h5py.Dataset)}
        datasets = {name: each for name, each in datasets.items() if not (each.external or each.is_virtual)}
        limits.enforce(sum(each.nbytes for each in datasets.values()), limits.UNZIPPED_BYTES, "bytes unzipped")
        return {
            name.replace("/", "."): _matlab_value(each) if matlab else np.asarray(each[()])
            for name, each in datasets.items()
            if not name.startswith("#") and "MATLAB_object_decode" not in each.attrs
        } | dict.fromkeys(members.keys() & {"#subsystem#"}, np.array([]))


def _load_npy(raw: bytes, variable: str | None = None) -> np.ndarray:
    with parsing():
        file = io.BytesIO(raw)
        major, _ = np.lib.format.read_magic(file)
        read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if dtype.hasobject and variable:
            raise InputError(f"loading '{variable}' needs pickle, which can run code. Save it as {variable}=list(...).")
        if dtype.hasobject:
            raise InputError("loading it needs pickle, which can run code. Save it as CSV or as a plain array.")
        limits.enforce(np.prod(shape, dtype=float) * dtype.itemsize, limits.UNZIPPED_BYTES, "bytes unzipped")
        return np.load(io.BytesIO(raw), allow_pickle=False)


def _refuse_matlab_bomb(raw: bytes) -> None:
    """MATLAB 5 compresses each variable, and the first tag inside gives its full size."""
    compressed, position, total = 15, 128, 0
    number = np.dtype("<u4" if raw[126:128] == b"IM" else ">u4")
    while raw.startswith(b"MATLAB") and position + 8 <= len(raw):
        kind, size = np.frombuffer(raw, number, 2, position).tolist()
        if kind == compressed:
            tag = zlib.decompressobj().decompress(raw[position + 8 : position + 4096], 8)
            total += int(np.frombuffer(tag, number)[1])
        position += 8 + size
    limits.enforce(total, limits.UNZIPPED_BYTES, "bytes unzipped")


def _fields(struct: dict[str, Any], prefix: str = "") -> Variables:
    """A struct's fields are variables with a dot in their names. An array of structs has a column for each."""
    for name, value in struct.items():
        if isinstance(value, np.ndarray) and value.dtype == object and all(np.ndim(each) for each in value.flat):
            value = list(value.flat)  # a cell for each person
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            value = {field: [each.get(field) for each in value] for field in value[0]}
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        else:
            yield prefix + name, _stacked(value) if isinstance(value, list) else np.asarray(value)


def _stacked(values: list) -> np.ndarray:
    """The values of a field or of a cell array. MATLAB writes [] for a missing one."""
    filled = [value if isinstance(value, list | dict) or np.size(value) else np.nan for value in values]
    if any(isinstance(value, list | dict) for value in filled) or len(set(map(np.shape, filled))) != 1:
        return pd.Series(filled, dtype=object).to_numpy()
    return np.array(filled, object if any(isinstance(value, str) for value in filled) else None)


def _matlab_value(dataset: Any, is_nested: bool = False) -> np.ndarray:
    """MATLAB 7.3 stores an array transposed, text as UTF-16 code units, and cells as references."""
    array = np.asarray(dataset[()]).T
    if dataset.attrs.get("MATLAB_empty") or (array.dtype == object and is_nested):
        return np.array([])
    if dataset.attrs.get("MATLAB_class", b"char" if is_nested and array.dtype == np.uint16 else b"") == b"char":
        return np.array([row.tobytes().decode("utf-16-le") for row in np.atleast_2d(array)]).squeeze()
    if array.dtype != object:
        return array.squeeze()
    cells = [dataset.file[reference] for reference in array.flat]
    values = _stacked([_matlab_value(cell, True)[()] if hasattr(cell, "dtype") else "" for cell in cells])
    return values.reshape(*array.shape, *values.shape[1:]).squeeze()


def _psiz(arrays: dict[str, np.ndarray]) -> Grid:
    """A row is the query, the chosen items in order, then the rest, padded with -1, or 0 under mask_zero."""
    if "Docket" in str(arrays.get("class_name", arrays.get("trial_type", ""))):
        raise InputError("it is a PsiZ docket, which holds questions without answers. Use the file of observations.")
    stimuli, first_id = arrays["stimulus_set"], int(bool(arrays.get("mask_zero", False)))
    limits.enforce(stimuli.size, limits.CELLS, "cells")
    references = pd.DataFrame(stimuli[:, 1:]).where(stimuli[:, 1:] != first_id - 1)
    n_select = np.reshape(arrays.get("n_select", 1), (-1, 1))
    chosen = references.where(np.arange(references.shape[1]) < np.broadcast_to(n_select, references.shape))
    frame = pd.concat([references.add_prefix("reference_"), chosen.add_prefix("chosen_")], axis=1)
    optional, notes = {name: arrays[name] for name in ("agent_id", "weight") if name in arrays}, []
    if np.any(optional.get("weight", 1) % 1):
        del optional["weight"]
        notes.append(Notice("Ignored PsiZ's weights, which are not whole numbers of votes. Each trial counts once."))
    frame = frame.assign(query=stimuli[:, 0], is_ranked=arrays.get("is_ranked", True), **optional)
    return replace(from_frame(frame), layout="psiz", first_id=first_id, notes=list(notes))
