"""Write a run as one HTML page that opens offline."""

import argparse
from pathlib import Path

from qoe_cli.cli import stored
from qoe_cli.cli.arguments import add_level
from qoe_cli.results.writing import ending, write
from qoe_cli.support.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--to", type=user_path, default=Path("report.html"), metavar="FILE", help="default: report.html"
    )
    add_level(parser)
    stored.add_source(parser)


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.report import page

    ending(arguments.to, ["html", "htm"])
    run = stored.run(arguments)
    write({arguments.to: page.render(run).encode()}, arguments.out)
