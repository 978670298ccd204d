"""Set a map against what else is known of its items. They are matched by name.

qoe compare ratings.csv        a row per item: its name, and numbers or categories, or a model's embedding
qoe compare distances.csv      a square matrix, with the names in its first row and column
qoe compare 3f2a               another run, by its id or by its results folder
qoe compare clip.npy vgg.npy   several models, ranked by how well they predict the judgments
"""

import argparse
from pathlib import Path

from qoe_cli.cli import stored
from qoe_cli.cli.arguments import add_feature_options, feature_reading
from qoe_cli.results.writing import Content, ending, require_targets, write
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("others", nargs="+", metavar="FILE", help="tables, arrays or matrices, or one other run")
    parser.add_argument(
        "--distance",
        choices=["standardized", "euclidean", "cosine", "correlation"],
        help="between rows of a table (default: euclidean for numbered columns, and otherwise standardized)",
    )
    parser.add_argument("--similarity", action="store_true", help="the matrix holds similarities, not distances")
    add_feature_options(parser)
    parser.add_argument(
        "--to",
        type=user_path,
        action="append",
        default=[],
        metavar="FILE",
        help="CSV for the table, or PNG, SVG or PDF for the figure (default: a PNG in <out>/plots)",
    )
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.report import figures, formats, models
    from qoe_cli.results import store
    from qoe_cli.workflow import compare

    kinds = {target: ending(target, ["csv", *figures.FORMATS]) for target in arguments.to}
    run, paths = stored.run(arguments), [user_path(each) for each in arguments.others]
    run.require_structure()
    also_read = [*paths, *filter(None, [arguments.items])]
    require_targets(kinds, arguments.out, also_read)
    if len(paths) > 1 or paths[0].is_file():
        files = compare.Files(
            compare.named(paths), feature_reading(arguments), arguments.distance, arguments.similarity
        )
        found = compare.with_files(run, arguments.out, files, stored.warn)
    elif paths[0].is_dir() or arguments.others[0].isalnum():
        out, run_id = (paths[0], None) if paths[0].is_dir() else (arguments.out, arguments.others[0])
        found = compare.with_run(
            run, arguments.out, store.load(out, run_id, arguments.config_dir, stored.warn), out, stored.warn
        )
    else:
        raise InputError(f"Cannot read {paths[0]}: there is no such file.")
    print(found.text())
    one, ranking = found
    table = one.directions if one and not (ranking and one.directions.empty) else ranking and ranking.models
    if not one and set(kinds.values()) <= {"csv"}:
        kinds[arguments.out / "plots" / f"{run.id}-models.png"] = "png"
    contents: dict[Path, Content] = {}
    for target, kind in kinds.items():
        if kind == "csv":
            contents[target] = formats.csv_pieces(table)
        elif ranking:
            with figures.style():
                contents[target] = figures.rendered(models.figure(ranking), kind)
        else:
            raise InputError(f"--to {target}: there are no errors on the judgments to draw.")
    write(contents, arguments.out, also_read)
