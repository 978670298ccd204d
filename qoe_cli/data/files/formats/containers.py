"""From paths to the bytes of each data file: a folder, a zip or a gzip stands for the files in it."""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

from qoe_cli.data.files.blame import naming, parsing
from qoe_cli.data.files.formats.endings import READERS, checked_zip, ending, is_delimited, read_grid
from qoe_cli.data.files.formats.grid import Grid
from qoe_cli.data.files.formats.text import SEPARATORS
from qoe_cli.data.files.options import Reading
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, listing
from qoe_cli.support.paths import printable

# What shows a folder to be one of qoe's own: stored runs, or their export.
OF_RESULTS = (f"runs/{'[0-9a-f]' * 16}.parquet", "embedding.csv")
BYTES_AT_ONCE = 2**24

# It opens a file anew, as a stream of its unpacked bytes.
Opener = Callable[[], Any]


def contents(paths: list[Path], apart_from: list[Path]) -> tuple[dict[str, bytes], list[str]]:
    """The bytes of each data file by name, and the names of other files that lie among them."""
    members = [member for path in paths for member in _members(path, apart_from)]
    openers = {name: opener for name, opener in members if opener}
    if not openers:
        raise InputError(f"{listing(paths)} holds no data files ({', '.join(READERS)}).")
    _enforce_limits(openers)
    found = {}
    for name, opener in openers.items():
        with naming(name), parsing(), opener() as stream:
            found[name] = stream.read()
    return found, [name for name, opener in members if not opener]


def read_single(path: Path, reading: Reading, variable: str | None = None) -> Grid:
    """A file beside the answers, such as the list of items or the design."""
    files, _ = contents([path], [])
    if len(files) > 1:
        raise InputError(f"{path} must be one table, and holds {len(files)} files.")
    [(name, raw)] = files.items()
    return read_grid(name, raw, replace(reading, variable=variable))


def is_data(name: str) -> bool:
    """Whether a file of this name is read when it lies in a folder of participants' files."""
    is_notes = PurePosixPath(name).name.lower().startswith(("readme", "license"))
    return ending(name) in (*READERS, ".zip", ".gz") and not is_notes


def holds_results(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in OF_RESULTS)


def _enforce_limits(openers: dict[str, Opener]) -> None:
    """Count through the files without keeping them, so that one past a limit is refused before it takes memory."""
    size = rows = cells = 0
    for name, opener in openers.items():
        with naming(name), parsing(), opener() as stream:
            while block := stream.read(BYTES_AT_ONCE):
                size += len(block)
                if is_delimited(name):
                    rows += block.count(b"\n") or block.count(b"\r")
                    cells += max(block.count(separator.encode()) for separator in SEPARATORS)
                limits.enforce(size, limits.UNZIPPED_BYTES, "bytes unzipped")
                limits.enforce(rows - len(openers), limits.COMPARISONS, "rows")
                limits.enforce(rows + cells, limits.CELLS, "cells")


def _members(path: Path, apart_from: list[Path]) -> Iterator[tuple[str, Opener | None]]:
    if not path.is_dir():
        yield from _unpacked(path)
        return
    if holds_results(path):
        raise InputError(f"{printable(path)} holds qoe's results, and no judgments. Name the file that they came from.")
    for file in sorted(_files_under(path, set())):
        if file.resolve() not in apart_from:
            yield from _unpacked(file) if is_data(file.name) else [(printable(file), None)]


def _files_under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, and a folder that several of them lead to is read once."""
    if folder.resolve() in seen or holds_results(folder):
        return
    seen.add(folder.resolve())
    entries = [entry for entry in folder.iterdir() if not _is_hidden(entry.name)]
    for entry in sorted(entries, key=lambda entry: (entry.is_symlink(), entry)):
        if not entry.exists():
            raise InputError(f"{printable(entry)} is a link to {entry.readlink()}, which is missing. Mend it.")
        yield from _files_under(entry, seen) if entry.is_dir() else [entry] * entry.is_file()


def _unpacked(path: Path) -> list[tuple[str, Opener | None]]:
    name = printable(path)
    try:
        limits.enforce(path.stat().st_size, limits.UNZIPPED_BYTES, f"bytes in {printable(path.name)}")
        # A pipe can be read only once.
        opener: Opener = partial(path.open, "rb") if path.is_file() else partial(BytesIO, path.read_bytes())
        opener().close()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    if ending(name) == ".gz":
        with naming(name), parsing(), gzip.open(path) as stream:
            stream.read(1)
        return [(name[:-3], partial(gzip.open, path))]
    if ending(name) != ".zip":
        return [(name, opener)]
    with naming(name):
        archive = checked_zip(path.read_bytes())
    inside = [inner for inner in sorted(archive.namelist()) if not (_is_hidden(inner) or inner.endswith("/"))]
    return [(f"{name}/{inner}", partial(archive.open, inner) if is_data(inner) else None) for inner in inside]


def _is_hidden(name: str) -> bool:
    """What macOS and an open Excel leave beside a file."""
    return any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)
