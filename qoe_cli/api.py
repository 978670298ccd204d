"""The Python API, over the same code as the commands."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from qoe_cli import store
from qoe_cli.errors import InputError
from qoe_cli.paths import user_path
from qoe_cli.report.words import set_aside
from qoe_cli.run import Run

__all__ = ["Run", "fit", "load"]


def fit(
    judgments: pd.DataFrame | npt.ArrayLike,
    *,
    layout: str | None = None,
    columns: Mapping[str, Any] | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    **keys: Any,
) -> Run:
    """Fit a table with a row for each judgment, read just as a file would be.

    An array's columns have no names, so it needs a `layout`, such as "anchor_near_far". `keys` are those of
    `qoe run`, with __ for a dot: `dim="auto", split__ratio=0`. The run is stored only if `out` is given.
    Bad input raises InputError, and a fit that diverges ArithmeticError.
    """
    from qoe_cli import config, experiment, settings, source
    from qoe_cli.data.files.grid import from_frame
    from qoe_cli.data.files.reader import from_grids

    typed = {key.replace("__", "."): _plain(value) for key, value in keys.items()}
    for key in typed.keys() & {"dataset", "dataset.path", "repeats", "resume"}:
        raise InputError(f"fit() makes one run from the judgments that it is given, so it takes no {key}.")
    typed = {"dataset": "file", "dataset.layout": layout, "dataset.columns": _plain(columns)} | typed
    job, *others = config.expand({key: [value] for key, value in typed.items()})
    if others:
        raise InputError("That experiment is a sweep. Use qoe run for it.")
    chosen = settings.from_config(job)

    is_frame = isinstance(judgments, pd.DataFrame)
    if not is_frame and np.asarray(judgments, object).ndim != 2:
        raise InputError("judgments: expected a DataFrame, or an array with a row for each judgment.")
    frame = judgments if isinstance(judgments, pd.DataFrame) else pd.DataFrame(judgments)
    if frame.empty:
        raise InputError("judgments: the table is empty.")
    grid = from_frame(frame, named=not isinstance(frame.columns, pd.RangeIndex))
    reading: Any = chosen.dataset
    read = source.sampled(source.checked(from_grids({"judgments": grid}, reading)), reading.sample, chosen.plan.seed)
    experiment.require_feasible(chosen, read)
    if out is not None:
        store.require_writable(user_path(out))

    run = experiment.run(chosen, read)
    if out is not None:
        store.save(run, user_path(out))
    if run.row["status"] != "ok":
        raise ArithmeticError(run.row["message"])
    for warning in set_aside(run.row) + run.row["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return run


def load(out: str | os.PathLike[str] = "results", run: str | None = None) -> Run:
    """A stored run, by its id or the beginning of it. By default, the latest that did not fail."""
    return store.load(user_path(out), run)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return dict(value) if isinstance(value, Mapping) else list(value) if isinstance(value, tuple) else value
