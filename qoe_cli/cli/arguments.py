"""Arguments that several commands take."""

import argparse
from typing import TYPE_CHECKING

from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    from qoe_cli.config.overrides import Sweep
    from qoe_cli.data.files.options import Reading


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    """`main` checks the folder and makes it absolute."""
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="a folder of your own YAML files, laid out as conf/")


def add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, a folder with one per participant, or a built-in set")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")


def typed_keys(arguments: argparse.Namespace) -> "Sweep":
    from qoe_cli.config import overrides

    return overrides.parse(arguments.overrides, arguments.config_dir)


def add_level(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--level", type=_percentage, metavar="PERCENT", help="of intervals and regions (default: 90)")


def _percentage(text: str) -> float:
    value = float(text.removesuffix("%"))
    if not (0.5 <= value <= 0.999 or 50 <= value <= 99.9):
        raise argparse.ArgumentTypeError(f"expected a percentage from 50 to 99.9, such as 95, not {text}")
    return value


def add_task(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--task",
        help="triplet, odd-one-out, choose-K-of-N, mlds-triads, mlds-quadruplets or ratings",
    )


def add_feature_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--items", type=user_path, metavar="FILE", help="the names of an array's rows, in their order")
    parser.add_argument("--sheet", help="of a workbook, or the variable of a file of arrays, if it has several")
    parser.add_argument("--encoding", help="of text that is neither UTF-8 nor Windows-1252")


def feature_reading(arguments: argparse.Namespace) -> "Reading":
    from qoe_cli.data.files.options import Reading

    return Reading(
        variable=arguments.sheet, encoding=arguments.encoding, item_file=arguments.items and str(arguments.items)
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
