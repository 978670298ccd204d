"""Tabulate a metric over stored runs: the mean ± standard deviation of repeats, with the best marked.

  qoe table --rows space --columns dim --where dataset=food --baseline space=euclidean

Keys are those typed to qoe run. Runs that differ in more than the seed are never averaged.
"""

import argparse

from qoe_cli.cli import stored
from qoe_cli.cli.writing import write
from qoe_cli.support.paths import user_path

ENDINGS = {"md": "markdown", "tex": "latex", "csv": "csv"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=stored.names, metavar="KEYS", help="default: all that vary")
    parser.add_argument("--columns", type=stored.names, default=[], metavar="KEYS")
    stored.add_selection(parser)
    parser.add_argument(
        "--baseline", nargs="+", metavar="KEY=VALUE", help="add paired differences, with 95%% intervals"
    )
    parser.add_argument("--format", choices=ENDINGS.values(), help="default: by the ending of --to, or markdown")
    parser.add_argument("--to", type=user_path, metavar="FILE", help="default: standard output")
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.errors import InputError
    from qoe_cli.report import formats, tables
    from qoe_cli.report.records import conditions, distinguishing, key_names

    kind = arguments.format or (ENDINGS[stored.ending(arguments.to, list(ENDINGS))] if arguments.to else "markdown")
    records, metric = stored.selection(arguments), arguments.metric
    columns = key_names(records, arguments.columns)
    rows = key_names(records, arguments.rows or distinguishing(records, columns, arguments.best_of))
    if not rows and "dataset" not in columns:
        rows = ["dataset"]
    keys = rows + columns
    if len(set(keys)) < len(keys):
        raise InputError("A key can stand only once in --rows and --columns.")

    cells = tables.mark_best(
        tables.in_order(tables.tabulate(records, keys, metric, arguments.best_of)), len(rows), metric
    )
    tables.require_values(cells, metric)
    if arguments.baseline:
        cells = tables.against(cells, keys, conditions(records, arguments.baseline))
    if kind == "csv":
        text = formats.csv(tables.tidy(cells, keys, metric))
    else:
        text = getattr(formats, kind)(tables.pivot(cells, rows, columns, metric))
    if arguments.to:
        write({arguments.to: text.encode()}, arguments.out)
    else:
        print(text, end="")
