"""The tables stored beside a row: the embedding, its curves, and errors by name."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli.arrays import resized
from qoe_cli.data.blocks.base import CHOICES
from qoe_cli.data.design import levels_of
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.source import Source
from qoe_cli.fitting.objective import Score
from qoe_cli.inference.groups import Comparison
from qoe_cli.participants.mixture import Mixture
from qoe_cli.results.axes import axis_table
from qoe_cli.results.comparison import held_out_errors
from qoe_cli.results.features import from_table
from qoe_cli.results.people import UNUSABLE, conduct_table, is_far_above_median, verdicts
from qoe_cli.results.run import SPARE_AXIS
from qoe_cli.scoring.concordance import shepard
from qoe_cli.scoring.metrics import distance_correlation, spectrum
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.selection.features import Placement
from qoe_cli.selection.tuning import Selection
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import AllPairs
from qoe_cli.support import limits
from qoe_cli.support.randomness import stream
from qoe_cli.workflow.analysis import Analysis
from qoe_cli.workflow.columns import fitted_options, fitted_space
from qoe_cli.workflow.evaluation import Evaluation

MOST_POINTS = 5000  # of one Shepard diagram


def of_map(analysis: Analysis, source: Source, has_own_space: bool) -> dict[str, pd.DataFrame]:
    """All but the replicates."""
    data, final, tested = analysis.data, analysis.final, analysis.tested
    space, z, outcome = final.space, final.z, final.outcome
    found = {"embeddings": embedding(data, space, z), "items": by_item(final, tested)}
    if final.people.effects is not None:
        found["embeddings"].insert(2, "effect", final.people.effects)
    if data.predictors is not None:
        found["embeddings"].insert(2, "predicted", final.is_predicted)
    if tested is not final:
        found["tested_embeddings"] = embedding(data, tested.space, tested.z)
    if data.subjects:
        found["participants"] = by_participant(data, final, tested, analysis.verdicts)
    if kinds := final.people.kinds:
        found["kind_maps"] = stacked_maps("kind", dict(enumerate([z, *kinds.maps], start=1)), data.items)
    if has_own_space and len(z) <= limits.ITEMS_IN_STORED_MATRIX:
        found["distances"] = squared_distances(space, z)
    if data.features is not None:
        found["features"] = data.features.reset_index(drop=True)
        found["feature_errors"] = held_out_errors(from_table(data.features), tested.by_shared_map()[1])
    if placement := outcome.placement:
        found |= for_unseen_items(data, final, placement)
    if data.images:
        found["thumbnails"] = source.thumbnails
    if data.blocks:
        found |= of_blocks(data, final.chosen, tested.chosen)
    if analysis.evidence:
        found["dimensions"] = analysis.evidence.curve
    if analysis.own_scales is not None:
        found["scales"] = analysis.own_scales
    if analysis.groups:
        found |= of_groups(analysis.groups, data.items, z)
    if analysis.people and analysis.people.own_weights is not None:
        found["own_weights"] = analysis.people.own_weights.astype({"group": "str"})
    if data.traits is not None:
        found["people_traits"] = data.traits.stack().rename_axis(["participant", "trait"]).reset_index(name="value")
    if analysis.people and len(analysis.people.trait_p):
        found["traits"] = analysis.people.trait_p.rename_axis("trait").reset_index(name="p")
    if analysis.reliability and len(axes := analysis.reliability.of_axes[: len(final.spectrum)]):
        found["axis_reliability"] = pd.DataFrame({"axis": np.arange(len(axes)) + 1, "reliability": axes})
    if not (selection := outcome.selection):
        return found
    found["curves"] = curves(selection, data)
    if len(selection.starts) > 1:
        found["restarts"] = restarts(space, selection)
    if space.is_similarity:
        others = [each.solution.z for each in selection.starts if each is not selection.chosen]
        found["axes"] = axis_table(z, data.items, others)
    return found


def of_groups(groups: Comparison, items: list[str], z: np.ndarray) -> dict[str, pd.DataFrame]:
    maps = {name: resized(own, z.shape) for name, own in groups.maps.items()}
    moved = pd.DataFrame({"item": items, "p": groups.item_p})
    found = {"groups": groups.groups, "group_maps": stacked_maps("group", maps, items), "moved_items": moved}
    return found if groups.separations is None else found | {"separations": groups.separations}


def of_blocks(data: Judgments, final: Evaluation, tested: Evaluation) -> dict[str, pd.DataFrame]:
    """How well the map fits each kind of observation. The stress is that of the shared map on all the data, as
    other programs give it.
    """
    space, diagrams = final.space, []

    def figures(number: int) -> dict[str, Any]:
        def error(side: Predictions) -> float | None:
            return side.mean(side.errors, side.data.of_values.block == number)

        count = int(data.votes[data.of_values.block == number].sum())
        return {"rows": count, "train_error": error(final.train), "test_error": error(tested.test)}

    rows = [{"kind": "choices"} | figures(CHOICES)] * data.has_choices
    for number, block in enumerate(data.blocks):
        own = data.take(data.of_values.block == number)
        if not len(own):
            continue
        table, stress = shepard(own, space.reported(space.between(final.z, *own.pairs[:, :2].T)))
        about = {"heading": block.heading, "held_out": block.unit_name, "folds": block.question_name}
        rows.append({"kind": block.name, "stress": stress} | figures(number) | about | {"model": block.model})
        table = table.iloc[np.sort(stream(0, "shepard").permutation(len(table))[:MOST_POINTS])]
        names = {end: np.array(data.items, object)[table[end]] for end in ("item", "other")}
        diagrams.append(table.assign(**names, value=block.as_given(table.value), block=len(rows) - 1))
    blocks = pd.DataFrame(rows).astype(dict.fromkeys(["stress", "train_error", "test_error"], float))
    return {"blocks": blocks, "shepard": pd.concat(diagrams, ignore_index=True)}


def for_unseen_items(data: Judgments, final: Evaluation, placement: Placement) -> dict[str, pd.DataFrame]:
    """All that qoe predict needs, and the map of the judgments alone, which is fair to any model of the items."""
    free = final.outcome.free
    assert data.predictors is not None and free
    by_axis = pd.DataFrame({"spread": placement.spread, "share": placement.share, "n_items": len(placement.misses)})
    found = {"predictors": data.predictors.reset_index(drop=True), "placement": by_axis}
    listed = {"listed": pd.DataFrame({"item": data.listed})} if data.listed else {}
    return found | listed | {"free_embeddings": embedding(data, final.space, final.space.canonical(free.z))}


def embedding(data: Judgments, space: Space, z: np.ndarray) -> pd.DataFrame:
    names = pd.DataFrame({"item": data.items, "label": data.labels}, dtype="str")
    if space.needs_levels:
        names["level"] = levels_of(data)
    if data.fixed is not None:
        names["fixed"] = data.is_fixed
    return names.join(pd.DataFrame(z).add_prefix("x"))


def stacked_maps(key: str, maps: dict[Any, np.ndarray], items: list[str]) -> pd.DataFrame:
    names = pd.DataFrame({key: pd.Series(list(maps)).repeat(len(items)).array, "item": items * len(maps)})
    return names.join(pd.DataFrame(np.vstack(list(maps.values()))).add_prefix("x"))


def squared_distances(space: Space, z: np.ndarray) -> pd.DataFrame:
    """The flattened table of all pairs, with which a run can be read without its space's code."""
    return pd.DataFrame({"squared": space.squared(z, AllPairs()).ravel()})


def curves(selection: Selection, data: Judgments) -> pd.DataFrame:
    frames = []
    for phase, solution in selection.stages:
        frame = pd.DataFrame(solution.curve, columns=Score._fields)
        if phase == "refit" or not selection.is_validation.any():
            frame[["validation_loss", "validation_error"]] = np.float32("nan")
        elif not data.has_choices:
            frame["validation_error"] = np.float32("nan")  # The loop follows only the error of choices.
        frames.append(frame.assign(phase=phase, strength=solution.fitted.model.strength))
    return pd.concat(frames, ignore_index=True).rename(index=lambda row: row + 1).reset_index(names="step")


def by_item(final: Evaluation, tested: Evaluation) -> pd.DataFrame:
    """A comparison counts once for each item in it."""

    def totals(side: Predictions, weights: np.ndarray) -> np.ndarray:
        return side.data.item_totals(weights)

    table = pd.DataFrame({"item": final.train.data.items}).join(_errors(final, tested, totals))
    return table.assign(stands_out=is_far_above_median(table.error.to_numpy(), table.votes.to_numpy()))


def by_participant(data: Judgments, final: Evaluation, tested: Evaluation, screened: pd.Series | None) -> pd.DataFrame:
    """`screened` has the verdicts of an analysis. A plain run takes them from its own predictions."""
    people = final.people
    by_member = people.lapse is not None or people.weights is not None
    table = conduct_table(data, by_member)

    def totals(side: Predictions, weights: np.ndarray) -> np.ndarray:
        who = side.data.member if by_member else side.data.subject
        return np.bincount(who, weights, table.index.max() + 1)[table.index]

    errors = _errors(final, tested, totals).set_axis(table.index)
    subject = table.index // data.groups_per_person if by_member else table.index
    own = final.chosen
    verdict = verdicts([own.train, own.test], own.by_shared_map()) if screened is None else screened.to_numpy()
    errors = errors.assign(stands_out=np.isin(verdict[subject], UNUSABLE), verdict=pd.array(verdict[subject], "str"))
    table = table[["participant"]].join([errors, table.drop(columns="participant")])
    table["held_out_accuracy"] = (1 - table.test_error).mask(table.verdict == "constant")
    if final.outcome.is_left_out is not None:
        table["is_left_out"] = final.outcome.is_left_out[subject]
    table["lapse"] = np.nan if own.people.lapse is None or not data.has_noise_law else own.people.lapse[table.index]
    if isinstance(final.model.participants, Mixture):
        table["kind"] = 1 + (people.kinds.of_participant[subject] if people.kinds else 0)
    if people.weights is not None:
        table = table.join(pd.DataFrame(people.weights).add_prefix("w"))
    return table.reset_index(drop=True)


def restarts(space: Space, selection: Selection) -> pd.DataFrame:
    rows = []
    for number, start in enumerate(selection.starts):
        solution, side = start.solution, start.validation()
        row: dict[str, Any] = {
            "start": number,
            "chosen": start is selection.chosen,
            "strength": solution.fitted.model.strength,
        }
        row |= {"objective": float(solution.score.objective), "validation_error": side and side.error()}
        row |= {"soft_error": side and side.mean(side.soft_errors)}
        rows.append(row | {"agreement": distance_correlation(space, solution.z, selection.chosen.solution.z)})
    return pd.DataFrame(rows).astype(dict.fromkeys(["validation_error", "soft_error", "agreement"], float))


def replicates(analysis: Analysis) -> pd.DataFrame:
    final, solutions, outcome = analysis.final, analysis.replicates, analysis.final.outcome
    assert solutions and outcome.selection
    space, z, copies = final.space, final.z, [each.z for each in solutions]
    width, has_spare_axis = z.shape[1], solutions[0].fitted.model.dim > final.model.dim
    reference = resized(z, (len(z), width + has_spare_axis))
    ranks = [len(spectrum(space.canonical(each.z), each.rank)) for each in solutions]
    if not final.model.embedding.holds_items:
        columns = space.sorted_axes(outcome.selection.fitted.z)[1] if space.is_similarity else slice(None)
        copies = [space.align(copy[:, columns], reference) for copy in copies]
    if analysis.misfit and analysis.misfit.widening > 1:
        # What all people share of the model's error is in no resample, so each is moved further from the map.
        for copy in (copies := [copy.copy() for copy in copies]):
            copy[:, :width] = space.project(z + analysis.misfit.widening * (copy[:, :width] - z))
    if outcome.placement and (is_predicted := final.is_predicted).any():
        # No resample shows what the features miss of an item without judgments.
        rng, spread = outcome.observations.stream("predicted items"), outcome.placement.spread
        for copy in copies:
            copy[is_predicted, :width] = z[is_predicted] + spread * rng.normal(size=z[is_predicted].shape)
    names = {"replicate": np.arange(len(solutions)).repeat(len(z)), "rank": np.repeat(ranks, len(z))}
    if fitted_space(final):
        names["fitted_space"] = np.repeat([fitted_options(each.fitted.space) for each in solutions], len(z))
    coordinates = pd.DataFrame(np.concatenate(copies)).add_prefix("x").rename(columns={f"x{width}": SPARE_AXIS})
    return pd.DataFrame(names | {"item": analysis.data.items * len(solutions)}).join(coordinates)


def _errors(
    final: Evaluation, tested: Evaluation, totals: Callable[[Predictions, np.ndarray], np.ndarray]
) -> pd.DataFrame:
    """Votes and errors of each item or person, over all the data and over each side of the split."""

    def sums(side: Predictions) -> np.ndarray:
        return np.array([totals(side, side.data.votes * each) for each in (1, side.errors)])

    train, test, frame = sums(final.chosen.train), sums(tested.chosen.test), pd.DataFrame()
    # A final map that was not itself tested was trained on everything.
    everything = train + test if tested is final else train
    for prefix, (votes, errors) in {"": everything, "train_": train, "test_": test}.items():
        frame[f"{prefix}votes"] = votes.astype(int)
        frame[f"{prefix}error"] = errors / np.where(votes, votes, np.nan)
    return frame
