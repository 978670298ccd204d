"""A run's map against a table of features, a matrix, or another run."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from qoe_cli.data.files.features import matched, read_features
from qoe_cli.data.files.options import Reading
from qoe_cli.errors import InputError
from qoe_cli.report.compared import Compared, compare
from qoe_cli.report.projection import axes_of
from qoe_cli.results import features
from qoe_cli.results.comparison import held_out_errors
from qoe_cli.results.features import Reference
from qoe_cli.results.run import Run
from qoe_cli.workflow.reread import held_out_predictions

Warn = Callable[[str], None]


def with_file(
    run: Run, out: Path, path: Path, reading: Reading, distance: str | None, is_similarity: bool, warn: Warn
) -> Compared:
    table, is_matrix, notes = read_features(path, run.items, reading, is_similarity)
    if is_similarity and not is_matrix:
        raise InputError(f"--similarity is for a square matrix, and {path} is a table of features.")
    for note in notes:
        warn(note)
    reference = features.from_matrix(table) if is_matrix else features.from_table(table, distance)
    return compare(run, reference, _errors(run, reference, out, warn))


def with_run(run: Run, out: Path, other: Run, other_out: Path, warn: Warn) -> Compared:
    if (other.id, other.row["finished_at"]) == (run.id, run.row["finished_at"]):
        raise InputError(f"Both sides are run {run.id}. Name the other one with --run.")
    other.require_structure()
    other = other.placed
    names, notes = matched(run.items, other.items)
    is_independent = other.row["data_hash"] != run.row["data_hash"] and not any(
        ours.is_relative_to(theirs) or theirs.is_relative_to(ours)
        for ours in _sources(run, out)
        for theirs in _sources(other, other_out)
    )
    if not is_independent:
        notes.append(
            "Both runs read some of the same judgments, so they may agree even where those are wrong. The held-out "
            "errors are left out, since the other run may have been fitted to those trials."
        )
    for note in notes:
        warn(note)
    place = pd.Index(other.items).get_indexer(names)
    axes = pd.DataFrame(axes_of(other)).rename(columns=lambda axis: f"its axis {axis + 1}")
    reference = Reference(
        place >= 0,
        lambda first, second: other.space.between(other.z, place[first], place[second]),
        f"those of run {other.id}",
        axes.reindex(place).reset_index(drop=True),
    )
    return compare(run, reference, _errors(run, reference, out, warn) if is_independent else pd.DataFrame())


def _sources(run: Run, out: Path) -> list[Path]:
    """Where a run's judgments came from. Of a file's inputs they are the first, and a built-in set has its name."""
    if run.config["dataset"] != "file":
        return [] if "dataset.seed" in run.config else [Path(run.config["dataset"])]
    return [(out / each).resolve() for each in (run.row["inputs"] or [])[:1]]


def _errors(run: Run, reference: Reference, out: Path, warn: Warn) -> pd.DataFrame:
    try:
        return held_out_errors(reference, held_out_predictions(run, out))
    except InputError as error:
        warn(f"The held-out judgments are left out. {error}")
        return pd.DataFrame()
