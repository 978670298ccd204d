"""Results on disk: <out>/<kind>/<run_id>.parquet. No two runs share a file, so sweeps can share a folder."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from qoe_cli.errors import InputError, listing
from qoe_cli.results.releases import migrated
from qoe_cli.results.run import Run
from qoe_cli.results.schema import SCHEMA, SCHEMA_VERSION, Row
from qoe_cli.support.atomic import replacing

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
)


def path_of(out: Path, kind: str, run_id: str) -> Path:
    return out / kind / f"{run_id}.parquet"


def require_writable(out: Path) -> None:
    try:
        for folder in (out / "runs", out / "embeddings"):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder, prefix=".").close()
    except OSError as error:
        raise InputError(f"out={out} cannot be written: {error.strerror}.") from error


def save(run: Run, out: Path) -> None:
    """All files are written before any is renamed, and the row is renamed last: a row means a whole run."""
    tables = {"runs": pa.Table.from_pylist([run.row], SCHEMA)}
    tables |= {kind: pa.Table.from_pandas(frame, preserve_index=False) for kind, frame in run.tables.items()}
    with ExitStack() as renames:
        for kind, table in tables.items():
            file = renames.enter_context(replacing(path_of(out, kind, run.id)))
            pq.write_table(table, file)
            file.flush()


def stored_row(out: Path, run_id: str) -> Row | None:
    try:
        return _rows(path_of(out, "runs", run_id))[0]
    except InputError:
        return None


def read_rows(out: Path) -> list[Row]:
    """Every row in a results folder or in one Parquet file of rows, oldest first."""
    paths = [out] if out.is_file() else sorted((out / "runs").glob("[!.]*.parquet"))
    rows = [row for path in paths for row in _rows(path)]
    if not rows:
        raise InputError(f"There are no results in {out}. Make some with qoe run, or name their folder with --out.")
    return sorted(rows, key=lambda row: row["finished_at"])


def load(out: Path, run_id: str | None, config_dir: Path | None = None) -> Run:
    """The run whose id begins with `run_id`, or else the latest that did not fail."""
    rows = [row for row in read_rows(out) if row["run_id"].startswith(run_id or "")]
    if run_id and len(rows) != 1:
        raise InputError(
            f"{len(rows) or 'No'} runs in {out} begin with {run_id}. {listing(row['run_id'] for row in rows)}".strip()
        )
    row = next((row for row in reversed(rows) if row["status"] == "ok"), None)
    if row is None:
        raise InputError(f"Run {rows[-1]['run_id']} failed, so it has no embedding. {rows[-1]['message']}")
    paths = {kind: path_of(out, kind, row["run_id"]) for kind in KINDS}
    tables = {kind: _frame(path) for kind, path in paths.items() if kind == "embeddings" or path.exists()}
    return Run(row, tables, config_dir)


def _rows(path: Path) -> list[Row]:
    rows = _table(path).to_pylist()
    if not rows or any(row.get("schema_version") is None for row in rows):
        raise InputError(f"{path} is not a result of qoe. Move it away.")
    if any(row["schema_version"] > SCHEMA_VERSION for row in rows):
        raise InputError(f"{path} was written by a later version of qoe. Upgrade to read it.")
    return [migrated(row) for row in rows]


def _frame(path: Path) -> pd.DataFrame:
    return _table(path).to_pandas()


def _table(path: Path) -> pa.Table:
    try:
        with path.open("rb") as file:
            return pq.ParquetFile(file).read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or 'it is damaged'}.") from error
