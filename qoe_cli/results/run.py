"""One finished run, and what can be asked of it. It needs only NumPy and what was stored."""

import json
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from qoe_cli.catalog.keys import Config
from qoe_cli.catalog.registry import NeedsConfigDirError, stored_component
from qoe_cli.losses.base import Loss
from qoe_cli.participants.base import Kinds, People
from qoe_cli.results import predicting
from qoe_cli.results.groups import Groups, groups_of, trait_slopes
from qoe_cli.results.releases import config_of
from qoe_cli.results.schema import Row
from qoe_cli.results.tree import ItemTree, branches_in
from qoe_cli.scoring.uncertainty import LEVEL, NORMAL_QUANTILE, half_width
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import AllPairs
from qoe_cli.spaces.tabulated import Tabulated
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, listing
from qoe_cli.support.paths import user_path
from qoe_cli.support.randomness import stream

if TYPE_CHECKING:
    from qoe_cli.data.files.options import Reading
    from qoe_cli.data.fixed import FixedMap
    from qoe_cli.data.judgments import Judgments
    from qoe_cli.results.placing import Placed

# The column of the replicates that holds a dimension which the map lacks and the data cannot rule out.
SPARE_AXIS = "spare"
# An unseen item's place is uncertain, so its probabilities are a mean over this many places.
PLACES_DRAWN = 50
TABLES_BY_ITEM = (
    "embeddings",
    "tested_embeddings",
    "items",
    "features",
    "predictors",
    "free_embeddings",
    "thumbnails",
    "replicates",
    "distances",
    "group_maps",
    "kind_maps",
    "moved_items",
    "response_biases",
)
UNFINISHED = (
    "This run has no intervals yet, since its resampling did not finish. To get them, repeat qoe analyze as it was "
    "typed, or qoe run with resume=true."
)


@dataclass(frozen=True, eq=False, repr=False)
class StoredRun:
    """`row` has the run's figures, and `tables` its embedding, curves and diagnostics (docs/results.md)."""

    row: Row
    tables: dict[str, pd.DataFrame]
    config_dir: Path | None = None  # where the YAML files of a user's own components are
    input_paths: tuple[Path, ...] = ()  # the user's files that a run just made has read, for the store to record
    judgments: "Judgments | None" = None  # that a run just made has read, since a table in memory has no file
    level: float = LEVEL  # of its intervals and regions

    def __repr__(self) -> str:
        row = self.row
        return f"<Run {self.id}: {row['dataset']}, {row['space']}, dim {row['dim']}, test error {row['test_error']}>"

    @property
    def id(self) -> str:
        return str(self.row["run_id"])

    @cached_property
    def config(self) -> Config:
        return config_of(self.row)

    @cached_property
    def space_keys(self) -> Config:
        """Those that name the space of Z: the one that space=auto chose, or that of the map beside a tree."""
        typed = {key: value for key, value in self.config.items() if key.partition(".")[0] == "space"}
        return json.loads(self.row["space_keys"]) if self.row["space_keys"] else typed

    @cached_property
    def space(self) -> Space:
        try:
            return self.stored_space(self.space_keys, self.row["fitted_space"])
        except NeedsConfigDirError as error:
            if "distances" not in self.tables:
                raise
            return Tabulated(self.z, self.tables["distances"].squared.to_numpy().reshape(len(self.z), -1), str(error))

    def stored_space(self, keys: Config, fitted: str | None) -> Space:
        space = _with_options(stored_component(keys, "space", self.config_dir), fitted)
        return space.with_levels(self.tables["embeddings"].level.to_numpy()) if space.needs_levels else space

    @property
    def is_a_tree(self) -> bool:
        """Whether a tree or clusters are the model of the answers. Z is then the best Euclidean map."""
        return self.row["tree_loss"] is not None and "branches" in self.tables

    @cached_property
    def geometry(self) -> Space:
        """What gives the run's distances from Z: its space, or its tree."""
        if not self.is_a_tree:
            return self.space
        return Tabulated(self.z, branches_in(self.tables["branches"], len(self.z)).distances() ** 2, "A tree has no Z.")

    @cached_property
    def loss(self) -> Loss:
        """With the options that were chosen or fitted."""
        typed = stored_component(self.config, "loss", self.config_dir).at(self.row["dim"])
        return _with_options(typed, self.row["fitted_loss"])

    @cached_property
    def items(self) -> list[str]:
        return list(self.tables["embeddings"]["item"])

    @cached_property
    def z(self) -> np.ndarray:
        """The flat coordinates, with one row per item."""
        return self.tables["embeddings"].filter(regex=r"^x\d+$").to_numpy(float)

    @cached_property
    def replicates(self) -> np.ndarray:
        """The bootstrap's Z, aligned with this one: replicates x items x columns."""
        return self._replicate_table().filter(regex=r"^x\d+$").to_numpy(float).reshape(-1, *self.z.shape)

    @cached_property
    def is_judged(self) -> np.ndarray:
        """For each item, whether judgments gave it its place: those of this run's training, or of `fixed_run`."""
        if "items" not in self.tables:
            return np.ones(len(self.z), bool)
        return np.asarray((self.tables["items"].train_votes > 0) | self.tables["embeddings"].get("fixed", False))

    @cached_property
    def is_placed(self) -> np.ndarray:
        """For each item, whether its row of Z means anything."""
        return np.asarray(self.is_judged | self.tables["embeddings"].get("predicted", False))

    @cached_property
    def free_z(self) -> np.ndarray:
        """The map of the judgments alone, which owes nothing to any features."""
        return self.tables.get("free_embeddings", self.tables["embeddings"]).filter(regex=r"^x\d+$").to_numpy(float)

    @cached_property
    def placed(self) -> "StoredRun":
        """This run without the items that have no place, for maps and neighbours."""
        if self.is_placed.all():
            return self
        tables = dict(self.tables)
        for kind in tables.keys() & {"branches", "branch_replicates"}:
            number = self.is_placed.cumsum() - 1
            tables[kind] = tables[kind].assign(
                members=[number[each[self.is_placed[each]]] for each in tables[kind].members]
            )
        for kind in tables.keys() & set(TABLES_BY_ITEM):
            rows = np.outer(self.is_placed, self.is_placed).ravel() if kind == "distances" else self.is_placed
            tables[kind] = tables[kind][np.resize(rows, len(tables[kind]))].reset_index(drop=True)
        return replace(self, tables=tables)

    @property
    def keeps_axes(self) -> bool:
        """Whether the columns of Z mean something as they are, so that a picture must not turn them."""
        return self.row["participants"] == "weights" or self.space.keeps_axes or bool(self.config.get("fixed_run"))

    def at_level(self, level: float) -> Self:
        """This run with intervals and regions at another `level`, such as 95 or 0.95."""
        share = level / 100 if level > 1 else level
        if not 0.5 <= share <= 0.999:
            raise InputError(f"--level {level:g}: expected a percentage from 50 to 99.9, such as 95.")
        return replace(self, level=share)

    @property
    def sigma_interval(self) -> tuple[float, float] | None:
        """Of a scale's decision noise. It is symmetric in the logarithm."""
        if not self.row["sigma_low"]:
            return None
        widening = half_width(1.0, self.n_resampled, self.level) / half_width(1.0, self.n_resampled)
        factor = float((self.row["sigma"] / self.row["sigma_low"]) ** widening)
        return self.row["sigma"] / factor, self.row["sigma"] * factor

    @property
    def interruption(self) -> list[str]:
        """A sentence that says so, if the run has its map and not yet its intervals."""
        return [UNFINISHED] if self.row["is_unfinished"] else []

    def maps_by(self, key: str) -> dict[Any, np.ndarray]:
        """The Z of each group or kind of people, where `key` is "group" or "kind". The reference comes first."""
        table = self.tables.get(f"{key}_maps", pd.DataFrame({key: []}))
        maps = sorted(table.groupby(key), key=lambda each: each[0] != self.row["reference"])
        return {name: own.filter(regex=r"^x\d+$").to_numpy(float) for name, own in maps}

    def as_fixed_map(self, only_fixed_items: bool = False) -> "FixedMap":
        """For placing new items: all of this run's, or those that it kept in place itself."""
        from qoe_cli.data.fixed import FixedMap

        table = self.tables["embeddings"]
        rows = table.fixed.to_numpy() if only_fixed_items else self.is_placed
        labels = [None if pd.isna(label) else label for label in table.label[rows]]
        levels = [str(level) for level in table.level[rows]] if "level" in table else None
        run_id = self.config["fixed_run"] if only_fixed_items else self.id
        deviations = None
        if "replicates" in self.tables:
            # Resamples of few units understate the spread, and the new run's interval will not know of that.
            widening = half_width(1.0, self.n_resampled) / NORMAL_QUANTILE
            deviations = widening * (self.replicates - self.z)[:, rows]
        size, labels = self.row["n_judgments"] or self.row["n_train"], labels if any(labels) else []
        return FixedMap(run_id, list(table.item[rows]), self.z[rows], labels or None, levels, size, deviations)

    def coordinates(self) -> pd.DataFrame:
        """One row per item, which is NaN if no training judgment has it. Quaternion spaces give their quaternions."""
        return self._by_item(self.space.points(self.z))

    def distances(self, participant: str | int | None = None) -> pd.DataFrame:
        """The square matrix of the run's own distance: the average person's, or that of `participant`."""
        first, second = np.indices((self._matrix_size(),) * 2, np.int32).reshape(2, -1)
        matrix = self.space.reported(
            predicting.between(self, self.z, first, second, self._people(participant))
        ).reshape(len(self.z), -1)
        matrix[~self.is_placed] = np.nan
        return pd.DataFrame((matrix + matrix.T) / 2, pd.Index(self.items, name="item"), self.items)

    def tree(self) -> ItemTree:
        """The tree or the clusters: `.table()` of the branches, `.newick()`, and `.cut(k)` into clusters."""
        if "branches" not in self.tables:
            cause = ", since a map fits clearly better" if "geometries" in self.tables else ""
            raise InputError(f"This run has no tree{cause}. To fit one, use space=tree.")
        return ItemTree.of(self.tables["branches"], self.items, self.is_placed)

    def similarities(self) -> pd.DataFrame:
        """For sparse axes: the square matrix of dot products, of which `distances` is the negative."""
        if not self.space.is_similarity:
            raise InputError("Only space=sparse has similarities. Use distances.")
        return 0 - self.distances()

    def intervals(self) -> pd.DataFrame:
        """Each pair's distance with its bootstrap interval, in units of the root mean square distance."""
        if self.placed is not self:
            return self.placed.intervals()
        first, second = np.triu_indices(self._matrix_size(), 1)
        cells = first * len(self.z) + second

        def scaled(squares: np.ndarray) -> np.ndarray:
            # Comparisons fix no unit of length, so each fit is measured by its own.
            distances = self.space.reported(squares.take(cells))
            return distances / (np.sqrt(np.mean(distances**2)) or 1)

        distance = scaled(self.geometry.squared(self.z, AllPairs()))
        half = self._half_width(distance.astype(np.float32), map(scaled, self._squares_of_replicates()))
        # The map's replicates were stored with their widening.
        half *= (self.row["widening"] or 1) if self.is_a_tree else 1
        low = distance - half if distance.min() < 0 else np.maximum(distance - half, 0)
        names = pd.array(self.items, "str")
        columns = {"scaled_distance": distance, "low": low, "high": distance + half}
        return pd.DataFrame({"item": names.take(first), "other": names.take(second), **columns})

    def item_intervals(self) -> pd.DataFrame:
        """The bootstrap interval of each coordinate, over the aligned replicates."""
        copies = [self.space.points(z) for z in self.replicates]
        columns: dict[str, np.ndarray] = {}
        for name, values in self.space.points(self.z).items():
            half = self._half_width(values, (copy[name] for copy in copies))
            columns |= {f"{name}_low": values - half, f"{name}_high": values + half}
        return self._by_item(columns)

    def scale(self) -> pd.DataFrame:
        """For space=scale: each item's physical level and its value from 0 to 1, with any interval."""
        if not self.space.needs_levels:
            raise InputError("This run has no scale. Fit it with experiment=mlds.")
        table = self.coordinates().set_axis(["scale"], axis=1)
        table.insert(0, "level", self.tables["embeddings"].level.to_numpy())
        if "replicates" in self.tables:
            table[["low", "high"]] = self.item_intervals()
        return table.sort_values("level")

    def ranks(self) -> pd.Series:
        """The share of bootstrap replicates that have each rank."""
        return self._replicate_table()["rank"].value_counts(normalize=True).sort_index().rename("share")

    def predict(self, triplets: Any, participant: Any = None) -> np.ndarray:
        """For `triplets`, which are rows of item names (anchor, a, b): whether a is the nearer to the anchor.

        `participant` is one name, or one for each row. Without it, the map is the average person's.
        """
        rows = predicting.item_numbers(self, triplets, "triplet", self.items)
        to_a, to_b = predicting.squares_of_options(self, self.z, rows, "triplet", self._people(participant))
        return to_a < to_b

    def probabilities(
        self, triplets: Any, participant: Any = None, *, task: str = "triplet", features: Any = None
    ) -> np.ndarray:
        """For `triplets` and `participant` as in `predict`: the probability that a is judged the nearer.

        With `task="odd_one_out"`, the result has a column for each item of a row: the probability that it is the odd
        one. With `features` as in `transform`, the rows may name those unseen items too.
        """
        if "choices" not in (self.row["observations"] or ["choices"]):
            raise InputError("This run has no choices, so it cannot tell how sure one would be. Use predict.")
        if (task := task.replace("-", "_")) not in predicting.OPTIONS:
            raise InputError(f"task={task!r}: expected 'triplet' or 'odd_one_out'.")
        people, loss = self._people(participant), _with_options(self.loss, self.row["tree_loss"])
        names, maps = self.items, [self.z]
        if features is not None:
            if people.kinds:
                raise InputError("Features place items on the largest kind's map alone. Leave out the participant.")
            if self.space.needs_levels:
                raise InputError("A scale needs each item's level, which unseen items lack. Use transform.")
            new, placed = self._placed(features, None, warnings.warn)
            noise = (
                stream(0, "unseen").normal(size=(PLACES_DRAWN // 2, *placed.z.shape))
                * placed.half_widths
                / NORMAL_QUANTILE
            )
            names = [*names, *new]
            maps = [np.vstack([self.z, self.space.project(placed.z + each)]) for each in (*noise, *-noise)]
        rows = predicting.item_numbers(self, triplets, task, names)
        squares = (predicting.squares_of_options(self, z, rows, task, people) for z in maps)
        return np.mean([predicting.probabilities(loss, each, people) for each in squares], axis=0)

    def transform(
        self, features: Any, reading: "Reading | None" = None, warn: Callable[[str], None] = warnings.warn
    ) -> pd.DataFrame:
        """Place items from their features, on the map of a run with embedding=linear.

        Args:
            features: a file, a table with the items' names in its index or in a column, or an array, with the
                features that the run was fitted with.
            reading: how to read a file.
            warn: called with each note on the features.

        Returns:
            A row for each item, with its position `x0`, `x1`, ..., the 90% interval of each as `x0_low` and
            `x0_high`, and in `is_outside` whether its features lie far outside those of the judged items.
        """
        from qoe_cli.results.placing import as_table

        names, placed = self._placed(features, reading, warn)
        return as_table(placed, names, self.space, self.z)

    def _placed(
        self, features: Any, reading: "Reading | None", warn: Callable[[str], None]
    ) -> "tuple[pd.Index, Placed]":
        from qoe_cli.data.files.options import Reading
        from qoe_cli.data.files.roles.features import read_new_features
        from qoe_cli.results.placing import place

        self.require_structure()
        if "placement" not in self.tables:
            raise InputError(
                f"Run {self.id} was fitted without features. Fit it with dataset.features=FILE embedding=linear."
            )
        if self.row["has_structure"] is False:
            raise InputError(
                f"Run {self.id} predicts held-out judgments no better than chance, so it can place no item."
            )
        known, listed = self.tables["predictors"].set_axis(self.items), self.tables.get("listed", {"item": []})["item"]
        source = user_path(features) if isinstance(features, str | PathLike) else features
        table, notes = read_new_features(source, known, reading or Reading(), list(listed))
        placed = place(table, known, self.z, self.is_judged, self.tables["placement"])
        for note in [*notes, *placed.warnings]:
            warn(note)
        return table.index, placed

    @cached_property
    def compared_groups(self) -> Groups | None:
        return groups_of(self.tables, self.row["reference"], self.level)

    def traits(self) -> pd.DataFrame:
        """For each trait and axis, the `slope` of the log weight per unit of the trait, and its corrected `p`.

        Without participants=weights and two or more axes, there is only the `p`.
        """
        if "traits" not in self.tables:
            raise InputError(
                "This run tested no traits. Name a file with a row for each participant: dataset.people_file=FILE"
            )
        return trait_slopes(self.tables, self.level)

    def groups(self) -> Groups:
        """For comparing the groups: `.differences()` by axis or by item on a scale, and `.separation()` of labels."""
        if not (groups := self.compared_groups):
            raise InputError(
                "This run has no weights or scales of groups. That takes a group column with two or more people in "
                "each group, and either space=scale or participants=weights with two or more axes."
            )
        return groups

    def group_distances(self) -> pd.DataFrame:
        """The pairs of items whose distance differs most between the groups, with intervals."""
        if self.space.needs_levels:
            raise InputError("On a scale, the groups are compared by item: use groups().differences().")
        return self.groups().pair_differences(self.space, self.z, self.items)

    def find(self, name: str | int) -> str:
        """The item with this `name`, or the only one whose name holds it."""
        name = str(name)
        typed, folded = _folded(name), {item: _folded(item) for item in self.items}
        for matches in (
            [item for item in folded if item == name],
            [item for item, text in folded.items() if text == typed],
            [item for item, text in folded.items() if all(word in text for word in typed.split())],
        ):
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise InputError(f"'{name}' is part of {len(matches)} names: {listing(map(repr, matches), 20)}.")
        close = get_close_matches(typed, folded.values(), n=5, cutoff=0.4)
        near = [item for text in dict.fromkeys(close) for item in folded if folded[item] == text]
        hint = f"{'Near matches' if near else 'There are'}: {listing(map(repr, near or self.items))}"
        raise InputError(f"No item is called '{name}'. {hint}.")

    def neighbors(self, name: str | int, k: int = 5) -> pd.Series:
        """The distances of the `k` items nearest to the item `name`, in order. Sparse axes give similarities."""
        if k < 1:
            raise InputError(f"k={k}: expected a whole number from 1 up.")
        self.require_structure()
        item, everyone = self.find(name), np.arange(len(self.z))
        if not self.is_placed[self.items.index(item)]:
            raise InputError(f"'{item}' is in no training judgment, so it has no place and no neighbours.")
        squares = self.geometry.between(self.z, np.full_like(everyone, self.items.index(item)), everyone)
        nearest = pd.Series(self.space.reported(squares), self.items, name=item)[self.is_placed]
        nearest = nearest.drop(item).sort_values(kind="stable")
        return 0 - nearest.head(k) if self.space.is_similarity else nearest.head(k)

    def require_structure(self) -> None:
        if self.row["obstacle"]:
            raise InputError(f"Run {self.id} has no map to show. {self.row['obstacle']}")
        if not self.row["rank"]:
            raise InputError(f"Run {self.id} has rank 0: all its items lie at one point.")

    @property
    def n_resampled(self) -> int | None:
        """How many participants or trials the bootstrap drew from. Rows of format 1 do not say."""
        if self.row["n_resampled"] is None and self.row["split_by"] == "subject" and "participants" in self.tables:
            n_people = int((self.tables["participants"].train_votes > 0).sum())
            return n_people if n_people > 1 else None
        return self.row["n_resampled"]

    def _by_item(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        known = {name: np.where(self.is_placed, values, np.nan) for name, values in columns.items()}
        return pd.DataFrame(known, pd.Index(self.items, name="item"))

    def _half_width(self, estimate: np.ndarray, copies: Iterable[np.ndarray]) -> np.ndarray:
        # One replicate at a time, so that memory does not grow with their number.
        return half_width(
            sum((copy - estimate) ** 2 for copy in copies) / len(self.replicates), self.n_resampled, self.level
        )

    def _people(self, participant: Any) -> People:
        """The weights, the lapse and the kind of one name or of several. A person in several groups gets their mean."""
        usual = People() if self.row["participants"] == "pooled" else People(lapse=self.row["lapse"])
        if participant is None:
            return usual
        table = self.tables.get("participants", pd.DataFrame({"participant": []}))
        names = np.atleast_1d(np.asarray(participant, object)).astype(str)
        if unknown := sorted(set(names) - set(table.participant)):
            raise InputError(
                f"This run has no participant {listing(unknown)}. Leave the name out for the average person."
            )
        if self.row["participants"] == "pooled":
            return usual
        own = table.set_index("participant").filter(regex=r"^(w\d+|lapse|kind)$").groupby(level=0).mean().loc[names]
        weights = own.filter(like="w").to_numpy() if "w0" in own else None
        kinds = Kinds(own.kind.to_numpy(int) - 1, list(self.maps_by("kind").values())[1:]) if "kind" in own else None
        return People(weights, own.lapse.to_numpy(), kinds=kinds)

    def _replicate_table(self) -> pd.DataFrame:
        if "replicates" not in self.tables:
            if self.row["obstacle"]:
                raise InputError(f"Run {self.id} has no intervals. {self.row['obstacle']}")
            if (
                self.config["bootstrap"]
                and self.row["dim"]
                and not (self.interruption or "replicates" in (self.row["checksums"] or ""))
            ):
                raise InputError(f"Run {self.id} has no intervals, since they would mislead. Its warnings say why.")
            raise InputError(*self.interruption or ["This run has no bootstrap replicates. Fit it with bootstrap=200."])
        return self.tables["replicates"]

    def _squares_of_replicates(self) -> Iterator[np.ndarray]:
        """Of all pairs. Each resample has fitted the space's own parameters anew, or has grown its own tree."""
        table = self._replicate_table()
        if self.is_a_tree:
            if "branch_replicates" not in self.tables:
                raise InputError("The resamples of this run's tree cannot be read.")
            trees = (branches_in(own, len(self.z)) for _, own in self.tables["branch_replicates"].groupby("replicate"))
            return (tree.distances() ** 2 for tree in trees)
        spaces = [self.space] * len(self.replicates)
        if "fitted_space" in table and not isinstance(self.space, Tabulated):
            spaces = [_with_options(self.space, options) for options in table.fitted_space[:: len(self.z)]]
        # The replicates were fitted in float32, which is twice as fast here.
        copies = np.split(table.filter(regex=rf"^(x\d+|{SPARE_AXIS})$").to_numpy(np.float32), len(spaces))
        return (space.squared(z, AllPairs()) for z, space in zip(copies, spaces, strict=True))

    def _matrix_size(self) -> int:
        limits.enforce(len(self.z), limits.ITEMS_IN_MATRIX, "items in a table of all pairs")
        return len(self.z)


def _with_options(component: Any, fitted: str | None) -> Any:
    """JSON has made a list of each array."""
    options = json.loads(fitted or "{}")
    is_array = {
        name: isinstance(each, list) and not isinstance(getattr(component, name), list)
        for name, each in options.items()
    }
    return replace(component, **{name: np.array(each) if is_array[name] else each for name, each in options.items()})


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip().translate(str.maketrans("\u2018\u2019\u02bc", "'''"))
