"""A run's map against a table of features, a matrix, or another run."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from qoe_cli.data.files.names.matching import matched
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles.features import read_features
from qoe_cli.data.judgments import Judgments
from qoe_cli.report import models
from qoe_cli.report.compared import Compared, compare
from qoe_cli.report.formats import markdown
from qoe_cli.report.projection import axes_of
from qoe_cli.results import features
from qoe_cli.results.comparison import held_out_errors
from qoe_cli.results.features import Reference
from qoe_cli.results.models import Ranking, rank_models
from qoe_cli.results.run import StoredRun
from qoe_cli.results.store import Warn
from qoe_cli.scoring.overlap import share_answers
from qoe_cli.scoring.predictions import predict
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import printable
from qoe_cli.workflow.reread import held_out_predictions, judgments_of

MOST_ROWS_PRINTED = 30


class Files(NamedTuple):
    """Features or distances, and how to read them."""

    sources: dict[str, Any]  # paths, tables or arrays, by name
    reading: Reading
    distance: str | None
    is_similarity: bool


class Found(NamedTuple):
    one: Compared | None  # where there was one thing to compare with
    ranking: Ranking | None  # where the judgments could be read, and no other run was compared

    def text(self) -> str:
        if not self.one:
            assert self.ranking
            tables = [markdown(grid(self.ranking)) for grid in (models.grid, models.grid_of_differences)]
            return "\n".join([*models.sentences(self.ranking), "", *tables]).rstrip()
        lines = [*self.one.sentences(), *([models.of_one(self.ranking)] if self.ranking else [])]
        if count := len(self.one.directions):
            lines += ["", markdown(self.one.grid()[: MOST_ROWS_PRINTED + 1]).rstrip()]
        if count > MOST_ROWS_PRINTED:
            lines.append(f"These are the best {MOST_ROWS_PRINTED} of {count:,}. The table that is saved has them all.")
        return "\n".join(lines)


def named(sources: list[Any]) -> dict[str, Any]:
    """Files by the shortest names that tell them apart, and anything else by its number."""
    if not all(isinstance(each, Path) for each in sources):
        return {f"model {number}": each for number, each in enumerate(sources, 1)}
    if len({path.resolve() for path in sources}) < len(sources):
        raise InputError("One file is named twice.")
    spellings = ([path.stem for path in sources], [path.name for path in sources], list(map(str, sources)))
    names = next(names for names in spellings if len(set(names)) == len(sources))
    return dict(zip(map(printable, names), sources, strict=True))


def with_files(run: StoredRun, out: Path, files: Files, warn: Warn) -> Found:
    if len(files.sources) > 1:
        data = judgments_of(run, out)
        references = {name: _reference(run, name, files, data.listed, warn) for name in files.sources}
        return Found(None, _ranking(run, references, data, warn))
    [name] = files.sources
    try:
        data = judgments_of(run, out)
    except InputError as error:
        warn(f"The held-out judgments are left out. {error}")
        return Found(compare(run, _reference(run, name, files, None, warn), pd.DataFrame()), None)
    reference = _reference(run, name, files, data.listed, warn)
    one = compare(run, reference, _errors(run, reference, out, warn))
    try:
        return Found(one, _ranking(run, {name: reference}, data, warn))
    except InputError as error:
        warn(f"No linear map was fitted. {error}")
        return Found(one, None)


def with_run(run: StoredRun, out: Path, other: StoredRun, other_out: Path, warn: Warn) -> Found:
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
        lambda first, second: other.geometry.between(other.z, place[first], place[second]),
        f"those of run {other.id}",
        axes.reindex(place).reset_index(drop=True),
        axes,
    )
    return Found(compare(run, reference, pd.DataFrame() if doubt else _errors(run, reference, out, warn)), None)


def _reference(run: StoredRun, name: str, files: Files, listed: list[str] | None, warn: Warn) -> Reference:
    table, is_matrix, notes = read_features(files.sources[name], run.items, files.reading, files.is_similarity, listed)
    if files.is_similarity and not is_matrix and len(files.sources) == 1:
        raise InputError(f"--similarity is for a square matrix, and {name} is a table of features.")
    for note in notes:
        warn(f"{name}: {note}" if len(files.sources) > 1 else note)
    return features.from_matrix(table) if is_matrix else features.from_table(table, files.distance)


def _ranking(run: StoredRun, references: dict[str, Reference], data: Judgments, warn: Warn) -> Ranking:
    if run.row["split_by"] == "item" and not run.is_judged.all():
        warn("The items that this run held out are left out here too. To use them, fit it with split.final_fit=all.")
    return rank_models(references, run.space.picture(run.free_z), run.is_judged, data)


def _shared_judgments(run: StoredRun, out: Path, other: StoredRun, other_out: Path) -> str:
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


def _errors(run: StoredRun, reference: Reference, out: Path, warn: Warn) -> pd.DataFrame:
    try:
        return held_out_errors(reference, held_out_predictions(run, out))
    except InputError as error:
        warn(f"The held-out judgments are left out. {error}")
        return pd.DataFrame()
