"""Simulate how many answers a map needs, or how many people a test of two groups needs.

  qoe plan --items 60 --dim 3 --noise 0.5        the map, from a guess
  qoe plan --out results --budgets 3000,16000    the map, from a pilot run
  qoe plan --items 20 --dim 2 --noise 0.5 --people 10,20 --trials 100,200 --effect 1.3    power, from a guess
  qoe plan --people 10,20 --trials 100,200 --effect 1.3 --to power.csv                    power, from a pilot run

It prints a table and draws it. For a map, the smallest budget is the first round, which is always random.
Noise is in standard deviations of the distances: at 0.25 it alone spoils about
1 triplet in 16, at 0.7 about 1 in 6, and at 1.2 about 1 in 4.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qoe_cli.cli import stored
from qoe_cli.cli.arguments import add_task, natural, positive
from qoe_cli.results.writing import Content, ending, require_targets, write
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path
from qoe_cli.version import __version__

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from qoe_cli.workflow.plan import Guess

STUDIES_OF_A_MAP, STUDIES_OF_POWER = 3, 150


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--items", type=positive, metavar="N", help="how many items; without it, a pilot run is read")
    parser.add_argument("--dim", type=positive, help="their true dimension")
    parser.add_argument("--noise", type=float, help="of the answers")
    parser.add_argument("--guesses", type=float, metavar="SHARE", help="of the answers (default: 0.05)")
    parser.add_argument("--differences", type=float, metavar="SD", help="of people's log axis weights (default: 0.2)")
    add_task(parser)
    parser.add_argument("--budgets", type=_counts, metavar="N,N", help="the numbers of answers to try, for a map")
    of_power = parser.add_argument_group("for power")
    of_power.add_argument("--people", type=_counts, metavar="N,N", help="in each group")
    of_power.add_argument("--trials", type=_counts, metavar="N,N", help="of each person, in each condition")
    of_power.add_argument("--effect", type=_ratio, help="one group weighs one axis this many times as much")
    of_power.add_argument("--within", action="store_true", help="the groups are two conditions of the same people")
    parser.add_argument(
        "--repeats",
        type=positive,
        help=f"simulated studies (default: {STUDIES_OF_A_MAP}, or {STUDIES_OF_POWER} for power)",
    )
    parser.add_argument("--seed", type=natural, default=0)
    parser.add_argument(
        "--to",
        type=user_path,
        action="append",
        default=[],
        metavar="FILE",
        help="CSV for the table, or PNG, SVG or PDF for the figure (default: plan.png, or a PNG beside the CSV)",
    )
    stored.add_source(parser, is_optional=True)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.fitting.runtime.devices import share_the_machine
    from qoe_cli.report import figures, formats
    from qoe_cli.workflow.plan import Guess

    kinds = {target: ending(target, ["csv", *figures.FORMATS]) for target in arguments.to}
    if set(kinds.values()) <= {"csv"}:
        kinds[next(iter(kinds), Path("plan")).with_suffix(".png")] = "png"
    guess = Guess(arguments.items, arguments.dim, arguments.noise, arguments.guesses, arguments.differences)
    is_of_power = bool(arguments.people or arguments.trials or arguments.effect or arguments.within)
    is_guess = set(guess[:3] if is_of_power else guess) != {None}
    if is_guess and (arguments.out or arguments.run or arguments.where):
        raise InputError("Plan either from a pilot run, or from --items, --dim and --noise.")
    if is_of_power and (arguments.budgets or not (arguments.people and arguments.trials)):
        raise InputError("For power, give both --people and --trials, and no --budgets.")
    arguments.out = arguments.out or Path("results")
    count = arguments.repeats or (STUDIES_OF_POWER if is_of_power else STUDIES_OF_A_MAP)
    limits.enforce(count, limits.RESTARTS, "simulated studies")
    require_targets(kinds, arguments.out)

    share_the_machine()
    with figures.style():
        seeds = range(arguments.seed, arguments.seed + count)
        table, figure = (_of_power if is_of_power else _of_a_map)(arguments, guess, is_guess, seeds)
        files: dict[Path, Content] = {
            target: formats.csv_pieces(table) if kind == "csv" else figures.rendered(figure, kind)
            for target, kind in kinds.items()
        }
    write(files, arguments.out)


def _of_a_map(
    arguments: argparse.Namespace, guess: "Guess", is_guess: bool, seeds: range
) -> "tuple[pd.DataFrame, Figure]":
    from tqdm import tqdm

    from qoe_cli.report import forecasts, formats
    from qoe_cli.workflow import plan

    if is_guess:
        design = plan.from_guess(guess, arguments.task, arguments.budgets, seeds)
    else:
        design = plan.from_pilot(stored.run(arguments), arguments.out, arguments.task, arguments.budgets, seeds)
    world = design.worlds[arguments.seed]
    if not is_guess:
        print(
            f"The pilot's map and people are taken as the truth, with dimension {world.dim} and noise "
            f"{world.noise:.2f}. A larger study may find weak axes that the pilot missed.",
            file=sys.stderr,
        )
    with tqdm(total=2 * len(seeds) * len(design.budgets), unit="fit", leave=False, disable=None) as bar:
        found = plan.forecast(design, bar.update)
    print(formats.markdown(forecasts.table(found, world.dim)), end="")
    return found, forecasts.figure(found, world.dim)


def _of_power(
    arguments: argparse.Namespace, guess: "Guess", is_guess: bool, seeds: range
) -> "tuple[pd.DataFrame, Figure]":
    from tqdm import tqdm

    from qoe_cli.report import forecasts, formats
    from qoe_cli.workflow import plan, power

    if is_guess:
        hypothesis = plan.guessed_hypothesis(guess, arguments.task, arguments.effect)
    else:
        hypothesis = plan.piloted_hypothesis(
            stored.run(arguments), arguments.out, guess, arguments.task, arguments.effect
        )
    hypothesis, world = replace(hypothesis, is_within=arguments.within), hypothesis.world(arguments.seed)
    plan.require_sizes(arguments.people, arguments.trials, len(world.z))
    print(
        f"The second {'condition' if arguments.within else 'group'} weighs one of {world.dim} axes "
        f"{hypothesis.effect:.3g} times as much. The {len(world.z)} items are judged in the task {world.form.name}, "
        f"with noise {world.noise:.2f} and {hypothesis.guesses:.0%} guesses. People's log weights have a standard "
        f"deviation of {hypothesis.differences:.2f}.",
        flush=True,
    )
    if not arguments.effect:
        stored.warn("That effect is the pilot's largest, which tends to be too large. Try a smaller --effect too.")
    total = len(arguments.people) * len(arguments.trials) * len(seeds)
    with tqdm(total=total, unit="study", leave=False, disable=None) as bar:
        found = power.forecast(hypothesis, arguments.people, arguments.trials, seeds, bar.update)
    print(formats.markdown(forecasts.table_of_power(found)))
    print(
        f"To preregister: fix the numbers of people and trials, and give the answers a column group. The groups "
        f"differ if this command of qoe {__version__} gives them a p under 0.05.\n"
        f"qoe analyze answers.csv space={world.keys['space']} dim={world.dim} seed=0"
    )
    return found, forecasts.figure_of_power(found, arguments.within)


def _counts(text: str) -> list[int]:
    return sorted({positive(each.strip()) for each in text.split(",")})


def _ratio(text: str) -> float:
    if not 0.1 <= float(text) <= 10:
        raise argparse.ArgumentTypeError(f"expected a ratio from 0.1 to 10, where 1 is no effect, not {text}")
    return float(text)
