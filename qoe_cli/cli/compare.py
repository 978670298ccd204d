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
    parser.add_argument("--similarity", action="store_true", help="the matrix holds similarities, not distances")
    parser.add_argument("--sheet", help="of a workbook that has several")
    parser.add_argument("--encoding", help="of text that is neither UTF-8 nor Windows-1252")
    parser.add_argument("--to", type=user_path, metavar="FILE", help="a CSV file for every feature's R² and direction")
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    import pandas as pd

    from qoe_cli.report import compared, formats

    if arguments.to:
        stored.ending(arguments.to, ["csv"])
    run, path = stored.run(arguments), user_path(arguments.other)
    run.require_structure()
    if path.is_file():
        outside, is_independent = _from_file(run, path, arguments), True
    else:
        outside, is_independent = _from_run(run, path, arguments)
    errors = _errors(run, outside, arguments.out) if is_independent else pd.DataFrame()
    found = compared.compare(run, outside, errors)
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

    reading = Reading(variable=arguments.sheet, encoding=arguments.encoding)
    table, is_matrix, notes = read_features(path, run.items, reading, arguments.similarity)
    if arguments.similarity and not is_matrix:
        raise InputError(f"--similarity is for a square matrix, and {path} is a table of features.")
    for note in notes:
        stored.warn(note)
    return features.from_matrix(table) if is_matrix else features.from_table(table, arguments.distance)


def _from_run(run: "Run", path: Path, arguments: argparse.Namespace) -> "tuple[Outside, bool]":
    """And whether the other run comes from other judgments."""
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
    is_independent = other.row["data_hash"] != run.row["data_hash"] and not any(
        ours.is_relative_to(theirs) or theirs.is_relative_to(ours)
        for ours in _sources(run, arguments.out)
        for theirs in _sources(other, out)
    )
    if not is_independent:
        notes.append(
            "Both runs read some of the same judgments, so they may agree even where those are wrong. The held-out "
            "errors are left out, since the other run may have been fitted to those trials."
        )
    for note in notes:
        stored.warn(note)
    place = pd.Index(other.items).get_indexer(names)
    axes = pd.DataFrame(axes_of(other)).rename(columns=lambda axis: f"its axis {axis + 1}")
    outside = Outside(
        place >= 0,
        lambda first, second: other.space.between(other.z, place[first], place[second]),
        f"those of run {other.id}",
        axes.reindex(place).reset_index(drop=True),
    )
    return outside, is_independent


def _sources(run: "Run", out: Path) -> list[Path]:
    """Where a run's judgments came from. Of a file's inputs they are the first, and a built-in set has its name."""
    if run.config["dataset"] != "file":
        return [] if "dataset.seed" in run.config else [Path(run.config["dataset"])]
    return [(out / each).resolve() for each in (run.row["inputs"] or [])[:1]]


def _errors(run: "Run", outside: "Outside", out: Path) -> "pd.DataFrame":
    import pandas as pd

    from qoe_cli.pipeline.reread import held_out_predictions
    from qoe_cli.results.comparison import held_out_errors

    try:
        return held_out_errors(outside, held_out_predictions(run, out))
    except InputError as error:
        stored.warn(f"The held-out judgments are left out. {error}")
        return pd.DataFrame()
