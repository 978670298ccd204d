"""The researcher erases a participant. A running server notices, and goes on."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from qoe_cli.collection import settings, status
from qoe_cli.collection.status import Person
from qoe_cli.data.log import reading, schema, writing
from qoe_cli.support.errors import InputError

STILL_IN_THE_BYTES = (
    f"{schema.FILE} could not be rewritten, so the erased rows are still in its bytes. Close any program that reads "
    "it, and check that the disk has room. They go when qoe serve next starts."
)


def withdraw(folder: Path, typed: str, warn: Callable[[str], None]) -> tuple[Person, bool]:
    """By their id or their pseudonym. It also says whether the bytes are gone."""
    if not schema.is_study(folder):
        raise InputError(f"{folder} is no study of qoe serve.")
    with reading.reading(folder) as log:
        name = _named(status.people(log), typed.strip(), folder)
        for doubt in reading.doubts(log, folder):
            warn(doubt)
    with schema.blamed(folder), closing(writing.for_writing(folder)) as log:
        log.execute("BEGIN IMMEDIATE")
        # They may have answered, or withdrawn on the page, since the log was read.
        if not (found := [person for person in status.people(log) if person.name == name]):
            raise InputError("This participant has just withdrawn.")
        writing.erase(log, found[0].id)
        log.execute("COMMIT")
        return found[0], writing.checkpoint(log)


def other_files(folder: Path) -> list[Path]:
    """Whatever else lies in the folder, apart from the stimuli. An export or a run may hold the participant's data."""
    with reading.reading(folder) as log:
        own = [reading.latest_design(log)["settings"]["items"], settings.FILE, writing.LOCK]
        own += [item.image for item in reading.listed_items(log, folder) if item.image]
    known = {(folder / each).resolve() for each in own}
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.name.startswith(schema.FILE))
    return [path for path in files if path.resolve() not in known]


def _named(people: list[Person], typed: str, folder: Path) -> str:
    found = [person for person in people if typed in (person.name, person.pseudonym, *person.site_ids)]
    if not found:
        raise InputError(f"{folder} has no participant {typed}, so nothing was erased. qoe export --ids lists them.")
    if len(found) > 1:
        ways = " and ".join(f"{person.name}, who is exported as {person.pseudonym}" for person in found)
        raise InputError(f"{typed} could be {ways}. Nothing was erased. Give a name that only one of them has.")
    return found[0].name
