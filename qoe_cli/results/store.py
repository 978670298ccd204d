"""Results on disk: <out>/<kind>/<run_id>.parquet. No two runs share a file, so sweeps can share a folder."""

import glob
import json
import tempfile
import time
import warnings
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from qoe_cli.results.releases import migrated
from qoe_cli.results.run import StoredRun
from qoe_cli.results.schema import COLUMNS_OF_VERSION, OPTIONAL_COLUMNS, SCHEMA, SCHEMA_VERSION, Row
from qoe_cli.support.atomic import replacing
from qoe_cli.support.errors import InputError, listing
from qoe_cli.support.paths import printable, relative
from qoe_cli.version import __version__

Warn = Callable[[str], None]

KINDS = (
    "embeddings",
    "curves",
    "dimensions",
    "items",
    "participants",
    "restarts",
    "replicates",
    "thumbnails",
    "distances",
    "scales",
    "axes",
    "tested_embeddings",
    "features",
    "feature_errors",
    "groups",
    "group_maps",
    "moved_items",
    "kind_maps",
    "axis_reliability",
    "blocks",
    "shepard",
    "predictors",
    "placement",
    "listed",
    "free_embeddings",
    "own_weights",
    "separations",
    "traits",
    "people_traits",
    "geometries",
    "branches",
    "branch_replicates",
    "response_biases",
    "asymmetry",
    "checkpoints",  # which an interrupted run of format 3 may have
)
# A half-written file of this age belongs to a process that was killed.
ABANDONED_SECONDS = 3600


def path_of(out: Path, kind: str, run_id: str) -> Path:
    return out / kind / f"{run_id}.parquet"


def require_writable(out: Path) -> None:
    try:
        for folder in (out / "runs", out / "embeddings"):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder, prefix=".").close()
    except OSError as error:
        raise InputError(f"out={out} cannot be written: {error.strerror}.") from error
    for folder in (out, *(out / kind for kind in ("runs", *KINDS))):
        for part in folder.glob(f".{'[0-9a-f]' * 32}.part"):
            with suppress(OSError):
                if time.time() - part.stat().st_mtime > ABANDONED_SECONDS:
                    part.unlink()


def save(run: StoredRun, out: Path) -> None:
    """All files are written before any is renamed, and the row is renamed last: a row means a whole run."""
    files = {kind: _encoded(pa.Table.from_pandas(frame, preserve_index=False)) for kind, frame in run.tables.items()}
    # From the results folder, so that they still hold when it moves together with the data.
    inputs = [printable(relative(path, out.resolve())) for path in run.input_paths] or run.row.get("inputs")
    row = run.row | {"checksums": json.dumps({kind: zlib.crc32(files[kind]) for kind in files}), "inputs": inputs}
    with ExitStack() as renames:
        for kind, content in ({"runs": _encoded(pa.Table.from_pylist([row], SCHEMA))} | files).items():
            # Some readers of a folder of Parquet files trip over any other file in it, even a hidden one.
            file = renames.enter_context(replacing(path_of(out, kind, run.id), waiting_in=out))
            file.write(content)
            file.flush()
    for kind in set(KINDS) - files.keys():
        path_of(out, kind, run.id).unlink(missing_ok=True)


def stored_row(out: Path, run_id: str) -> Row | None:
    try:
        return _rows(path_of(out, "runs", run_id))[0]
    except InputError:
        return None


def finished_row(out: Path, run_id: str) -> Row | None:
    """The row of this run, if it is stored whole and neither failed nor was interrupted."""
    row = stored_row(out, run_id)
    return row if row and row["status"] == "ok" and not row["is_unfinished"] and not _tables(out, row)[1] else None


def resumable_row(out: Path, run_id: str, code_hash: str) -> Row | None:
    """The same, provided that this version of qoe and this code made it."""
    row = finished_row(out, run_id)
    return row if row and (row["qoe_version"], row["code_hash"]) == (__version__, code_hash) else None


def read_rows(out: Path, run_id: str | None = None, warn: Warn = warnings.warn) -> list[Row]:
    """The rows in a results folder or in one Parquet file, oldest first. A file that cannot be read is skipped."""
    paths = [out] if out.is_file() else sorted((out / "runs").glob("[!.]*.parquet"))
    if not paths:
        raise InputError(f"There are no results in {out}. Make some with qoe run, or name their folder with --out.")
    named = sorted((out / "runs").glob(f"{glob.escape(run_id)}*.parquet")) if run_id and "/" not in run_id else []
    rows, faults = [], []
    for path in named or paths:
        try:
            rows += [row for row in _rows(path) if row["run_id"].startswith(run_id or "")]
        except InputError as error:
            faults.append(str(error))
    if not rows:
        raise InputError(faults[0] if faults and (named or not run_id) else f"No runs in {out} begin with {run_id}.")
    for fault in faults:
        warn(f"Skipped a run. {fault}")
    return sorted(rows, key=lambda row: row["finished_at"])


def load(out: Path, run_id: str | None, config_dir: Path | None = None, warn: Warn = warnings.warn) -> StoredRun:
    """The run whose id begins with `run_id`, or else the latest that did not fail."""
    rows = read_rows(out, run_id, warn)
    if run_id and len(rows) > 1:
        raise InputError(f"{len(rows)} runs in {out} begin with {run_id}. {listing(row['run_id'] for row in rows)}")
    row = next((row for row in reversed(rows) if row["status"] == "ok"), None)
    if row is None:
        raise InputError(f"Run {rows[-1]['run_id']} failed, so it has no embedding. {rows[-1]['message']}")
    tables, faults = _tables(out, row)
    advice = "Repeat the run with resume=true to make it again."
    if "embeddings" in faults:
        raise InputError(f"{faults['embeddings']} {advice}")
    for fault in faults.values():
        warn(f"{fault} What depends on it is left out. {advice}")
    return StoredRun(row, tables, config_dir)


def _tables(out: Path, row: Row) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """A run's tables, and what is wrong with each of those that it should have and that cannot be read."""
    checksums = json.loads(row["checksums"] or "{}")
    expected = {"embeddings", *checksums}
    if row["checksums"] is None:
        expected |= {kind for kind in KINDS if path_of(out, kind, row["run_id"]).exists()}
        if row["dim"] and json.loads(row["config"]).get("bootstrap"):
            expected.add("replicates")
    tables, faults = {}, {}
    for kind in (kind for kind in KINDS if kind in expected):
        try:
            tables[kind] = _read(path_of(out, kind, row["run_id"]), pa.Table.to_pandas, checksums.get(kind))
        except InputError as error:
            faults[kind] = str(error)
    return tables, faults


def _rows(path: Path) -> list[Row]:
    rows = _read(path, _as_rows)
    if not rows or any(not isinstance(row.get("schema_version"), int) for row in rows):
        raise InputError(f"{path} is not a result of qoe. Move it away.")
    if any(row["schema_version"] > SCHEMA_VERSION for row in rows):
        raise InputError(f"{path} was written by a later version of qoe. Upgrade to read it.")
    # Page checksums do not cover the names of the columns, nor the marks of which values are there.
    lacks_columns = (
        not set(COLUMNS_OF_VERSION.get(rows[0]["schema_version"], [None])) - OPTIONAL_COLUMNS <= rows[0].keys()
    )
    if lacks_columns or any(None in (row["run_id"], row["finished_at"], row["config"]) for row in rows):
        raise InputError(f"Cannot read {path}: it is damaged.")
    return [migrated(row) for row in rows]


def _as_rows(table: pa.Table) -> list[Row]:
    """pandas changes types when a user saves rows again. Otherwise a changed type is damage."""
    is_resaved = b"pandas" in (table.schema.metadata or {})
    versions = table["schema_version"].to_pylist() if "schema_version" in table.column_names else []
    if versions and set(versions) <= set(range(1, SCHEMA_VERSION)):
        # A column that somebody added to an earlier format may have a name that qoe has taken since.
        later = set(SCHEMA.names) - set(COLUMNS_OF_VERSION[max(versions)])
        table = table.drop_columns([name for name in table.column_names if name in later])
    known = [field for field in table.schema if field.name in SCHEMA.names]
    if not is_resaved and any(field.type != SCHEMA.field(field.name).type for field in known):
        raise ValueError("a column has another type")
    return table.to_pylist()


def _encoded(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, write_page_checksum=True)
    return sink.getvalue().to_pybytes()


def _read(path: Path, convert: Callable[[pa.Table], Any], checksum: int | None = None) -> Any:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        if checksum not in (None, zlib.crc32(content)):
            raise ValueError("its checksum differs")
        table = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read()
        table.validate(full=True)
        return convert(table)
    except Exception as error:  # A damaged file makes Arrow raise errors of every kind.
        raise InputError(f"Cannot read {path}: it is damaged.") from error
