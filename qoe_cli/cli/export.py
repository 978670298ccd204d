"""Write a run's coordinates, distances, intervals and other results as CSV files, or the answers of a study.

qoe export --to tables                 the latest run
qoe export study --to answers.csv      the answers that qoe serve has collected in the folder study
qoe export study --to pay.csv --ids    the same with the recruiting site's ids, which are personal data
"""

import argparse
import sys
from pathlib import Path

from qoe_cli.cli import stored
from qoe_cli.cli.arguments import add_level, positive
from qoe_cli.results.writing import write
from qoe_cli.support.errors import InputError, listing
from qoe_cli.support.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", type=user_path, metavar="FOLDER", help="of a study of qoe serve")
    parser.add_argument(
        "--to", type=user_path, required=True, metavar="DIR", help="for a study's answers, also a CSV file"
    )
    parser.add_argument("--ids", action="store_true", help="add the ids from participants' links, to pay them")
    parser.add_argument("--all", action="store_true", help="add the fit's diagnostics and curves")
    parser.add_argument("--clusters", type=positive, metavar="K", help="cut the run's tree into so many clusters")
    add_level(parser)
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.data.log.schema import is_study
    from qoe_cli.report import export
    from qoe_cli.support import limits

    if arguments.study or (is_study(arguments.out) and not (arguments.out / "runs").exists()):
        return _answers(arguments.study or arguments.out, arguments)
    if arguments.ids:
        raise InputError("--ids is for the answers of a study, so name its folder: qoe export FOLDER --ids --to FILE")
    run, paths = stored.run(arguments), {name: arguments.to / name for name in export.NAMES}
    files = export.files(run, arguments.all, arguments.clusters)
    write({paths[name]: content for name, content in files.items()}, arguments.out)
    if len(run.z) > limits.ITEMS_IN_MATRIX:
        print(
            f"Warning: Past {limits.ITEMS_IN_MATRIX:,} items, tables of all pairs are left out.",
            file=sys.stderr,
        )
    if stale := [path for name, path in paths.items() if name not in files and path.exists()]:
        print(f"Warning: These were there before, and were not written now: {listing(stale)}", file=sys.stderr)


def _answers(folder: Path, arguments: argparse.Namespace) -> None:
    from qoe_cli.data.log import reading, schema
    from qoe_cli.report import formats

    if not schema.is_study(folder):
        raise InputError(f"{folder} is no study of qoe serve. For a run's results, name their folder with --out.")
    if arguments.to.suffix.lower() not in ("", ".csv") and not arguments.to.is_dir():
        raise InputError(f"--to {arguments.to}: the answers are written as CSV, so name a .csv file or a folder.")
    with reading.reading(folder) as log:
        by_task, people = reading.answers(log, arguments.ids), reading.people(log, arguments.ids)
        own = reading.latest_design(log)["settings"]
        for doubt in reading.doubts(log, folder):
            stored.warn(doubt)
    target = arguments.to if arguments.to.suffix.lower() == ".csv" else arguments.to / "answers.csv"
    tables = {"" if len(by_task) == 1 else f"_{task}": table for task, table in by_task.items()}
    # One that is left from an earlier export may hold ids, or somebody who has since withdrawn.
    if set(people) - set(reading.OF_PEOPLE) or target.with_stem(f"{target.stem}_people").exists():
        tables["_people"] = people
    files = {target.with_stem(target.stem + ending): formats.csv_pieces(table) for ending, table in tables.items()}
    write(files, arguments.out, [folder / own["items"], folder / own["questions"]])
