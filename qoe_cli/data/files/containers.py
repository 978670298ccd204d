"""From a path to grids: a file by its ending, and a folder or a zip as the files in it."""

import gzip
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from qoe_cli import limits
from qoe_cli.data.files import arrays, records
from qoe_cli.data.files.grid import Grid, from_frame, from_rows
from qoe_cli.data.files.r_data import read_r
from qoe_cli.data.files.text import read_bytes, read_delimited
from qoe_cli.errors import InputError, listing

ITEM_SHEET = "items"
# What an earlier run stored, where `out` lies inside the folder of data.
RESULT = re.compile(r"/[a-z]+/[0-9a-f]{16}\.parquet$")


def read_workbook(raw: bytes, sheet: str | None) -> Grid:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(io.BytesIO(raw)):
        _checked_zip(raw)
    book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
    filled = [name for name in book.sheet_names if book.get_sheet_by_name(name).height]
    if sheet:
        named = [name for name in filled if name.casefold() == sheet.casefold()]
    else:
        named = [name for name in filled if name.casefold() != ITEM_SHEET]
    candidates = named or (filled if sheet in (None, ITEM_SHEET) else [])
    if filled and len(candidates) != 1:
        advice = f"Call the list of items '{sheet}'." if sheet == ITEM_SHEET else "Name one: dataset.variable=NAME"
        raise InputError(f"it has the sheets {listing(filled)}. {advice}")
    rows = book.get_sheet_by_name(candidates[0]).to_python(skip_empty_area=False) if filled else []
    return from_rows(([_typed_text(cell) for cell in row] for row in rows), "row")


def read_parquet(raw: bytes, variable: str | None) -> Grid:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(io.BytesIO(raw))
    limits.enforce(file.metadata.num_rows, limits.COMPARISONS, "rows")
    limits.enforce(file.metadata.num_rows * file.metadata.num_columns, limits.CELLS, "cells")
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    limits.enforce(sum(group.total_byte_size for group in groups), limits.UNZIPPED_BYTES, "bytes unzipped")
    return from_frame(file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True))


READERS: dict[str, Callable[[bytes, str | None], Grid]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".tab"], lambda raw, _: read_delimited(raw)),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".jsonl", ".ndjson"], records.read_json_lines),
    **dict.fromkeys([".h5", ".hdf5"], arrays.read_hdf5),
    **dict.fromkeys([".rda", ".rdata", ".rds"], read_r),
    ".json": records.read_json,
    ".npy": arrays.read_npy,
    ".npz": lambda raw, variable: arrays.read_npz(dict(_unzip(raw)), variable),
    ".mat": arrays.read_matlab,
}


def contents(paths: list[Path], apart_from: Path | None) -> tuple[dict[str, bytes], list[str]]:
    """The bytes of each data file by name, and the names of other files that lie among them."""
    found: dict[str, bytes] = {}
    others = []
    for name, raw in (member for path in paths for member in _members(path, apart_from)):
        if raw is None:
            others.append(name)
        else:
            found[name] = raw
            limits.enforce(sum(map(len, found.values())), limits.UNZIPPED_BYTES, "bytes unzipped")
    if not found:
        raise InputError(f"{listing(paths)} holds no data files ({', '.join(READERS)}).")
    return found, others


def read_grid(name: str, raw: bytes, variable: str | None) -> Grid:
    with blaming(name):
        if raw.startswith(b"version https://git-lfs"):
            raise InputError("it is a Git LFS pointer, not the data. Fetch that with: git lfs pull")
        if raw.startswith(b"\x80") or _ending(name) in (".pkl", ".pickle"):
            raise InputError("loading it needs pickle, which can run code. Save it as CSV or as a plain array.")
        grid = READERS.get(_ending(name), READERS[".csv"])(raw, variable) if raw else None
        if grid is None or grid.cells.empty:
            raise InputError("the file is empty.")
        return grid


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Name the file in any error. Parsers of a damaged file raise errors of every kind."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:
        raise InputError(f"{name}: it is damaged, or not what its name says ({error}).") from error


def _members(path: Path, apart_from: Path | None) -> Iterator[tuple[str, bytes | None]]:
    if not path.is_dir():
        yield from _unpacked(str(path), read_bytes(path))
        return
    for file in sorted(path.rglob("*")):
        if file.is_file() and not _hidden(file.relative_to(path).as_posix()) and file.resolve() != apart_from:
            is_data = _is_data(file.name) and not RESULT.search(file.as_posix())
            yield from _unpacked(str(file), read_bytes(file)) if is_data else [(str(file), None)]


def _unpacked(name: str, raw: bytes) -> list[tuple[str, bytes | None]]:
    with blaming(name):
        if _ending(name) == ".zip":
            return [(f"{name}/{inner}", data if _is_data(inner) else None) for inner, data in _unzip(raw)]
        if _ending(name) == ".gz":
            limits.enforce(int.from_bytes(raw[-4:], "little"), limits.UNZIPPED_BYTES, "bytes unzipped")
            return [(name[:-3], gzip.GzipFile(fileobj=io.BytesIO(raw)).read(limits.UNZIPPED_BYTES + 1))]
    return [(name, raw)]


def _checked_zip(raw: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(raw))
    limits.enforce(sum(member.file_size for member in archive.infolist()), limits.UNZIPPED_BYTES, "bytes unzipped")
    return archive


def _unzip(raw: bytes) -> list[tuple[str, bytes]]:
    archive = _checked_zip(raw)
    return [(name, archive.read(name)) for name in sorted(archive.namelist()) if not (_hidden(name) or name[-1] == "/")]


def _hidden(name: str) -> bool:
    """What macOS and an open Excel leave beside a file."""
    return any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)


def _is_data(name: str) -> bool:
    is_notes = PurePosixPath(name).name.lower().startswith(("readme", "license"))
    return _ending(name) in (*READERS, ".zip", ".gz") and not is_notes


def _ending(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _typed_text(cell: object) -> str:
    """A spreadsheet keeps a typed 7 as 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
