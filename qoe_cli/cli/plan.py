"""Simulate how many answers a study needs, with random and with chosen questions.

  qoe plan --items 60 --dim 3 --noise 0.5        from a guess
  qoe plan --out results --budgets 3000,16000    from a pilot run

It prints a table and draws it. The smallest budget is the first round, which is always random.
Noise is in standard deviations of the distances: at 0.25 the true map misses about
1 triplet in 16, at 0.7 about 1 in 6, and at 1.2 about 1 in 4.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from qoe_cli import limits
from qoe_cli.cli import stored
from qoe_cli.cli.arguments import add_task, natural, positive
from qoe_cli.cli.writing import refuse_inputs, write
from qoe_cli.errors import InputError
from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    from qoe_cli.questions.forecast import World

ANSWERS_PER_ITEM = (10, 20, 40, 80, 160)
TIMES_THE_PILOT = (1, 2, 4, 8)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--items", type=positive, metavar="N", help="how many items; without it, a pilot run is read")
    parser.add_argument("--dim", type=positive, help="their true dimension")
    parser.add_argument("--noise", type=float, help="of the answers")
    add_task(parser)
    parser.add_argument("--budgets", type=_counts, metavar="N,N", help="the numbers of answers to try")
    parser.add_argument("--repeats", type=positive, default=3, help="simulated studies (default: 3)")
    parser.add_argument("--seed", type=natural, default=0)
    parser.add_argument("--to", type=user_path, default=Path("plan.png"), metavar="FILE", help="default: plan.png")
    stored.add_source(parser, is_optional=True)


def main(arguments: argparse.Namespace) -> None:
    import pandas as pd
    from tqdm import tqdm

    from qoe_cli.fitting.runtime.devices import share_the_machine
    from qoe_cli.questions import forecast
    from qoe_cli.report import figures, forecasts, formats

    kind = stored.ending(arguments.to, figures.FORMATS)
    guesses = arguments.items, arguments.dim, arguments.noise
    if (is_guess := guesses != (None,) * 3) and (arguments.out or arguments.run):
        raise InputError("Plan either from a pilot run, or from --items, --dim and --noise.")
    arguments.out = arguments.out or Path("results")
    limits.enforce(arguments.repeats, limits.RESTARTS, "simulated studies")
    refuse_inputs([arguments.to], arguments.out)
    share_the_machine()
    worlds, budgets = _guessed(arguments) if is_guess else _piloted(arguments)

    with tqdm(total=2 * len(worlds) * len(budgets), unit="fit", leave=False, disable=None) as bar:
        studies = [forecast.simulate(world, budgets, arguments.seed + n, bar.update) for n, world in enumerate(worlds)]
    found = pd.concat(studies)
    print(formats.markdown(forecasts.table(found, worlds[0].dim)), end="")
    with figures.style():
        write({arguments.to: figures.rendered(forecasts.figure(found, worlds[0].dim), kind)}, arguments.out)


def _guessed(arguments: argparse.Namespace) -> "tuple[list[World], list[int]]":
    from qoe_cli.questions import forecast, forms

    form = forms.named(arguments.task or "triplet")
    n_items, dim, noise = arguments.items, arguments.dim or (1 if form.ranks else None), arguments.noise
    if n_items is None or dim is None or noise is None:
        raise InputError("Without a pilot run, give all of --items, --dim and --noise.")
    if not 0 <= noise <= forecast.NOISE_RANGE[1]:
        raise InputError(f"--noise {noise}: expected a number from 0 to {forecast.NOISE_RANGE[1]:g}.")
    if n_items <= max(dim, form.size) or (form.ranks and dim > 1):
        raise InputError(f"There must be more than {max(dim, form.size)} items, and a scale has one dimension.")
    limits.enforce(dim, limits.PLANNED_DIM, "dimensions in a plan")
    budgets = _budgets(arguments, n_items, [each * n_items for each in ANSWERS_PER_ITEM])
    seeds = range(arguments.seed, arguments.seed + arguments.repeats)
    return [forecast.planted(form, n_items, dim, noise, seed) for seed in seeds], budgets


def _piloted(arguments: argparse.Namespace) -> "tuple[list[World], list[int]]":
    from qoe_cli.pipeline.reread import judgments_of
    from qoe_cli.questions import forecast, forms, rounds

    run = stored.run(arguments)
    if whole := run.config.get("fixed_run"):
        raise InputError(f"Run {run.id} only placed new items. To plan from the map that it kept, add --run {whole}.")
    if not rounds.has_map(run):
        raise InputError("A pilot needs a map, and this run found none. Plan from --items, --dim and --noise instead.")
    limits.enforce(run.row["dim"], limits.PLANNED_DIM, "dimensions in a plan")
    data = judgments_of(run, arguments.out)
    budgets = _budgets(arguments, data.n_items, [each * data.n_answers for each in TIMES_THE_PILOT])
    pilot_form = forms.form_of(data)
    form = forms.named(arguments.task) if arguments.task else pilot_form
    if run.space.needs_levels and not form.ranks:
        raise InputError("A scale needs --task mlds-triads or --task mlds-quadruplets.")
    world = forecast.from_pilot(form, pilot_form, run, data, arguments.seed)
    print(
        f"The pilot's map is taken as the truth, with dimension {world.dim} and noise {world.noise:.2f}. "
        "A larger study may find weak axes that the pilot missed.",
        file=sys.stderr,
    )
    return [world] * arguments.repeats, budgets


def _budgets(arguments: argparse.Namespace, n_items: int, usual: list[int]) -> list[int]:
    limits.enforce(n_items, limits.ITEMS_IN_MATRIX, "items in a plan")
    budgets = arguments.budgets or usual
    limits.enforce(budgets[-1], limits.PLANNED_ANSWERS, "answers in a plan (see --budgets)")
    if budgets[0] < n_items:
        raise InputError(f"--budgets {budgets[0]}: a study needs at least as many answers as its {n_items} items.")
    return budgets


def _counts(text: str) -> list[int]:
    return sorted({positive(each.strip()) for each in text.split(",")})
