"""Many runs: all are checked before any is fitted, and each is stored as it ends."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qoe_cli.catalog.keys import Config
from qoe_cli.config.compose import expand
from qoe_cli.config.overrides import Sweep
from qoe_cli.config.settings import Settings, from_config
from qoe_cli.data import design, source
from qoe_cli.data.splits import split
from qoe_cli.fitting.runtime.devices import find_device
from qoe_cli.fitting.runtime.parallel import side_by_side, working_on
from qoe_cli.results import store
from qoe_cli.results.schema import Row
from qoe_cli.support import limits
from qoe_cli.support.paths import user_path
from qoe_cli.workflow import presets
from qoe_cli.workflow.run import expected_fits, make_run, require_feasible


def jobs_of(
    typed: Sweep, configs: list[Config], config_dir: Path | None = None, held: dict[str, Any] | None = None
) -> list[Settings]:
    """`configs` are what `typed` expands to. Files that were designed for difference scaling get a scale instead."""
    source.forget()
    jobs = [from_config(each, config_dir, held) for each in configs]
    if presets.leaves_the_space_open(typed) and all(design.gets_a_scale(job.read().data) for job in jobs):
        return [from_config(each, config_dir, held) for each in expand(presets.as_scale(typed), config_dir)]
    return jobs


def check(jobs: list[Settings], warn: Callable[[str], None], runs_here: bool = True) -> int:
    """Refuse bad input, pass on the data's warnings, and return the most comparisons that a job has."""
    limits.enforce(sum(job.plan.repeats for job in jobs), limits.RUNS, "runs")
    largest, tried = 0, set()
    for job in sorted(jobs, key=lambda job: repr(job.dataset)):
        read = job.read()
        require_feasible(job, read, runs_here)
        largest = max(largest, len(read.data))
        if (key := repr([job.dataset, job.split])) not in tried and len(jobs) > 1:
            tried.add(key)
            split(read.data, job.split, job.plan.seed)
        for warning in read.warnings:
            warn(warning)
    for out in {_out(job) for job in jobs}:
        store.require_writable(out)
    return largest


def run_all(jobs: list[Settings], largest: int, done: Callable[[Row], None] = lambda row: None) -> list[Row]:
    """The rows of every job's repeats, in order. `largest` is the most comparisons that a job has."""

    def one(settings: Settings) -> Row:
        row = _run_one(settings)
        done(row)
        return row

    def repeats_of(number: int) -> list[Row]:
        return side_by_side(one, jobs[number].repeats(), largest)

    rows: dict[int, list[Row]] = {}
    for choice in dict.fromkeys(job.plan.device for job in jobs):
        numbers = [number for number, job in enumerate(jobs) if job.plan.device == choice]
        n_fits = sum(jobs[number].plan.repeats * expected_fits(jobs[number]) for number in numbers)
        with working_on(find_device(choice, largest * n_fits)):
            # Threads share out jobs before repeats, so that one can compile while another fits.
            rows |= zip(numbers, side_by_side(repeats_of, numbers, largest), strict=True)
    return [row for number in sorted(rows) for row in rows[number]]


def _run_one(settings: Settings) -> Row:
    """Fit and store it, unless it is to be resumed and is there already."""
    out, read, resumes = _out(settings), settings.read(), settings.plan.resume
    row = store.resumable_row(out, settings.run_id(settings.data_hash(read)), settings.code_hash) if resumes else None
    return row or make_run(settings, read, out).row


def _out(settings: Settings) -> Path:
    return user_path(settings.plan.out)
