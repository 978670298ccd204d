"""The next question of each kind. Nothing here is stored, so after a restart the questions are balanced again."""

from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qoe_cli.data.files.formats.containers import read_single
from qoe_cli.data.files.names.spelling import as_code, tidy_ids
from qoe_cli.data.files.options import Reading
from qoe_cli.questions.balanced import balanced, with_even_sides
from qoe_cli.questions.forms import Form
from qoe_cli.questions.rounds import Counts
from qoe_cli.support.errors import InputError, listing

# Balanced questions are drawn in blocks. A small design is one block, so that all of it is asked before any repeats.
SMALLEST_BLOCK, LARGEST_BLOCK = 300, 1000


class Question(NamedTuple):
    items: list[str]  # in the order of the form's columns, which is that on the screen
    kind: str  # practice, main, test or catch
    asked_after: int = 0


class Dealer:
    def __init__(self, form: Form, names: list[str], rng: np.random.Generator) -> None:
        self.form, self.names, self.rng, self.asked_after = form, names, rng, 0
        self.chosen: deque[list[str]] = deque()
        self.to_repeat: deque[list[str]] = deque(maxlen=LARGEST_BLOCK)
        self.blocks: dict[str, deque[list[str]]] = {kind: deque() for kind in ("practice", "main", "test", "catch")}
        for kind in self.blocks:
            self._refill(kind)

    def offer(self, questions: list[list[str]], asked_after: int) -> None:
        """Chosen questions, the most informative first. They take the place of any that are left."""
        self.chosen, self.asked_after = deque(questions), asked_after

    def next(self, kind: str) -> Question:
        """A repeat is an earlier test question, mostly another person's, as in a round of qoe ask."""
        if kind == "repeat" and self.to_repeat:
            return Question(self._with_new_sides(self.to_repeat.popleft()), "test", self.asked_after)
        if kind == "main" and self.chosen:
            return Question(self.chosen.popleft(), kind, self.asked_after)
        kind = "test" if kind == "repeat" else kind
        items = (self.blocks[kind] or self._refill(kind)).popleft()
        if kind == "test":
            self.to_repeat.append(items)
        return Question(items, kind, self.asked_after)

    def _refill(self, kind: str) -> deque[list[str]]:
        n_items, possible = len(self.names), self.form.count(len(self.names))
        size = possible if possible <= LARGEST_BLOCK else min(max(SMALLEST_BLOCK, n_items), LARGEST_BLOCK)
        rows = balanced(self.form, n_items, size, self.rng)
        rows = with_even_sides(self.form, self.form.catch(rows) if kind == "catch" else rows, self.rng)
        self.blocks[kind].extend(np.array(self.names, object)[rows].tolist())
        return self.blocks[kind]

    def _with_new_sides(self, items: list[str]) -> list[str]:
        [places] = with_even_sides(self.form, np.arange(len(items))[None], self.rng)
        return [items[place] for place in places]


def kinds_in_order(counts: Counts, seed: int) -> np.ndarray:
    """One person's trials."""
    kinds = np.repeat(["main", "test", "repeat", "catch"], [counts.main, counts.test, counts.repeats, counts.catch])
    return np.random.default_rng(seed).permutation(kinds)


def read_round(path: Path, form: Form, names: list[str]) -> dict[str, list[Question]]:
    """Each participant's questions, from a file that qoe ask wrote."""
    header, *rows = read_single(path, Reading()).cells.to_numpy().tolist()
    marks = {"odd_one_out", "choose", "most_alike"} & set(header)
    if not rows or not {"participant", *form.headings} <= set(header) or marks != set(form.marks):
        raise InputError(f"{path} is no round of {form.name} questions from qoe ask. Check the study's task.")
    tidy, known = tidy_ids({cell for row in rows for cell in row}), set(names)
    lists: dict[str, list[Question]] = {}
    for row in (dict(zip(header, map(tidy.__getitem__, cells), strict=True)) for cells in rows):
        if unknown := [row[heading] for heading in form.headings if row[heading] not in known]:
            raise InputError(f"{path} shows {listing(map(repr, unknown))}, which the list of items lacks.")
        if "choose" in row and row["choose"] != str(form.n_chosen):
            raise InputError(f"{path} asks for {row['choose']} picks, and the study's task is {form.name}.")
        kind = "catch" if as_code(row.get("catch", "")) == "true" else "test" if row.get("split") == "test" else "main"
        after = row.get("asked_after", "")
        question = Question([row[heading] for heading in form.headings], kind, int(after) if after.isdecimal() else 0)
        lists.setdefault(row["participant"], []).append(question)
    return lists
