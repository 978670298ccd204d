"""Draw one run, or with --x a metric against a swept key, as PNG, SVG or PDF.

qoe plot map --to map.png
qoe plot map --axes 1,3 --color sweetness --features ratings.csv --title "Foods" --size 6x4 --to map.pdf
qoe plot learning --by loss --where dim=8 --size 3.4x2.6 --to curves.pdf
qoe plot --x dim --by space --metric auc --to auc.pdf
"""

import argparse
import re
from functools import partial
from pathlib import Path

from qoe_cli.cli import stored
from qoe_cli.cli.arguments import add_level, positive
from qoe_cli.results.writing import ending, write
from qoe_cli.support.paths import user_path

SMALLEST_SIZE, LARGEST_SIZE = 2, 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kind",
        nargs="?",
        help="map (the default), tree, scale, tsne, geometries, dimension, spectrum, shepard, asymmetry, learning, "
        "participants, weights, traits, groups or kinds",
    )
    parser.add_argument("--x", metavar="KEY", help="the swept key")
    parser.add_argument("--by", type=stored.names, metavar="KEYS", help="a line for each (default: all that vary)")
    parser.add_argument("--metric", help="a numeric column (default: test_error)")
    stored.add_best_of(parser)
    parser.add_argument("--to", type=user_path, metavar="FILE", help="default: a PNG in <out>/plots")
    parser.add_argument("--title", help="in place of the usual one; an empty one leaves it out")
    parser.add_argument("--size", type=_size, metavar="WxH", help="in inches, such as 6x4")
    of_maps = parser.add_argument_group("of a map")
    of_maps.add_argument(
        "--axes", type=_axes, metavar="A,B", help="which two to draw, also of groups and weights (default: 1,2)"
    )
    of_maps.add_argument("--color", metavar="COLUMN", help="label, error, none, or a feature (default: label)")
    of_maps.add_argument("--names", type=stored.names, help="all, none, or some with commas (default: those that fit)")
    of_maps.add_argument(
        "--against", metavar="COLUMN", help="draw axis 1 against a numeric feature, or the number in each name"
    )
    of_maps.add_argument("--turn", metavar="COLUMN", help="turn the map so that this feature rises from left to right")
    of_maps.add_argument("--no-regions", dest="regions", action="store_false", help="leave out the confidence regions")
    of_maps.add_argument("--images", action="store_true", help="draw the items' images as the points")
    of_maps.add_argument(
        "--features",
        nargs="?",
        const=True,
        type=user_path,
        metavar="FILE",
        help="draw arrows for the features that the map predicts, from FILE or else from dataset.item_file",
    )
    parser.add_argument("--clusters", type=positive, metavar="K", help="colour a tree by so many clusters")
    add_level(parser)
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.report import drawing, figures
    from qoe_cli.results import store

    asked = drawing.Options(**{name: getattr(arguments, name) for name in drawing.Options._fields})
    kind = ending(arguments.to, figures.FORMATS) if arguments.to else "png"
    if asked.is_of_several:
        load = partial(store.load, arguments.out, config_dir=arguments.config_dir, warn=stored.warn)
        figure = drawing.of_several(stored.selection(arguments), asked, load)
        name = f"{asked.kind or asked.metric or 'test_error'}-by-{asked.x or '-'.join(asked.by or [])}"
    else:
        run = stored.run(arguments)
        figure, name = drawing.of_one(run, asked, stored.warn), f"{run.id}-{asked.kind or 'map'}"
    with figures.style():
        content = figures.rendered(figure, kind)
    also_read = [asked.features] if isinstance(asked.features, Path) else []
    write({arguments.to or arguments.out / "plots" / f"{name}.png": content}, arguments.out, also_read)


def _axes(text: str) -> tuple[int, int]:
    numbers = [positive(each) for each in stored.names(text)]
    if len(numbers) != 2 or numbers[0] == numbers[1]:
        raise argparse.ArgumentTypeError(f"expected two different axes, such as 1,4, not {text}")
    return numbers[0], numbers[1]


def _size(text: str) -> tuple[float, float]:
    inches = [float(each) for each in re.split("[x×,]", text.lower())]
    if len(inches) != 2 or not all(SMALLEST_SIZE <= each <= LARGEST_SIZE for each in inches):
        raise argparse.ArgumentTypeError(f"expected inches from {SMALLEST_SIZE} to {LARGEST_SIZE}, such as 6x4")
    return inches[0], inches[1]
