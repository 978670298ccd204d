"""Write a round of questions as a CSV file, for any survey tool.

  qoe ask --items items.csv -n 3000 --participants 20 --to round1.csv    a balanced first round
  qoe ask -n 500 --to round2.csv                                         the most informative next questions
  qoe ask -n 500 --out results --items more.csv --to round3.csv          the same, with new items first

With --items alone, no run is read. Add a column called answer to the file, and qoe reads it with no option.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from qoe_cli.cli import stored
from qoe_cli.cli.arguments import add_task, natural, positive, share
from qoe_cli.results.writing import ending, require_targets, write
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, counted, listing
from qoe_cli.support.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", type=positive, required=True, help="the rows to write, catch trials and repeats included")
    parser.add_argument("--to", type=user_path, required=True, metavar="FILE")
    parser.add_argument("--items", type=user_path, metavar="FILE", help="a list of items, as for dataset.item_file")
    add_task(parser)
    parser.add_argument("--participants", metavar="N", help="a count, or names with commas (default: the run's, or 1)")
    parser.add_argument("--catch", type=share, default=0, metavar="SHARE", help="of catch trials (default: 0)")
    parser.add_argument("--repeat", type=share, default=0, metavar="SHARE", help="of repeats, for the noise ceiling")
    parser.add_argument("--test", type=share, metavar="SHARE", help="of random test data (default: 0.1 with a run)")
    parser.add_argument("--seed", type=natural, default=0)
    stored.add_source(parser, is_optional=True)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.data.files.names.items import read_item_file, refuse_possible_heading
    from qoe_cli.questions import rounds
    from qoe_cli.report.formats import csv_pieces
    from qoe_cli.support.randomness import stream
    from qoe_cli.workflow.ask import first_round, next_round

    ending(arguments.to, ["csv"])
    is_first = bool(arguments.items) and not (arguments.out or arguments.run or arguments.where)
    arguments.out = arguments.out or Path("results")
    limits.enforce(arguments.n, limits.QUESTIONS if is_first else limits.CHOSEN_QUESTIONS, "questions in one round")
    require_targets([arguments.to], arguments.out, also_read=[arguments.items] if arguments.items else [])
    usual_test_share = 0 if is_first else rounds.TEST_SHARE
    test = usual_test_share if arguments.test is None else arguments.test
    counts = rounds.Counts.of(arguments.n, test, arguments.repeat, arguments.catch)
    listed, notes = read_item_file(arguments.items) if arguments.items else ([], [])
    for note in notes:
        stored.warn(note)

    # With the run in the seed, later rounds do not draw the same test questions again.
    run = None if is_first else stored.run(arguments)
    if listed and not (run and listed[0].name in run.items):
        refuse_possible_heading(arguments.items, listed)
    rng = stream(arguments.seed, f"ask {run.id if run else ''}")
    known = run.tables["participants"].participant.unique().tolist() if run and "participants" in run.tables else []
    names = _participants(arguments.participants, known, arguments.n)
    if run:
        asked = next_round(run, arguments.out, listed, arguments.task, counts.main, rng, stored.warn)
    else:
        asked = first_round(listed, arguments.task, counts.main, rng)
    write({arguments.to: csv_pieces(rounds.table(asked, counts, names, rng))}, arguments.out, keeps_own=True)

    kinds = {
        "about new items": asked.n_about_new_items,
        "chosen" if run and rounds.has_map(run) and asked.form.is_choice else "balanced": counts.main
        - asked.n_about_new_items,
        "random and marked as test data": counts.test,
        "repeated": counts.repeats,
        "catch trials": counts.catch,
    }
    print(
        f"{counted(arguments.n, f'{asked.form.name} question')} about {len(asked.items):,} items, for "
        f"{counted(len(names), 'participant')}: {listing(f'{n:,} {kind}' for kind, n in kinds.items() if n)}.",
        file=sys.stderr,
    )
    if is_first and (arguments.out / "runs").is_dir():
        stored.warn(f"This is a first round. To go on from the latest run, add --out {arguments.out}.")
    if arguments.participants and arguments.participants.isdecimal() and (again := sorted({*names} & {*known})):
        stored.warn(f"The run already has {listing(again)}. If these are other people, give them other names.")
    if arguments.n > (possible := asked.form.count(len(asked.items))):
        stored.warn(f"There are only {possible:,} distinct questions, so some are asked again.")


def _participants(typed: str | None, known: list[str], n_rows: int) -> list[str]:
    if typed is None:
        return known[:n_rows] or ["p1"]
    is_count = typed.lstrip("-").isdecimal()
    count = int(typed) if is_count else len(stored.names(typed))
    if not 1 <= count <= n_rows:
        raise InputError(f"--participants {typed}: expected from 1 to {n_rows:,}, so that each gets a question.")
    if not is_count and (twice := [name for name, times in Counter(stored.names(typed)).items() if times > 1]):
        raise InputError(f"--participants names {listing(twice)} more than once. Give each person one name.")
    return [f"p{number + 1}" for number in range(count)] if is_count else stored.names(typed)
