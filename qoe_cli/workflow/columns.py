"""The figures of a run's row, from its analysis."""

import json

import numpy as np
import pandas as pd

from qoe_cli.catalog.keys import Config
from qoe_cli.config.settings import Settings
from qoe_cli.losses.base import Loss
from qoe_cli.losses.choice import Choice
from qoe_cli.participants.mixture import Mixture
from qoe_cli.results.schema import Row
from qoe_cli.scoring.ceiling import noise_ceiling
from qoe_cli.scoring.metrics import ROUNDING_ERROR, item_pairs, label_auc, mean_label_auc, truth_correlation
from qoe_cli.scoring.predictions import predict
from qoe_cli.scoring.sampling import over_items_and_people
from qoe_cli.scoring.uncertainty import LEVEL, REPLICATED, half_width
from qoe_cli.selection.tuning import Selection
from qoe_cli.spaces.scale import Scale
from qoe_cli.workflow.analysis import Analysis
from qoe_cli.workflow.evaluation import Evaluation


def of_map(analysis: Analysis, settings: Settings) -> Row:
    """Where a tree is the model of the answers, it gives the errors and the noise, and the map beside it the axes."""
    data, final, chosen = analysis.data, analysis.final, analysis.final.chosen
    row: Row = {
        "dim": final.model.dim,
        "optimizer": None,
        "train_error": chosen.train.error(),
        "label_auc": label_auc(chosen.space, chosen.z, data.labels),
        "mean_label_auc": mean_label_auc(chosen.space, chosen.z, data.labels),
        "truth_correlation": truth_correlation(chosen.space, chosen.z, data.truth),
        "rank": len(final.spectrum),
        "spectrum": final.spectrum.tolist(),
        "n_params": final.z.size,
        "steps": 0,
        "has_structure": analysis.has_structure,
        "is_screened": analysis.verdicts is not None,
        "fits_old_space": analysis.fits_old_space,
    }
    row |= _about_the_space(analysis, settings)
    if (of_map := final.outcome.selection) and (selection := chosen.outcome.selection):
        row |= _about_the_fit(settings, of_map) | _about_the_loss(chosen.loss) | _about_the_bias(selection, chosen.loss)
        row |= _about_the_people(final) | _lapse_of_people(selection) | _on_validation_data(chosen, selection)
        row |= {} if data.has_noise_law else {"lapse": None}
        row |= {} if chosen is final else {"fitted_loss": fitted_options(final.loss), "tree_loss": row["fitted_loss"]}
        row["item_effects"] = _spread_of_item_effects(selection)
        row |= {"sigma": _sigma(final, final.z), "feature_share": getattr(final.model.embedding, "share", None)}
    if len(analysis.tested.test.data):
        row |= _on_test_data(analysis.tested.chosen, settings)
    if analysis.asymmetry:
        row |= {"asymmetry": analysis.asymmetry.share, "asymmetry_p": analysis.asymmetry.p}
    if evidence := analysis.evidence:
        row |= {"dim_low": evidence.low, "dim_high": evidence.high, "judgments_needed": evidence.judgments_needed}
        row |= {"weakest_axis": evidence.weakest_axis, "is_clustered": evidence.is_clustered}
    if misfit := analysis.tree.misfit if analysis.tree and chosen is not final else analysis.misfit:
        row |= {"misfit": misfit.ratio, "misfit_p": misfit.p, "widening": misfit.widening}
    if analysis.is_from_a_matrix:
        row |= {"is_from_matrix": True} | dict.fromkeys(["dim_low", "dim_high", "weakest_axis", "judgments_needed"])
    if groups := analysis.groups:
        row |= {"group_p": groups.p, "smallest_group_p": groups.smallest_p, "group_noise_p": groups.noise_p}
        row |= {"groups_differ_in": groups.differ_in, "groups_within": groups.is_within}
    if halves := analysis.reliability:
        axes = halves.of_axes[: len(final.spectrum)]
        row |= {"reliability": halves.of_distances, "halved": halves.halved}
        row["replicated_axes"] = int((axes >= REPLICATED).sum()) if len(axes) else None
    return row


def from_tables(found: dict[str, pd.DataFrame]) -> Row:
    """The figures that sum up a table. The stress is that of the largest kind of values."""
    row: Row = {}
    if "restarts" in found and found["restarts"].agreement.notna().all():
        row["restart_agreement"] = float(found["restarts"].agreement.min())
    if "blocks" in found and len(largest := found["blocks"].dropna(subset="stress").nlargest(1, "rows")):
        row["stress"] = float(largest.stress.iloc[0])
    return row


def of_resamples(analysis: Analysis) -> Row:
    """The interval of a scale's decision noise is symmetric in the logarithm."""
    final, units = analysis.final, analysis.units
    assert units and analysis.replicates
    row: Row = {"resampled": units.name, "n_resampled": units.number}
    # A fixed map holds the range still, so resamples would say that the noise is known exactly.
    if not (sigma := _sigma(final, final.z)) or final.model.embedding.holds_items:
        return row
    deviations = np.log(np.array([_sigma(final, each.z) for each in analysis.replicates]) / sigma)
    factor = np.exp(half_width(np.mean(deviations**2), units.number))
    return row | {"sigma_low": sigma / factor, "sigma_high": sigma * factor}


def fitted_options(component: object) -> str:
    return json.dumps({name: np.asarray(value).tolist() for name, value in vars(component).items()})


def fitted_space(evaluation: Evaluation) -> str | None:
    return None if evaluation.space is evaluation.model.space else fitted_options(evaluation.space)


def keys_of_space(evaluation: Evaluation, settings: Settings) -> Config:
    """Those that name the space of its coordinates."""
    if not (settings.rivals or settings.method.tree):
        return {key: value for key, value in settings.config.items() if key.partition(".")[0] == "space"}
    geometries = evaluation.outcome.geometries
    is_rival = geometries and geometries.winner.name in settings.rivals and not evaluation.outcome.is_a_tree
    return settings.rivals[geometries.winner.name] if geometries and is_rival else {"space": "euclidean"}


def _about_the_space(analysis: Analysis, settings: Settings) -> Row:
    final, tested, keys = analysis.final, analysis.tested, keys_of_space(analysis.final, settings)
    row: Row = {"space": keys["space"], "space_distance": keys.get("space.distance"), "space_keys": json.dumps(keys)}
    if final.outcome.is_a_tree:
        row["space"] = final.outcome.geometries.winner.name if final.outcome.geometries else settings.config["space"]
    if tested is not final:
        row["tested_space"] = json.dumps([keys_of_space(tested, settings), fitted_space(tested)])
    return row | {"fitted_space": fitted_space(final)}


def _on_validation_data(final: Evaluation, selection: Selection) -> Row:
    if not (validation := final.validation):
        return {}
    losses = validation.losses(selection.chosen.solution.fitted.loss)
    row: Row = {"validation_error": validation.error(), "validation_loss": validation.mean(losses)}
    if not selection.refit:
        trained_on = final.outcome.observations.data.take(~selection.is_validation)
        row["train_error"] = predict(final.space, final.z, trained_on, final.people).error()
    return row


def _on_test_data(tested: Evaluation, settings: Settings) -> Row:
    test = tested.test
    row: Row = {"test_error": test.error(), "test_loss": test.mean(test.losses(tested.loss)), "auc": test.auc()}
    if settings.split.by == "item":
        row |= _on_unseen_items(tested)
    if not len((test := test.of_choices()).data):
        return row
    row["n_repeated"] = int(test.data.votes[np.add(*test.data.tallies()) > 1].sum())
    # Choosing by rows takes apart an answer that implies several comparisons.
    by_rows = settings.split.by in ("triplet", "row") or settings.dataset.sample is not None
    has_whole_answers = not by_rows or test.data.is_one_comparison_per_answer
    return row | test.agreement() | (test.choice_errors() | noise_ceiling(test) if has_whole_answers else {})


def _on_unseen_items(tested: Evaluation) -> Row:
    """The known items of a trial would answer much of it, so two or more must be unseen."""
    test = tested.test
    weights = test.data.votes * (test.data.trials_with(~tested.parts.training.data.is_judged) > 1)
    if not weights.any():
        return {}
    error = over_items_and_people(test.data, test.errors, weights)
    low, high = np.clip(error.interval(LEVEL), 0, 1)
    return {"unseen_error": error.mean, "unseen_low": float(low), "unseen_high": float(high)}


def _about_the_fit(settings: Settings, selection: Selection) -> Row:
    """The config has the names under which the components were chosen."""
    model = selection.fitted.model
    return {
        "optimizer": model.solver.name if settings.config["optimizer"] == "auto" else settings.config["optimizer"],
        "n_params": selection.fitted.n_parameters,
        "steps": sum(len(stage.solution.curve) for stage in selection.stages),
        "stop_reason": selection.chosen.solution.status,
        "strength": None if settings.config["regularizer"] == "none" else model.strength,
    }


def _about_the_loss(loss: Loss) -> Row:
    options = json.loads(text := fitted_options(loss))
    power = options.get("power") if isinstance(loss, Choice) and not loss.has_tail else None
    return {"fitted_loss": text, "lapse": options.get("lapse"), "power": power}


def _about_the_bias(selection: Selection, loss: Loss) -> Row:
    """For each place on the screen, how much more often than by chance it is chosen among equally near options."""
    advantages = selection.fitted.people.bias
    if advantages is None or not advantages.any():
        return {}
    over_first = loss.probability(-advantages, 0 * advantages)
    odds = np.array([1, *(over_first / (1 - over_first).clip(1e-9))])
    return {"response_bias": (odds / odds.sum() - 1 / len(odds)).tolist()}


def _spread_of_item_effects(selection: Selection) -> float | None:
    """In units of the root mean square distance."""
    fitted = selection.fitted
    if fitted.people.effects is None:
        return None
    squares = fitted.space.between(fitted.z, *item_pairs(len(fitted.z)))
    return float(fitted.people.effects.std() / np.sqrt(abs(squares).mean()))


def _lapse_of_people(selection: Selection) -> Row:
    data, lapse = selection.chosen.best.folds.observations.data, selection.fitted.people.lapse
    return {} if lapse is None else {"lapse": float(np.average(lapse[data.member], weights=data.votes))}


def _about_the_people(final: Evaluation) -> Row:
    model, outcome = final.model.participants, final.outcome
    row: Row = {"participants": model.name, "participants_spread": getattr(model, "spread", None)}
    if isinstance(model, Mixture):
        row["n_kinds"] = 1 + len(outcome.kinds.maps if outcome.kinds else [])
    supported = outcome.supported and outcome.supported.name
    return row | {"participants_supported": "lapse" if supported == Mixture.name and not outcome.kinds else supported}


def _sigma(final: Evaluation, z: np.ndarray) -> float | None:
    """A scale's decision noise in units of its range."""
    noise = final.model.loss.gaussian_noise
    return noise / max(abs(final.space.span(z)), ROUNDING_ERROR) if noise and isinstance(final.space, Scale) else None
