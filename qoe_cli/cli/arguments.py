"""Arguments that several commands take."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qoe_cli.config.overrides import Sweep


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    """`main` checks the folder and makes it absolute."""
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="a folder of your own YAML files, laid out as conf/")


def add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or a folder with one file per participant")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")


def typed_keys(arguments: argparse.Namespace) -> "Sweep":
    from qoe_cli.config import overrides

    return overrides.parse(arguments.overrides, arguments.config_dir)


def add_task(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--task",
        help="triplet, odd-one-out, choose-K-of-N, mlds-triads or mlds-quadruplets (default: the run's, or triplet)",
    )


def natural(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 up, not {text}")
    return int(text)


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text}")
    return int(text)


def share(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a share from 0 to below 1, such as 0.05, not {text}")
    return float(text)
