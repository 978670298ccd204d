"""Read a file of judgments back in words, count what is in it, and warn of its faults.

  qoe check answers.csv
  qoe check triplets.txt dataset.layout=anchor_near_far dataset.item_file=names.txt

It takes the dataset.* keys of qoe run, and stores nothing.
"""

import argparse
import sys

from qoe_cli.cli.arguments import add_config_dir


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or a folder with a file a participant")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--no-fit", action="store_true", help="skip the two quick fits that test the answers")
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.config import compose, overrides, registry
    from qoe_cli.data import source
    from qoe_cli.errors import InputError

    typed = overrides.parse(arguments.overrides, arguments.config_dir)
    configs = compose.expand(typed | {"dataset": ["file"], "dataset.path": [arguments.file]}, arguments.config_dir)
    if len(configs) > 1:
        raise InputError("qoe check reads a file one way, so it takes no comma lists.")
    source.forget()
    read = source.read(registry.chosen(configs[0], "dataset", arguments.config_dir), seed=0, own_split=False)
    print(*read.description, sep="\n", flush=True)
    _warn(read.warnings)
    if not arguments.no_fit:
        from qoe_cli.inference.probe import probe

        finding, warnings = probe(read.data)
        print(finding, flush=True)
        _warn(warnings)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
