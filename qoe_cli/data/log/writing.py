"""Opening the log for answers, keeping its files safe to copy, and erasing a participant."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from qoe_cli.data.log.schema import FILE, VERSION, blamed, upgrade, version
from qoe_cli.support.errors import InputError

LOCK = ".serving"
# Each answer appends a few pages to the second file, so they are as small as SQLite allows.
PAGE_BYTES = 512


@contextmanager
def only_server(folder: Path) -> Iterator[None]:
    """The system gives the lock back when the process ends, even if that was killed."""
    try:
        held = FileLock(folder / LOCK, blocking=False).acquire()
    except Timeout as error:
        raise InputError(f"Another qoe serve is running the study in {folder}. Stop that one first.") from error
    with held:
        yield


def for_writing(folder: Path) -> sqlite3.Connection:
    """A commit returns only once it is on disk, and readers never hold it up.

    SQLite's own checkpoints are off. The first file then stands still and the second only grows, so a copy of the
    folder has every answer that was acknowledged before it began, in whichever order the files are copied.
    """
    with blamed(folder):
        log = sqlite3.connect(folder / FILE, isolation_level=None, check_same_thread=False)
        log.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;")
        if (found := version(log, folder)) < VERSION:
            log.executescript(f"PRAGMA journal_mode = DELETE; PRAGMA page_size = {PAGE_BYTES}; VACUUM;")
            upgrade(log, found)
        log.executescript("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;")
        return log


def checkpoint(log: sqlite3.Connection) -> bool:
    """Rewrite the first file with nothing but the present rows, and empty the second. Whether that succeeded.

    It is counted once before, which ends in the first file, and once after, in the second. A copy whose two files do
    not belong together, or that lacks the second, so has two different counts.
    """
    try:
        log.execute("VACUUM")
    except sqlite3.OperationalError:
        return False  # It takes as much room again as the log has.
    log.execute("UPDATE counts SET count = count + 1 WHERE name = 'checkpoints'")
    [[was_prevented, _, _]] = log.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    [[count]] = log.execute("SELECT count FROM counts WHERE name = 'checkpoints'")
    log.execute(f"PRAGMA application_id = {count}")
    return not was_prevented


def erase(log: sqlite3.Connection, person: int) -> None:
    """Inside a transaction. The bytes go with the next checkpoint."""
    log.execute("DELETE FROM people WHERE id = ?", (person,))
    asked = log.execute("SELECT id FROM questions WHERE person = ?", (person,)).fetchall()
    for table in ("questions", "faults", "earlier_rounds"):
        log.execute(f"DELETE FROM {table} WHERE person = ?", (person,))
    log.executemany("DELETE FROM answers WHERE question = ?", asked)
    log.execute("UPDATE counts SET count = count + 1 WHERE name = 'withdrawals'")
