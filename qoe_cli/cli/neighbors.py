"""List the items nearest to one, by the run's own distance. Part of a name is enough where it is unique."""

import argparse
import sys

from qoe_cli.cli import stored


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("item", metavar="ITEM")
    parser.add_argument("-k", type=int, default=5, help="how many (default: 5)")
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    run = stored.run(arguments)
    nearest = run.neighbors(arguments.item, arguments.k)
    print(f"{'Most similar' if run.space.is_similarity else 'Nearest'} to {nearest.name}:", file=sys.stderr, flush=True)
    for name, distance in nearest.items():
        print(f"{distance:8.4f}  {name}")
