"""NumPy, MATLAB and HDF5 files. Nothing is ever unpickled."""

import io
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli import limits
from qoe_cli.data.files.grid import Grid, from_array, from_frame
from qoe_cli.data.files.options import Reading
from qoe_cli.data.judgments import Notice
from qoe_cli.errors import InputError, listing

NAME_VARIABLES = ("names", "items", "item_names")
ANSWER_VARIABLES = ("responses", "response", "answers", "answer", "y")


def read_npy(raw: bytes, reading: Reading) -> Grid:
    return from_array(_load_npy(raw))


def read_npz(members: dict[str, bytes], reading: Reading) -> Grid:
    return _from_variables({name.removesuffix(".npy"): _load_npy(raw) for name, raw in members.items()}, reading)


def read_matlab(raw: bytes, reading: Reading) -> Grid:
    from scipy.io import loadmat

    if raw.startswith(b"MATLAB 7.3") or raw.startswith(b"\x89HDF"):
        return replace(read_hdf5(raw, reading, matlab=True), first_id=1)
    _refuse_matlab_bomb(raw)
    variables = loadmat(io.BytesIO(raw), squeeze_me=True)
    arrays = {name: np.asarray(value) for name, value in variables.items() if not name.startswith("__")}
    return replace(_from_variables(arrays, reading), first_id=1)


def read_hdf5(raw: bytes, reading: Reading, matlab: bool = False) -> Grid:
    import h5py

    with h5py.File(io.BytesIO(raw)) as file:
        # Links and external storage would read other files than the one that was named.
        inside = [name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)]
        datasets = {name: file[name] for name in inside if isinstance(file[name], h5py.Dataset)}
        datasets = {name: each for name, each in datasets.items() if not (each.external or each.is_virtual)}
        limits.enforce(sum(each.nbytes for each in datasets.values()), limits.UNZIPPED_BYTES, "bytes unzipped")
        arrays = {name: np.asarray(each[()]) for name, each in datasets.items()}
        if matlab:
            arrays = {name: _matlab_value(file, array.T.squeeze()) for name, array in arrays.items()}
    return _psiz(arrays) if "stimulus_set" in arrays else _from_variables(arrays, reading)


def _load_npy(raw: bytes) -> np.ndarray:
    file = io.BytesIO(raw)
    major, _ = np.lib.format.read_magic(file)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(file)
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


def _matlab_value(file: Any, array: np.ndarray) -> np.ndarray:
    """A cell array holds references; those to text are its UTF-16 code units."""
    if array.dtype != object:
        return array
    cells = [file[reference] for reference in array.flat]
    texts = [
        cell[()].tobytes().decode("utf-16-le") if getattr(cell, "dtype", None) == np.uint16 else "" for cell in cells
    ]
    return np.array(texts).reshape(array.shape)


def _from_variables(arrays: dict[str, np.ndarray], reading: Reading) -> Grid:
    tables = [name for name, array in arrays.items() if array.ndim == 2 and min(array.shape) in (3, 4, 5)]
    variable, name_variables = reading.variable, [reading.item_variable] if reading.item_variable else NAME_VARIABLES
    if reading.item_variable not in (None, *arrays):
        raise InputError(f"it has no variable {reading.item_variable}. It has: {listing(arrays)}.")
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1 and name not in name_variables}
    listed = next((arrays[key] for key in name_variables if key in arrays), np.array([]))
    names = [(name.decode() if isinstance(name, bytes) else str(name)).strip() for name in listed.flat]
    if variable is None and not tables and len(vectors) >= 3 and len({len(each) for each in vectors.values()}) == 1:
        return replace(from_frame(pd.DataFrame(vectors)), names=names if reading.item_variable else [])
    if variable is None and not tables and len(arrays) > 1 and all(each.ndim != 2 for each in arrays.values()):
        shapes = listing(f"{name} ({' x '.join(map(str, array.shape))})" for name, array in arrays.items())
        raise InputError(
            f"none of its variables is a table of judgments: {shapes}. qoe does not read dissimilarities or ratings."
        )
    if variable is None and len(tables) > 1:
        shapes = " and ".join(f"{name} ({' x '.join(map(str, arrays[name].shape))})" for name in tables)
        raise InputError(
            f"the variables {shapes} could each hold the judgments. Name one: dataset.variable={tables[0]}"
        )
    name = variable or next(iter(tables or arrays), "")
    if name not in arrays:
        raise InputError(f"it has no variable {name or 'at all'}. It has: {listing(arrays) or 'nothing'}.")

    # A vector as long as the table may turn its rows round, so none is passed over.
    beside = [key for key, vector in vectors.items() if len(vector) == max(arrays[name].shape, default=0)]
    answers = [key for key in beside if key.lower() in ANSWER_VARIABLES] or beside
    if len(answers) > 1:
        raise InputError(f"{listing(answers)} could each hold the answers. Call the right one 'responses'.")
    return replace(from_array(arrays[name], vectors[answers[0]] if answers else None), names=names)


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
