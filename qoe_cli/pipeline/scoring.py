"""From a finished fit to the figures of its row, and the tables beside it."""

import json

import numpy as np
import pandas as pd

from qoe_cli import limits
from qoe_cli.config.flat import TARGET
from qoe_cli.config.settings import Settings
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.splits import Split
from qoe_cli.fitting.loop import Descent
from qoe_cli.fitting.search import Fit
from qoe_cli.fitting.trainer import DivergedError, Method
from qoe_cli.inference.bootstrap import Resamples
from qoe_cli.inference.structure import has_structure, scale_has_structure
from qoe_cli.losses.base import Loss
from qoe_cli.participants.base import People
from qoe_cli.pipeline import tables
from qoe_cli.pipeline.training import Outcome
from qoe_cli.results.axes import axis_table
from qoe_cli.results.comparison import held_out_errors
from qoe_cli.results.features import from_table
from qoe_cli.results.groups import groups_of
from qoe_cli.results.metrics import (
    ROUNDING_ERROR,
    Predictions,
    label_auc,
    mean_label_auc,
    predict,
    spectrum,
    truth_correlation,
)
from qoe_cli.results.schema import Row
from qoe_cli.results.uncertainty import half_width
from qoe_cli.spaces.scale import Scale


def score(settings: Settings, data: Judgments, parts: Split, outcome: Outcome) -> tuple[Row, dict[str, pd.DataFrame]]:
    training, fitted, evidence = parts.training, outcome.fit, outcome.evidence
    space, loss = settings.method.space, fitted.loss if fitted else settings.method.loss.at(0)
    z, people, columns = np.zeros((training.data.n_items, 0)), People(), None
    if fitted and settings.fixed:
        z = fitted.final.descent.z
    elif fitted:
        z, people, columns = _in_standard_pose(settings.method, fitted.final.descent)
    train, test = (predict(space, z, side, people) for side in (training.data, parts.test))
    if not all(np.isfinite(side.near + side.far).all() for side in (train, test)):
        raise DivergedError("The fit gave distances that are not finite. Try other loss or optimizer options.")

    singular_values = spectrum(z, fitted.final.descent.rank if fitted else 0)
    if space.is_similarity:
        singular_values = np.linalg.svd(z, compute_uv=False)  # Every axis that is left counts.
    row: Row = {
        "dim": outcome.dim,
        "optimizer": outcome.optimizer,
        "train_error": train.error(),
        "label_auc": label_auc(space, z, training.data.labels),
        "mean_label_auc": mean_label_auc(space, z, training.data.labels),
        "truth_correlation": truth_correlation(space, z, data.truth),
        "rank": len(singular_values),
        "spectrum": singular_values.tolist(),
        "n_params": z.size,
        "steps": 0,
    }
    found = {"embeddings": tables.embedding(training.data, space, z), "items": tables.by_item(train, test)}
    if training.data.subjects:
        shared = [side if people.weights is None else predict(space, z, side.data) for side in (train, test)]
        found["participants"] = tables.by_participant(data, [train, test], shared, people)
    if f"space.{TARGET}" in settings.config and len(z) <= limits.ITEMS_IN_STORED_MATRIX:
        found["distances"] = tables.squared_distances(space, z)
    found |= _tables_of_the_fit(outcome, z, columns)
    if data.features is not None:
        found["features"] = data.features.reset_index(drop=True)
        found["feature_errors"] = held_out_errors(from_table(data.features), predict(space, z, parts.test))

    if fitted:
        row |= _about_the_fit(settings, fitted) | _about_the_loss(fitted.loss)
        row |= _about_the_people(fitted, outcome.supported)
        row |= _on_held_out_data(fitted, train, test, settings.plan.seed, has_evidence=evidence is not None)
    if len(parts.test):
        row |= _on_test_data(test, loss, _has_whole_answers(settings, parts))
    if evidence:
        row |= {"dim_low": evidence.low, "dim_high": evidence.high, "judgments_needed": evidence.judgments_needed}
        row["has_structure"] = evidence.dim > 0
    if outcome.resamples:
        row |= {"resampled": outcome.resamples.unit, "n_resampled": outcome.resamples.n_units}
    if fitted and isinstance(space, Scale) and loss.gaussian_noise:
        # A fixed map holds the range still, so resamples would say that the noise is known exactly.
        row |= _sigma(space, loss.gaussian_noise, z, None if settings.fixed else outcome.resamples)
    if "restarts" in found and found["restarts"].agreement.notna().all():
        row["restart_agreement"] = float(found["restarts"].agreement.min())
    if groups := groups_of(found):
        row["group_p"] = groups.p_value()
    return row, found


def _tables_of_the_fit(outcome: Outcome, z: np.ndarray, columns: np.ndarray | None) -> dict[str, pd.DataFrame]:
    found = {"dimensions": outcome.evidence.curve} if outcome.evidence else {}
    if not (fitted := outcome.fit):
        return found
    space, data = fitted.chosen.trainer.space, fitted.chosen.trainer.data
    found["curves"] = tables.curves(fitted)
    if len(fitted.starts) > 1:
        found["restarts"] = tables.restarts(space, fitted)
    if space.is_similarity:
        others = sorted(fitted.starts, key=lambda search: search.standing)[1:]
        found["axes"] = axis_table(z, data.items, [search.best.descent.z for search in others])
    if outcome.resamples:
        found["replicates"] = tables.replicates(space, data, z, outcome.resamples.descents, columns)
    if outcome.own_scales is not None:
        found["scales"] = outcome.own_scales
    return found


def _on_held_out_data(fitted: Fit, train: Predictions, test: Predictions, seed: int, has_evidence: bool) -> Row:
    """The validation scores, and whether there is structure, unless cross-validation has told that already."""
    trainer, before = fitted.chosen.trainer, fitted.chosen.best.descent
    row: Row = {}
    validation = None
    if fitted.validated:
        # From before the refit, which has seen these trials.
        validation = predict(trainer.space, before.z, train.data.take(fitted.held_out), before.people)
        row["validation_error"] = validation.error()
        row["validation_loss"] = validation.mean(validation.losses(trainer.loss.fitted(before.params)))
        if fitted.final is fitted.chosen.best:
            row["train_error"] = train.mean(train.errors, ~fitted.held_out)
    if has_evidence:
        return row
    if trainer.space.needs_levels:
        row["has_structure"] = scale_has_structure(train, fitted.loss)
    elif len(test.data):
        row["has_structure"] = has_structure(test, train.data, seed)
    elif validation:
        row["has_structure"] = has_structure(validation, train.data.take(~fitted.held_out), seed)
    return row


def _on_test_data(test: Predictions, loss: Loss, has_whole_answers: bool) -> Row:
    row: Row = {"test_error": test.error(), "test_loss": test.mean(test.losses(loss)), "auc": test.auc()}
    row["n_repeated"] = int(test.data.votes[np.add(*test.data.tallies()) > 1].sum())
    return row | test.agreement() | (test.choice_errors() if has_whole_answers else {})


def _about_the_fit(settings: Settings, fitted: Fit) -> Row:
    return {
        "n_params": sum(value.size for value in fitted.final.descent.params.values()),
        "steps": sum(len(stage.descent.curve) for stage in fitted.stages),
        "stop_reason": fitted.chosen.best.descent.stop_reason,
        "strength": None if settings.config["regularizer"] == "none" else fitted.final.strength,
    }


def _about_the_loss(loss: Loss) -> Row:
    options = {name: np.asarray(value).tolist() for name, value in vars(loss).items()}
    return {"fitted_loss": json.dumps(options), "lapse": options.get("lapse")}


def _about_the_people(fitted: Fit, supported: str | None) -> Row:
    trainer, lapse = fitted.chosen.trainer, fitted.final.descent.people.lapse
    model = trainer.participants
    row: Row = {"participants": model.name, "participants_spread": getattr(model, "spread", None)}
    if lapse is not None:
        row["lapse"] = float(np.average(lapse[trainer.data.member], weights=trainer.data.votes))
    return row | {"participants_supported": supported}


def _sigma(space: Scale, noise: float, z: np.ndarray, resamples: Resamples | None) -> Row:
    """The decision noise in units of the scale's range. Its interval is symmetric in the logarithm."""
    fits = [z, *(descent.z for descent in resamples.descents)] if resamples else [z]
    sigma, *copies = (noise / max(abs(space.span(each)), ROUNDING_ERROR) for each in fits)
    if not resamples:
        return {"sigma": sigma}
    factor = np.exp(half_width(np.mean(np.log(np.divide(copies, sigma)) ** 2), resamples.n_units))
    return {"sigma": sigma, "sigma_low": sigma / factor, "sigma_high": sigma * factor}


def _has_whole_answers(settings: Settings, parts: Split) -> bool:
    """Choosing by rows takes apart an answer that implies several comparisons."""
    by_rows = settings.split.by in ("triplet", "row") or settings.dataset.sample is not None
    return not by_rows or parts.test.is_one_comparison_per_answer


def _in_standard_pose(method: Method, descent: Descent) -> tuple[np.ndarray, People, np.ndarray | None]:
    """Also which of the fitted columns Z has, where some were dropped."""
    space, people = method.space, descent.people
    if people.weights is not None or space.is_similarity:
        # The weights or the constraint have fixed the rotation, so the axes are only sorted.
        z, order = space.sorted_axes(descent.z)
        weights = None if people.weights is None else people.weights[:, order]
        return z, people._replace(weights=weights), order if space.is_similarity else None
    if not method.regularizer.ignores_rotation:
        return descent.z, people, None
    if descent.rank is None:
        return space.canonical(descent.z), people, None
    # The solver's zeros are exact, but float32 blurred them when it multiplied Z out.
    left, values, right = np.linalg.svd(descent.z, full_matrices=False)
    z = space.canonical((left * values)[:, : descent.rank] @ right[: descent.rank])
    return np.where(np.abs(z).max(axis=0) > ROUNDING_ERROR * np.abs(z).max(), z, 0.0), people, None
