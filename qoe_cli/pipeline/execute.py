"""One run from beginning to end: split, train, score and warn."""

import time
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
from qoe_cli.pipeline.provenance import first_row
from qoe_cli.pipeline.scoring import score
from qoe_cli.pipeline.training import train
from qoe_cli.results.run import Run


def require_feasible(settings: Settings, source: Source) -> None:
    plan = settings.plan
    copies = max(plan.restarts, plan.bootstrap)
    size = source.data.n_items * (plan.dim_max if plan.dim == "auto" else plan.dim) * copies
    limits.enforce(size, limits.COORDINATES, "coordinates (items x dim x restarts or replicates)")
    find_device(plan.device)


def run(settings: Settings, source: Source, watch: Watch = unwatched) -> Run:
    """A fit that diverges is a run with the status `failed`, not an exception."""
    parts, device = split(source.data, settings.split, settings.plan.seed), find_device(settings.plan.device)
    row = first_row(settings, source, parts) | {"device": device.platform}
    try:
        started, compiling = time.perf_counter(), compile_seconds()
        with jax.default_device(device):
            outcome = train(settings, parts.training, too_few(source.data), watch)
        compiling = compile_seconds() - compiling
        row |= {"fit_seconds": time.perf_counter() - started - compiling, "compile_seconds": compiling}
        scores, tables = score(settings, parts, outcome)
    except DivergedError as error:
        return Run(row | {"status": "failed", "message": str(error), "finished_at": datetime.now(UTC)}, {})

    row |= scores
    if too_few(source.data):
        row["has_structure"] = False  # The data's own warning says why.
    else:
        row["warnings"] += doubts.about_the_dimension(settings, row, outcome)
    row["warnings"] += doubts.about_items(tables["items"], outcome) + doubts.about_intervals(settings, outcome)
    if source.data.images:
        tables["thumbnails"] = source.thumbnails
    return Run(row | {"status": "ok", "finished_at": datetime.now(UTC)}, tables, settings.config_dir)
