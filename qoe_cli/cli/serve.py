"""Collect answers in participants' browsers. It prints the link.

  qoe serve study --items items.csv    start a study in the folder study
  qoe serve study                      go on with it
  qoe analyze study                    at any time, also while it runs

The first start writes study/study.yaml, with the prompt, the consent text, the number of trials and so on.
Edit that file and start again. A participant's own link ends in /?participant= and their code.
"""

import argparse
import sys
from contextlib import suppress

from qoe_cli.cli.arguments import add_task, natural
from qoe_cli.support.errors import counted
from qoe_cli.support.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=user_path, metavar="FOLDER", help="for the settings and the answers")
    parser.add_argument("--items", type=user_path, metavar="FILE", help="a list of items, as for dataset.item_file")
    add_task(parser)
    parser.add_argument("--port", type=natural, default=8000, metavar="N", help="default: 8000. With 0, any free one")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other computers in (default: 127.0.0.1)")


def main(arguments: argparse.Namespace) -> None:
    from qoe_cli.collection import design, settings
    from qoe_cli.data.log.writing import only_server
    from qoe_cli.server import running, sockets

    plan, notes = design.planned(arguments.folder, arguments.items, arguments.task)
    with only_server(arguments.folder), sockets.listening(arguments.host, arguments.port, _warn) as listener:
        study, log, doubts = design.start(plan)
        for note in (*notes, *doubts):
            _warn(note)
        for group, link in running.links(study, listener).items():
            _tell(f"The study's link is {link}" if group is None else f"For the group {group} alone, it is {link}")
        _tell(
            f"It asks {study.settings.form.name} questions about {counted(len(study.items), 'item')}, with the "
            f"prompt '{study.settings.text('prompt', None).strip()}' "
            f"Its settings are in {arguments.folder / settings.FILE}. Ctrl-C stops it."
        )
        running.serve(study, log, listener, _tell, _warn)


def _tell(line: str) -> None:
    # The output may go to the very disk that is full.
    with suppress(OSError):
        print(line, flush=True)


def _warn(line: str) -> None:
    with suppress(OSError):
        print(f"Warning: {line}", file=sys.stderr, flush=True)
