"""Set a map against what else is known of its items. They are matched by name.

qoe compare ratings.csv        a row per item: its name, and numbers or categories, or a model's embedding
qoe compare distances.csv      a square matrix, with the names in its first row and column
qoe compare 3f2a               another run, by its id or by its results folder
"""

import argparse

from qoe_cli.cli import stored
from qoe_cli.cli.writing import write
from qoe_cli.errors import InputError
from qoe_cli.support.paths import user_path

MOST_ROWS_PRINTED = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("other", metavar="FILE", help="a table, a matrix, or another run")
    parser.add_argument(
        "--distance",
        choices=["standardized", "euclidean", "cosine", "correlation"],
        help="between rows of a table (default: euclidean for numbered columns, and otherwise standardized)",
    )
    parser.add_argument("--similarity", action="store_true", help="the matrix holds similarities, not distances")
    parser.add_argument("--sheet", help="of a workbook that has several")
    parser.add_argument("--encoding", help="of text that is neither UTF-8 nor Windows-1252")
    parser.add_argument("--to", type=user_path, metavar="FILE", help="a CSV file for every feature's R² and direction")
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.data.files.options import Reading
    from qoe_cli.report import formats
    from qoe_cli.results import store
    from qoe_cli.workflow import compare

    if arguments.to:
        stored.ending(arguments.to, ["csv"])
    run, path = stored.run(arguments), user_path(arguments.other)
    run.require_structure()
    if path.is_file():
        reading = Reading(variable=arguments.sheet, encoding=arguments.encoding)
        found = compare.with_file(
            run, arguments.out, path, reading, arguments.distance, arguments.similarity, stored.warn
        )
    elif path.is_dir() or arguments.other.isalnum():
        out, run_id = (path, None) if path.is_dir() else (arguments.out, arguments.other)
        other = store.load(out, run_id, arguments.config_dir, stored.warn)
        found = compare.with_run(run, arguments.out, other, out, stored.warn)
    else:
        raise InputError(f"Cannot read {path}: there is no such file.")
    print(*found.sentences(), sep="\n")
    if len(found.directions):
        print("\n" + formats.markdown(found.grid()[: MOST_ROWS_PRINTED + 1]), end="")
    if len(found.directions) > MOST_ROWS_PRINTED and not arguments.to:
        print(f"These are the best {MOST_ROWS_PRINTED} of {len(found.directions):,}. To get them all, use --to.")
    if arguments.to:
        write({arguments.to: formats.csv_pieces(found.directions)}, arguments.out, also_read=[path])
