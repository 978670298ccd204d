"""A run's map against a table of features, a matrix, or another run."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from qoe_cli.data.files.features import matched, read_features
from qoe_cli.data.files.options import Reading
from qoe_cli.data.overlap import share_answers
from qoe_cli.errors import InputError
from qoe_cli.metrics import predict
from qoe_cli.report.compared import Compared, compare
from qoe_cli.report.projection import axes_of
from qoe_cli.results import features
from qoe_cli.results.comparison import held_out_errors
from qoe_cli.results.features import Reference
from qoe_cli.results.run import Run
from qoe_cli.workflow.reread import held_out_predictions, judgments_of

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
    whole, other = other, other.placed
    names, notes = matched(run.items, other.items)
    doubt = _shared_judgments(run, out, whole, other_out)
    notes += [
        f"{doubt} The held-out errors are left out, since the other run may have been fitted to those trials."
    ] * bool(doubt)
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
    return compare(run, reference, pd.DataFrame() if doubt else _errors(run, reference, out, warn))


def _shared_judgments(run: Run, out: Path, other: Run, other_out: Path) -> str:
    """A sentence if the two runs have judgments in common or may have, and otherwise nothing."""
    if other.row["data_hash"] != run.row["data_hash"]:
        try:
            ours, theirs = judgments_of(run, out), judgments_of(other, other_out)
        except InputError as error:
            return f"It is unknown whether both runs read some of the same judgments. {error}"
        their_items = pd.Index(matched(ours.items, theirs.items)[0])
        numbers = (
            pd.Series(range(ours.n_items), their_items).groupby(level=0).first().reindex(theirs.items, fill_value=-1)
        )
        if not share_answers(ours, theirs, numbers.to_numpy(), predict(run.space, run.z, ours).errors > 0.5):
            return ""
    return "Both runs read some of the same judgments, so they may agree even where those are wrong."


def _errors(run: Run, reference: Reference, out: Path, warn: Warn) -> pd.DataFrame:
    try:
        return held_out_errors(reference, held_out_predictions(run, out))
    except InputError as error:
        warn(f"The held-out judgments are left out. {error}")
        return pd.DataFrame()
