"""Arguments that several commands take."""

import argparse

from qoe_cli.config.flat import Config
from qoe_cli.errors import InputError


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    """`main` checks the folder and makes it absolute."""
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="a folder of your own YAML files, laid out as conf/")


def add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or a folder with one file per participant")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")


def config_of_file(arguments: argparse.Namespace, defaults: Config | None = None) -> Config:
    """The one config that FILE and the typed keys make."""
    from qoe_cli.config import compose, overrides

    typed = {key: [value] for key, value in (defaults or {}).items()}
    typed |= overrides.parse(arguments.overrides, arguments.config_dir)
    configs = compose.expand(typed | {"dataset": ["file"], "dataset.path": [arguments.file]}, arguments.config_dir)
    if len(configs) > 1:
        raise InputError("This command reads a file one way, so it takes no comma lists. Use qoe run for a sweep.")
    return configs[0]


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
