"""Read a file of judgments back in words, count what is in it, and warn of its faults.

  qoe check answers.csv
  qoe check triplets.txt dataset.layout=anchor_near_far dataset.item_file=names.txt

It takes the dataset.* keys of qoe run, and stores nothing.
"""

import argparse
import sys

from qoe_cli.cli.arguments import add_config_dir, add_file, config_of_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument("--no-fit", action="store_true", help="skip the two quick fits that test the answers")
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.config import registry
    from qoe_cli.data import checks, source

    source.forget()
    read = source.read(
        registry.chosen(config_of_file(arguments), "dataset", arguments.config_dir), seed=0, own_split=False
    )
    print(*read.description, *checks.unused_in_words(read.data), sep="\n", flush=True)
    _warn(read.warnings)
    if not arguments.no_fit:
        from qoe_cli.inference.probe import probe

        finding, warnings, _ = probe(read.data)
        print(finding, flush=True)
        _warn(warnings)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
