"""Whether the groups' maps differ, and how. People are the units, and the test has a likelihood of its own.

Everybody's answers pull on one shared map, and the test asks whether the groups pull it in different ways.
"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.arrays import Params
from qoe_cli.data.blocks.sortings import Sortings
from qoe_cli.data.judgments import Judgments
from qoe_cli.embeddings.fixed import Fixed
from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.inference.permutation import Sample, p_values, resampled
from qoe_cli.losses.base import Loss
from qoe_cli.losses.choice import Choice
from qoe_cli.participants.weights import Weights
from qoe_cli.results.groups import is_paired
from qoe_cli.scoring.metrics import linear_misses
from qoe_cli.scoring.predictions import predict
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.selection import starts
from qoe_cli.selection.likelihood import likelihood_model
from qoe_cli.selection.residuals import residuals
from qoe_cli.support import progress

# How the test's level is shared among three statistics: for a stretch, for any other change, and for one item.
SHARES = (0.6, 0.15, 0.25)
# If more items would have to be named, the difference is called spread over the map.
MOST_MOVED, MOST_MOVED_SHARE = 12, 0.25
# A larger study's people are pooled into this many sets for each group.
MOST_UNITS = 100
SPREAD_OF_WEIGHTS, WIDE_SPREAD = 0.35, 0.7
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
    own_weights: pd.DataFrame | None  # see `_own_weights`


class _Evidence(NamedTuple):
    """Corrected for the number of pairs of groups."""

    p: float
    stretch_p: float
    item_p: np.ndarray
    # The squared length of the difference, at each item and as far as a stretch accounts for it.
    at_item: np.ndarray
    by_stretch: float


def comparable(data: Judgments, is_attentive: np.ndarray | pd.Series) -> pd.DataFrame:
    """The participant and the group of each member whose group has another, if two groups do."""
    if not data.subjects:
        return pd.DataFrame()
    members = data.members().dropna()
    members = members[np.asarray(is_attentive)[members.index // data.groups_per_person]]
    members = members[members.group.map(members.group.value_counts()) > 1]
    return members if members.group.nunique() > 1 else members[:0]


def compare_groups(
    observations: Observations, fitted: Fitted, loss: Loss, z: np.ndarray, members: pd.DataFrame
) -> Comparison | None:
    """`z` and `loss` are the run's, as stored. None if no two groups have enough people in both, or in only one."""
    test = _Test(observations, fitted, fitted.model.dim if z.shape == fitted.z.shape else z.shape[1], members)
    if not test.contrasts:
        return None
    most = min(MOST_MOVED, max(1, int(MOST_MOVED_SHARE * len(z))))
    with progress.stage("Groups", "fit"):
        shared = test.fit(test.model, test.model.params_at(test.data, z), [])
        first = test.evidence(shared, [])
        errors, noise_p = test.noise(shared)
        # Somebody who makes few piles contradicts the map more often, however careful they are.
        noise_p = None if any(isinstance(block, Sortings) for block in test.data.blocks) else noise_p
        if first.p < SIGNIFICANT:
            item_p, moved, differ_in = _how(test, shared, first, most)
        else:
            item_p, moved, differ_in = first.item_p.clip(first.p), [], ["noise"] if (noise_p or 1) < SIGNIFICANT else []
        maps = test.own_maps(z, loss, [])
        if not _are_related(list(maps.values()), moved + test.items_that_a_group_lacks()):
            differ_in = ["many_items"] if first.p < SIGNIFICANT else []
        elif "items" in differ_in:
            maps = test.own_maps(z, loss, moved)
    smallest = min(
        1, len(test.contrasts) * min(each.smallest_p for each in test.samples(errors[:, None], errors * 0 + 1))
    )
    groups = test.units.assign(error=errors).groupby("group").agg(people=("people", "sum"), error=("error", "mean"))
    own_weights = _own_weights(observations, fitted, loss, z, members)
    return Comparison(
        max(first.p, smallest), smallest, differ_in, item_p, noise_p, groups.reset_index(), maps, own_weights
    )


def _own_weights(
    observations: Observations, fitted: Fitted, loss: Loss, z: np.ndarray, members: pd.DataFrame
) -> pd.DataFrame | None:
    """Each person's weights on the stored map, hardly shrunk, so that their scatter gives a group's interval."""
    people, data = fitted.model.participants, observations.data
    if not isinstance(people, Weights) or z.shape != fitted.z.shape:
        return None
    model = replace(fitted.model, participants=replace(people, spread=WIDE_SPREAD)).holding({"z": z})
    if isinstance(model.loss, Choice) and isinstance(loss, Choice):
        model = replace(model, loss=replace(model.loss, scale=loss.scale))
    start = fitted.params | {"log_weights": 0 * fitted.params["log_weights"]}
    weights = observations.weigh(np.isin(data.member, members.index))
    [own] = solved(observations, model, [Fit(start, weights, model.until_converged, is_warm=True)])
    return members.join(pd.DataFrame(own.fitted.people.weights).add_prefix("w")).reset_index(drop=True)


def _how(test: "_Test", shared: Fitted, evidence: _Evidence, most: int) -> tuple[np.ndarray, list[int], list[str]]:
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


def _is_a_stretch(test: "_Test", shared: Fitted, evidence: _Evidence, moved: list[int], clear: list[int]) -> bool:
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


class _Test:
    def __init__(self, observations: Observations, fitted: Fitted, dim: int, members: pd.DataFrame) -> None:
        data = self.data = observations.data
        self.observations = observations.row_by_row() if data.groups_per_person > 1 else observations
        self.model, loss = likelihood_model(observations, fitted.space, dim), fitted.model.loss
        if "power" in fitted.params and isinstance(loss, Choice):
            self.model = self.model.holding({"power": fitted.params["power"]})
        elif isinstance(loss, Choice) and loss.has_power:
            self.model = replace(self.model, loss=replace(self.model.loss, power=loss.power))  # type: ignore[type-var]

        # People are pooled only with others who are in the same groups.
        design = members.groupby("participant").group.agg(tuple)
        sets = design.groupby(design).ngroup() * MOST_UNITS + design.groupby(design).cumcount() % MOST_UNITS
        by_unit = members.assign(person=members.participant.map(sets)).groupby(["group", "person"])
        self.units = by_unit.size().reset_index(name="people")
        self.unit = by_unit.ngroup().reindex(range(data.n_members), fill_value=-1).to_numpy()[data.member]
        table = self.units.reset_index().pivot(index="person", columns="group", values="index")
        self.contrasts = [found for pair in combinations(table, 2) if (found := _contrast(table[list(pair)]))]

    def fit(self, model: Model, start: Params, without: list[int]) -> Fitted:
        fit = Fit(start, self.observations.weigh(self._rows(without)), model.until_converged)
        return solved(self.observations, model, [fit])[0].fitted

    def evidence(self, shared: Fitted, without: list[int], allows_stretch: bool = False) -> _Evidence:
        found, (n_items, width) = residuals(self.data, shared, self._rows(without), self.unit), shared.z.shape
        values = found.displacement.reshape(len(self.units), -1)
        along = values @ found.stretches
        others = values - along @ found.stretches.T
        n_along, n_contrasts = along.shape[1], len(self.contrasts)

        def blocks(numbers: np.ndarray) -> np.ndarray:
            parts = np.split(numbers, [n_along, n_along + values.shape[1]], axis=1)
            return np.column_stack(
                [*(part.sum(axis=1) for part in parts[:2]), parts[2].reshape(-1, n_items, width).sum(axis=2)]
            )

        results = []
        for sample in self.samples(np.hstack([along, others, others if allows_stretch else values]), found.information):
            ps = np.max([_p_values(each) for each in resampled(sample, blocks)], axis=0)
            lengths = blocks(sample.difference[None] ** 2)[0]
            overall, stretch, *items = (ps * n_contrasts).clip(max=1)
            results.append(_Evidence(overall, stretch, np.array(items), lengths[2:], lengths[0]))
        item_p = np.min([each.item_p for each in results], axis=0)
        item_p[without] = 1
        at_item = np.max([each.at_item for each in results], axis=0)
        return _Evidence(
            min(each.p for each in results),
            min(each.stretch_p for each in results),
            item_p,
            at_item,
            max(each.by_stretch for each in results),
        )

    def noise(self, shared: Fitted) -> tuple[np.ndarray, float | None]:
        """Each unit's error on the shared map, and the p for a difference in it."""
        rows = self.unit >= 0
        data = self.data.take(rows)
        wrong, votes = (
            np.bincount(self.unit[rows], data.votes * each)
            for each in (predict(shared.space, shared.z, data).errors, 1)
        )
        ps = [
            max(p_values(each[:, 0])[0] for each in resampled(sample, lambda numbers: numbers))
            for sample in self.samples((wrong / votes)[:, None], votes)
        ]
        return wrong / votes, min(1.0, len(ps) * min(ps))

    def samples(self, values: np.ndarray, information: np.ndarray) -> list[Sample]:
        """A unit counts by its information, but for no more than its group's median, since people also differ."""
        weights = np.minimum(information, pd.Series(information).groupby(self.units.group).transform("median")) + 1e-12
        weights = np.asarray(weights)
        return [
            Sample(values[second] - values[first], np.minimum(weights[first], weights[second]))
            if is_within
            else Sample(values[first + second], weights[first + second], np.arange(len(first + second)) >= len(first))
            for first, second, is_within in self.contrasts
        ]

    def own_maps(self, z: np.ndarray, loss: Loss, moved: list[int]) -> dict[str, np.ndarray]:
        """Each group's map beside the run's. If some items moved, the others stay where the run has them."""
        observations, model, maps = self.observations, self.model, {}
        if moved:
            fixed = np.where(np.isin(np.arange(len(z)), moved)[:, None], np.nan, z)
            model = replace(model, loss=loss, held={}, embedding=Fixed(fixed))
        for name, units in self.units.groupby("group").indices.items():
            weights = observations.weigh(np.isin(self.unit, units))
            fresh = starts.start(observations, model, weights, observations.stream("groups"))
            fits = [Fit(each, weights, model.until_converged) for each in (model.params_at(self.data, z), fresh)]
            own = min(solved(observations, model, fits), key=lambda each: each.nats).z
            maps[name] = own if moved else model.space.align(own, z)
        return maps

    def items_that_a_group_lacks(self) -> list[int]:
        judged = (
            set(self.data.pairs[np.isin(self.unit, units)].ravel())
            for units in self.units.groupby("group").indices.values()
        )
        return sorted(set(range(self.data.n_items)) - set.intersection(*judged))

    def _rows(self, without: list[int]) -> np.ndarray:
        trial = self.observations.trial
        return (self.unit >= 0) & ~np.isin(trial, trial[np.isin(self.data.pairs, without).any(axis=1)])


def _contrast(units: pd.DataFrame) -> tuple[list[int], list[int], bool] | None:
    """From each person's unit in two groups: the units to compare, and whether they are the same people's."""
    both = units.dropna()
    apart = [units[name].drop(both.index).dropna() for name in units]
    is_within = is_paired(len(both), *map(len, apart))
    first, second = (each.astype(int).tolist() for each in ([both[name] for name in units] if is_within else apart))
    return (first, second, is_within) if len(first) > 1 else None


def _p_values(statistics: np.ndarray) -> np.ndarray:
    """For any difference, for a stretch, and for each item, from the statistics of `_Test.evidence`'s blocks."""
    largest = statistics[:, 2:].max(axis=1)
    each = np.array([p_values(column) for column in (statistics[:, 0], statistics[:, 1], largest)])
    overall = p_values(-(each / np.array(SHARES)[:, None]).min(axis=0))[0]
    return np.array([overall, each[0, 0], *p_values(largest, statistics[0, 2:])])
