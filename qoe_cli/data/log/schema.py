"""The log's tables, and the migration of earlier versions."""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from qoe_cli.data.log.pseudonyms import pseudonym
from qoe_cli.support.errors import InputError

FILE, VERSION = "answers.sqlite", 2
# A new log is made as one of version 1 and then migrated, so that old and new logs cannot differ.
VERSION_1 = """
    CREATE TABLE designs (id INTEGER PRIMARY KEY, at REAL NOT NULL, design TEXT NOT NULL);
    CREATE TABLE people (id INTEGER PRIMARY KEY, at REAL NOT NULL, name TEXT NOT NULL UNIQUE, "group" TEXT, list TEXT,
        origin TEXT NOT NULL);
    CREATE TABLE questions (id INTEGER PRIMARY KEY, at REAL NOT NULL, person INTEGER NOT NULL REFERENCES people,
        token TEXT NOT NULL, task TEXT NOT NULL, items TEXT NOT NULL, kind TEXT NOT NULL, asked_after INTEGER NOT NULL);
    CREATE TABLE answers (id INTEGER PRIMARY KEY, at REAL NOT NULL,
        question INTEGER NOT NULL UNIQUE REFERENCES questions, answer TEXT NOT NULL, rt REAL NOT NULL,
        is_right INTEGER);
    CREATE TABLE refits (id INTEGER PRIMARY KEY, at REAL NOT NULL, n_answers INTEGER NOT NULL, dim INTEGER,
        test_error REAL);
    CREATE INDEX by_person ON questions (person);
"""
ADDED_IN_VERSION_2 = """
    ALTER TABLE people ADD pseudonym TEXT;
    ALTER TABLE people ADD browser TEXT;
    ALTER TABLE people ADD round TEXT NOT NULL DEFAULT '';
    ALTER TABLE people ADD earlier INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE people ADD finished_at REAL;
    ALTER TABLE people ADD questionnaire TEXT;
    CREATE UNIQUE INDEX by_pseudonym ON people (pseudonym);
    CREATE TABLE faults (person INTEGER NOT NULL REFERENCES people, item TEXT NOT NULL, fault TEXT NOT NULL,
        UNIQUE (person, item, fault));
    CREATE TABLE earlier_rounds (person INTEGER NOT NULL REFERENCES people, finished_at REAL NOT NULL,
        origin TEXT NOT NULL);
    CREATE TABLE counts (name TEXT PRIMARY KEY, count INTEGER NOT NULL);
    INSERT INTO counts VALUES ('withdrawals', 0), ('checkpoints', 0);
    CREATE TRIGGER answers_stay BEFORE UPDATE ON answers BEGIN SELECT RAISE(ABORT, 'answers are never changed'); END;
    CREATE TRIGGER answers_go_with_their_question BEFORE DELETE ON answers
        WHEN old.question IN (SELECT id FROM questions) BEGIN SELECT RAISE(ABORT, 'use qoe withdraw'); END;
"""
PROGRESS = """SELECT people.id, name, list, origin, people.at, COUNT(answers.id), MAX(answers.at) FROM people
    LEFT JOIN questions ON person = people.id AND kind != 'practice' LEFT JOIN answers ON question = questions.id
    GROUP BY people.id"""


def is_study(path: Path) -> bool:
    return (path / FILE).is_file()


def version(log: sqlite3.Connection, folder: Path) -> int:
    [found] = log.execute("PRAGMA user_version").fetchone()
    if found > VERSION:
        raise InputError(f"{folder / FILE} was written by a later version of qoe. Upgrade to read it.")
    return int(found)


@contextmanager
def blamed(folder: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise InputError(f"Cannot use {folder / FILE}: {error.__cause__ or error}.") from error


def round_of(questions: str) -> str:
    """The name of the file that the setting `questions` gives. It is empty where qoe deals the questions."""
    return "" if questions in ("chosen", "random") else Path(questions).name


def upgrade(log: sqlite3.Connection, found: int) -> None:
    """In one transaction, from the version that was found, which is 0 for an empty file."""
    triggers = log.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
    without_triggers = "".join(f'DROP TRIGGER "{name}";' for [name] in triggers)
    log.executescript(f"BEGIN; {without_triggers if found else VERSION_1} {ADDED_IN_VERSION_2}")
    rows = log.execute("SELECT id, at, design FROM designs ORDER BY id").fetchall()
    starts, designs = [at for _, at, _ in rows], [json.loads(design) for _, _, design in rows]
    for number, name, part, origin, joined_at, answered, last_at in log.execute(PROGRESS).fetchall():
        since = designs[max(bisect_right(starts, last_at or joined_at) - 1, 0) :]
        fewest = min(each["list_lengths"].get(part, each["settings"]["trials"]) for each in since)
        # Version 1 does not say which key of the link gave the id, but a recruiting site adds keys of its own.
        known_as = pseudonym(log, name, bool(json.loads(origin)), joined_at)
        log.execute(
            "UPDATE people SET pseudonym = ?, round = ?, finished_at = ? WHERE id = ?",
            (known_as, round_of(since[0]["settings"]["questions"]), last_at if answered >= fewest else None, number),
        )
    for (number, _, _), design in zip(rows, designs, strict=True):
        log.execute("UPDATE designs SET design = ? WHERE id = ?", (json.dumps(_upgraded(design)), number))
    log.execute(f"PRAGMA user_version = {VERSION}")
    log.execute("COMMIT")


def _upgraded(design: dict[str, Any]) -> dict[str, Any]:
    del design["list_lengths"]  # It names participants, who could then not be erased.
    for item in design["items"]:
        item["file"] = item["file"] and item["file"].replace("\\", "/")
    task = design["task"]
    coding = "position1" if task == "mlds-quadruplets" else None if task.startswith(("choose", "ratings")) else "item"
    return design | {"coding": coding, "scale_ends": ["not at all alike", "extremely alike"] * (task == "ratings")}
