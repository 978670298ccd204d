"""By how much people's weights, scales or separations depend on their group and their traits. Nothing is refitted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.arrays import root
from qoe_cli.scoring.metrics import item_pairs
from qoe_cli.scoring.uncertainty import LEVEL
from qoe_cli.spaces.base import Space
from qoe_cli.support.errors import InputError

MOST_PAIRS_LISTED = 2000
PAIRS_FOR_UNIT = 10_000
KEYS = ["participant", "group"]


class Coefficients(NamedTuple):
    """Of one regressor, for each of several features."""

    estimate: pd.Series
    error: pd.Series
    freedom: float

    def table(self, name: str, level: float) -> pd.DataFrame:
        from scipy.special import stdtrit

        half = stdtrit(self.freedom, (1 + level) / 2) * self.error
        return pd.DataFrame({name: self.estimate, "low": self.estimate - half, "high": self.estimate + half})

    @property
    def p(self) -> pd.Series:
        from scipy.special import stdtr

        return 2 * stdtr(self.freedom, -abs(self.estimate) / self.error.clip(lower=1e-300))


@dataclass(frozen=True, eq=False)
class Groups:
    """What was fitted for each person: the logarithm of each axis's weight, or each item's value on their scale.

    Log weights are taken from each person's mean, which only says how steady their answers are.
    """

    features: pd.DataFrame  # one row for each participant and group that they are in, indexed by those two
    separations: pd.DataFrame | None = None  # indexed alike: see `own_separations`
    traits: pd.DataFrame | None = None  # by participant. They are held equal between the groups
    reference: str | None = None
    level: float = LEVEL

    @property
    def names(self) -> list[str]:
        """The reference comes first."""
        own = self.features if self.separations is None else self.separations
        return sorted(set(own.index.get_level_values("group")), key=lambda name: (name != self.reference, name))

    def differences(self) -> pd.DataFrame:
        """For each feature, each group's mean less the reference group's. The intervals hold all at once."""
        return self._differences(self._weights, self.features.shape[1])

    def separation(self) -> pd.DataFrame:
        """For each group, the mean distance between labels over that within, with `separation_low` and `_high`.

        Each but the reference also has its `difference` from that one, with `low`, `high` and `p`, which are corrected
        for the number of groups.
        """
        if (values := self.separations) is None:
            raise InputError("This run has no separations. That takes a column label in dataset.item_file.")
        (reference, *others), rows = self.names, []
        for name in self.names:
            own = values.xs(name, level="group")
            row = regress(own, np.ones(len(own))).table("separation", self.level).iloc[0]
            row = row.rename({"low": "separation_low", "high": "separation_high"}).to_dict()
            if name != reference:
                contrast = self._contrast(values, name)
                row |= contrast.table("difference", 1 - (1 - self.level) / len(others)).iloc[0].to_dict()
                row["p"] = min(1.0, len(others) * contrast.p.iloc[0])
            rows.append({"group": name, "reference": reference} | row)
        return pd.DataFrame(rows)

    def mean_weights(self) -> pd.DataFrame:
        """Each group's geometric mean weight on each axis."""
        return np.exp(self._weights.groupby("group").mean().reindex(self.names).dropna())

    def pair_differences(self, space: Space, z: np.ndarray, items: list[str]) -> pd.DataFrame:
        """The same for distances, each person's in units of their root mean square. The largest come first."""
        first, second = item_pairs(len(z))
        by_group = np.array([_scaled(space, z, first, second)(each) for each in self.mean_weights().to_numpy()])
        listed = np.argsort(-np.ptp(by_group, axis=0))[:MOST_PAIRS_LISTED]
        distances = _scaled(space, z, first[listed], second[listed])
        names = pd.MultiIndex.from_arrays(
            np.array(items, object)[[first[listed], second[listed]]], names=["item", "other"]
        )
        values = pd.DataFrame(list(map(distances, np.exp(self.features.to_numpy()))), self.features.index, names)
        return self._differences(values, len(first)).sort_values(
            "difference", key=abs, ascending=False, ignore_index=True
        )

    @property
    def has_weights(self) -> bool:
        return self.features.shape[1] > 1 and self.features.index.get_level_values("group").nunique() > 1

    @property
    def _weights(self) -> pd.DataFrame:
        if not self.has_weights:
            raise InputError(
                "This run has no weights of groups. That takes participants=weights, and two or more axes."
            )
        return self.features

    def _differences(self, values: pd.DataFrame, n_features: int) -> pd.DataFrame:
        """Bonferroni's correction is for `n_features`, of which `values` may be a selection."""
        reference, *others = (name for name in self.names if name in values.index.get_level_values("group"))
        level = 1 - (1 - self.level) / (n_features * len(others))
        tables = [
            self._contrast(values, name, reference).table("difference", level).assign(group=name) for name in others
        ]
        return (
            pd.concat(tables)
            .assign(reference=reference)[["group", "reference", "difference", "low", "high"]]
            .reset_index()
        )

    def _contrast(self, values: pd.DataFrame, name: str, reference: str | None = None) -> Coefficients:
        ours, theirs = (values.xs(each, level="group") for each in (name, reference or self.names[0]))
        both = ours.index.intersection(theirs.index)
        if is_paired(len(both), len(ours) - len(both), len(theirs) - len(both)):
            return regress(ours.loc[both] - theirs.loc[both], np.ones(len(both)))
        apart = pd.concat([ours.drop(both), theirs.drop(both)])
        traits = [] if self.traits is None else [standardized(self.traits.reindex(apart.index))]
        return regress(apart, apart.index.isin(ours.index), np.ones(len(apart)), *traits)


def regress(values: pd.DataFrame, regressor: np.ndarray, *others: np.ndarray | pd.DataFrame) -> Coefficients:
    """Least squares, with errors that allow people to vary unequally (Bell and McCaffrey, 2002).

    For two groups the error is Welch's, and for one mean Student's.
    """
    design = np.column_stack([regressor, *others]).astype(float)
    solver = np.linalg.pinv(design)
    leaving = np.eye(len(design)) - design @ solver
    weights = solver[0] ** 2 / leaving.diagonal().clip(1e-9)
    errors, form = np.sqrt(weights @ (leaving @ values.to_numpy()) ** 2), weights[:, None] * leaving
    freedom = np.trace(form) ** 2 / max(float(np.vdot(form, form.T)), 1e-300)
    return Coefficients(solver[0] @ values, pd.Series(errors, values.columns), freedom)


def standardized(traits: pd.DataFrame) -> pd.DataFrame:
    """A gap counts as the mean."""
    return ((traits - traits.mean()) / traits.std()).fillna(0)


def is_paired(in_both: int, only_in_first: int, only_in_second: int) -> bool:
    """Whether two groups are compared by the people who are in both. Otherwise those people are left out."""
    return 2 * in_both > only_in_first + only_in_second or min(only_in_first, only_in_second) < 2


def log_weights(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Less each person's mean, by participant and group. What was fitted to a guesser is noise, and is left out."""
    people = tables["participants"]
    # Earlier formats have only the fitted weights, which are shrunk towards each other.
    seen = tables.get("own_weights", people[people.train_votes > 0])
    logs = np.log(seen.set_index(KEYS).filter(regex=r"^w\d+$")).rename_axis(columns="axis")
    return _attentive(logs.sub(logs.mean(axis=1), axis=0), people)


def traits_of(tables: dict[str, pd.DataFrame]) -> pd.DataFrame | None:
    if "people_traits" not in tables:
        return None
    table = tables["people_traits"]
    return table.pivot(index="participant", columns="trait", values="value")[table.trait.unique()]


def trait_slopes(tables: dict[str, pd.DataFrame], level: float) -> pd.DataFrame:
    """Fitted together with each other and with the groups. A person's conditions count as one."""
    traits, logs, p = traits_of(tables), log_weights(tables), tables["traits"].set_index("trait").p
    assert traits is not None
    if logs.shape[1] < 2:
        return p.reset_index().reindex(columns=["trait", "axis", "slope", "low", "high", "p"])
    groups = pd.get_dummies(logs.index.get_level_values("group"), dummy_na=True, dtype=float).set_axis(logs.index)
    logs, groups = (each.groupby("participant").mean().reindex(traits.index).dropna() for each in (logs, groups))
    own, spread, found = standardized(traits.loc[logs.index]), traits.loc[logs.index].std(), []
    for name in own:
        slopes = regress(logs, own[name].to_numpy(), groups, own.drop(columns=name)).table("slope", level)
        found.append((slopes / spread[name]).assign(trait=name, axis=np.arange(len(slopes)) + 1, p=p[name]))
    return pd.concat(found, ignore_index=True)[["trait", "axis", "slope", "low", "high", "p"]]


def groups_of(tables: dict[str, pd.DataFrame], reference: str | None = None, level: float = LEVEL) -> Groups | None:
    """None unless two groups have two people each, with weights on several axes, scales or separations."""
    people = tables.get("participants")
    if people is None or "group" not in people:
        return None
    if "scales" in tables:
        scales = tables["scales"].dropna(subset=KEYS)
        features = _attentive(
            scales.pivot(index=KEYS, columns="item", values="scale")[scales.item.unique()].dropna(), people
        )
    else:
        features = log_weights(tables)
    group = features.index.get_level_values("group")
    separations = tables["separations"].set_index(KEYS) if "separations" in tables else None
    groups = Groups(
        features[group.map(group.value_counts()).fillna(0) > 1], separations, traits_of(tables), reference, level
    )
    return groups if groups.has_weights or separations is not None else None


def _attentive(features: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    return features[~features.index.get_level_values("participant").isin(people.participant[people.stands_out])]


def _scaled(space: Space, z: np.ndarray, first: np.ndarray, second: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The distances of some pairs as a function of the weights, in units of the root mean square of all pairs."""
    some, others = (end[:: len(end) // PAIRS_FOR_UNIT + 1] for end in item_pairs(len(z)))

    def distances(weights: np.ndarray) -> np.ndarray:
        unit = space.between(z, some, others, weights).mean()
        return root(space.between(z, first, second, weights) / unit)

    return distances
