"""The warnings of a finished run: each says why a result may mislead, and what to do."""

from qoe_cli.config.settings import Settings
from qoe_cli.data.checks import too_few
from qoe_cli.data.design import is_difference_scaling
from qoe_cli.inference.intervals import FEWEST_REPLICATES
from qoe_cli.selection.structure import hides_its_sides
from qoe_cli.support.errors import counted, listing
from qoe_cli.workflow.analysis import Analysis, gets_intervals
from qoe_cli.workflow.evaluation import Evaluation

FEWEST_FOR_STEADY_INTERVALS = 6  # participants


def of_run(analysis: Analysis, settings: Settings, of_data: list[str]) -> list[str]:
    final, found = analysis.final, [*(analysis.reversal.warnings if analysis.reversal else []), *of_data]
    if analysis.has_obstacle:
        return found + (final.space.diagnostics(final.z) if final.outcome.selection else [])
    found += [] if too_few(analysis.data) else _about_the_dimension(analysis)
    if analysis.has_map:
        found += _about_expanded_matrices(analysis) + _about_items(final) + _about_the_model(analysis, settings)
        found += _about_intervals(analysis, settings) if settings.plan.bootstrap else []
    return found + (_about_groups(analysis) if analysis.has_meaningful_map else [])


def remedies(analysis: Analysis, settings: Settings) -> list[str]:
    """What qoe did unasked, because the result would otherwise mislead."""
    found, plan, final = [], settings.plan, analysis.final
    if plan.dim != "auto" and final.model.dim > plan.dim:
        found.append(f"The penalty kept all {plan.dim} axes, so the fit was repeated with {final.model.dim}.")
    if settings.is_of_own_data and plan.bootstrap < FEWEST_REPLICATES and gets_intervals(analysis, settings):
        found.append(f"Took {FEWEST_REPLICATES} resamples, since {plan.bootstrap} would give unreliable intervals.")
    if analysis.evidence and analysis.evidence.has_axis_of_change:
        found.append(
            "A further axis only takes up a difference between the groups, so it is not counted as a dimension."
        )
    if settings.method.allows_bias and hides_its_sides(analysis.data, final.space):
        found.append(
            "Every row has the lower levels first, so the order on the screen is unknown. The scale is fitted without "
            "a response bias, and any intervals allow for one."
        )
    return found


def obstacle(analysis: Analysis, settings: Settings) -> str | None:
    """Why the answers give no map at all. Its first sentence takes the place of the finding."""
    data, config = analysis.data, settings.config
    if analysis.is_reversed:
        remedy = " If participants chose the more different option, add dataset.chosen=far."
        if config.get("dataset.chosen") == "far":
            remedy = " If participants chose the more similar option, leave out dataset.chosen."
        if data.blocks:
            return (
                "The values fit far better when high and low are reversed. No map is reported. "
                "Check whether they are similarities or dissimilarities, and say so with dataset.values."
            )
        can_be_turned = "dataset.chosen" in config and data.task in ("triplet", "quadruplet", "choose_k")
        return (
            "The answers fit far better when they are reversed. No map is reported. Check which column or answer "
            f"means the more alike.{remedy * can_be_turned}"
        )
    if analysis.has_obstacle:
        return (
            "The option in one place was chosen whatever it showed. More answers of this kind would not help. "
            "Check that the answers were recorded, and that the right column was read."
        )
    return None


def _about_the_dimension(analysis: Analysis) -> list[str]:
    final, evidence, has_structure = analysis.final, analysis.evidence, analysis.has_structure
    model, rank, finds_rank = final.model, len(final.spectrum), final.model.regularizer.finds_rank
    if model.dim and not rank:
        return ["The penalty left no structure, so the rank means nothing. If there is any, a lower strength finds it."]
    if has_structure is False and model.embedding.holds_items:
        return ["Held-out judgments are predicted no better than chance, so the new items' places mean nothing."]
    if has_structure is False and model.space.needs_levels:
        return ["Found no structure: the scale explains the answers no better than chance, so it means nothing."]
    if has_structure is False:
        so = "the dimension is 0" if evidence else "the rank means nothing, and nor does the map"
        return [f"Found no structure: held-out judgments are predicted no better than chance, so {so}."]
    if model.space.is_similarity and model.regularizer.removes_axes and rank == model.dim:
        return [f"No axis died, so there may be more. Try dim={2 * model.dim} or a higher strength."]
    if evidence and evidence.at_the_top:
        top = evidence.curve.dim.max()
        return [f"The best fit is at the top of the range, so the dimension may be higher. Try dim_max={2 * top}."]
    if finds_rank and has_structure is None:
        return ["Too few judgments were held out to show that the rank is more than a fit to noise."]
    if has_structure is None and (len(analysis.tested.test.data) or final.validation):
        return ["There are too few distinct questions to show that this fit predicts new ones better than chance."]
    if finds_rank and rank == model.width:
        return [f"The rank is full, so the dimension may be higher. Try dim={2 * model.dim} or a higher strength."]
    return []


def _about_expanded_matrices(analysis: Analysis) -> list[str]:
    if analysis.is_from_a_matrix:
        return [
            "No answer contradicts one order of the pairs, as if all were computed from a matrix. Held-out answers "
            "then reuse the cells that were fitted, so the error means nothing, and no dimension is given. "
            "Analyse the matrix itself."
        ]
    return []


def _about_groups(analysis: Analysis) -> list[str]:
    names = analysis.data.groups
    if analysis.data.traits is not None and not (analysis.people and len(analysis.people.trait_p)):
        return ["The traits were not tested. That takes a map of these answers' own, and more attentive participants."]
    if len(names) < 2:
        return []
    if analysis.final.model.embedding.holds_items:
        return ["The groups were not compared, since the old map is held still."]
    if not analysis.groups:
        return ["The groups were not compared. That takes two or more attentive, named participants in each."]
    if not (left := [name for name in names if name not in set(analysis.groups.groups.group)]):
        return []
    return [f"These groups have fewer than two attentive participants, so they were not compared: {listing(left)}."]


def _about_items(final: Evaluation) -> list[str]:
    is_placed = final.train.data.is_judged | final.model.embedding.gives_places
    if untrained := [item for item, placed in zip(final.train.data.items, is_placed, strict=True) if not placed]:
        names = listing(untrained)
        return [f"Items in no training judgment are left off the map, since their positions mean nothing: {names}."]
    return []


def _about_the_model(analysis: Analysis, settings: Settings) -> list[str]:
    data, final = analysis.data, analysis.final
    dim, space = final.model.dim, final.space
    found = space.diagnostics(final.z)
    if not space.needs_levels and is_difference_scaling(data):
        found.append(
            "No question compares intervals that overlap, as in difference scaling, so this map may be folded and "
            "still fit. Use experiment=mlds, with numbers as ids or a level column in dataset.item_file."
        )
    # A heavy tail that validation data chose is no accident, but it too makes intervals miss.
    was_typed = settings.config["dataset"] == "file" and len(settings.method.loss.candidates(dim, space)) == 1
    if final.loss.has_heavy_tails() and (was_typed or settings.plan.bootstrap):
        unseen = ", and the bootstrap does not show that bias" if settings.plan.bootstrap else ""
        found.append(
            f"In {counted(dim, 'dimension')}, the heavy tails of the {settings.config['loss']} loss bend "
            f"distances{unseen}. "
            "For a map in proportion, use loss=choice loss.tail=0, as qoe analyze does."
        )
    return found


def _about_intervals(analysis: Analysis, settings: Settings) -> list[str]:
    found, count, units = [], settings.plan.bootstrap, analysis.units
    if not (units and gets_intervals(analysis, settings)):
        return ["No intervals are given, since they would mislead."]
    if count < FEWEST_REPLICATES and not settings.is_of_own_data:
        found.append(f"{counted(count, 'resample')} give unreliable intervals. Use bootstrap=200 or more.")
    if units.name == "participants" and units.number < FEWEST_FOR_STEADY_INTERVALS:
        found.append(
            f"Only {units.number} participants were resampled, so the intervals are wide and their widths rough."
        )
    return found
