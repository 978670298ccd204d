"""How many answers a study needs: simulated studies of a guessed truth, or of a pilot's map."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.data.judgments import Judgments
from qoe_cli.questions import forms, rounds
from qoe_cli.report.group_words import beside_the_others, shows_differences
from qoe_cli.results.run import StoredRun
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.workflow import simulation
from qoe_cli.workflow.power import Hypothesis, differences_in
from qoe_cli.workflow.reread import judgments_of

ANSWERS_PER_ITEM = (10, 20, 40, 80, 160)
TIMES_THE_PILOT = (1, 2, 4, 8)
USUAL_GUESSES, USUAL_DIFFERENCES = 0.05, 0.2
FEWEST_TO_SHOW_DIFFERENCES = 6  # people of a pilot


class Design(NamedTuple):
    """What to simulate."""

    worlds: dict[int, simulation.World]  # the truth of each simulated study, by its seed
    budgets: list[int]  # the numbers of answers


class Guess(NamedTuple):
    """The truth that a user supposes. None is what they did not give."""

    n_items: int | None
    dim: int | None
    noise: float | None
    guesses: float | None
    differences: float | None

    @property
    def of_people(self) -> tuple[float, float]:
        """Their differences and their guesses, which have defaults."""
        guesses = USUAL_GUESSES if self.guesses is None else self.guesses
        differences = USUAL_DIFFERENCES if self.differences is None else self.differences
        if not (0 <= guesses < 1 and 0 <= differences <= 1):
            raise InputError("--guesses and --differences each take a number from 0 to 1.")
        return differences, guesses


def from_guess(guess: Guess, task: str | None, budgets: list[int] | None, seeds: range) -> Design:
    world = _guessed(guess, _of_choices(forms.named(task or "triplet")))
    n_items = len(world(0).z)
    return Design(
        {seed: world(seed) for seed in seeds},
        _checked(budgets or [each * n_items for each in ANSWERS_PER_ITEM], n_items),
    )


def from_pilot(run: StoredRun, out: Path, task: str | None, budgets: list[int] | None, seeds: range) -> Design:
    data = _of_pilot(run, out)
    budgets = _checked(budgets or [each * data.n_answers for each in TIMES_THE_PILOT], data.n_items)
    form = _of_choices(forms.for_run(task, data, is_scale=run.space.needs_levels))
    return Design(dict.fromkeys(seeds, simulation.from_pilot(form, forms.form_of(data), run, data, seeds[0])), budgets)


def guessed_hypothesis(guess: Guess, task: str | None, effect: float | None) -> Hypothesis:
    world = _guessed(guess, forms.named(task or "triplet"))
    _require_axes(world(0).space, world(0).dim)
    if effect is None:
        raise InputError("Give the effect that you expect, such as --effect 1.3 for an axis that weighs 30% more.")
    return Hypothesis(world, effect, *guess.of_people)


def piloted_hypothesis(run: StoredRun, out: Path, guess: Guess, task: str | None, effect: float | None) -> Hypothesis:
    """The pilot gives the map, the noise, and whatever else was not typed."""
    data = _of_pilot(run, out)
    _require_axes(run.space, run.row["dim"])
    if effect is None and not shows_differences(run):
        raise InputError("This pilot has no weights of groups, so give the effect that you expect, as in --effect 1.3.")
    own_form = forms.form_of(data.choices()) if data.has_choices else forms.named("ratings")
    world = simulation.from_pilot(forms.named(task) if task else own_form, own_form, run, data, 0)
    if effect is None:
        table = run.groups().differences()
        largest = table.loc[table.difference.abs().round(9).idxmax()]
        effect = float(np.exp(beside_the_others(largest.difference, world.dim)))
        world = replace(world, z=np.roll(world.z, -int(largest.axis[1:]), axis=1))
    guesses = (run.row["lapse"] or 0.0) if guess.guesses is None else guess.guesses
    differences = guess.of_people[0]
    if guess.differences is None and data.n_present >= FEWEST_TO_SHOW_DIFFERENCES:
        differences = differences_in(data, replace(world, form=own_form, z=run.z), guesses)
    return Hypothesis(lambda seed: world, effect, differences, guesses)


def require_sizes(people: list[int], trials: list[int], n_items: int) -> None:
    limits.enforce(2 * people[-1] * trials[-1], limits.PLANNED_ANSWERS, "answers in a plan (see --people and --trials)")
    if people[0] < 2:
        raise InputError("--people: a group needs at least 2.")
    if 2 * people[0] * trials[0] < ANSWERS_PER_ITEM[0] * n_items:
        raise InputError(
            f"--trials {trials[0]}: with {people[0]} people, that is too few for a map of {n_items} items."
        )


def _guessed(guess: Guess, form: forms.Form) -> Callable[[int], simulation.World]:
    """The truth of each seed."""
    (n_items, dim, noise), (differences, guesses) = guess[:3], guess.of_people
    dim = dim or (1 if form.ranks else None)
    if n_items is None or dim is None or noise is None:
        raise InputError("Without a pilot run, give all of --items, --dim and --noise.")
    if not 0 <= noise <= simulation.NOISE_RANGE[1]:
        raise InputError(f"--noise {noise}: expected a number from 0 to {simulation.NOISE_RANGE[1]:g}.")
    if n_items <= max(dim, form.size) or (form.ranks and dim > 1):
        raise InputError(f"There must be more than {max(dim, form.size)} items, and a scale has one dimension.")
    limits.enforce(dim, limits.PLANNED_DIM, "dimensions in a plan")
    limits.enforce(n_items, limits.ITEMS_IN_MATRIX, "items in a plan")
    return partial(simulation.planted, form, n_items, dim, noise, guesses=guesses, differences=differences)


def _of_pilot(run: StoredRun, out: Path) -> Judgments:
    if whole := run.config.get("fixed_run"):
        raise InputError(f"Run {run.id} only placed new items. To plan from the map that it kept, add --run {whole}.")
    if not rounds.has_map(run):
        raise InputError("A pilot needs a map, and this run found none. Plan from --items, --dim and --noise instead.")
    limits.enforce(run.row["dim"], limits.PLANNED_DIM, "dimensions in a plan")
    return judgments_of(run, out)


def _require_axes(space: Space, dim: int) -> None:
    if dim < 2 or not isinstance(space, Euclidean):
        raise InputError(
            "An effect is on one axis beside others, so it takes a Euclidean or city-block map with two or more."
        )


def forecast(design: Design, done: Callable[[], object]) -> pd.DataFrame:
    """A row for each study, budget and way of choosing questions. `done` is called after each."""
    return pd.concat(simulation.simulate(world, design.budgets, seed, done) for seed, world in design.worlds.items())


def _of_choices(form: forms.Form) -> forms.Form:
    if not form.is_choice:
        raise InputError(
            "qoe plan chooses no questions for ratings. For their power, give --people, --trials and --effect."
        )
    return form


def _checked(budgets: list[int], n_items: int) -> list[int]:
    limits.enforce(n_items, limits.ITEMS_IN_MATRIX, "items in a plan")
    limits.enforce(budgets[-1], limits.PLANNED_ANSWERS, "answers in a plan (see --budgets)")
    if budgets[0] < n_items:
        raise InputError(f"--budgets {budgets[0]}: a study needs at least as many answers as its {n_items} items.")
    return budgets
