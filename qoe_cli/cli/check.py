"""Read a file of judgments back in words, count what is in it, and warn of its faults.

  qoe check answers.csv
  qoe check triplets.txt dataset.layout=anchor_near_far dataset.item_file=names.txt

It takes the dataset.* keys of qoe run and fixed_run, and stores nothing.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from qoe_cli.cli.arguments import add_config_dir, add_file, typed_keys
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    from qoe_cli.data.source import Source

MOST_PEOPLE = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument("--no-fit", action="store_true", help="skip the two quick fits that test the answers")
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.catalog.registry import chosen
    from qoe_cli.config import compose
    from qoe_cli.config.inherited import fixed_map
    from qoe_cli.data import checks, design, source

    source.forget()
    is_study = _tell_of_study(user_path(arguments.file))
    config = compose.only_job(typed_keys(arguments) | compose.of_file(arguments.file), arguments.config_dir)
    fixed = fixed_map(config["fixed_run"], config["out"], arguments.config_dir) if config["fixed_run"] else None
    dataset = chosen(config, "dataset", arguments.config_dir)
    try:
        read = source.read(dataset, 0, False, fixed)
    except InputError as error:
        if not is_study or arguments.overrides:
            raise
        # A study that has just begun is not at fault.
        return _warn([f"The answers cannot be fitted yet. {error}"])
    print(*read.description, *checks.unused_in_words(read.data), sep="\n", flush=True)
    _warn(read.warnings)
    if not arguments.no_fit:
        from qoe_cli.fitting.runtime.devices import share_the_machine
        from qoe_cli.inference.reversal import probe
        from qoe_cli.workflow.packing import whole_study

        share_the_machine()
        space = chosen(config, "space", arguments.config_dir) if fixed else None
        space = space.with_levels(design.levels_of(read.data)) if space and space.needs_levels else space
        finding, warnings, _ = probe(whole_study(read, is_about_people=True), space)
        print(finding, flush=True)
        _warn(warnings)
    if read.data.subjects:
        _tell_of_people(read, arguments.no_fit)


def _tell_of_study(folder: Path) -> bool:
    from qoe_cli.collection import status
    from qoe_cli.data.log import reading, schema

    if is_study := schema.is_study(folder):
        with reading.reading(folder) as log:
            print(status.in_words(log), flush=True)
            _warn(status.faults(log))
    return is_study


def _tell_of_people(read: "Source", no_fit: bool) -> None:
    from qoe_cli.data.checks import too_few
    from qoe_cli.report import formats, group_words
    from qoe_cli.results.people import UNUSABLE, conduct_table

    data = read.data
    table = conduct_table(data)
    if not no_fit and not too_few(data) and len(table) > 1:
        from qoe_cli.inference.screening import Screening
        from qoe_cli.workflow.packing import whole_study

        table = table.join(Screening(data, whole_study(read, is_about_people=True)).table())
        for sentence in group_words.who_is_of_which_kind(table):
            print(sentence)
        _warn(group_words.who_stands_out(table[table.verdict.isin(UNUSABLE)]))
        table = table.sort_values("verdict", key=lambda verdict: verdict == "", kind="stable")
    shown = table.head(MOST_PEOPLE).drop(columns="catch_trials").dropna(axis=1, how="all")
    cells = shown.map(
        lambda value: f"{round(value, 2):g}" if isinstance(value, float) else str(value), na_action="ignore"
    )
    print(formats.markdown([list(shown), *cells.fillna("-").to_numpy().tolist()]), end="")
    if len(table) > MOST_PEOPLE:
        print(f"There are {len(table) - MOST_PEOPLE:,} more participants. After a run, qoe export writes them all.")


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
