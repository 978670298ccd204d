"""What the commands that read results share."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from qoe_cli.cli.arguments import add_config_dir
from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    from qoe_cli.report.records import Record
    from qoe_cli.results.run import StoredRun


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def add_source(parser: argparse.ArgumentParser, is_optional: bool = False) -> None:
    """A command that can do without a run gets None where --out was not typed."""
    usual = None if is_optional else Path("results")
    parser.add_argument("--out", type=user_path, default=usual, metavar="DIR", help="default: results")
    parser.add_argument("--run", metavar="ID", help="a run's id, or its beginning (default: the latest)")
    parser.add_argument(
        "--where", nargs="+", action="extend", default=[], metavar="KEY=A,B", help="only runs with these"
    )
    add_config_dir(parser)


def add_best_of(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--best-of", metavar="KEY", help="for each seed, the value with the lowest validation error")


def run(arguments: argparse.Namespace) -> "StoredRun":
    from qoe_cli.report.records import picked
    from qoe_cli.results import store

    run_id = picked(selection(arguments), warn) if arguments.where else arguments.run
    loaded = store.load(arguments.out, run_id, arguments.config_dir, warn)
    model = "{space}" if loaded.is_a_tree else "{space}, dim {dim}"
    print(("Run {run_id}: {dataset}, " + model + ", {loss}, seed {seed}").format_map(loaded.row), file=sys.stderr)
    if loaded.row["has_structure"] is False:
        warn("This run found no structure, so its positions mean nothing.")
    for sentence in loaded.interruption:
        warn(sentence)
    return loaded.at_level(getattr(arguments, "level", None) or loaded.level)


def selection(arguments: argparse.Namespace) -> "list[Record]":
    from qoe_cli.report import records
    from qoe_cli.results import store

    rows = store.read_rows(arguments.out, arguments.run, warn)
    return records.where(records.from_rows(rows), arguments.where)


def warn(warning: str) -> None:
    print(f"Warning: {warning}", file=sys.stderr)
