"""Many runs: all are checked before any is fitted, and each is stored as it ends."""

from collections.abc import Callable
from pathlib import Path

from qoe_cli import limits
from qoe_cli.config.settings import Settings
from qoe_cli.data import source
from qoe_cli.data.splits import split
from qoe_cli.errors import InputError
from qoe_cli.fitting.loop import Watch, unwatched
from qoe_cli.fitting.runtime.parallel import in_parallel
from qoe_cli.pipeline import execute
from qoe_cli.results import store
from qoe_cli.results.releases import is_current
from qoe_cli.results.schema import Row
from qoe_cli.support.paths import user_path


def check(jobs: list[Settings], warn: Callable[[str], None], runs_here: bool = True) -> int:
    """Refuse bad input, pass on the data's warnings, and return the most comparisons that a job has."""
    limits.enforce(sum(job.plan.repeats for job in jobs), limits.RUNS, "runs")
    source.forget()
    largest, tried = 0, set()
    for job in sorted(jobs, key=lambda job: repr(job.dataset)):
        read = job.read()
        execute.require_feasible(job, read, runs_here)
        largest = max(largest, len(read.data))
        if (key := repr([job.dataset, job.split])) not in tried and len(jobs) > 1:
            tried.add(key)
            split(read.data, job.split, job.plan.seed)
        for warning in read.warnings:
            warn(warning)
    for out in {_out(job) for job in jobs}:
        store.require_writable(out)
    return largest


def run_all(
    jobs: list[Settings],
    largest: int,
    done: Callable[[Row], None] = lambda row: None,
    watch: Watch = unwatched,
) -> list[Row]:
    def one(settings: Settings) -> Row:
        row = run_one(settings, settings.read(), watch)
        done(row)
        return row

    # Threads share out jobs before repeats, so that one can compile while another fits.
    return [
        row for rows in in_parallel(lambda job: in_parallel(one, job.repeats(), largest), jobs, largest) for row in rows
    ]


def run_one(settings: Settings, read: source.Source, watch: Watch) -> Row:
    """Fit and store it, unless it is to be resumed and is there already."""
    out = _out(settings)
    row = store.stored_row(out, settings.run_id(settings.data_hash(read))) if settings.plan.resume else None
    if row and _is_finished(row, out):
        return row
    run = execute.run(settings, read, watch)
    try:
        store.save(run, out)
    except OSError as error:
        advice = "Finished runs are safe: mend that, and add resume=true."
        raise InputError(f"Could not store a run in {out}: {error.strerror}. {advice}") from error
    return run.row


def _is_finished(row: Row, out: Path) -> bool:
    return row["status"] == "ok" and is_current(row) and store.is_whole(out, row)


def _out(settings: Settings) -> Path:
    return user_path(settings.plan.out)
