"""Arguments that several commands take."""

import argparse


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    """`main` checks the folder and makes it absolute."""
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="a folder of your own YAML files, laid out as conf/")
