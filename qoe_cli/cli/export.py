"""Write a run's coordinates, distances, intervals and diagnostics as CSV files."""

import argparse
import sys

from qoe_cli.cli import stored
from qoe_cli.cli.writing import write
from qoe_cli.support.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--to", type=user_path, required=True, metavar="DIR")
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli import limits
    from qoe_cli.errors import listing
    from qoe_cli.report import export, formats

    run, paths = stored.run(arguments), {name: arguments.to / f"{name}.csv" for name in export.NAMES}
    tables = export.tables(run)
    write({paths[name]: formats.csv_pieces(table) for name, table in tables.items()}, arguments.out)
    if len(run.z) > limits.ITEMS_IN_MATRIX:
        print(
            f"Warning: Past {limits.ITEMS_IN_MATRIX:,} items, tables of all pairs are left out.",
            file=sys.stderr,
        )
    if stale := [path for name, path in paths.items() if name not in tables and path.exists()]:
        print(f"Warning: These were there before, and are not of this run: {listing(stale)}", file=sys.stderr)
