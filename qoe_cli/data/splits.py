"""Training, validation and test data. A split depends on the data, `split.*` and the seed alone."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.options import Share
from qoe_cli.support.errors import InputError, counted
from qoe_cli.support.randomness import stream


@dataclass(frozen=True)
class SplitOptions:
    """The `split.*` keys: the test share, the validation share of the rest, and what is kept whole."""

    ratio: Share
    validation: Share
    by: Literal["trial", "subject", "item", "given", "triplet", "row"]
    # With "all", the test share only measures the error, and the run's map comes from a second fit to everything.
    final_fit: Literal["training", "all"] = "training"


@dataclass(frozen=True, eq=False)
class Training:
    """Everything that a fit may see: the training share, validation data included."""

    data: Judgments
    unit: np.ndarray  # each comparison's trial, subject or row, numbered from 0 with the validation data first
    n_validation_units: int
    by_subject: bool
    by_item: bool = False  # whether the validation trials are all those of some items

    def of_participants(self, is_kept: np.ndarray) -> "Training":
        rows = is_kept[self.data.subject]
        return replace(self, data=self.data.take(rows), unit=self.unit[rows])

    def clusters(self, by_participant: bool, rng: np.random.Generator) -> np.ndarray:
        """Each comparison's participant or unit, numbered from 0 in random order."""
        return _shuffled(self.data.subject if by_participant else self.data.unit, rng)

    @property
    def is_validation(self) -> np.ndarray:
        return self.unit < self.n_validation_units


@dataclass(frozen=True, eq=False)
class Split:
    """The two sides of the data, and whether any trial has comparisons on both."""

    training: Training
    test: Judgments
    cuts_trials: bool


def split(data: Judgments, options: SplitOptions, seed: int) -> Split:
    rng = stream(seed, "split")
    if options.by == "item":
        return _by_item(data, options, rng)
    data, unit = _units(data, options.by)
    if options.by == "given":
        is_test = data.is_test
        if is_test.all() or not is_test.any():
            raise InputError("split.by=given needs data with its own training and test rows. Use split.by=trial.")
    else:
        unit = _shuffled(unit, rng)
        is_test = unit < _share_of(unit, options.ratio, "split.ratio", options.by)

    unit = _shuffled(unit[~is_test], rng)
    if data.asked_after is not None:
        unit = _latest_first(unit, data.asked_after[~is_test])
    n_validation = _share_of(unit, options.validation, "split.validation", options.by)
    training = Training(data.take(~is_test), unit, n_validation, options.by == "subject")
    test = data.take(is_test)
    cuts_trials = training.data.n_trials + test.n_trials > data.n_trials or (options.by == "row" and bool(data.blocks))
    return Split(training, test, cuts_trials)


def sample(data: Judgments, size: int, seed: int) -> Judgments:
    """`size` votes, drawn without replacement."""
    if size > data.n_votes:
        raise InputError(f"dataset.sample={size} is more than the data's {data.n_votes:,} rows.")
    rows = data.one_vote_each()
    return rows.take(np.sort(stream(seed, "sample").choice(len(rows), size, replace=False)))


def _by_item(data: Judgments, options: SplitOptions, rng: np.random.Generator) -> Split:
    """The shares are of the items, and a trial goes with any item that is held out."""
    order = rng.permutation(np.flatnonzero(data.is_judged))
    n_test = _share_of(np.arange(len(order)), options.ratio, "split.ratio", "item")
    n_held = n_test + _share_of(np.arange(len(order) - n_test), options.validation, "split.validation", "item")
    is_test, is_held = (data.trials_with(np.isin(np.arange(data.n_items), order[:n])) > 0 for n in (n_test, n_held))
    if is_held.all():
        raise InputError("Every trial has an item that split.by=item holds out. Lower split.ratio.")
    is_validation = is_held[~is_test]
    training = Training(data.take(~is_test), (~is_validation).astype(np.int32), 1, by_subject=False, by_item=True)
    return Split(training, data.take(is_test), cuts_trials=False)


def _units(data: Judgments, by: str) -> tuple[Judgments, np.ndarray]:
    if by == "subject":
        if not data.subjects:
            raise InputError("split.by=subject needs data that names its participants. Use split.by=trial.")
        return data, data.subject
    if by == "row":
        return data.one_vote_each(), np.arange(data.n_votes)
    if by == "triplet":
        if data.blocks:
            raise InputError("split.by=triplet is for choices alone. Use split.by=trial.")
        question, side = data.questions()
        first = np.sort(np.unique(2 * question + side, return_index=True)[1])
        return replace(data.take(first), votes=np.ones(len(first), np.int32)), np.arange(len(first))
    return data, data.unit


def _shuffled(unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The units that occur, renumbered from 0 in random order."""
    number = np.cumsum(np.bincount(unit) > 0) - 1
    return rng.permutation(number[-1] + 1).astype(np.int32)[number[unit]]


def _latest_first(unit: np.ndarray, asked_after: np.ndarray) -> np.ndarray:
    """The units renumbered, so that validation data comes from the latest rounds.

    Earlier answers chose the later questions, so a fit learns of them even when they are held out, and they would
    favour one that overfits. A third of each round is kept for training, since it may be all there is on a new item.
    """
    lateness = np.bincount(unit, asked_after) / np.bincount(unit)
    lateness[::3] = 0
    return np.argsort(-lateness, kind="stable").argsort().astype(np.int32)[unit]


def _share_of(unit: np.ndarray, share: float, key: str, by: str) -> int:
    n_units = int(unit.max()) + 1
    held = max(1, round(share * n_units)) if share else 0
    if held >= n_units:
        units = counted(n_units, "trial" if by == "given" else by)
        raise InputError(
            f"{key}={share} of the {units} left to it leaves nothing to train on. Lower it, or change split.by."
        )
    return held
