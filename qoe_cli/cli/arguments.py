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
