"""The kinds of question that qoe can write. A question is a row of item numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any, ClassVar, Literal

import numpy as np

from qoe_cli.data import tasks
from qoe_cli.data.design import is_difference_scaling
from qoe_cli.data.judgments import Judgments
from qoe_cli.support.errors import InputError

MOST_OPTIONS = 20


@dataclass(frozen=True)
class Form:
    """What one task shows. Each option of an answer stands for a pair of the items, and the nearest pairs win."""

    name: str
    headings: tuple[str, ...]  # a column for each item of the question
    pairs: tuple[tuple[int, int], ...]  # for each option, the two columns whose distance decides
    sides: tuple[tuple[int, ...], ...]  # for each option, the columns that it takes on the screen
    task: tasks.Task = tasks.triplets
    n_chosen: int = 1
    # For difference scaling: where each column's item stands among the question's levels, the lowest being 0.
    ranks: tuple[int, ...] | None = None
    prompt: str = "Which of the two options is more like the item at the top?"
    is_choice: ClassVar[bool] = True  # Only choices are chosen by what they would tell, or simulated.
    scale_ends: ClassVar[tuple[str, ...]] = ()  # the keys of their texts

    @property
    def size(self) -> int:
        return len(self.headings)

    @property
    def has_anchor(self) -> bool:
        return self.headings[0] == "anchor"

    @property
    def n_options(self) -> int:
        return len(self.sides)

    @property
    def marks(self) -> dict[str, str]:
        """Constant columns of a round's file. Without them, its items and an answer could be another task."""
        if self.name.startswith("choose"):
            return {"choose": str(self.n_chosen)}
        return {"odd_one_out": "true"} if self.name == "odd-one-out" else {}

    @property
    def coding(self) -> Literal["item", "position1"] | None:
        """How `answer_text` is to be read, since items may be called 1 and 2. With None, the marks say it."""
        return "position1" if len(self.sides[0]) > 1 else None if "choose" in self.marks else "item"

    def screen(self, row: list[Any]) -> dict[str, Any]:
        """A question's items as the page shows them: those to compare with, and those of each option."""
        options = [[row[column] for column in side] for side in self.sides]
        return {"above": row[: self.has_anchor], "options": options, "points": 0, "picks": self.n_chosen}

    def accepts(self, picks: list[int]) -> bool:
        """Whether these options, which count from 0, are an answer."""
        return len(picks) == len(set(picks) & set(range(self.n_options))) == self.n_chosen

    def answer_text(self, row: list[str], picks: list[int]) -> str:
        """The cell that a round's file gets."""
        if self.coding == "position1":
            return str(picks[0] + 1)
        return "|".join(row[self.sides[pick][0]] for pick in picks)

    def is_right(self, row: list[str], picks: list[int]) -> bool:
        """On a catch trial."""
        return any(row[self.pairs[pick][0]] == row[self.pairs[pick][1]] for pick in picks)

    @property
    def _anchor_is_free(self) -> bool:
        return self.has_anchor and self.ranks is None

    def count(self, n_items: int) -> int:
        """How many distinct questions there are."""
        return comb(n_items, self.size) * (self.size if self._anchor_is_free else 1)

    def every(self, n_items: int) -> Iterator[tuple[int, ...]]:
        for items in combinations(range(n_items), self.size):
            for first in range(self.size if self._anchor_is_free else 1):
                yield (items[first], *items[:first], *items[first + 1 :])

    def standard(self, rows: np.ndarray) -> np.ndarray:
        """One spelling for each question, whatever its sides. On a scale, the numbers must follow the levels."""
        if self._anchor_is_free:
            return np.hstack([rows[:, :1], np.sort(rows[:, 1:])])
        return np.sort(rows)[:, self.ranks or slice(None)]

    def catch(self, rows: np.ndarray) -> np.ndarray:
        """These questions with one item shown twice, so that each has a right answer."""
        rows, (first, second) = rows.copy(), self.pairs[0]
        rows[:, second] = rows[:, first]
        return rows

    def answered(self, rows: np.ndarray, perceived: np.ndarray) -> tasks.Implied:
        """The comparisons that follow if each option's distance is perceived to be `perceived`."""
        order = perceived.argsort(axis=1)
        shown = np.take_along_axis(rows, np.array(self.sides)[order].reshape(len(rows), -1), axis=1)
        if self.has_anchor:
            chosen = np.full(len(rows), self.n_chosen)
            return tasks.choices(np.hstack([rows[:, :1], shown]), chosen, np.zeros(len(rows), bool))
        return self.task(shown)


@dataclass(frozen=True)
class RatingForm(Form):
    """One pair, and a scale whose points are the options."""

    points: int = 7
    is_choice: ClassVar[bool] = False
    scale_ends: ClassVar[tuple[str, ...]] = ("least_alike", "most_alike")

    @property
    def n_options(self) -> int:
        return self.points

    @property
    def marks(self) -> dict[str, str]:
        return {"most_alike": str(self.points)}

    @property
    def coding(self) -> None:
        return None

    def screen(self, row: list[Any]) -> dict[str, Any]:
        return {"above": row, "options": [], "points": self.points, "picks": 1}

    def answer_text(self, row: list[str], picks: list[int]) -> str:
        return str(picks[0] + 1)

    def is_right(self, row: list[str], picks: list[int]) -> bool:
        """A pair of one item twice must get one of the two highest ratings."""
        return picks[0] >= self.points - 2


TRIPLET = Form("triplet", ("anchor", "left", "right"), ((0, 1), (0, 2)), ((1,), (2,)))
FORMS = {
    form.name: form
    for form in (
        TRIPLET,
        Form(
            "odd-one-out",
            ("a", "b", "c"),
            ((1, 2), (0, 2), (0, 1)),
            ((0,), (1,), (2,)),
            tasks.odd_one_out,
            prompt="Which is the odd one out?",
        ),
        Form("mlds-triads", TRIPLET.headings, TRIPLET.pairs, TRIPLET.sides, ranks=(1, 0, 2)),
        Form(
            "mlds-quadruplets",
            ("a", "b", "c", "d"),
            ((0, 1), (2, 3)),
            ((0, 1), (2, 3)),
            tasks.quadruplets,
            ranks=(0, 1, 2, 3),
            prompt="In which pair are the two more alike?",
        ),
        RatingForm("ratings", ("item1", "item2"), ((0, 1),), ((0,), (1,)), prompt="How alike are these two?"),
    )
}


def choose(k: int, n: int) -> Form:
    """Pick the k of n options that are most like the anchor."""
    if not 1 <= k < n <= MOST_OPTIONS:
        raise InputError(f"Cannot choose {k} of {n}. There must be more options than picks, up to {MOST_OPTIONS}.")
    options = range(1, n + 1)
    headings = ("anchor", *(f"shown_{option}" for option in options))
    pairs, sides = tuple((0, option) for option in options), tuple((option,) for option in options)
    prompt = f"Choose the {'option' if k == 1 else f'{k} options'} most like the item that has no frame."
    return Form(f"choose-{k}-of-{n}", headings, pairs, sides, n_chosen=k, prompt=prompt)


def named(name: str) -> Form:
    match name.lower().replace("_", "-").split("-"):
        case ["choose", k, "of", n] if k.isdecimal() and n.isdecimal():
            return choose(int(k), int(n))
        case words if "-".join(words) in FORMS:
            return FORMS["-".join(words)]
    raise InputError(f"Unknown task {name}: expected {', '.join(FORMS)}, or a choice such as choose-2-of-8.")


def form_of(data: Judgments) -> Form:
    """The task that these judgments answered. Where the choices vary, that of the first."""
    if is_difference_scaling(data):
        return FORMS["mlds-triads" if data.task == "triplet" else "mlds-quadruplets"]
    if data.task == "choose_k":
        first = data.pairs[data.answer == data.answer[0]]
        return choose(len(set(first[:, 1])), len(set(first[:, [1, 3]].ravel())))
    if data.task not in ("triplet", "odd_one_out"):
        raise InputError(f"qoe writes no {data.task.replace('_', '-')} questions. Choose another task with --task.")
    return named(data.task)


def for_run(task: str | None, data: Judgments, is_scale: bool) -> Form:
    """The task that was named, or else that of a run's judgments."""
    if task == "ratings" or (data.task == "ratings" and not task):
        return FORMS["ratings"]
    if not data.has_choices:
        raise InputError(
            f"This run has only {data.task}, which do not show how noisy choices would be. Start from --items instead."
        )
    form = named(task) if task else form_of(data.choices())
    if is_scale and not form.ranks:
        raise InputError("A scale needs --task mlds-triads or --task mlds-quadruplets.")
    return form
