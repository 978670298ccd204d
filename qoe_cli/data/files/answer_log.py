"""The SQLite log in which `qoe serve` keeps a study's answers. Rows are only ever added.

This is a stored format. docs/collecting.md describes it, and tests/stored has one of each version.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from qoe_cli.data.files.items import Item
from qoe_cli.support.errors import InputError

FILE, VERSION = "answers.sqlite", 1
TABLES = {
    "designs": "id INTEGER PRIMARY KEY, at REAL NOT NULL, design TEXT NOT NULL",
    "people": """id INTEGER PRIMARY KEY, at REAL NOT NULL, name TEXT NOT NULL UNIQUE, "group" TEXT, list TEXT,
        origin TEXT NOT NULL""",
    "questions": """id INTEGER PRIMARY KEY, at REAL NOT NULL, person INTEGER NOT NULL REFERENCES people,
        token TEXT NOT NULL, task TEXT NOT NULL, items TEXT NOT NULL, kind TEXT NOT NULL,
        asked_after INTEGER NOT NULL""",
    "answers": """id INTEGER PRIMARY KEY, at REAL NOT NULL, question INTEGER NOT NULL UNIQUE REFERENCES questions,
        answer TEXT NOT NULL, rt REAL NOT NULL, is_right INTEGER""",
    "refits": "id INTEGER PRIMARY KEY, at REAL NOT NULL, n_answers INTEGER NOT NULL, dim INTEGER, test_error REAL",
}
ANSWERS = """SELECT name, "group", list, origin, items, kind, asked_after, answer, rt, is_right, answers.at
    FROM answers JOIN questions ON question = questions.id JOIN people ON person = people.id ORDER BY answers.id"""


def is_study(path: Path) -> bool:
    return (path / FILE).is_file()


def for_writing(folder: Path) -> sqlite3.Connection:
    """A commit returns only once it is on disk, and readers never hold it up."""
    with _blamed(folder):
        log = sqlite3.connect(folder / FILE, isolation_level=None, check_same_thread=False)
        log.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")
        if not _version(log, folder):
            tables = "".join(f"CREATE TABLE {name} ({columns});" for name, columns in TABLES.items())
            guards = "".join(
                f"CREATE TRIGGER no_{change}_{name} BEFORE {change} ON {name} "
                "BEGIN SELECT RAISE(ABORT, 'rows are only added to this log'); END;"
                for name in TABLES
                for change in ("update", "delete")
            )
            index = "CREATE INDEX by_person ON questions (person);"
            log.executescript(f"BEGIN; {tables} {guards} {index} PRAGMA user_version = {VERSION}; COMMIT;")
        return log


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One moment's state, even while answers arrive."""
    path = (folder / FILE).resolve()
    # A log that was closed has no second file, and may lie in a folder that cannot be written.
    mode = "mode=ro" if path.with_name(f"{FILE}-wal").exists() else "immutable=1"
    with _blamed(folder), closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, isolation_level=None)) as log:
        log.execute("BEGIN")
        if not (_version(log, folder) and latest_design(log)):
            raise InputError(f"The study in {folder} has not been started yet. Start it with qoe serve.")
        yield log


def latest_design(log: sqlite3.Connection) -> dict[str, Any]:
    """What was asked and shown since the last start. It is empty before the first."""
    row = log.execute("SELECT design FROM designs ORDER BY id DESC LIMIT 1").fetchone()
    return dict(json.loads(row[0])) if row else {}


def answers(log: sqlite3.Connection) -> pd.DataFrame:
    """Without the practice trials, in the columns that qoe ask writes, with the options in their order on screen."""
    design, rows = latest_design(log), pd.read_sql(ANSWERS, log)
    rows = rows[rows.kind != "practice"].reset_index(drop=True)
    table = pd.DataFrame({"participant": rows.name} | ({"group": rows.group} if rows.group.notna().any() else {}))
    table = table.join(pd.DataFrame(map(json.loads, rows["items"]), columns=design["headings"]))
    table = table.assign(
        answer=rows.answer,
        rt=rows.rt,
        catch=(rows.kind == "catch").map({True: "true", False: "false"}),
        split=(rows.kind == "test").map({True: "test", False: "train"}),
        asked_after=rows.asked_after,
        **design["marks"],
        answered_at=pd.to_datetime(rows["at"], unit="s", utc=True).dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    )
    return table.join(pd.DataFrame(map(json.loads, rows.origin)))


def listed_items(log: sqlite3.Connection, folder: Path) -> list[Item]:
    return [
        Item(
            each["name"],
            label=each["label"],
            image=each["file"] and str(folder.resolve() / each["file"]),
            level=each["level"],
            others=tuple(map(tuple, each["others"])),
        )
        for each in latest_design(log)["items"]
    ]


def _version(log: sqlite3.Connection, folder: Path) -> int:
    [version] = log.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise InputError(f"{folder / FILE} was written by a later version of qoe. Upgrade to read it.")
    return int(version)


@contextmanager
def _blamed(folder: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise InputError(f"Cannot use {folder / FILE}: {error.__cause__ or error}.") from error
