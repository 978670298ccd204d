"""How many answers a study needs: simulated studies of a guessed truth, or of a pilot's map."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from qoe_cli.questions import forms, rounds
from qoe_cli.results.run import StoredRun
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.workflow import simulation
from qoe_cli.workflow.reread import judgments_of

ANSWERS_PER_ITEM = (10, 20, 40, 80, 160)
TIMES_THE_PILOT = (1, 2, 4, 8)
USUAL_GUESSES, USUAL_DIFFERENCES = 0.05, 0.2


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


def from_guess(guess: Guess, task: str | None, budgets: list[int] | None, seeds: range) -> Design:
    n_items, dim, noise = guess[:3]
    guesses = USUAL_GUESSES if guess.guesses is None else guess.guesses
    differences = USUAL_DIFFERENCES if guess.differences is None else guess.differences
    if not (0 <= guesses < 1 and 0 <= differences <= 1):
        raise InputError("--guesses and --differences each take a number from 0 to 1.")
    form = _of_choices(forms.named(task or "triplet"))
    dim = dim or (1 if form.ranks else None)
    if n_items is None or dim is None or noise is None:
        raise InputError("Without a pilot run, give all of --items, --dim and --noise.")
    if not 0 <= noise <= simulation.NOISE_RANGE[1]:
        raise InputError(f"--noise {noise}: expected a number from 0 to {simulation.NOISE_RANGE[1]:g}.")
    if n_items <= max(dim, form.size) or (form.ranks and dim > 1):
        raise InputError(f"There must be more than {max(dim, form.size)} items, and a scale has one dimension.")
    limits.enforce(dim, limits.PLANNED_DIM, "dimensions in a plan")
    budgets = _checked(budgets or [each * n_items for each in ANSWERS_PER_ITEM], n_items)
    worlds = {seed: simulation.planted(form, n_items, dim, noise, seed, guesses, differences) for seed in seeds}
    return Design(worlds, budgets)


def from_pilot(run: StoredRun, out: Path, task: str | None, budgets: list[int] | None, seeds: range) -> Design:
    if whole := run.config.get("fixed_run"):
        raise InputError(f"Run {run.id} only placed new items. To plan from the map that it kept, add --run {whole}.")
    if not rounds.has_map(run):
        raise InputError("A pilot needs a map, and this run found none. Plan from --items, --dim and --noise instead.")
    limits.enforce(run.row["dim"], limits.PLANNED_DIM, "dimensions in a plan")
    data = judgments_of(run, out)
    budgets = _checked(budgets or [each * data.n_answers for each in TIMES_THE_PILOT], data.n_items)
    form = _of_choices(forms.for_run(task, data, is_scale=run.space.needs_levels))
    return Design(dict.fromkeys(seeds, simulation.from_pilot(form, forms.form_of(data), run, data, seeds[0])), budgets)


def forecast(design: Design, done: Callable[[], object]) -> pd.DataFrame:
    """A row for each study, budget and way of choosing questions. `done` is called after each."""
    return pd.concat(simulation.simulate(world, design.budgets, seed, done) for seed, world in design.worlds.items())


def _of_choices(form: forms.Form) -> forms.Form:
    if not form.is_choice:
        raise InputError("qoe plan simulates choices, and not ratings.")
    return form


def _checked(budgets: list[int], n_items: int) -> list[int]:
    limits.enforce(n_items, limits.ITEMS_IN_MATRIX, "items in a plan")
    limits.enforce(budgets[-1], limits.PLANNED_ANSWERS, "answers in a plan (see --budgets)")
    if budgets[0] < n_items:
        raise InputError(f"--budgets {budgets[0]}: a study needs at least as many answers as its {n_items} items.")
    return budgets
