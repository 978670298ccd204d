"""The one data type: a study's rows, each of which compares two pairs of items or gives one pair a value."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from qoe_cli.data.blocks.base import CHOICES, Block, Values
from qoe_cli.support import limits

T = TypeVar("T")

PER_COMPARISON = ("pairs", "votes", "answer", "chance", "trial", "subject", "is_test")
OPTIONAL_PER_COMPARISON = ("group", "asked_after", "sides")
ODD_MULTIPLIER = 0x9E3779B97F4A7C15


class Notice(str):
    """A note that every run repeats, since it says what was left out of the data or assumed about it."""


@dataclass(frozen=True, eq=False)
class Judgments:
    """A study's answers, as comparisons.

    A trial is one question as it was shown, and an answer is a response to it. An answer implies one or more
    comparisons: naming the odd one of three items implies two.

    A rating, a cell of a matrix, or a pair in a sorting or an arrangement is a row too. It has its one pair twice in
    `pairs`, and belongs to one of `blocks`, which knows its likelihood. Rows of choices come first.
    """

    items: list[str]  # their names
    task: str  # triplet, quadruplet, odd_one_out, most_central, choose_k or rank; without choices, a block's name

    # One entry for each comparison.
    pairs: np.ndarray  # rows of item numbers (i, j, k, l); a triplet is (anchor, near, anchor, far)
    votes: np.ndarray  # how many times its answer was given
    answer: np.ndarray  # the number of the answer that implies it
    chance: np.ndarray  # the probability of guessing that whole answer
    trial: np.ndarray  # the number of its trial, which holds several answers where votes were counted
    subject: np.ndarray  # an index into `subjects`, if there are any
    is_test: np.ndarray  # the data's own split

    blocks: tuple[Block, ...] = ()
    values: Values | None = None  # if there are any blocks

    subjects: list[str] = field(default_factory=list)  # the participants' names
    group: np.ndarray | None = None  # for each comparison, an index into `groups`, or -1 where the file gave none
    groups: list[str] = field(default_factory=list)
    groups_per_person: int = 1  # more than 1 if anybody is in several groups, as before and after a treatment
    reference: str | None = None  # the group that the others are set against
    traits: pd.DataFrame | None = None  # numbers by participant, for those of whom any are known
    questionnaire: pd.DataFrame | None = None  # of a served study, which stands in for dataset.people_file
    # For each comparison, how many answers were known when qoe ask chose its round. It is 0 in a first round.
    asked_after: np.ndarray | None = None
    # Where the file says in which order the options stood: a column for each place but the first, with 1 where a
    # comparison's chosen option stood there, and -1 where its rival did.
    sides: np.ndarray | None = None
    has_one_side: bool = False  # whether nearly every answer is the option in one place, so that `sides` is left out
    conduct: dict[str, dict[str, float]] = field(default_factory=dict)  # by participant: see files/roles/conduct.py
    excluded: tuple[str, ...] = ()  # participants who were left out, each with the reason
    labels: list[str | None] | None = None  # each item's class
    images: list[str | None] | None = None  # the path of each item's picture
    levels: list[str] | None = None  # each item's physical level or its id, for space=scale
    listed: list[str] | None = None  # the names in the item file's order, which is that of an array of features
    features: pd.DataFrame | None = None  # by item, those that the report sets against the map
    predictors: pd.DataFrame | None = None  # and those from which embedding=linear takes positions
    truth: np.ndarray | None = None  # the points from which generated answers were drawn
    fixed: np.ndarray | None = None  # with `fixed_run`, the stored Z, and rows of NaN for the items to be placed
    # The few values of each column that has no role. They may be private, so they are shown and never stored.
    unused: dict[str, list[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # how the data was read; some are a Notice
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.pairs)

    def once(self, derive: Callable[["Judgments"], T]) -> T:
        """`derive(self)`, which is kept, since a search asks the same of its folds for every model."""
        derived = self.__dict__.setdefault("_derived", {})
        if derive not in derived:
            derived[derive] = derive(self)
        return derived[derive]

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def is_fixed(self) -> np.ndarray:
        return np.zeros(self.n_items, bool) if self.fixed is None else ~np.isnan(self.fixed[:, 0])

    @property
    def is_judged(self) -> np.ndarray:
        return np.bincount(self.pairs.ravel(), minlength=self.n_items) > 0

    def item_totals(self, amounts: np.ndarray) -> np.ndarray:
        """Each row's amount counts once for each item in it."""
        total = np.zeros(self.n_items)
        for place in range(4):
            is_new = (self.pairs[:, :place] != self.pairs[:, place, None]).all(axis=1)
            total += np.bincount(self.pairs[:, place], amounts * is_new, self.n_items)
        return total

    def trials_with(self, is_marked: np.ndarray) -> np.ndarray:
        """For each row, how many of the marked items its trial has."""
        row, place = np.nonzero(is_marked[self.pairs])
        found = np.unique(self.trial[row].astype(np.int64) * self.n_items + self.pairs[row, place])
        return np.bincount(found // self.n_items, minlength=self.trial.max(initial=0) + 1)[self.trial]

    @property
    def n_votes(self) -> int:
        return int(self.votes.sum())

    @cached_property
    def n_answers(self) -> int:
        """How many times anybody answered anything, which is what users call judgments."""
        return int(self.votes[np.diff(self.answer, prepend=-1) != 0].sum())

    @property
    def is_one_comparison_per_answer(self) -> bool:
        return self.task in ("triplet", "quadruplet") or not self.has_choices

    @property
    def has_choices(self) -> bool:
        return self.task not in [block.name for block in self.blocks]

    @property
    def has_noise_law(self) -> bool:
        """Whether any row's likelihood has a rate of guessing and a power of the distance."""
        return self.has_choices or any(block.has_noise_law for block in self.blocks)

    @property
    def of_values(self) -> Values:
        assert self.values is not None
        return self.values

    @property
    def is_value(self) -> np.ndarray:
        return np.zeros(len(self), bool) if self.values is None else self.values.block != CHOICES

    @property
    def unit(self) -> np.ndarray:
        """For each row, a number for what a split or a resample keeps whole."""
        return self.trial if self.values is None else self.values.unit

    @cached_property
    def has_dependent_rows(self) -> np.ndarray:
        """For each row, whether others imply it, as the pairs of one sorting or screen imply each other."""
        return self.rows_of_blocks([block.has_dependent_rows for block in self.blocks])

    def rows_of_blocks(self, flags: list[bool]) -> np.ndarray:
        """For each row, its block's flag. A choice is in no block, and gets False."""
        if self.values is None:
            return np.broadcast_to(False, len(self))
        return np.array([*flags, False])[self.values.block]

    @cached_property
    def smallest_unit(self) -> np.ndarray:
        """For each row, its trial, or its whole sorting or screen. The rows of one such say nothing of another's."""
        if self.values is None:
            return self.trial
        return np.where(self.has_dependent_rows, self.trial.max(initial=0) + 1 + self.values.context, self.trial)

    @cached_property
    def n_present(self) -> int:
        """How many of the participants have any rows here."""
        return int(np.count_nonzero(np.bincount(self.subject)))

    @property
    def unit_name(self) -> str:
        return " and ".join(["trials"] * self.has_choices + [block.unit_name for block in self.blocks])

    @property
    def n_contexts(self) -> int:
        return len(np.unique(self.of_values.context))

    @cached_property
    def information(self) -> float:
        """About how many comparisons of two distances would say as much as all the rows."""
        if self.values is None:
            return self.n_votes
        return float(self.votes @ np.array([*(block.worth for block in self.blocks), 1])[self.values.block])

    def choices(self) -> "Judgments":
        return self if self.values is None else replace(self.take(~self.is_value), blocks=(), values=None)

    def by_block(self) -> list[tuple[Block, np.ndarray]]:
        """Each block that has any rows here, and their mask."""
        masks = [(block, self.of_values.block == number) for number, block in enumerate(self.blocks)]
        return [(block, rows) for block, rows in masks if rows.any()]

    @cached_property
    def n_trials(self) -> int:
        return int(np.count_nonzero(np.bincount(self.trial)))

    def take(self, rows: np.ndarray) -> "Judgments":
        """Some comparisons, by index or mask, over the same items."""
        taken: dict[str, Any] = {"pairs": self.pairs[rows]}
        for name in PER_COMPARISON[1:]:
            values = getattr(self, name)
            # A column of one value takes no memory, and stays so.
            is_constant = values.strides == (0,) and len(values) > 0
            taken[name] = np.broadcast_to(values[0], len(taken["pairs"])) if is_constant else values[rows]
        for name in OPTIONAL_PER_COMPARISON:
            taken[name] = None if getattr(self, name) is None else getattr(self, name)[rows]
        if self.values is not None:
            taken["values"] = Values(*(column[rows] for column in self.values))
        return replace(self, **taken)

    def without_absent_participants(self) -> "Judgments":
        present, subject = np.unique(self.subject, return_inverse=True)
        return replace(self, subject=subject.astype(np.int32), subjects=[self.subjects[number] for number in present])

    @property
    def n_members(self) -> int:
        return len(self.subjects) * self.groups_per_person

    @cached_property
    def member(self) -> np.ndarray:
        """For each comparison, who made it. A person has another number in each group that they are in."""
        if self.group is None or self.groups_per_person == 1:
            return self.subject
        return self.subject * self.groups_per_person + self.group % self.groups_per_person

    def members(self) -> pd.DataFrame:
        """The participant and the group of each number in `member` that occurs."""
        numbers, first = np.unique(self.member, return_index=True)
        group = None if self.group is None else np.array([*self.groups, None], object)[self.group[first]]
        return pd.DataFrame(
            {"participant": np.array(self.subjects, object)[self.subject[first]], "group": group}, numbers
        )

    def membership(self) -> np.ndarray:
        """A row for each number in `member`, with a 1 in the column of its group."""
        table = np.zeros((self.n_members, len(self.groups) + 1), np.float32)
        table[self.member, -1 if self.group is None else self.group] = 1
        return table[:, :-1]

    @property
    def compares_people(self) -> bool:
        return len(self.groups) > 1 or self.traits is not None

    def covariates(self) -> np.ndarray:
        """`membership`, and then each trait in standard deviations from its mean. A gap counts as the mean."""
        if self.traits is None:
            return self.membership()
        traits = ((self.traits - self.traits.mean()) / self.traits.std()).reindex(self.subjects).fillna(0)
        return np.hstack([self.membership(), traits.to_numpy(np.float32).repeat(self.groups_per_person, axis=0)])

    def one_vote_each(self) -> "Judgments":
        limits.enforce(self.n_votes, limits.COMPARISONS, "votes, taken one by one,")
        rows = self.take(np.repeat(np.arange(len(self)), self.votes))
        return replace(rows, votes=np.ones_like(rows.votes))

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The two ends of edges that join all the items of each comparison."""
        if not self.has_choices:
            return self.pairs[:, 0].copy(), self.pairs[:, 1].copy()
        return np.tile(self.pairs[:, 0], 3), self.pairs[:, 1:].T.ravel()

    def swapped(self) -> "Judgments":
        """As if near and far, or high and low, had been misread."""
        turned = replace(self, pairs=self.pairs[:, [2, 3, 0, 1]], sides=None if self.sides is None else -self.sides)
        if self.values is None:
            return turned
        blocks, value, level = list(self.blocks), self.values.value.copy(), self.values.level.copy()
        for number, block in enumerate(self.blocks):
            rows = self.values.block == number
            blocks[number], value[rows], level[rows] = block.reversed(value[rows], level[rows])
        return replace(turned, blocks=tuple(blocks), values=self.values._replace(value=value, level=level))

    def questions(self) -> tuple[np.ndarray, np.ndarray]:
        """For each comparison, a number for the two pairs that it compares, and which (0 or 1) it prefers."""
        return self._questions

    @cached_property
    def _questions(self) -> tuple[np.ndarray, np.ndarray]:
        near, far = (self._pair_keys(end) for end in (0, 2))
        side = (near > far).astype(np.int8)
        # Up to 65,535 items this key is exact. Beyond that it wraps round, and is a hash of 64 bits.
        keys = np.minimum(near, far) * np.uint64(self.n_items**2 if self.n_items < 2**16 else ODD_MULTIPLIER)
        keys += np.maximum(near, far)
        del near, far
        # Sorting takes a quarter of the memory that a hash table would.
        order, question = keys.argsort(), np.zeros(len(self), np.int32)
        keys.sort()
        question[order[1:]] = np.cumsum(keys[1:] != keys[:-1], dtype=np.int32)
        return question, side

    def _pair_keys(self, end: int) -> np.ndarray:
        first, second = self.pairs[:, end], self.pairs[:, end + 1]
        return (np.minimum(first, second).astype(np.int64) * self.n_items + np.maximum(first, second)).view(np.uint64)

    def tallies(self) -> tuple[np.ndarray, np.ndarray]:
        """For each comparison, all the votes for it and all the votes against it."""
        question, side = self.questions()
        totals = np.bincount(2 * question + side, self.votes, minlength=2 * len(self))
        return totals[2 * question + side], totals[2 * question + 1 - side]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.items, self.subjects, self.labels]).encode())
        for name in PER_COMPARISON:
            digest.update(np.ascontiguousarray(getattr(self, name)).data)
        for column in self.values or ():
            digest.update(np.ascontiguousarray(column).data)
        if self.asked_after is not None:
            digest.update(self.asked_after.tobytes())
        return digest.hexdigest()[:16]
