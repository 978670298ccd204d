"""Simulate how many answers a study needs, with random and with chosen questions.

  qoe plan --items 60 --dim 3 --noise 0.5        from a guess
  qoe plan --out results --budgets 3000,16000    from a pilot run

It prints a table and draws it. The smallest budget is the first round, which is always random.
Noise is in standard deviations of the distances: at 0.25 it alone spoils about
1 triplet in 16, at 0.7 about 1 in 6, and at 1.2 about 1 in 4.
"""

import argparse
import sys
from pathlib import Path

from qoe_cli.cli import stored
from qoe_cli.cli.arguments import add_task, natural, positive
from qoe_cli.results.writing import ending, require_targets, write
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--items", type=positive, metavar="N", help="how many items; without it, a pilot run is read")
    parser.add_argument("--dim", type=positive, help="their true dimension")
    parser.add_argument("--noise", type=float, help="of the answers")
    parser.add_argument("--guesses", type=float, metavar="SHARE", help="of the answers (default: 0.05)")
    parser.add_argument("--differences", type=float, metavar="SD", help="of people's log axis weights (default: 0.2)")
    add_task(parser)
    parser.add_argument("--budgets", type=_counts, metavar="N,N", help="the numbers of answers to try")
    parser.add_argument("--repeats", type=positive, default=3, help="simulated studies (default: 3)")
    parser.add_argument("--seed", type=natural, default=0)
    parser.add_argument("--to", type=user_path, default=Path("plan.png"), metavar="FILE", help="default: plan.png")
    stored.add_source(parser, is_optional=True)


def main(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from qoe_cli.fitting.runtime.devices import share_the_machine
    from qoe_cli.report import figures, forecasts, formats
    from qoe_cli.workflow import plan

    kind = ending(arguments.to, figures.FORMATS)
    guess = plan.Guess(arguments.items, arguments.dim, arguments.noise, arguments.guesses, arguments.differences)
    if (is_guess := set(guess) != {None}) and (arguments.out or arguments.run or arguments.where):
        raise InputError("Plan either from a pilot run, or from --items, --dim and --noise.")
    arguments.out = arguments.out or Path("results")
    limits.enforce(arguments.repeats, limits.RESTARTS, "simulated studies")
    require_targets([arguments.to], arguments.out)
    share_the_machine()
    seeds = range(arguments.seed, arguments.seed + arguments.repeats)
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
    with figures.style():
        write({arguments.to: figures.rendered(forecasts.figure(found, world.dim), kind)}, arguments.out)


def _counts(text: str) -> list[int]:
    return sorted({positive(each.strip()) for each in text.split(",")})
