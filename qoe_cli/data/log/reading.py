"""The log as tables of answers, people and items."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import pandas as pd

from qoe_cli.data.files.names.items import Item
from qoe_cli.data.log.schema import FILE, VERSION, blamed, upgrade, version
from qoe_cli.support.errors import InputError

ANSWERS = """SELECT pseudonym, name, "group", origin, task, items, kind, asked_after, answer, rt, answers.at
    FROM answers JOIN questions ON question = questions.id JOIN people ON person = people.id
    WHERE kind != 'practice' ORDER BY answers.id"""
PEOPLE = """SELECT pseudonym, name, "group", origin, questionnaire, finished_at, COUNT(answers.id) AS answers
    FROM people LEFT JOIN questions ON person = people.id AND kind != 'practice'
    LEFT JOIN answers ON question = questions.id GROUP BY people.id"""
EARLIER_ROUNDS = """SELECT pseudonym, name, "group", earlier_rounds.origin, earlier_rounds.finished_at
    FROM earlier_rounds JOIN people ON person = people.id"""
# The columns of the table of people, which no question of a questionnaire may take as its name.
OF_PEOPLE = ("participant", "group", "answers", "finished_at")


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One moment's state, even while answers arrive. A log of an earlier version is migrated in memory."""
    path = (folder / FILE).resolve()
    # A log that was closed has no second file, and may lie in a folder that cannot be written.
    mode = "mode=ro" if path.with_name(f"{FILE}-wal").exists() else "immutable=1"
    with (
        blamed(folder),
        closing(sqlite3.connect(f"{uri_of(path)}?{mode}", uri=True, isolation_level=None)) as log,
        closing(sqlite3.connect(":memory:", isolation_level=None)) as upgraded,
    ):
        log.execute("BEGIN")
        if not ((found := version(log, folder)) and latest_design(log)):
            raise InputError(f"The study in {folder} has not been started yet. Start it with qoe serve.")
        if found < VERSION:
            log.backup(upgraded)
            upgrade(upgraded, found)
        yield upgraded if found < VERSION else log


def uri_of(path: PurePath) -> str:
    """SQLite takes no host in a URI, so the server of a Windows share must be part of the path."""
    return "file:///" + quote(os.fsencode(path.as_posix().removeprefix("/")), safe="/:")


def latest_design(log: sqlite3.Connection, task: str | None = None) -> dict[str, Any]:
    """What was asked and shown since the last start, or the last with this task. It is empty before the first."""
    designs = (json.loads(text) for [text] in log.execute("SELECT design FROM designs ORDER BY id DESC"))
    return next((design for design in designs if task in (None, design["task"])), {})


def doubts(log: sqlite3.Connection, folder: Path) -> list[str]:
    """The two counts of checkpoints lie in different files. `writing.checkpoint` says why."""
    [[in_first_file]] = log.execute("SELECT count FROM counts WHERE name = 'checkpoints'")
    [[in_second_file]] = log.execute("PRAGMA application_id")
    return [
        f"{folder / FILE} may lack answers. It was copied without {FILE}-wal, or just as the server started, stopped "
        "or erased a participant. Copy the whole folder again."
    ] * (in_first_file != in_second_file)


def answers(log: sqlite3.Connection, with_ids: bool = False) -> dict[str, pd.DataFrame]:
    """By the task that they answered, in the columns that qoe ask writes. The options are in their order on screen."""
    rows = pd.read_sql(ANSWERS, log)
    return {
        task: _of_one_task(rows[rows.task == task].reset_index(drop=True), latest_design(log, task), with_ids)
        for task in list(rows.task.unique()) or [latest_design(log)["task"]]
    }


def people(log: sqlite3.Connection, with_ids: bool = False) -> pd.DataFrame:
    """Everybody who gave consent, with their answers to the questionnaire.

    With the ids, there is a further row for each round that somebody finished before their latest.
    """
    queries = [PEOPLE, *[EARLIER_ROUNDS] * with_ids]
    rows = pd.concat([pd.read_sql(query, log) for query in queries], ignore_index=True).astype({"answers": "Int64"})
    table = _who(rows).assign(answers=rows.answers, finished_at=_times(rows.finished_at))
    table = table.join(pd.DataFrame(map(json.loads, rows.questionnaire.fillna("{}")), dtype=object))
    return table.join(_ids(rows)) if with_ids else table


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


def _of_one_task(rows: pd.DataFrame, design: dict[str, Any], with_ids: bool) -> pd.DataFrame:
    table = _who(rows).join(pd.DataFrame(map(json.loads, rows["items"]), columns=design["headings"]))
    table = table.assign(
        answer=rows.answer,
        rt=rows.rt,
        catch=(rows.kind == "catch").map({True: "true", False: "false"}),
        split=(rows.kind == "test").map({True: "test", False: "train"}),
        asked_after=rows.asked_after,
        **design["marks"],
        answered_at=_times(rows["at"]),
    )
    return table.join(_ids(rows)) if with_ids else table


def _who(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"participant": rows.pseudonym} | ({"group": rows.group} if rows.group.notna().any() else {}))


def _ids(rows: pd.DataFrame) -> pd.DataFrame:
    pairs = zip(rows.name, rows.origin, strict=True)
    return pd.DataFrame({"link_id": name} | json.loads(origin) for name, origin in pairs)


def _times(seconds: pd.Series) -> pd.Series:
    return pd.to_datetime(seconds.astype(float), unit="s", utc=True).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
