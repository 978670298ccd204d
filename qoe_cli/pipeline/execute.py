"""One run from beginning to end: split, train, score and warn."""

import time
from dataclasses import replace
from datetime import UTC, datetime

import jax

from qoe_cli import limits
from qoe_cli.config.settings import Settings
from qoe_cli.data.checks import too_few
from qoe_cli.data.source import Source
from qoe_cli.data.splits import split
from qoe_cli.fitting.loop import Watch, unwatched
from qoe_cli.fitting.runtime.compiled import compile_seconds
from qoe_cli.fitting.runtime.devices import find_device
from qoe_cli.fitting.trainer import DivergedError
from qoe_cli.pipeline import doubts
from qoe_cli.pipeline.provenance import first_row, input_paths
from qoe_cli.pipeline.scoring import score
from qoe_cli.pipeline.training import train
from qoe_cli.results.run import Run
from qoe_cli.support.memory import release_freed_memory

TEST_COLUMNS = (
    *("test_error", "test_loss", "auc", "majority_error", "choice_error", "choice_chance_error"),
    *("noise_error_low", "noise_error_high", "repeated_error", "n_repeated", "n_test", "n_test_trials"),
)


def require_feasible(settings: Settings, source: Source, runs_here: bool = True) -> None:
    plan = settings.plan
    copies = max(plan.restarts, plan.bootstrap)
    size = source.data.n_items * (plan.dim_max if plan.dim == "auto" else plan.dim) * copies
    limits.enforce(size, limits.COORDINATES, "coordinates (items x dim x restarts or replicates)")
    settings.for_data(source.data)
    # A cluster's login node need not have the card that its jobs will get.
    if runs_here:
        find_device(plan.device)


def run(settings: Settings, source: Source, watch: Watch = unwatched) -> Run:
    """A fit that diverges is a run with the status `failed`, not an exception."""
    settings = settings.for_data(source.data)
    if settings.split.final_fit == "training" or not (settings.split.ratio or settings.split.by == "given"):
        return _run_on_one_split(settings, source, watch)
    # Two whole analyses, so that the test trials choose nothing in the one that they score.
    tested = _run_on_one_split(replace(settings, plan=replace(settings.plan, bootstrap=0)), source, watch)
    if tested.row["status"] != "ok":
        return tested
    everything = replace(settings.split, ratio=0.0, by="trial" if settings.split.by == "given" else settings.split.by)
    return _with_test_scores(_run_on_one_split(replace(settings, split=everything), source, watch), tested)


def _with_test_scores(whole: Run, tested: Run) -> Run:
    if whole.row["status"] != "ok":
        return whole
    row = whole.row | {column: tested.row[column] for column in TEST_COLUMNS}
    row |= {column: whole.row[column] + tested.row[column] for column in ("fit_seconds", "compile_seconds")}
    if row["has_structure"] is None and tested.row["has_structure"]:
        row["has_structure"] = True
        row["warnings"] = [warning for warning in row["warnings"] if warning != doubts.CANNOT_TELL]
    tables = whole.tables | {kind: tested.tables[kind] for kind in tested.tables.keys() & {"feature_errors"}}
    tables["tested_embeddings"] = tested.tables["embeddings"]
    for kind in tables.keys() & {"items", "participants"}:
        ours, theirs = tables[kind], tested.tables[kind]
        if len(ours) != len(theirs):
            # One analysis has a row for each of a person's groups, and the other a row for each person.
            theirs = (
                theirs.groupby("participant").agg({"test_votes": "sum", "test_error": "mean"}).loc[ours.participant]
            )
        tables[kind] = ours.assign(test_votes=theirs.test_votes.to_numpy(), test_error=theirs.test_error.to_numpy())
    if "participants" in tables:
        tables["participants"]["held_out_accuracy"] = 1 - tables["participants"].test_error
    return replace(whole, row=row, tables=tables)


def _run_on_one_split(settings: Settings, source: Source, watch: Watch) -> Run:
    parts, device = split(source.data, settings.split, settings.plan.seed), find_device(settings.plan.device)
    row = first_row(settings, source, parts) | {"device": device.platform}
    inputs = input_paths(settings, source)
    release_freed_memory(len(source.data))
    try:
        started, compiling = time.perf_counter(), compile_seconds()
        with jax.default_device(device):
            outcome = train(settings, parts.training, too_few(source.data), watch)
        compiling = compile_seconds() - compiling
        row |= {"fit_seconds": time.perf_counter() - started - compiling, "compile_seconds": compiling}
        release_freed_memory(len(source.data))
        scores, tables = score(settings, source.data, parts, outcome)
    except DivergedError as error:
        return Run(
            row | {"status": "failed", "message": str(error), "finished_at": datetime.now(UTC)}, {}, None, inputs
        )

    row |= scores
    if too_few(source.data):
        row["has_structure"] = False  # The data's own warning says why.
    else:
        row["warnings"] += doubts.about_the_dimension(settings, row, outcome)
    z = tables["embeddings"].filter(regex=r"^x\d+$").to_numpy()
    row["warnings"] += doubts.about_items(tables["items"], outcome)
    row["warnings"] += doubts.about_the_model(settings, source.data, z, outcome)
    row["warnings"] += doubts.about_groups(source.data, row)
    row["warnings"] += doubts.about_intervals(outcome, row["train_error"], parts.training.data.n_votes)
    row["warnings"] += doubts.about_clusters(outcome, settings.method.space, z)
    if source.data.images:
        tables["thumbnails"] = source.thumbnails
    return Run(row | {"status": "ok", "finished_at": datetime.now(UTC)}, tables, settings.config_dir, inputs)
