"""One run: split, find the dimension, fit and score."""

import json
import platform
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import jax
import numpy as np
import pandas as pd
import pyarrow as pa

from qoe_cli import diagnostics, limits
from qoe_cli.data.checks import too_few
from qoe_cli.data.splits import Split, Training, split
from qoe_cli.errors import listing
from qoe_cli.fitting.bootstrap import resample
from qoe_cli.fitting.compiled import compile_seconds
from qoe_cli.fitting.devices import find_device
from qoe_cli.fitting.dimension import Evidence, find_dimension
from qoe_cli.fitting.loop import Descent
from qoe_cli.fitting.search import Fit, fit
from qoe_cli.fitting.trainer import DivergedError, Trainer, Watch
from qoe_cli.keys import command
from qoe_cli.metrics import Predictions, label_auc, predict, spectrum
from qoe_cli.regularizers.schatten import Schatten
from qoe_cli.run import Run
from qoe_cli.schema import SCHEMA, SCHEMA_VERSION
from qoe_cli.settings import Settings
from qoe_cli.source import Source
from qoe_cli.spaces.base import Space
from qoe_cli.version import __version__

Row = dict[str, Any]

FEWEST_TO_TELL = 10  # held-out trials, to tell a fit from chance
FEWEST_REPLICATES = 20


@dataclass(frozen=True)
class Outcome:
    dim: int
    evidence: Evidence | None
    optimizer: str | None
    fit: Fit | None  # none at dimension 0
    replicates: list[Descent]


def require_feasible(settings: Settings, source: Source) -> None:
    plan = settings.plan
    copies = max(plan.restarts, plan.bootstrap)
    size = source.data.n_items * (plan.dim_max if plan.dim == "auto" else plan.dim) * copies
    limits.enforce(size, limits.COORDINATES, "coordinates (items x dim x restarts or replicates)")
    find_device(plan.device)


def run(settings: Settings, source: Source, watch: Watch = lambda curve: None) -> Run:
    """A fit that diverges is a run with the status `failed`, not an exception."""
    parts, device = split(source.data, settings.split, settings.plan.seed), find_device(settings.plan.device)
    row: Row = dict.fromkeys(SCHEMA.names) | _circumstances(settings, source, parts) | {"device": device.platform}
    try:
        started, compiling = time.perf_counter(), compile_seconds()
        with jax.default_device(device):
            outcome = _train(settings, parts.training, too_few(source.data), watch)
        compiling = compile_seconds() - compiling
        row |= {"fit_seconds": time.perf_counter() - started - compiling, "compile_seconds": compiling}
        scores, tables = _score(settings, parts, outcome)
    except DivergedError as error:
        return Run(row | {"status": "failed", "message": str(error), "finished_at": datetime.now(UTC)}, {})

    row |= scores
    row["has_structure"] = False if too_few(source.data) else row["has_structure"]
    row["warnings"] += [] if too_few(source.data) else _doubts(settings, row, outcome.evidence)
    if outcome.fit and (untrained := tables["items"].query("train_votes == 0").item.tolist()):
        row["warnings"] += [f"In no training judgment, so their positions mean nothing: {listing(untrained)}."]
    row["warnings"] += _doubts_of_intervals(settings, outcome) if outcome.replicates else []
    tables |= {"thumbnails": source.thumbnails} if source.data.images else {}
    return Run(row | {"status": "ok", "finished_at": datetime.now(UTC)}, tables)


def _train(settings: Settings, training: Training, too_few_judgments: bool, watch: Watch) -> Outcome:
    plan, evidence = settings.plan, None
    if plan.dim != "auto":
        dim = plan.dim
    elif too_few_judgments:
        dim = 0
    else:
        evidence = find_dimension(training, settings.method.space, plan.dim_max, plan.seed, watch)
        dim = evidence.dim
    if not dim:
        return Outcome(0, evidence, None, None, [])
    trainer = Trainer(training.data, settings.method, dim, plan.seed, watch)
    fitted = fit(trainer, training, plan.restarts)
    return Outcome(dim, evidence, trainer.optimizer.name, fitted, resample(trainer, training, fitted, plan.bootstrap))


def _score(settings: Settings, parts: Split, outcome: Outcome) -> tuple[Row, dict[str, pd.DataFrame]]:
    space, loss = settings.method.space, settings.method.loss.at(outcome.dim)
    training, fitted, evidence = parts.training, outcome.fit, outcome.evidence
    z = _posed(space, fitted.final.descent) if fitted else np.zeros((training.data.n_items, 0))
    train, test = predict(space, z, training.data), predict(space, z, parts.test)
    if not all(np.isfinite(side.near + side.far).all() for side in (train, test)):
        raise DivergedError("The fit gave distances that are not finite. Try other loss or optimizer options.")

    singular_values = spectrum(z, fitted.final.descent.rank if fitted else 0)
    row: Row = {
        "dim": outcome.dim,
        "optimizer": outcome.optimizer,
        "train_error": train.error(),
        "label_auc": label_auc(space, z, training.data.labels),
        "rank": len(singular_values),
        "spectrum": singular_values.tolist(),
        "n_params": z.size,
        "steps": 0,
    }
    tables = {
        "embeddings": diagnostics.embedding(training.data, z),
        "items": diagnostics.by_item(train, test),
    }
    if training.data.subjects:
        tables["participants"] = diagnostics.by_participant(train, test)

    held_out: Predictions | None = None
    if fitted:
        tables["curves"] = diagnostics.curves(fitted)
        row |= {"steps": len(tables["curves"]), "stop_reason": fitted.chosen.best.descent.stop_reason}
        row["strength"] = None if settings.config["regularizer"] == "none" else fitted.final.strength
        if fitted.validated:
            # From before the refit, which has seen these trials.
            held_out = predict(space, fitted.chosen.best.descent.z, training.data.take(training.is_validation))
            row |= {
                "validation_error": held_out.error(),
                "validation_loss": held_out.mean(held_out.losses(loss)),
            }
        if fitted.validated and fitted.final is fitted.chosen.best:
            row["train_error"] = train.mean(train.errors, ~training.is_validation)
        if len(fitted.starts) > 1:
            starts = tables["restarts"] = diagnostics.restarts(space, fitted)
            row["restart_agreement"] = None if starts.agreement.isna().any() else float(starts.agreement.min())
    if outcome.replicates:
        tables["replicates"] = diagnostics.replicates(space, training.data.items, z, outcome.replicates)
    if len(parts.test):
        held_out = test
        row |= {"test_error": test.error(), "test_loss": test.mean(test.losses(loss)), "auc": test.auc()}
        row |= test.agreement() | (test.choice_errors() if _has_whole_answers(settings, parts) else {})
    row["has_structure"] = held_out.beats_chance() if held_out and held_out.data.n_trials >= FEWEST_TO_TELL else None
    if evidence:
        row |= {"dim_low": evidence.low, "dim_high": evidence.high, "has_structure": evidence.dim > 0}
        tables["dimensions"] = evidence.curve
    return row, tables


def _has_whole_answers(settings: Settings, parts: Split) -> bool:
    """Choosing by rows takes apart an answer that implies several comparisons."""
    by_rows = settings.split.by in ("triplet", "row") or settings.dataset.sample is not None
    return not by_rows or parts.test.task in ("triplet", "quadruplet")


def _posed(space: Space, descent: Descent) -> np.ndarray:
    if descent.rank is None:
        return space.canonical(descent.z)
    # The solver's zeros are exact, but float32 blurred them when it multiplied Z out.
    left, values, right = np.linalg.svd(descent.z, full_matrices=False)
    z = space.canonical((left * values)[:, : descent.rank] @ right[: descent.rank])
    return np.where(np.abs(z).max(axis=0) > 1e-9 * np.abs(z).max(), z, 0.0)


def _doubts(settings: Settings, row: Row, evidence: Evidence | None) -> list[str]:
    finds_rank = isinstance(settings.method.regularizer, Schatten)
    if finds_rank and not row["rank"]:
        return ["The penalty left no structure, so the rank means nothing. If there is any, a lower strength finds it."]
    if row["has_structure"] is False:
        outcome = "the dimension is 0" if evidence else "the rank means nothing, and nor does the map"
        return [f"Found no structure: held-out judgments are predicted no better than chance, so {outcome}."]
    if evidence and evidence.at_the_top:
        top = settings.plan.dim_max
        return [f"The best fit is at the top of the range, so the dimension may be higher. Try dim_max={2 * top}."]
    if finds_rank and row["has_structure"] is None:
        return ["Too few judgments were held out to show that the rank is more than a fit to noise."]
    if finds_rank and row["rank"] == settings.method.space.width(row["dim"]):
        return [f"The rank is full, so the dimension may be higher. Try dim={2 * row['dim']} or a higher strength."]
    return []


def _doubts_of_intervals(settings: Settings, outcome: Outcome) -> list[str]:
    doubts = []
    if len(outcome.replicates) < FEWEST_REPLICATES:
        doubts.append(f"bootstrap={len(outcome.replicates)} gives intervals that are too narrow. Use 200 or more.")
    if settings.method.loss.at(outcome.dim).has_heavy_tails():
        doubts.append(
            f"At dim={outcome.dim}, loss={settings.config['loss']} bends distances, and the bootstrap does not show "
            "that bias. For intervals of distances, use loss=logistic."
        )
    return doubts


def _circumstances(settings: Settings, source: Source, parts: Split) -> Row:
    """What is known of a run before it is fitted."""
    config, plan, train, test = settings.config, settings.plan, parts.training.data, parts.test
    same_name = (
        "dataset",
        "space",
        "space.distance",
        "loss",
        "regularizer",
        "optimizer",
        "split.ratio",
        "split.by",
    )
    cut = (
        f"Trials are cut in two (split.by={settings.split.by}), so held-out error is too low. "
        "Use it only to compare with a paper."
    )
    libraries = {library.__name__: library.__version__ for library in (jax, np, pd, pa)}
    return {key.replace(".", "_"): config.get(key) for key in same_name} | {
        "run_id": settings.run_id(source.digest),
        "warnings": source.warnings + [cut] * parts.cuts_trials,
        "experiment": plan.experiment_name,
        "seed": plan.seed,
        "dim": None if plan.dim == "auto" else plan.dim,
        "dim_auto": plan.dim == "auto",
        "n_items": train.n_items,
        "n_train": train.n_votes,
        "n_test": test.n_votes,
        "n_train_trials": train.n_trials,
        "n_test_trials": test.n_trials,
        "data_check": source.description,
        "config": json.dumps(config),
        "command": command(config) if config.get("dataset.path", True) else None,
        "data_hash": source.digest,
        "qoe_version": __version__,
        "versions": json.dumps({"python": platform.python_version()} | libraries),
        "schema_version": SCHEMA_VERSION,
    }
