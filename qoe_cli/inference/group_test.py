"""The test of groups and of traits. People are the units, and it has a likelihood of its own.

Everybody's answers pull on one shared map, and the test asks whether the pull depends on a group or on a trait.
"""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.arrays import Params
from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.inference.permutation import MOST_RESAMPLES, Sample, Slope, p_values, resampled
from qoe_cli.losses.choice import Choice
from qoe_cli.results.groups import is_paired, standardized
from qoe_cli.scoring.predictions import predict
from qoe_cli.selection.likelihood import likelihood_model
from qoe_cli.selection.residuals import Residuals, residuals

# How the test's level is shared among three statistics: for a stretch, for any other change, and for one item.
SHARES = (0.6, 0.15, 0.25)
# A larger study's people are pooled into this many sets for each group, unless they have traits.
MOST_UNITS = 100
NO_GROUP = ""


class Evidence(NamedTuple):
    """Corrected for the number of pairs of groups, or of traits."""

    p: float
    stretch_p: float
    item_p: np.ndarray
    # The squared length of the difference, at each item and as far as a stretch accounts for it.
    at_item: np.ndarray
    by_stretch: float


class Contrast(NamedTuple):
    """The units of two groups."""

    first: list[int]
    second: list[int]
    is_within: bool  # whether they are the same people's, in the same order


class GroupTest:
    """A unit is a person in a group. `members` has the participant and the group of each member who takes part."""

    def __init__(self, observations: Observations, fitted: Fitted, dim: int, members: pd.DataFrame) -> None:
        data = self.data = observations.data
        self.observations, self.n_resamples = observations.by_member(), MOST_RESAMPLES
        self.model, loss = likelihood_model(observations, fitted.space, dim), fitted.model.loss
        if "power" in fitted.params and isinstance(loss, Choice):
            self.model = self.model.holding({"power": fitted.params["power"]})
        elif isinstance(loss, Choice) and loss.has_power:
            self.model = replace(self.model, loss=replace(self.model.loss, power=loss.power))  # type: ignore[type-var]

        # People are pooled only with others who are in the same groups.
        members, most = members.fillna({"group": NO_GROUP}), MOST_UNITS if data.traits is None else len(members)
        design = members.groupby("participant").group.agg(tuple)
        sets = design.groupby(design).ngroup() * most + design.groupby(design).cumcount() % most
        by_unit = members.assign(person=members.participant.map(sets)).groupby(["group", "person"])
        self.units = by_unit.participant.agg(people="size", participant="first").reset_index()
        self.unit = by_unit.ngroup().reindex(range(data.n_members), fill_value=-1).to_numpy()[data.member]
        table = self.units.reset_index().pivot(index="person", columns="group", values="index")
        pairs = combinations(table.columns.difference([NO_GROUP]), 2)
        self.contrasts = [found for pair in pairs if (found := _contrast(table[list(pair)]))]

    def fit(self, model: Model, start: Params, without: list[int]) -> Fitted:
        fit = Fit(start, self.observations.weigh(self.rows(without)), model.until_converged)
        return solved(self.observations, model, [fit])[0].fitted

    def pulls(self, shared: Fitted, without: list[int]) -> Residuals:
        return residuals(self.data, shared, self.rows(without), self.unit)

    def evidence(self, shared: Fitted, without: list[int], allows_stretch: bool = False) -> Evidence:
        """For the groups, with any traits held equal. The trials of the items `without` are left out."""
        found = self.pulls(shared, without)
        samples = self.samples(_parts(found, allows_stretch), found.information)
        results = [self._weighed(sample, found, len(samples)) for sample in samples]
        item_p = np.min([each.item_p for each in results], axis=0)
        item_p[without] = 1
        return Evidence(
            min(each.p for each in results),
            min(each.stretch_p for each in results),
            item_p,
            np.max([each.at_item for each in results], axis=0),
            max(each.by_stretch for each in results),
        )

    def of_traits(self, shared: Fitted) -> pd.Series:
        """Each trait's p, with the groups and the other traits held equal. A person's conditions count as one."""
        if (traits := self.data.traits) is None:
            return pd.Series(dtype=float)
        found, person = self.pulls(shared, []), self.units.participant
        values, groups = (
            pd.DataFrame(each).groupby(person).mean().reindex(traits.index).dropna()
            for each in (_parts(found, False), pd.get_dummies(self.units.group, dtype=float))
        )
        information = pd.Series(found.information).groupby(person).sum()[values.index]
        weights, own = information.clip(upper=information.median()).to_numpy(), standardized(traits.loc[values.index])
        slopes = {
            name: Slope(values.to_numpy(), weights, column.to_numpy(), np.hstack([groups, own.drop(columns=name)]))
            for name, column in own.items()
        }
        return pd.Series({name: self._weighed(slope, found, len(slopes)).p for name, slope in slopes.items()})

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

    def samples(self, values: np.ndarray, information: np.ndarray) -> list[Sample | Slope]:
        """A unit counts by its information, but for no more than its group's median, since people also differ."""
        medians = pd.Series(information).groupby(self.units.group).transform("median").to_numpy()
        weights, traits = np.minimum(information, medians) + 1e-12, self.data.traits

        def sample(first: list[int], second: list[int], is_within: bool) -> Sample | Slope:
            if is_within:
                return Sample(values[second] - values[first], np.minimum(weights[first], weights[second]))
            both = Sample(values[first + second], weights[first + second], np.arange(len(first + second)) >= len(first))
            if traits is None:
                return both
            held_equal = standardized(traits.reindex(self.units.participant[first + second]))
            return Slope(both.values, both.weights, 1.0 * np.asarray(both.is_second), held_equal.to_numpy())

        return [sample(*contrast) for contrast in self.contrasts]

    def rows(self, without: list[int]) -> np.ndarray:
        trial = self.observations.trial
        return (self.unit >= 0) & ~np.isin(trial, trial[np.isin(self.data.pairs, without).any(axis=1)])

    def rows_of(self, group: str) -> np.ndarray:
        return np.isin(self.unit, np.flatnonzero(self.units.group == group))

    def _weighed(self, sample: Sample | Slope, found: Residuals, n_tests: int) -> Evidence:
        (_, n_items, width), n_along = found.displacement.shape, found.stretches.shape[1]

        def blocks(numbers: np.ndarray) -> np.ndarray:
            along, others, items = np.split(numbers, [n_along, n_along + n_items * width], axis=1)
            return np.column_stack(
                [along.sum(axis=1), others.sum(axis=1), items.reshape(-1, n_items, width).sum(axis=2)]
            )

        ps = np.max([_p_values(each) for each in resampled(sample, blocks, self.n_resamples)], axis=0)
        lengths = blocks(sample.difference[None] ** 2)[0]
        overall, stretch, *items = (ps * n_tests).clip(max=1)
        return Evidence(overall, stretch, np.array(items), lengths[2:], lengths[0])


def _parts(found: Residuals, allows_stretch: bool) -> np.ndarray:
    """Each unit's pull along the stretches, across them, and on each item."""
    values = found.displacement.reshape(len(found.displacement), -1)
    along = values @ found.stretches
    others = values - along @ found.stretches.T
    return np.hstack([along, others, others if allows_stretch else values])


def _contrast(units: pd.DataFrame) -> Contrast | None:
    """From each person's unit in two groups."""
    both = units.dropna()
    apart = [units[name].drop(both.index).dropna() for name in units]
    is_within = is_paired(len(both), *map(len, apart))
    first, second = (each.astype(int).tolist() for each in ([both[name] for name in units] if is_within else apart))
    return Contrast(first, second, is_within) if len(first) > 1 else None


def _p_values(statistics: np.ndarray) -> np.ndarray:
    """For any difference, for a stretch, and for each item, from the statistics of `GroupTest._weighed`'s blocks."""
    largest = statistics[:, 2:].max(axis=1)
    each = np.array([p_values(column) for column in (statistics[:, 0], statistics[:, 1], largest)])
    overall = p_values(-(each / np.array(SHARES)[:, None]).min(axis=0))[0]
    return np.array([overall, each[0, 0], *p_values(largest, statistics[0, 2:])])
