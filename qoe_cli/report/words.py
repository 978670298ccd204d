"""A run's row in plain sentences, for the page."""

import json
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from qoe_cli.report.geometry_words import p_value
from qoe_cli.results.run import StoredRun
from qoe_cli.results.schema import Row
from qoe_cli.scoring.uncertainty import LACKS_FIT, LEVEL
from qoe_cli.support.errors import counted
from qoe_cli.support.paths import printable

FEWEST_REPEATED, WIDEST_CEILING = 20, 0.2
UNIT = ("chordal", "printed")
OFF_THE_MAP = (
    "The new items do not fit the old map's space: a further axis explains their answers far better. Their places "
    "are the nearest that the old axes allow. For a map with that axis, analyse the old and the new answers together."
)


def data_name(row: Row) -> str:
    return printable(PurePath(json.loads(row["config"]).get("dataset.path") or row["dataset"]).name)


def fitted(row: Row) -> list[str]:
    if not row["dim"]:
        return []
    space = row["space"] + (f" ({row['space_distance']})" if row["space_distance"] else "")
    penalty = "no regularizer" if row["strength"] is None else f"{row['regularizer']} at {row['strength']:g}"
    chosen = " (chosen on validation data)" if json.loads(row["config"]).get("regularizer.strength") == "auto" else ""
    space += "" if row["tree_loss"] else f" at dim {row['dim']}"
    lines = [f"Fitted {space} with {row['loss']} and {penalty}{chosen} in {row['fit_seconds']:.2f} s."]
    lines += [f"The fitted {name} is {value:.3g}." for name, value in fitted_space(row).items()]
    if row["restart_agreement"] is not None:
        lines.append(
            f"Every start's distances correlate at least {row['restart_agreement']:.3f} with the chosen one's."
        )
    return lines


def fitted_space(row: Row) -> dict[str, float]:
    """Those of the space's numbers that the fit changed."""
    typed, fitted = json.loads(row["config"]), json.loads(row["fitted_space"] or "{}")
    return {
        name: value
        for name, value in fitted.items()
        if isinstance(value, float) and value != typed.get(f"space.{name}")
    }


def quaternions(row: Row) -> list[str]:
    """Their dimensions, coordinates and axes are three different counts."""
    if not row["space"].startswith("quat") or not row["dim"]:
        return []
    count, is_unit = row["dim"] // 4, row["space_distance"] in UNIT
    free = f"A quaternion of unit length has only three free coordinates, so an item has {3 * count}. " * is_unit
    return [
        f"The {row['dim']} dimensions are {counted(count, 'quaternion')} per item. {free}The rank counts how many "
        "free coordinates the map uses, and the figures show that many of its strongest axes."
    ]


def features(row: Row) -> list[str]:
    if row["feature_share"] is None:
        return []
    if (row["unseen_high"] or 0) >= 0.5:
        return ["The features could not be shown to place unseen items better than chance."]
    if not row["feature_share"]:
        return ["The features did not help to predict the answers, so the judged items' places owe nothing to them."]
    return ["Each item's place is a linear function of its features, plus as much of its own as its judgments support."]


def unseen_items(row: Row, advises: bool = False) -> list[str]:
    if row["unseen_error"] is None:
        return [
            "The accuracy on unseen items is unknown. To measure it, fit with split.by=item and enough items."
        ] * advises
    return [
        f"On trials with two or more items that the fit had not seen, {row['unseen_error']:.1%} of comparisons "
        f"are wrong ({LEVEL:.0%} interval {row['unseen_low']:.1%} to {row['unseen_high']:.1%}), where chance is 50%."
    ]


def has_values(row: Row) -> bool:
    return bool(set(row["observations"] or []) - {"choices"})


def stress(row: Row) -> list[str]:
    return [] if row["stress"] is None else [f"Kruskal's stress-1 is {row['stress']:.3f}."]


def has_whole_answers(row: Row) -> bool:
    """Whether an answer is more than one comparison, and was scored whole."""
    return row["choice_chance_error"] not in (None, 0.5)


def dimension(row: Row) -> list[str]:
    needed = f"About {row['judgments_needed']:,} judgments would be needed" if row["judgments_needed"] else ""
    if row["has_structure"] is False:
        rank = f"rank {row['rank']} means nothing" if row["rank"] else "rank 0"
        found = f"No structure was found, so there is no dimension to report: {rank}."
        return [found, f"{needed} to rule out weak structure."] if needed else [found]
    if row["is_from_matrix"]:
        return ["Answers that were computed from a matrix cannot show a dimension."]
    if row["space"] == "sparse" and not row["dim_auto"]:
        least = "at least " * (row["rank"] == row["dim"])
        return [f"Rank {least}{row['rank']}: that many of the {row['dim']} sparse axes are left."]
    if row["fits_old_space"] is not None:
        return [] if row["fits_old_space"] else [OFF_THE_MAP]
    if not row["dim_auto"]:
        if row["finds_rank"]:
            return [f"Rank {'at least ' * is_rank_full(row)}{row['rank']}, found by {row['regularizer']}."]
        return [f"Rank {row['rank']}. To find the dimension, use dim=auto or experiment=lore."]
    dim, low, high = row["dim"], row["dim_low"], row["dim_high"]
    if low is None:
        return [f"There are too few distinct questions to choose a dimension. The map has {dim}."]
    if high is None:
        found = f"The dimension is at least {low}, by cross-validation, and the map has {dim}."
        return [found, *([f"{needed} to tell whether there are more."] if needed else []), *further_axes(row)]
    alike = f"the data cannot tell {low} to {high} apart" if low < high else "no other fits as well"
    return [f"Dimension {dim}, by cross-validation; {alike}.", *further_axes(row)]


def is_rank_full(row: Row) -> bool:
    """Whether the penalty removed no axis, so that a higher `dim` might keep more."""
    # Unit quaternions have three coordinates for each four dimensions.
    width = row["dim"] * 3 // 4 if row["space"].startswith("quat") and row["space_distance"] in UNIT else row["dim"]
    return bool(row["rank"] == width)


def further_axes(row: Row) -> list[str]:
    if row["is_clustered"]:
        return [
            "The items form tight clusters, and the answers fix little more than the order of the distances between "
            "those. More dimensions could fit as well. Items that lie between the clusters would help to tell."
        ]
    if row["weakest_axis"] is None:
        return []
    return [
        f"A further axis with at least {row['weakest_axis']:.2f} of the others' spread would probably have been "
        "found, and a weaker one may have been missed."
    ]


def response(row: Row) -> list[str]:
    """The noise law and the response bias, where either was fitted and the answers need it."""
    sentences = []
    if has_noise_law(row):
        sentences.append(
            f"Errors {'grow' if row['power'] < 1 else 'shrink'} with distance: the noise law has the power "
            f"{row['power']:.2f}, where 1 is constant noise and 0 is Weber's law."
        )
    if excess := row["response_bias"]:
        place, chance = int(np.argmax(excess)), 1 / len(excess)
        favoured = f"option {place + 1} is chosen"
        if len(excess) == 2:
            favoured = f"the {('first', 'second')[place]} option or pair is judged the more alike"
        sentences.append(
            f"There is a response bias, which the fit allows for. Among equal options, {favoured} "
            f"{chance + excess[place]:.0%} of the time, where chance is {chance:.0%}."
        )
    if row["item_effects"] is not None:
        sentences.append(
            "Each item adds something of its own to all its distances, which the fit allows for and the map leaves "
            f"out. Those effects have a standard deviation of {row['item_effects']:.0%} of a typical distance."
        )
    return sentences


def misfit(row: Row) -> list[str]:
    if row["misfit_p"] is None or row["misfit_p"] >= LACKS_FIT:
        return []
    widened = f" The intervals are {row['widening']:.1f} times as wide for it." if row["n_resampled"] else ""
    return [
        f"The map misses something that the answers share: they depart from it by {row['misfit']:.1f} times the "
        f"variance that their own noise explains ({p_value(row['misfit_p'])}).{widened}"
    ]


def has_noise_ceiling(figures: Mapping[str, Any], widest: float = WIDEST_CEILING) -> bool:
    """One that is worth quoting. With two or three answers to each question, its bounds can span most of the scale."""
    count, low, high = (figures.get(name) for name in ("n_repeated_answers", "ceiling_low", "ceiling_high"))
    if low is None or high is None:
        return False
    return bool((count is None or count >= FEWEST_REPEATED) and high - low <= widest)


def has_noise_law(row: Row) -> bool:
    return row["power"] not in (None, 1) and json.loads(row["config"]).get("loss.power") == "auto"


def noise_of_scale(run: StoredRun) -> list[str]:
    if run.row["sigma"] is None:
        return []
    interval = (
        " ({:.0%} interval {:.3f} to {:.3f})".format(run.level, *run.sigma_interval) if run.sigma_interval else ""
    )
    return [f"On the scale from 0 to 1, the decision noise is σ = {run.row['sigma']:.3f}{interval}."]


def reliability(row: Row) -> list[str]:
    if row["reliability"] is None:
        return []
    sentences = [f"The split-half reliability of the distances is {row['reliability']:.3f}."]
    if (count := row["replicated_axes"]) is not None and row["rank"] > 1 and row["tree_loss"] is None:
        sentences.append(f"Of the {row['rank']} axes, {count} {'replicates' if count == 1 else 'replicate'}.")
        if count < row["rank"] and row["dim_auto"]:
            sentences.append("The others help to predict, but are too uncertain to be interpreted one by one.")
    return sentences
