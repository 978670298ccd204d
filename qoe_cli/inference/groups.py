"""Whether the map depends on people's groups or traits, and how. group_test.py has the test itself."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.data.blocks.sortings import Sortings
from qoe_cli.data.judgments import Judgments
from qoe_cli.embeddings.fixed import Fixed
from qoe_cli.fitting.model import Fitted
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.inference.group_test import NO_GROUP, Evidence, GroupTest
from qoe_cli.inference.separation import own_separations
from qoe_cli.losses.base import Loss
from qoe_cli.losses.choice import Choice
from qoe_cli.participants.weights import Weights
from qoe_cli.scoring.metrics import linear_misses
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.selection import starts
from qoe_cli.support import progress

# If more items would have to be named, the difference is called spread over the map.
MOST_MOVED, MOST_MOVED_SHARE = 12, 0.25
SPREAD_OF_WEIGHTS, WIDE_SPREAD = 0.35, 1.5
# Beside moved items, a stretch is tested once for each of them, so at this level.
SIGNIFICANT_BESIDE_ITEMS = 0.01
# Maps are unrelated if a linear function of each leaves more than this share of the other's variance.
MOST_UNEXPLAINED, FEWEST_TO_RELATE = 0.4, 4


@dataclass(frozen=True)
class Comparison:
    p: float  # for any difference of the maps
    smallest_p: float
    differ_in: list[str]  # some of weights, items and many_items, or else noise or nothing
    item_p: np.ndarray  # corrected for the number of items
    noise_p: float | None
    groups: pd.DataFrame  # how many people of each were compared, and their mean error on the shared map
    maps: dict[str, np.ndarray]
    is_within: bool  # whether the people in two groups were compared with themselves
    separations: pd.DataFrame | None  # see `own_separations`


class Hypotheses(NamedTuple):
    groups: Comparison | None
    trait_p: pd.Series  # by trait, corrected for their number
    own_weights: pd.DataFrame | None  # see `_own_weights`


def comparable(data: Judgments, is_attentive: np.ndarray | pd.Series) -> pd.DataFrame:
    """The participant and the group of each member whose group has another, if two groups do, or who has traits."""
    if not data.subjects:
        return pd.DataFrame()
    members = data.members()
    members = members[np.asarray(is_attentive)[members.index // data.groups_per_person]]
    is_grouped = members.group.map(members.group.value_counts()) > 1
    is_grouped &= members.group[is_grouped].nunique() > 1
    has_traits = members.participant.isin([] if data.traits is None else data.traits.index)
    if data.traits is not None and members.participant[has_traits].nunique() <= data.covariates().shape[1] + 1:
        return members[:0]
    return members.assign(group=members.group.where(is_grouped))[is_grouped | has_traits]


def weigh_hypotheses(
    observations: Observations, fitted: Fitted, loss: Loss, z: np.ndarray, members: pd.DataFrame
) -> Hypotheses:
    """`z` and `loss` are the run's, as stored."""
    test = GroupTest(observations, fitted, fitted.model.dim if z.shape == fitted.z.shape else z.shape[1], members)
    with progress.stage("Groups and traits", "fit"):
        shared = test.fit(test.model, test.model.params_at(test.data, z), [])
        groups = _compared(test, shared, fitted, loss, z) if test.contrasts else None
        return Hypotheses(groups, test.of_traits(shared), _own_weights(observations, fitted, loss, z, members))


def _compared(test: GroupTest, shared: Fitted, fitted: Fitted, loss: Loss, z: np.ndarray) -> Comparison:
    first, most = test.evidence(shared, []), min(MOST_MOVED, max(1, int(MOST_MOVED_SHARE * len(z))))
    errors, noise_p = test.noise(shared)
    # Somebody who makes few piles contradicts the map more often, however careful they are.
    noise_p = None if any(isinstance(block, Sortings) for block in test.data.blocks) else noise_p
    if first.p < SIGNIFICANT:
        item_p, moved, differ_in = _how(test, shared, first, most)
    else:
        item_p, moved, differ_in = first.item_p.clip(first.p), [], ["noise"] if (noise_p or 1) < SIGNIFICANT else []
    maps = _own_maps(test, z, loss, [])
    if not _are_related(list(maps.values()), moved + _items_that_a_group_lacks(test)):
        differ_in = ["many_items"] if first.p < SIGNIFICANT else []
    elif "items" in differ_in:
        maps = _own_maps(test, z, loss, moved)
    samples = test.samples(errors[:, None], errors * 0 + 1)
    smallest = min(1, len(samples) * min(each.smallest_p for each in samples))
    units = test.units.assign(error=errors)[test.units.group != NO_GROUP]
    groups = units.groupby("group").agg(people=("people", "sum"), error=("error", "mean")).reset_index()
    separations = own_separations(test, shared, fitted.model.has_item_effects) if test.data.labels else None
    is_within = any(each.is_within for each in test.contrasts)
    return Comparison(
        max(first.p, smallest), smallest, differ_in, item_p, noise_p, groups, maps, is_within, separations
    )


def _own_weights(
    observations: Observations, fitted: Fitted, loss: Loss, z: np.ndarray, members: pd.DataFrame
) -> pd.DataFrame | None:
    """Each person's weights on the stored map, hardly shrunk, so that their scatter gives a group's interval.

    They are fitted without the groups and traits. On an axis that few answers measure, people would otherwise line up
    on any slope that luck suggests, and leave no scatter.
    """
    people, data = fitted.model.participants, observations.data
    if not isinstance(people, Weights) or z.shape != fitted.z.shape:
        return None
    people = replace(people, spread=WIDE_SPREAD, covariates=None, regression=None)
    model = replace(fitted.model, participants=people).holding({"z": z})
    if isinstance(model.loss, Choice) and isinstance(loss, Choice):
        model = replace(model, loss=replace(model.loss, scale=loss.scale))
    start = fitted.params | {"log_weights": 0 * fitted.params["log_weights"]}
    weights = observations.weigh(np.isin(data.member, members.index))
    [own] = solved(observations, model, [Fit(start, weights, model.until_converged, is_warm=True)])
    return members.join(pd.DataFrame(own.fitted.people.weights).add_prefix("w")).reset_index(drop=True)


def _how(test: GroupTest, shared: Fitted, evidence: Evidence, most: int) -> tuple[np.ndarray, list[int], list[str]]:
    """Each step takes the explanation that accounts for the most, and tests what is left.

    An item is accounted for by dropping its trials, and a stretch by giving people their own weights. Otherwise
    either would make the other look significant too.
    """
    model, is_stretched, p_of_moved = test.model, False, [evidence.p]
    moved: list[int] = []
    while len(moved) <= most:
        clear = np.flatnonzero(evidence.item_p < SIGNIFICANT)
        clear = clear[np.argsort(-evidence.at_item[clear])][: most - len(moved) or 1].tolist()
        if not is_stretched and _is_a_stretch(test, shared, evidence, moved, clear):
            if (model.space.n_axes(model.dim) or 0) < 2:
                return evidence.item_p, [], ["many_items"]
            is_stretched, model = True, model.with_participants(Weights(SPREAD_OF_WEIGHTS))
        elif clear:
            moved.append(clear[0])
            p_of_moved.append(max(p_of_moved[-1], evidence.item_p[moved[-1]]))
        else:
            break
        nudged = starts.nudged(shared.z, test.observations.stream("groups"))
        shared = test.fit(model, model.params_from(test.data, shared.params | {"z": nudged}), moved)
        evidence = test.evidence(shared, moved, allows_stretch=is_stretched)
    item_p = evidence.item_p.clip(p_of_moved[-1])
    item_p[moved] = p_of_moved[1:]
    found = ["weights"] * is_stretched + ["items" if len(moved) <= most else "many_items"] * bool(moved)
    return item_p, moved, found or ["many_items"]


def _is_a_stretch(test: GroupTest, shared: Fitted, evidence: Evidence, moved: list[int], clear: list[int]) -> bool:
    """A spare axis can hold just the items that moved, so a stretch must also show without the `clear` ones."""
    level, without = SIGNIFICANT_BESIDE_ITEMS if moved else SIGNIFICANT, moved + clear
    if evidence.stretch_p >= level or evidence.by_stretch <= evidence.at_item[clear].sum():
        return False
    if clear:
        evidence = test.evidence(test.fit(test.model, shared.params, without), without)
    return evidence.stretch_p < level


def _are_related(maps: list[np.ndarray], without: list[int]) -> bool:
    """Weights can give each of two unrelated maps axes of its own, and would then seem to explain the difference."""
    kept = [np.delete(z, without, axis=0) for z in maps]
    return len(kept[0]) < FEWEST_TO_RELATE or all(
        min(linear_misses(first, second).mean(), linear_misses(second, first).mean()) < MOST_UNEXPLAINED
        for first, second in combinations(kept, 2)
    )


def _own_maps(test: GroupTest, z: np.ndarray, loss: Loss, moved: list[int]) -> dict[str, np.ndarray]:
    """Each group's map beside the run's. If some items moved, the others stay where the run has them."""
    observations, model, maps = test.observations, test.model, {}
    if moved:
        fixed = np.where(np.isin(np.arange(len(z)), moved)[:, None], np.nan, z)
        model = replace(model, loss=loss, held={}, embedding=Fixed(fixed))
    for name in _names(test):
        weights = observations.weigh(test.rows_of(name))
        fresh = starts.start(observations, model, weights, observations.stream("groups"))
        fits = [Fit(each, weights, model.until_converged) for each in (model.params_at(test.data, z), fresh)]
        own = min(solved(observations, model, fits), key=lambda each: each.nats).z
        maps[name] = own if moved else model.space.align(own, z)
    return maps


def _items_that_a_group_lacks(test: GroupTest) -> list[int]:
    judged = [test.data.take(test.rows_of(name)).is_judged for name in _names(test)]
    return np.flatnonzero(~np.all(judged, axis=0)).tolist()


def _names(test: GroupTest) -> list[str]:
    return sorted(set(test.units.group) - {NO_GROUP})
