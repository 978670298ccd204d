"""The name under which a participant appears outside the log."""

import hashlib
import re
import sqlite3
from itertools import count

from qoe_cli.data.files.names.spelling import MISSING, tidy_ids

# The ids of Prolific and MTurk, under whichever key a link passes them.
OF_A_SITE = re.compile(r"[0-9a-f]{24}|A[0-9A-Z]{11,20}")
# An email address, and the id that qoe gives an unnamed visitor, with which anybody could go on as them.
PRIVATE = re.compile(r".+@.+\..+|p[0-9a-f]{16}")


def pseudonym(log: sqlite3.Connection, name: str, is_of_a_site: bool, joined_at: float) -> str:
    """A lab's own code stays, unless a table would be read back with another in its place, as 7 for 7.0.

    Any other name comes from the moment of joining. It cannot be worked out from the id, and it is the same each time
    that an old log is read.
    """
    is_private = is_of_a_site or OF_A_SITE.fullmatch(name) or PRIVATE.fullmatch(name)
    if not is_private and name not in MISSING and tidy_ids({name})[name] == name and _is_free(log, name):
        return name
    names = ("p" + hashlib.sha256(f"{joined_at!r} {attempt}".encode()).hexdigest()[:8] for attempt in count())
    return next(each for each in names if _is_free(log, each))


def _is_free(log: sqlite3.Connection, name: str) -> bool:
    return not log.execute("SELECT 1 FROM people WHERE pseudonym = ?", (name,)).fetchone()
