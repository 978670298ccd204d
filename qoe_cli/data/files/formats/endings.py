"""From the bytes of one file to a grid, by the ending of its name."""

import io
import re
import zipfile
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qoe_cli.data.files.blame import naming, one_or_each, parsing
from qoe_cli.data.files.formats import arrays, records
from qoe_cli.data.files.formats.grid import EmptyFileError, Grid, from_frame, from_rows
from qoe_cli.data.files.formats.r_data import read_r
from qoe_cli.data.files.formats.text import read_delimited
from qoe_cli.data.files.formats.variables import from_variables
from qoe_cli.data.files.options import Reading
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, listing

ITEM_SHEET = "items"
JSON_START = re.compile(rb'(\xef\xbb\xbf)?[][\s]*\{\s*"')
NEEDS_PICKLE = "loading it needs pickle, which can run code. Save it as CSV or as a plain array."


def read_workbook(raw: bytes, reading: Reading) -> Grid:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(io.BytesIO(raw)):
        checked_zip(raw)
    with parsing():
        book, sheet = CalamineWorkbook.from_filelike(io.BytesIO(raw)), str(reading.variable or "")
        named = [name for name in book.sheet_names if name.casefold() == sheet.casefold()]
        filled = named or [name for name in book.sheet_names if book.get_sheet_by_name(name).height]
    candidates = [name for name in filled if name.casefold() != ITEM_SHEET] or filled
    if len(candidates) > 1 or (filled and sheet not in ("", ITEM_SHEET) and not named):
        remedy = f"Call the list of items '{sheet}'." if sheet == ITEM_SHEET else one_or_each(candidates)
        raise InputError(f"it has the sheets {listing(filled)}. {remedy}")
    with parsing():
        rows = book.get_sheet_by_name(candidates[0]).to_python(skip_empty_area=False) if filled else []
    return from_rows(([_typed_text(cell) for cell in row] for row in rows), "row")


def parquet_frame(raw: bytes) -> pd.DataFrame:
    with parsing():
        return _checked_parquet(raw).read().to_pandas(ignore_metadata=True, integer_object_nulls=True)


def _checked_parquet(raw: bytes) -> Any:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(io.BytesIO(raw))
    limits.enforce(file.metadata.num_rows, limits.COMPARISONS, "rows")
    groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    limits.enforce(sum(chunk.num_values for chunk in chunks), limits.CELLS, "cells")
    limits.enforce(sum(group.total_byte_size for group in groups), limits.UNZIPPED_BYTES, "bytes unzipped")
    # A long text that every row repeats is stored once. Read as a dictionary, it is measured before it is copied.
    texts = {
        chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
    }
    size = 0
    for batch in pq.ParquetFile(io.BytesIO(raw), read_dictionary=list(texts)).iter_batches(4096):
        size += sum(map(_expanded_bytes, batch.columns))
        limits.enforce(size, limits.UNZIPPED_BYTES, "bytes unzipped")
    return file


def _in_npz(raw: bytes) -> dict[str, np.ndarray]:
    archive = checked_zip(raw)
    with parsing():
        members = {name: archive.read(name) for name in sorted(archive.namelist())}
    return arrays.in_npz(members)


PARQUET = (".parquet", ".pq")
ARRAY_READERS: dict[str, Callable[[bytes], dict[str, np.ndarray]]] = {
    **dict.fromkeys([".h5", ".hdf5"], arrays.in_hdf5),
    ".npy": arrays.in_npy,
    ".npz": _in_npz,
    ".mat": arrays.in_matlab,
}
DELIMITED = (".csv", ".tsv", ".txt", ".dat", ".tab")
READERS: dict[str, Callable[[bytes, Reading], Grid]] = {
    **dict.fromkeys(DELIMITED, read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_workbook),
    **dict.fromkeys(PARQUET, lambda raw, reading: from_frame(parquet_frame(raw))),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], records.read_json),
    **dict.fromkeys([".h5", ".hdf5"], arrays.read_hdf5),
    **dict.fromkeys([".rda", ".rdata", ".rds"], read_r),
    ".npy": lambda raw, reading: from_variables(arrays.in_npy(raw), reading),
    ".npz": lambda raw, reading: from_variables(_in_npz(raw), reading),
    ".mat": arrays.read_matlab,
}


def read_grid(name: str, raw: bytes, reading: Reading) -> Grid:
    with naming(name):
        require_data(name, raw)
        # JATOS saves JSON under a name that ends in .txt.
        is_json = is_delimited(name) and JSON_START.match(raw)
        read = records.read_json if is_json else READERS.get(ending(name), read_delimited)
        grid = read(raw, reading) if raw.strip() else None
        if grid is None or (grid.cells.empty and not grid.matrices):
            raise EmptyFileError("the file is empty.")
        return grid


def require_data(name: str, raw: bytes) -> None:
    if raw.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not the data. Fetch that with: git lfs pull")
    if raw.startswith(b"\x80") or ending(name) in (".pkl", ".pickle"):
        raise InputError(NEEDS_PICKLE)
    if raw[257:262] == b"ustar":
        pickles = f" It holds pickles too: {NEEDS_PICKLE}" if b".pkl\0" in raw or b".pickle\0" in raw else ""
        raise InputError(f"it is a tar archive. Unpack it, and name the folder.{pickles}")


def is_delimited(name: str) -> bool:
    return ending(name) in DELIMITED or ending(name) not in READERS


def checked_zip(raw: bytes) -> zipfile.ZipFile:
    with parsing():
        archive = zipfile.ZipFile(io.BytesIO(raw))
    limits.enforce(sum(member.file_size for member in archive.infolist()), limits.UNZIPPED_BYTES, "bytes unzipped")
    return archive


def ending(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _expanded_bytes(column: Any) -> int:
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return _expanded_bytes(column.flatten())
    if pa.types.is_struct(column.type):
        return sum(map(_expanded_bytes, column.flatten()))
    if pa.types.is_dictionary(column.type) and not pa.types.is_primitive(column.type.value_type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes


def _typed_text(cell: object) -> str:
    """A spreadsheet keeps a typed 7 as 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
