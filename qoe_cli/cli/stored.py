"""What the commands that read results share."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from qoe_cli.cli.arguments import add_config_dir
from qoe_cli.errors import InputError, listing
from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    from qoe_cli.report.records import Record
    from qoe_cli.results.run import Run


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def add_source(parser: argparse.ArgumentParser, is_optional: bool = False) -> None:
    """A command that can do without a run gets None where --out was not typed."""
    usual = None if is_optional else Path("results")
    parser.add_argument("--out", type=user_path, default=usual, metavar="DIR", help="default: results")
    parser.add_argument("--run", metavar="ID", help="a run's id, or its beginning (default: the latest)")
    add_config_dir(parser)


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metric", default="test_error", help="a numeric column (default: test_error)")
    parser.add_argument(
        "--where", nargs="+", action="extend", default=[], metavar="KEY=A,B", help="keep only these runs"
    )
    parser.add_argument("--best-of", metavar="KEY", help="for each seed, the value with the lowest validation error")


def run(arguments: argparse.Namespace) -> "Run":
    from qoe_cli.results import store

    loaded = store.load(arguments.out, arguments.run, arguments.config_dir, warn)
    print(
        "Run {run_id}: {dataset}, {space}, dim {dim}, {loss}, seed {seed}".format_map(loaded.row),
        file=sys.stderr,
    )
    if loaded.row["has_structure"] is False:
        warn("This run found no structure, so its positions mean nothing.")
    for sentence in loaded.interruption:
        warn(sentence)
    return loaded


def selection(arguments: argparse.Namespace) -> "list[Record]":
    from qoe_cli.report import records
    from qoe_cli.results import store

    rows = store.read_rows(arguments.out, arguments.run, warn)
    found = records.where(records.from_rows(rows), arguments.where)
    records.key_names(found, filter(None, [arguments.best_of]))
    return found


def ending(target: Path, allowed: Sequence[str]) -> str:
    kind = target.suffix.lower().lstrip(".")
    if kind not in allowed:
        raise InputError(f"--to {target}: expected a name that ends in {listing(f'.{each}' for each in allowed)}.")
    return kind


def warn(warning: str) -> None:
    print(f"Warning: {warning}", file=sys.stderr)
