"""Set a map against what else is known of its items. They are matched by name.

qoe compare ratings.csv        a row per item: its name, and numbers or categories, or a model's embedding
qoe compare distances.csv      a square matrix, with the names in its first row and column
qoe compare 3f2a               another run, by its id or by its results folder
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from qoe_cli.cli import stored
from qoe_cli.cli.writing import write
from qoe_cli.errors import InputError
from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    import pandas as pd

    from qoe_cli.results.features import Outside
    from qoe_cli.results.run import Run

MOST_ROWS_PRINTED = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("other", metavar="FILE", help="a table, a matrix, or another run")
    parser.add_argument(
        "--distance",
        choices=["standardized", "euclidean", "cosine", "correlation"],
        help="between rows of a table (default: euclidean for numbered columns, and otherwise standardized)",
    )
    parser.add_argument("--sheet", help="of a workbook that has several")
    parser.add_argument("--encoding", help="of text that is neither UTF-8 nor Windows-1252")
    parser.add_argument("--to", type=user_path, metavar="FILE", help="a CSV file for every feature's R² and direction")
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.report import compared, formats

    if arguments.to:
        stored.ending(arguments.to, ["csv"])
    run, path = stored.run(arguments), user_path(arguments.other)
    run.require_structure()
    outside = _from_file(run, path, arguments) if path.is_file() else _from_run(run, path, arguments)
    found = compared.compare(run, outside, _errors(run, outside, arguments.out))
    print(*found.sentences(), sep="\n")
    if len(found.directions):
        print("\n" + formats.markdown(found.grid()[: MOST_ROWS_PRINTED + 1]), end="")
    if len(found.directions) > MOST_ROWS_PRINTED and not arguments.to:
        print(f"These are the best {MOST_ROWS_PRINTED} of {len(found.directions):,}. To get them all, use --to.")
    if arguments.to:
        write({arguments.to: formats.csv_pieces(found.directions)}, arguments.out, also_read=[path])


def _from_file(run: "Run", path: Path, arguments: argparse.Namespace) -> "Outside":
    from qoe_cli.data.files.features import read_features
    from qoe_cli.data.files.options import Reading
    from qoe_cli.results import features

    table, is_matrix, notes = read_features(
        path, run.items, Reading(variable=arguments.sheet, encoding=arguments.encoding)
    )
    for note in notes:
        stored.warn(note)
    return features.from_matrix(table) if is_matrix else features.from_table(table, arguments.distance)


def _from_run(run: "Run", path: Path, arguments: argparse.Namespace) -> "Outside":
    import pandas as pd

    from qoe_cli.data.files.features import matched
    from qoe_cli.report.projection import axes_of
    from qoe_cli.results import store
    from qoe_cli.results.features import Outside

    if not path.is_dir() and not arguments.other.isalnum():
        raise InputError(f"Cannot read {path}: there is no such file.")
    out, run_id = (path, None) if path.is_dir() else (arguments.out, arguments.other)
    other = store.load(out, run_id, arguments.config_dir, stored.warn)
    if (other.id, other.row["finished_at"]) == (run.id, run.row["finished_at"]):
        raise InputError(f"Both sides are run {run.id}. Name the other one with --run.")
    other.require_structure()
    names, notes = matched(run.items, other.items)
    if other.row["data_hash"] == run.row["data_hash"]:
        notes.append("Both runs read the same judgments, so the other may have been fitted to these held-out ones.")
    for note in notes:
        stored.warn(note)
    place = pd.Index(other.items).get_indexer(names)
    axes = pd.DataFrame(axes_of(other)).rename(columns=lambda axis: f"its axis {axis + 1}")
    return Outside(
        place >= 0,
        lambda first, second: other.space.between(other.z, place[first], place[second]),
        f"those of run {other.id}",
        axes.reindex(place).reset_index(drop=True),
    )


def _errors(run: "Run", outside: "Outside", out: Path) -> "pd.DataFrame":
    import pandas as pd

    from qoe_cli.pipeline.reread import held_out_predictions
    from qoe_cli.results.comparison import held_out_errors

    try:
        return held_out_errors(outside, held_out_predictions(run, out))
    except InputError as error:
        stored.warn(f"The held-out judgments are left out. {error}")
        return pd.DataFrame()
