"""The `qoe` command. Results go to stdout, and everything else to stderr."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from qoe_cli.cli import address_space, signals
from qoe_cli.support import process
from qoe_cli.support.errors import InputError
from qoe_cli.version import __version__

COMMANDS = {
    "analyze": "from a file of judgments to a map, its dimension and a report",
    "run": "fit one embedding, or a sweep of them",
    "check": "read a file of judgments back in words, and warn of its faults",
    "plan": "simulate how many answers a map needs, or the power of a test of groups",
    "ask": "write a first round of questions, or the most informative next one",
    "serve": "collect answers in participants' browsers",
    "withdraw": "erase a participant from a study",
    "datasets": "list the built-in data sets",
    "table": "tabulate a metric over stored runs",
    "plot": "draw one run, or a metric against a swept key",
    "neighbors": "list the items nearest to one",
    "compare": "set a map against features, distances or another run, or rank several models",
    "predict": "place unseen items from their features",
    "export": "write a run's coordinates, distances and intervals, or a study's answers, as CSV",
    "report": "write a run as one HTML page",
}
HOW_TO_GO_ON = {
    "serve": " The answers are stored, and the same command goes on with the study.",
    "analyze": " If the resampling had begun, the map is stored without its intervals.",
    "run": " Finished runs are stored. Add resume=true to the same command to go on.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    process.is_command = arguments is None
    words = list(sys.argv[1:] if arguments is None else arguments)
    if process.is_command:
        signals.exit_on_ctrl_c(f"qoe: Interrupted.{HOW_TO_GO_ON.get(''.join(words[:1]), '')}")
        signals.outlast_closed_pipes()
    listed = "".join(f"\n  {name:<10} {summary}" for name, summary in COMMANDS.items())
    parser = _parser("qoe", f"Ordinal embedding: where items lie, from similarity judgments.\n\ncommands:{listed}")
    parser.add_argument("--version", action="version", version=f"qoe {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="see qoe COMMAND --help")
    name = parser.parse_args(words[:1] or ["--help"]).command

    # JAX and pandas make many lasting objects. Searching those for cycles took a fifth of a short run.
    gc.set_threshold(50_000, 100)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if process.is_command:
            address_space.reserve_little()
        command = import_module(f"qoe_cli.cli.{name}")
        parser = _parser(f"qoe {name}", command.__doc__)
        command.add_arguments(parser)
        status = command.main(_parsed(parser, words[1:]))
        sys.stdout.flush()
        return status or 0
    except (InputError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else error
        print(f"qoe: {cause}", file=sys.stderr)
        return 2
    except MemoryError:
        print("qoe: There is not enough memory for this. Try fewer judgments or dimensions.", file=sys.stderr)
        return 2


def _parsed(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    arguments, unknown = parser.parse_known_intermixed_args(words)
    if unknown:
        advice = ". A key has no dashes, as in bootstrap=200" if hasattr(arguments, "overrides") else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{advice}")
    if getattr(arguments, "config_dir", None) is not None:
        from qoe_cli.catalog.registry import config_folder

        arguments.config_dir = config_folder(arguments.config_dir)
    return arguments


def _parser(name: str, description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(name, description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
