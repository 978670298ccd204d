"""Draw one run, or with --x a metric against a swept key, as PNG, SVG or PDF.

qoe plot map --to map.png
qoe plot --x dim --by space --metric auc --to auc.pdf
"""

import argparse
from typing import Any

from qoe_cli.cli import stored
from qoe_cli.cli.writing import write
from qoe_cli.errors import InputError
from qoe_cli.support.paths import user_path

KINDS = ("map", "tsne", "scale", "spectrum", "dimension", "learning", "participants", "groups")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=KINDS, help="what to draw of one run (default: map)")
    parser.add_argument("--x", metavar="KEY", help="the swept key")
    parser.add_argument("--by", type=stored.names, metavar="KEYS", help="a line for each (default: all that vary)")
    stored.add_selection(parser)
    parser.add_argument("--to", type=user_path, metavar="FILE", help="default: a PNG in <out>/plots")
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.report import figures

    of_a_sweep = arguments.by or arguments.where or arguments.best_of or arguments.metric != "test_error"
    if arguments.kind if arguments.x else of_a_sweep:
        raise InputError("Draw either one run (map, spectrum, ...) or a sweep (--x KEY, with --by, --metric, --where).")
    kind = stored.ending(arguments.to, figures.FORMATS) if arguments.to else "png"
    with figures.style():
        figure, name = _sweep(arguments) if arguments.x else _one_run(arguments)
        write({arguments.to or arguments.out / "plots" / f"{name}.png": figures.rendered(figure, kind)}, arguments.out)


def _sweep(arguments: argparse.Namespace) -> tuple[Any, str]:
    from qoe_cli.report import figures, plots, tables
    from qoe_cli.report.records import distinguishing, key_names

    records, metric = stored.selection(arguments), arguments.metric
    x = key_names(records, [arguments.x])
    keys = key_names(records, arguments.by or distinguishing(records, x, arguments.best_of)) + x
    cells = tables.in_order(tables.tabulate(records, keys, metric, arguments.best_of))
    tables.require_values(cells, metric)
    figure, failed = figures.canvas(7.2), sum(cell.failed for cell in cells.values())
    plots.draw_sweep(figure.subplots(), cells, keys, metric)
    left_out = f"; {failed} failed runs left out" if failed else ""
    figure.axes[0].set_title(f"mean ± standard deviation{left_out}", size=10)
    return figure, f"{metric}-by-{x[0]}"


def _one_run(arguments: argparse.Namespace) -> tuple[Any, str]:
    from qoe_cli.report import figures, maps, people, plots, projection

    run, kind = stored.run(arguments), arguments.kind or "map"
    if kind == "map" and run.space.needs_levels:
        figure = plots.scale(run)
    elif kind in ("map", "tsne"):
        plane = projection.tsne_plane(run) if kind == "tsne" else projection.principal_plane(run)
        figure = figures.canvas(*((7, 5.5) if len(run.z) <= 40 else (10, 8)))
        maps.draw_map(figure.subplots(), run, plane)
        maps.add_names(figure.axes[0], run.items, plane.points)
    else:
        figure = getattr(people if kind in ("participants", "groups") else plots, kind)(run)
    return figure, f"{run.id}-{kind}"
