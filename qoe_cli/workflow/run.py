"""One run from beginning to end: split, analyse, resample and store."""

from dataclasses import replace
from pathlib import Path

from qoe_cli.config.settings import Settings
from qoe_cli.data.design import levels_of
from qoe_cli.data.source import Source
from qoe_cli.data.splits import Split, split
from qoe_cli.fitting.runtime.compiled import Clock
from qoe_cli.fitting.runtime.devices import find_device
from qoe_cli.fitting.runtime.parallel import working_on
from qoe_cli.fitting.runtime.programs import expecting
from qoe_cli.fitting.solve import DivergedError
from qoe_cli.results import store
from qoe_cli.results.run import StoredRun
from qoe_cli.selection import folds
from qoe_cli.selection.moves.dimension import FIRST_DIM
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.support.memory import release_freed_memory
from qoe_cli.workflow.analysis import analyse, gets_intervals, with_intervals
from qoe_cli.workflow.record import Record

FITS_PER_START = 10  # along a path of strengths
MODELS_PER_SEARCH = 16


def require_feasible(settings: Settings, source: Source, runs_here: bool = True) -> None:
    plan = settings.plan
    dim = plan.dim if plan.dim != "auto" else FIRST_DIM if plan.dim_max == "auto" else plan.dim_max
    size = source.data.n_items * dim * max(plan.restarts, plan.bootstrap)
    limits.enforce(size, limits.COORDINATES, "coordinates (items x dim x restarts or replicates)")
    if not source.data.subjects and settings.method.participants.name not in ("pooled", "auto"):
        raise InputError(f"participants={settings.config['participants']} needs data that names its participants.")
    if settings.method.tree:
        limits.enforce(source.data.n_items, limits.ITEMS_IN_TREE, "items in a tree")
    if settings.method.space.needs_levels:
        levels_of(source.data)
    # A cluster's login node need not have the card that its jobs will get.
    if runs_here:
        find_device(plan.device)


def expected_fits(settings: Settings) -> int:
    """Roughly how many one run takes."""
    plan = settings.plan
    return FITS_PER_START * plan.restarts + plan.bootstrap + folds.MANY * MODELS_PER_SEARCH * (plan.dim == "auto")


def make_run(settings: Settings, source: Source, out: Path | None = None, probes: bool = False) -> StoredRun:
    """Fit one run. A fit that diverges gives a run with the status `failed`, not an exception.

    Args:
        settings: of one repeat.
        source: the judgments.
        out: the folder to store it in. The map is stored before any resampling starts, and again with its intervals.
        probes: whether to test if the answers fit better when reversed.
    """
    settings, clock = settings.for_data(source.data), Clock()
    device = find_device(settings.plan.device, len(source.data) * expected_fits(settings))
    splits = _splits(settings, source)
    record = Record(settings, source, splits, device.platform, clock)
    release_freed_memory(len(source.data))
    try:
        with working_on(device), expecting(expected_fits(settings)):
            analysis = analyse(settings, source, splits, probes, clock)
            run = record.of_map(analysis)
            if gets_intervals(analysis, settings):
                # A run that is stored with its intervals must not lose them to an interruption.
                if out and not store.finished_row(out, run.id):
                    _save(run, out)
                with clock.running():
                    analysis = with_intervals(analysis, settings)
                run = record.with_intervals(run, analysis)
    except DivergedError as error:
        run = record.of_failure(error)
    if out:
        _save(run, out)
    return run


def _splits(settings: Settings, source: Source) -> list[Split]:
    """That of the map which is stored, and then that of the map which is tested, if it is another.

    Those are two whole analyses, so that the test trials choose nothing in the one that they score.
    """
    options = [settings.split]
    if settings.split.final_fit == "all" and (settings.split.ratio or settings.split.by == "given"):
        by = "trial" if settings.split.by == "given" else settings.split.by
        options.insert(0, replace(settings.split, ratio=0.0, by=by))
    return [split(source.data, each, settings.plan.seed) for each in options]


def _save(run: StoredRun, out: Path) -> None:
    try:
        store.save(run, out)
    except OSError as error:
        advice = "Finished runs are safe: mend that, and add resume=true."
        raise InputError(f"Could not store a run in {out}: {error.strerror}. {advice}") from error
