"""One round of a study: its questions, dealt out to participants, as a table that qoe can read back."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.data.design import as_levels, levels_of
from qoe_cli.data.files.names.items import Item
from qoe_cli.data.files.names.spelling import split_list
from qoe_cli.data.judgments import Judgments
from qoe_cli.questions import balanced
from qoe_cli.questions.forms import Form
from qoe_cli.questions.informative import Candidates, candidate_rows, most_informative
from qoe_cli.questions.uncertainty import Model, covariance_of
from qoe_cli.results.run import StoredRun
from qoe_cli.support.errors import InputError, listing

# The share of a later round that stays random, to measure the error on.
TEST_SHARE = 0.1
# A new item is asked about until it has been shown as often as the usual old one, and at least this often.
JUDGMENTS_OF_NEW_ITEM = 100


@dataclass(frozen=True)
class Counts:
    """How many rows of each kind a round has."""

    main: int  # balanced in a first round, and chosen in a later one
    test: int  # random, and marked as test data
    repeats: int  # of test questions
    catch: int

    @classmethod
    def of(cls, total: int, test: float, repeat: float = 0, catch: float = 0) -> "Counts":
        # The noise ceiling is measured on test data, so every repeated question is a test question.
        n_test, n_repeats, n_catch = (round(total * share) for share in (max(test, repeat), repeat, catch))
        if n_test + n_repeats + n_catch >= total:
            raise InputError(f"The test, repeated and catch questions leave none of the {total:,} to learn from.")
        return cls(total - n_test - n_repeats - n_catch, n_test, n_repeats, n_catch)


@dataclass(frozen=True, eq=False)
class Round:
    """The questions to learn from. For difference scaling, `items` stand in the order of their levels."""

    form: Form
    items: list[str]
    rows: np.ndarray
    n_about_new_items: int = 0  # the first rows
    asked_after: int = 0  # the number of answers from which it was chosen
    images: dict[str, str] | None = None  # by name, as the item file has them


def names_for(form: Form, items: list[Item]) -> list[str]:
    """In the order of their levels, where the task needs one."""
    names = [item.name for item in items]
    _require_items(form, names)
    # Several picks come back in one cell.
    unreadable = [name for name in names if form.n_chosen > 1 and split_list(f"{name}|{name}", "|") != [name, name]]
    if unreadable:
        raise InputError(
            f"The answers could not be read back, since | and [ ] mark a list of picks. Rename {listing(unreadable)}."
        )
    if not form.ranks:
        return names
    return [names[item] for item in as_levels([item.level or item.id or item.name for item in items], names).argsort()]


def first_round(form: Form, items: list[str], count: int, rng: np.random.Generator) -> Round:
    _require_items(form, items)
    return Round(form, items, balanced.connected(form, len(items), count, rng))


def next_round(
    form: Form, run: StoredRun, data: Judgments, items: list[str], count: int, rng: np.random.Generator
) -> Round:
    """`items` has the run's own, and any that are new. Those come first, since the map says nothing of them."""
    _require_items(form, run.items)
    number = pd.Index(items).get_indexer(run.items)
    new, about_new = np.setdiff1d(np.arange(len(items)), number), np.zeros((0, form.size), int)
    if len(new):
        each = max(JUDGMENTS_OF_NEW_ITEM, form.size * data.n_answers // data.n_items)
        about_new = balanced.about(form, new, number, min(count, each * len(new)), rng)
    chosen = number[chosen_questions(form, run, data, count - len(about_new), rng)]
    return Round(form, items, np.concatenate([about_new, form.standard(chosen)]), len(about_new), _known(data))


def chosen_questions(form: Form, run: StoredRun, data: Judgments, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of the run's own item numbers. Where it found no map, no question is better than another."""
    in_order = levels_of(data).argsort() if form.ranks else np.arange(data.n_items)
    if not count or not form.is_choice or not has_map(run):
        return in_order[balanced.balanced(form, data.n_items, count, rng)]
    model = model_of(run, data)
    candidates = Candidates(form, in_order[candidate_rows(form, data.n_items, count, rng)], model)
    return candidates.rows[most_informative(candidates, covariance_of(model, data, rng), count)]


def has_map(run: StoredRun) -> bool:
    return bool(run.row["rank"]) and run.row["has_structure"] is not False and not run.row["obstacle"]


def model_of(run: StoredRun, data: Judgments) -> Model:
    return Model(run.space, run.loss, run.z)


def table(asked: Round, counts: Counts, participants: list[str], rng: np.random.Generator) -> pd.DataFrame:
    """A row for each trial. Every participant gets an equal part of each kind, in an order of their own."""
    form, n_items = asked.form, len(asked.items)
    test = balanced.balanced(form, n_items, counts.test, rng, avoided=asked.rows)
    catch = form.catch(balanced.balanced(form, n_items, counts.catch, rng))
    real = balanced.with_even_sides(form, np.concatenate([asked.rows, test, test[: counts.repeats]]), rng)
    rows = np.concatenate([real, balanced.with_even_sides(form, catch, rng)])
    place = np.arange(len(rows))

    frame = pd.DataFrame(np.array(asked.items, object)[rows], columns=form.headings)
    frame.insert(0, "participant", np.array(participants, object)[place % len(participants)])
    frame["catch"] = np.where(place >= len(real), "true", "false")
    if counts.test:
        frame["split"] = np.where((place >= len(asked.rows)) & (place < len(real)), "test", "train")
    if asked.asked_after:
        frame["asked_after"] = asked.asked_after
    frame = frame.assign(**form.marks)
    for heading in form.headings if asked.images else ():
        frame[f"{heading}_image"] = frame[heading].map(asked.images)

    # Questions about new items come early, and catch trials anywhere.
    time = rng.random(len(rows)) * len(asked.rows)
    n_new = asked.n_about_new_items
    time[:n_new] = rng.random(n_new) * n_new
    time[n_new : len(asked.rows)] = rng.uniform(n_new, len(asked.rows), len(asked.rows) - n_new)
    return frame.iloc[np.lexsort([time, place % len(participants)])]


def _known(data: Judgments) -> int:
    """How many answers the study has so far. A run that only placed new items has not read them all."""
    if data.asked_after is None:
        return data.n_answers
    before = data.asked_after.max()
    return max(data.n_answers, int(before) + data.take(data.asked_after == before).n_answers)


def _require_items(form: Form, items: list[str]) -> None:
    if len(items) < form.size:
        raise InputError(f"A {form.name} question shows {form.size} items, and there are only {len(items)}.")
