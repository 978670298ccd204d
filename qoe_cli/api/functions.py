"""The Python API, over the same code as the commands. docs/python.md shows it at work."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from qoe_cli.api.advice import SHORT, advising, in_python
from qoe_cli.api.notebook import PathName, Run, as_list, saved
from qoe_cli.catalog.keys import spelled
from qoe_cli.catalog.registry import config_folder
from qoe_cli.results import store
from qoe_cli.results.releases import config_of
from qoe_cli.results.schema import SCHEMA
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from qoe_cli.config.overrides import Sweep
    from qoe_cli.config.settings import Settings
    from qoe_cli.data.source import Source
    from qoe_cli.report.records import Record
    from qoe_cli.results.run import StoredRun

__all__ = ["Run", "analyze", "fit", "load", "plot", "rows", "sweep", "table"]

Names = str | Sequence[str]


@advising
def fit(judgments: Any = None, *, out: PathName | None = None, config_dir: PathName | None = None, **keys: Any) -> Run:
    """Fit one run, as `qoe run` does.

    Args:
        judgments: a pandas, polars or Arrow table with a row for each judgment, read just as a file would be; an
            array; a matrix, or one per person in a stack or a dictionary; a path; or the name of a built-in data set.
        out: the folder to store the run in. Without one, it is not stored.
        config_dir: a folder of your own YAML files.
        **keys: those of `qoe run`, with __ for a dot: `dim="auto", split__ratio=0`. A component is a name or an
            object, as in `loss=Focal(1.0)`. `layout`, `columns`, `values`, `features`, `people_file` and
            `reference` are short for the keys of the data set. An array needs a `layout`. `features` and
            `people_file` may be tables too.

    Returns:
        The run. Bad input raises InputError, and a fit that diverges ArithmeticError.
    """
    from qoe_cli.workflow.run import make_run, require_feasible

    for key in keys.keys() & {"repeats", "resume"}:
        raise InputError(f"fit() makes one run, so it takes no {key}. Use qoe_cli.sweep.")
    job, *others = _jobs(judgments, keys | ({} if out is None else {"out": out}), config_dir, sweeps=False)
    if others:
        raise InputError("That experiment is a sweep. Use qoe_cli.sweep for it.")
    require_feasible(job, read := job.read())
    if out is not None:
        store.require_writable(user_path(out))
    return _finished(make_run(job, read, None if out is None else user_path(out)), read, out)


@advising
def sweep(
    judgments: Any = None, *, out: PathName = "results", config_dir: PathName | None = None, **keys: Any
) -> pd.DataFrame:
    """Fit and store a run for each combination of values, as `qoe run` does with comma lists.

    Args:
        judgments: as for `fit`.
        out: the folder to store the runs in.
        config_dir: a folder of your own YAML files.
        **keys: as for `fit`, where a list sweeps a key: `loss=["tste", Focal(1.0)], dim=[2, 8], repeats=5`.

    Returns:
        The row of each run, with a further column for each swept key that has none. A run that diverged has the
        status "failed".
    """
    from qoe_cli.workflow.sweep import check, run_all

    jobs = _jobs(judgments, keys | {"out": out}, config_dir, sweeps=True)
    found = run_all(jobs, check(jobs, warnings.warn))
    frame, configs = _as_frame(found), [config_of(row) for row in found]
    swept = [
        key
        for key in dict.fromkeys(key for each in configs for key in each)
        if len({repr(each.get(key)) for each in configs}) > 1
    ]
    return frame.assign(
        **{key: [each.get(key) for each in configs] for key in swept if key not in frame and not key.endswith("_")}
    )


@advising
def analyze(
    judgments: Any,
    *,
    to: PathName | None = None,
    out: PathName = "results",
    level: float | None = None,
    config_dir: PathName | None = None,
    **keys: Any,
) -> Run:
    """Find the geometry and the dimension, fit, resample and store, as `qoe analyze` does.

    Args:
        judgments: as for `fit`.
        to: an HTML file for the report. `Run.report` can also write it later.
        out: the folder to store the run in.
        level: of the run's intervals and regions, such as 95. By default it is 90.
        config_dir: a folder of your own YAML files.
        **keys: as for `fit`.

    Returns:
        The run.
    """
    from qoe_cli.workflow import analyze as workflow

    typed, held = _typed(judgments, keys | {"out": out}, sweeps=False)
    job, read = workflow.prepare(typed, config_folder(config_dir), held)
    run = _finished(workflow.analyze(job, read), read, out)
    run = run.at_level(level or run.level)
    if to is not None:
        run.report(to)
    return run


@advising
def load(
    out: PathName = "results",
    run: str | None = None,
    *,
    where: Mapping[str, Any] | None = None,
    config_dir: PathName | None = None,
) -> Run:
    """A stored run. By default, the latest that did not fail.

    Args:
        out: the folder of results.
        run: its id, or the beginning of it.
        where: the values of keys that pick it, such as `{"loss": "tste", "dim": 8}`.
        config_dir: where the YAML file of the run's own space or loss is. No class is imported from anywhere else.
    """
    from qoe_cli.report.records import picked

    run = picked(_records(out, where, run), warnings.warn) if where else run
    return Run.of(store.load(user_path(out), run, config_folder(config_dir)), user_path(out))


@advising
def rows(out: PathName = "results") -> pd.DataFrame:
    """The row of every run in the folder `out`, oldest first, with every column whichever release stored it."""
    return _as_frame(store.read_rows(user_path(out)))


@advising
def table(
    out: PathName = "results",
    *,
    rows: Names = (),
    columns: Names = (),
    metric: Names = "test_error",
    where: Mapping[str, Any] | None = None,
    baseline: Mapping[str, Any] | None = None,
    best_of: str | None = None,
    format: str | None = None,
    to: PathName | None = None,
) -> str:
    """Tabulate stored runs, as `qoe table` does.

    Args:
        out: the folder of results.
        rows: the keys down the side. By default, all that vary.
        columns: the keys along the top.
        metric: one or more numeric columns.
        where: the values that keys must have, such as `{"dim": [4, 8]}`.
        baseline: the values of keys that the other cells are tested against, such as `{"loss": "tste"}`.
        best_of: a key whose value each seed chooses by its validation error.
        format: "markdown", "latex" or "csv". By default it follows the ending of `to`, and is otherwise Markdown.
        to: a file to write it to.

    Returns:
        The table as text.
    """
    from qoe_cli.report import comparison_table

    kind = comparison_table.format_of(format, None if to is None else user_path(to))
    asked = comparison_table.Request(as_list(rows), as_list(columns), as_list(metric), _words(baseline), best_of)
    return saved(comparison_table.render(_records(out, where), asked, kind), to, user_path(out))


@advising
def plot(
    kind: str | None = None,
    *,
    out: PathName = "results",
    where: Mapping[str, Any] | None = None,
    to: PathName | None = None,
    **options: Any,
) -> "Figure":
    """Draw stored runs, as `qoe plot` does.

    Args:
        kind: what to draw, such as "map" or "learning". Leave it out to draw a metric against `x`.
        out: the folder of results.
        where: the values that keys must have.
        to: a PNG, SVG or PDF file to write it to.
        **options: those of `Run.plot`, and for several runs `x`, `by`, `metric` and `best_of`.

    Returns:
        A Matplotlib figure.
    """
    from qoe_cli.api.notebook import figure_options, saved_figure
    from qoe_cli.report import drawing

    asked = figure_options(kind, options)
    if not asked.is_of_several:
        return load(out, where=where).plot(kind or "map", to=to, **options)
    figure = drawing.of_several(_records(out, where), asked, lambda run_id: store.load(user_path(out), run_id))
    return saved_figure(figure, to, user_path(out))


def _typed(judgments: Any, keys: dict[str, Any], sweeps: bool) -> "tuple[Sweep, dict[str, Any]]":
    """The keys, and what stands in for the data set's files."""
    from qoe_cli.catalog.registry import choices
    from qoe_cli.config.python_keys import as_sweep
    from qoe_cli.data.held import Held

    keys = {SHORT.get(key, key): value for key, value in keys.items() if value is not None or key not in SHORT}
    held = {}
    for name in ("features", "people_file"):
        if not isinstance(keys.get(f"dataset__{name}"), str | os.PathLike | None):
            held[name] = Held(keys.pop(f"dataset__{name}"))
    if judgments is None:
        return as_sweep(keys, sweeps), held
    is_built_in = isinstance(judgments, str) and judgments in choices("dataset") and not Path(judgments).exists()
    for key in keys.keys() & ({"dataset"} if is_built_in else {"dataset", "dataset__path"}):
        raise InputError(f"The judgments are given already, so there is no place for {key}.")
    if is_built_in:
        keys["dataset"] = judgments
    elif isinstance(judgments, str | os.PathLike):
        keys |= {"dataset": "file", "dataset__path": judgments}
    else:
        keys["dataset"], held["path"] = "file", Held(judgments)
    return as_sweep(keys, sweeps), held


def _jobs(judgments: Any, keys: dict[str, Any], config_dir: PathName | None, sweeps: bool) -> "list[Settings]":
    from qoe_cli.config.compose import expand
    from qoe_cli.workflow.sweep import jobs_of

    (typed, held), folder = _typed(judgments, keys, sweeps), config_folder(config_dir)
    return jobs_of(typed, expand(typed, folder), folder, held)


def _finished(fitted: "StoredRun", read: "Source", out: PathName | None) -> Run:
    if fitted.row["status"] != "ok":
        raise ArithmeticError(fitted.row["message"])
    for warning in fitted.row["notices"] + fitted.row["warnings"]:
        warnings.warn(in_python(warning), stacklevel=4)
    run = Run.of(replace(fitted, judgments=read.data), user_path("results" if out is None else out))
    # A notebook may define the classes again, and this run must keep those that it was fitted with.
    _ = run.space, run.loss
    return run


def _as_frame(found: Iterable[dict[str, Any]]) -> pd.DataFrame:
    return pa.Table.from_pylist(list(found), SCHEMA).to_pandas()


def _words(conditions: Mapping[str, Any] | None) -> list[str]:
    def text(value: Any) -> str:
        return ",".join(map(spelled, value)) if isinstance(value, list | tuple) else spelled(value)

    return [f"{key.replace('__', '.')}={text(value)}" for key, value in (conditions or {}).items()]


def _records(out: PathName, where: Mapping[str, Any] | None, run: str | None = None) -> "list[Record]":
    from qoe_cli.report import records

    return records.where(records.from_rows(store.read_rows(user_path(out), run)), _words(where))
