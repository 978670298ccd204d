"""Erase a participant's answers and ids from a study of qoe serve, also while it runs. Only a count remains.

  qoe withdraw study p3fa94c21                   by the name in exports and reports
  qoe withdraw study 5f3c9a7e1b2d4c6e8f0a1b2c    by the id in their link

This cannot be undone.
"""

import argparse

from qoe_cli.cli.stored import warn
from qoe_cli.support.errors import counted, listing
from qoe_cli.support.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=user_path, metavar="FOLDER", help="of the study")
    parser.add_argument("id", metavar="ID", help="of the participant")


def main(arguments: argparse.Namespace) -> int:
    from qoe_cli.collection import withdrawal

    person, is_gone = withdrawal.withdraw(arguments.folder, arguments.id, warn)
    print(
        f"Erased {person.pseudonym} and their {counted(person.answered, 'answer')}. Earlier exports, results and "
        "copies of the folder still have them, so delete those and make them again."
    )
    if others := withdrawal.other_files(arguments.folder):
        warn(f"These files in the study's folder were not changed: {listing(others)}.")
    if not is_gone:
        warn(withdrawal.STILL_IN_THE_BYTES)
    return 0 if is_gone else 1
