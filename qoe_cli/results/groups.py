"""By how much the groups' axis weights, scales or distances differ. People are the units, and nothing is refitted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.arrays import root
from qoe_cli.scoring.metrics import item_pairs
from qoe_cli.scoring.uncertainty import LEVEL
from qoe_cli.spaces.base import Space

MOST_PAIRS_LISTED = 2000
PAIRS_FOR_UNIT = 10_000


@dataclass(frozen=True, eq=False)
class Groups:
    """What was fitted for each person: the logarithm of each axis's weight, or each item's value on their scale.

    Log weights are taken from each person's mean, which only says how steady their answers are.
    """

    features: pd.DataFrame  # one row for each participant and group that they are in, indexed by those two

    @property
    def names(self) -> list[str]:
        return sorted(set(self.features.index.get_level_values("group")))

    def differences(self) -> pd.DataFrame:
        """For each feature, each group's mean less the first group's. The 90% intervals hold all at once."""
        return self._differences(self.features, self.features.shape[1])

    def mean_weights(self) -> pd.DataFrame:
        """Each group's geometric mean weight on each axis."""
        return np.exp(self.features.groupby("group").mean())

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

    def _differences(self, values: pd.DataFrame, n_features: int) -> pd.DataFrame:
        """Bonferroni's correction is for `n_features`, of which `values` may be a selection."""
        from scipy.special import stdtrit

        reference, *others = self.names
        tables, tail = [], (1 - LEVEL) / (2 * n_features * len(others))
        for name in others:
            ours, theirs = (values.xs(each, level="group") for each in (name, reference))
            # Welch's interval, which for one sample of paired differences is Student's.
            both = ours.index.intersection(theirs.index)
            apart = [ours.drop(both), -theirs.drop(both)]
            samples = [ours.loc[both] - theirs.loc[both]] if is_paired(len(both), *map(len, apart)) else apart
            variances = [sample.var() / len(sample) for sample in samples]
            freedom = sum(variances) ** 2 / sum(v**2 / (len(s) - 1) for v, s in zip(variances, samples, strict=True))
            difference = sum(sample.mean() for sample in samples)
            half = (stdtrit(freedom, 1 - tail) * np.sqrt(sum(variances))).mask(sum(variances) == 0, 0)
            columns = {"difference": difference, "low": difference - half, "high": difference + half}
            tables.append(pd.DataFrame({"group": name, "reference": reference, **columns}))
        return pd.concat(tables).reset_index()


def is_paired(in_both: int, only_in_first: int, only_in_second: int) -> bool:
    """Whether two groups are compared by the people who are in both. Otherwise those people are left out."""
    return 2 * in_both > only_in_first + only_in_second or min(only_in_first, only_in_second) < 2


def groups_of(tables: dict[str, pd.DataFrame]) -> Groups | None:
    """None unless two groups have two people each, with weights on several axes or scales of their own."""
    people = tables.get("participants")
    if people is None or "group" not in people:
        return None
    keys = ["participant", "group"]
    if "scales" in tables:
        scales = tables["scales"].dropna(subset=keys)
        features = scales.pivot(index=keys, columns="item", values="scale")[scales.item.unique()].dropna()
    else:
        # Earlier formats have only the fitted weights, which are shrunk towards each other.
        seen = tables.get("own_weights", people[people.train_votes > 0]).dropna(subset="group").set_index(keys)
        features = np.log(seen.filter(regex=r"^w\d+$")).rename_axis(columns="axis")
        features = features.sub(features.mean(axis=1), axis=0)
    # What was fitted to a guesser is noise.
    flagged = people.participant[people.stands_out]
    features = features[~features.index.get_level_values("participant").isin(flagged)]
    group = features.index.get_level_values("group")
    features = features[group.map(group.value_counts()) > 1]
    return Groups(features) if features.shape[1] > 1 and len(Groups(features).names) > 1 else None


def _scaled(space: Space, z: np.ndarray, first: np.ndarray, second: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The distances of some pairs as a function of the weights, in units of the root mean square of all pairs."""
    some, others = (end[:: len(end) // PAIRS_FOR_UNIT + 1] for end in item_pairs(len(z)))

    def distances(weights: np.ndarray) -> np.ndarray:
        unit = space.between(z, some, others, weights).mean()
        return root(space.between(z, first, second, weights) / unit)

    return distances
