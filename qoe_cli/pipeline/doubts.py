"""The warnings of a finished run: each says why a result may mislead, and what to do."""

import numpy as np
import pandas as pd

from qoe_cli.config.settings import Settings
from qoe_cli.data.design import is_difference_scaling
from qoe_cli.data.judgments import Judgments
from qoe_cli.errors import listing
from qoe_cli.fitting.search import Fit
from qoe_cli.pipeline.training import Outcome
from qoe_cli.results.metrics import item_pairs
from qoe_cli.results.schema import Row
from qoe_cli.spaces.base import Space
from qoe_cli.support.randomness import stream

CANNOT_TELL = "There are too few distinct questions to show that this fit predicts new ones better than chance."
FEWEST_REPLICATES = 20
FEWEST_FOR_STEADY_INTERVALS = 6  # participants
FEWEST_CONTRADICTIONS = 10
NOTABLE_GAIN = 0.01
# Shares of the root mean square distance. On a line many pairs are near anyway, and only the smaller shows clusters.
TIGHT_DISTANCES = (0.05, 0.2)
EXCESS_OF_TIGHT_PAIRS, POINTS_IN_CLOUD = 0.06, 200


def about_the_dimension(settings: Settings, row: Row, outcome: Outcome) -> list[str]:
    finds_rank, evidence = settings.method.regularizer.finds_rank, outcome.evidence
    if row["dim"] and not row["rank"]:
        return ["The penalty left no structure, so the rank means nothing. If there is any, a lower strength finds it."]
    if row["has_structure"] is False and settings.fixed:
        return ["Held-out judgments are predicted no better than chance, so the new items' places mean nothing."]
    if row["has_structure"] is False and settings.method.space.needs_levels:
        return ["Found no structure: the scale explains the answers no better than chance, so it means nothing."]
    if row["has_structure"] is False:
        so = "the dimension is 0" if evidence else "the rank means nothing, and nor does the map"
        return [f"Found no structure: held-out judgments are predicted no better than chance, so {so}."]
    if settings.method.space.is_similarity and settings.method.regularizer.removes_axes and row["rank"] == row["dim"]:
        return [f"No axis died, so there may be more. Try dim={2 * row['dim']} or a higher strength."]
    if evidence and evidence.at_the_top:
        top = settings.plan.dim_max
        return [f"The best fit is at the top of the range, so the dimension may be higher. Try dim_max={2 * top}."]
    if finds_rank and row["has_structure"] is None:
        return ["Too few judgments were held out to show that the rank is more than a fit to noise."]
    if row["has_structure"] is None and (row["n_test"] or row["validation_error"] is not None):
        return [CANNOT_TELL]
    if finds_rank and row["rank"] == settings.method.space.width(row["dim"]):
        return [f"The rank is full, so the dimension may be higher. Try dim={2 * row['dim']} or a higher strength."]
    return []


def about_items(items: pd.DataFrame, outcome: Outcome) -> list[str]:
    if not outcome.fit:
        return []
    if untrained := items.item[(items.train_votes == 0) & ~outcome.fit.chosen.trainer.data.is_fixed].tolist():
        return [f"These items are in no training judgment, so their positions mean nothing: {listing(untrained)}."]
    return []


def about_the_model(settings: Settings, data: Judgments, z: np.ndarray, outcome: Outcome) -> list[str]:
    if not outcome.fit:
        return []
    space, doubts = settings.method.space, settings.method.space.doubts(z)
    if not space.needs_levels and is_difference_scaling(data):
        doubts.append(
            "No question compares intervals that overlap, as in difference scaling, so this map may be folded and "
            "still fit. Use experiment=mlds, with numbers as ids or a level column in dataset.item_file."
        )
    # A heavy tail that validation data chose is no accident, but it too makes intervals miss.
    was_typed = settings.config["dataset"] == "file" and len(outcome.fit.chosen.trainer.losses) == 1
    if outcome.fit.loss.has_heavy_tails() and (was_typed or outcome.resamples):
        unseen = ", and the bootstrap does not show that bias" if outcome.resamples else ""
        doubts.append(
            f"At dim={outcome.dim}, the heavy tails of loss={settings.config['loss']} bend distances{unseen}. "
            "For a map in proportion, use loss=choice loss.tail=0, as qoe analyze does."
        )
    return doubts + _about_the_strength(outcome.fit)


def about_groups(data: Judgments, row: Row) -> list[str]:
    if len(data.groups) < 2 or row["group_p"] is not None or not row["rank"]:
        return []
    return [
        "The groups were not compared. That takes two or more named participants in each, and either space=scale "
        "or participants=weights with two or more axes."
    ]


def about_intervals(outcome: Outcome, train_error: float, n_votes: int) -> list[str]:
    if not outcome.resamples:
        return []
    doubts, (descents, unit, n_units) = [], outcome.resamples
    if len(descents) < FEWEST_REPLICATES:
        doubts.append(f"bootstrap={len(descents)} gives unreliable intervals. Use 200 or more.")
    if unit == "participants" and n_units < FEWEST_FOR_STEADY_INTERVALS:
        doubts.append(f"Only {n_units} participants were resampled, so the intervals are wide and their widths rough.")
    if train_error * n_votes < FEWEST_CONTRADICTIONS:
        doubts.append(
            "The fit contradicts almost no answer, so many other maps would fit as well and resampling cannot "
            "find them. The intervals may be too narrow. Harder questions would help."
        )
    return doubts


def about_clusters(outcome: Outcome, space: Space, z: np.ndarray) -> list[str]:
    risks = []
    if outcome.resamples:
        risks.append("their intervals may miss the truth more often than 1 time in 10")
    if outcome.evidence:
        risks.append("the items may have more dimensions than the map")
    if not risks or not outcome.fit or space.needs_levels or space.is_similarity or not _has_tight_clusters(space, z):
        return []
    return [
        "The items form tight clusters. The answers fix little more than the order of the distances between "
        f"clusters, so {', and '.join(risks)}."
    ]


def _has_tight_clusters(space: Space, z: np.ndarray) -> bool:
    """Whether far more pairs nearly coincide than in a Gaussian cloud of the same shape."""
    cloud = stream(0, "cloud").normal(size=(POINTS_IN_CLOUD, z.shape[1])) * z.std(axis=0)
    ours, usual = (space.between(each, *item_pairs(len(each))) for each in (z, cloud))

    def share_within(distance: float, squares: np.ndarray) -> float:
        return float(np.mean(squares < distance**2 * squares.mean()))

    return any(share_within(each, ours) > share_within(each, usual) + EXCESS_OF_TIGHT_PAIRS for each in TIGHT_DISTANCES)


def _about_the_strength(fit: Fit) -> list[str]:
    tried, strength = fit.chosen.trainer.strengths, fit.final.strength
    path = [stage for stage in fit.chosen.stages if stage.phase == "search"]
    if len(path) < 2 or min(tried) < strength < max(tried):
        return []
    end, beyond = "strongest", 3 * strength
    if strength == min(tried):
        end, beyond = "weakest", strength / 10
        criteria = [stage.verdict.criterion for stage in sorted(path, key=lambda stage: stage.strength)]
        # Where the penalty has already stopped mattering, there is nothing beyond.
        if criteria[0] >= (1 - NOTABLE_GAIN) * criteria[1]:
            return []
    return [
        f"The strength {strength:g} is at the end of its path, the {end} that was tried, so a better one may lie "
        f"beyond it. Compare the validation error at regularizer.strength={beyond:g}."
    ]
