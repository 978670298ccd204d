"""From an analysis to the row and the tables that are stored. Nothing before this file reads or writes a row."""

import hashlib
import json
import platform
from datetime import UTC, datetime
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pyarrow as pa

from qoe_cli.catalog.keys import INPUT_PATHS, TARGET
from qoe_cli.catalog.registry import has_given_class
from qoe_cli.config.compose import command
from qoe_cli.config.settings import Settings
from qoe_cli.data.held import Held
from qoe_cli.data.judgments import Notice
from qoe_cli.data.source import Source
from qoe_cli.data.splits import Split
from qoe_cli.fitting.runtime.compiled import Clock
from qoe_cli.results.run import StoredRun
from qoe_cli.results.schema import SCHEMA, SCHEMA_VERSION, Row
from qoe_cli.support.paths import printable, user_path
from qoe_cli.version import __version__
from qoe_cli.workflow import columns, diagnostics, geometry_tables, tables
from qoe_cli.workflow.analysis import Analysis, gets_intervals

# Keys that are columns too, with _ for the dot.
KEYS_AS_COLUMNS = (
    "dataset",
    "space",
    "space.distance",
    "loss",
    "regularizer",
    "optimizer",
    "participants",
    "embedding",
    "split.ratio",
    "split.by",
)


class Record:
    """It is begun before the fit, so that a run that fails has its settings and its data too."""

    def __init__(self, settings: Settings, source: Source, splits: list[Split], device: str, clock: Clock) -> None:
        self.settings, self.source, self.clock = settings, source, clock
        self.warnings = list(source.warnings)
        self.notices = [str(note) for note in source.data.notes if isinstance(note, Notice)]
        if splits[-1].cuts_trials:
            self.warnings.append(
                "Trials are cut in two, so held-out error is too low. "
                f"Use split.by={settings.split.by} only to compare with a paper."
            )
        self.first = _provenance(settings, source, splits[0], splits[-1]) | {
            "device": device,
            "warnings": self.warnings,
            "notices": self.notices,
        }

    def of_map(self, analysis: Analysis) -> StoredRun:
        has_own_space = f"space.{TARGET}" in columns.keys_of_space(analysis.final, self.settings)
        found = tables.of_map(analysis, self.source, has_own_space) | geometry_tables.of_map(analysis)
        row = self.first | columns.of_map(analysis, self.settings) | columns.from_tables(found)
        row["obstacle"] = diagnostics.obstacle(analysis, self.settings)
        row["warnings"] = diagnostics.of_run(analysis, self.settings, self.warnings)
        row["notices"] = [*self.notices, *diagnostics.remedies(analysis, self.settings)]
        return self._run(row | {"status": "ok", "is_unfinished": gets_intervals(analysis, self.settings)}, found)

    def with_intervals(self, run: StoredRun, analysis: Analysis) -> StoredRun:
        found = run.tables | {"replicates": tables.replicates(analysis)} | geometry_tables.of_tree(analysis)
        return self._run(run.row | columns.of_resamples(analysis) | {"is_unfinished": False}, found)

    def of_failure(self, error: Exception) -> StoredRun:
        return self._run(self.first | {"status": "failed", "message": str(error)}, {})

    def _run(self, row: Row, found: dict[str, pd.DataFrame]) -> StoredRun:
        times = {"fit_seconds": self.clock.fitting, "compile_seconds": self.clock.compiling}
        paths = _input_paths(self.settings, self.source)
        return StoredRun(row | times | {"finished_at": datetime.now(UTC)}, found, self.settings.config_dir, paths)


def _provenance(settings: Settings, source: Source, final: Split, tested: Split) -> Row:
    """A row that has every column, and None in those that the fit will fill."""
    config, plan, train, test = settings.config, settings.plan, final.training.data, tested.test
    libraries = {library.__name__: library.__version__ for library in (jax, np, pd, pa)}
    is_from_memory = config["dataset"] == "file" and not config["dataset.path"]
    is_from_memory |= any(isinstance(each, Held) for each in vars(settings.dataset).values()) or has_given_class(config)
    # Each seed draws its own answers from a user's vectors, so the data's hash cannot tell two such files apart.
    truth = source.data.truth if any(map(config.get, INPUT_PATHS)) else None
    row: Row = dict.fromkeys(SCHEMA.names)
    row |= {key.replace(".", "_"): config.get(key) for key in KEYS_AS_COLUMNS}
    return row | {
        "run_id": settings.run_id(settings.data_hash(source)),
        "experiment": plan.experiment_name,
        "seed": plan.seed,
        "dim": None if plan.dim == "auto" else plan.dim,
        "dim_auto": plan.dim == "auto",
        "finds_rank": settings.method.regularizer.finds_rank,
        "observations": ["choices"] * source.data.has_choices + [block.name for block in source.data.blocks],
        "n_items": train.n_items,
        "n_judgments": source.data.n_answers,
        "n_train": train.n_votes,
        "n_test": test.n_votes,
        "n_train_trials": train.n_trials,
        "n_test_trials": test.n_trials,
        "data_check": [str(line) for line in source.description],
        "reference": source.data.reference,
        "excluded": list(source.data.excluded),
        "config": json.dumps(config),
        "command": None if is_from_memory else printable(command(config, settings.config_dir)),
        "data_hash": settings.data_hash(source),
        "code_hash": settings.code_hash,
        "truth_hash": None if truth is None else hashlib.sha256(truth.tobytes()).hexdigest()[:16],
        "qoe_version": __version__,
        "versions": json.dumps({"python": platform.python_version()} | libraries),
        "schema_version": SCHEMA_VERSION,
    }


def _input_paths(settings: Settings, source: Source) -> tuple[Path, ...]:
    """The user's files and folders that the run reads, which no command may then write over."""
    typed = [settings.config.get(key) for key in INPUT_PATHS]
    return tuple(dict.fromkeys(user_path(each).resolve() for each in [*typed, *(source.data.images or [])] if each))
