"""JSON and JSON Lines: rows or columns, or the exports of JATOS, NEXT, Meadows and the Materials study."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli.data.files.blame import RESHAPE, one_or_each
from qoe_cli.data.files.formats.grid import Grid, from_frame
from qoe_cli.data.files.formats.text import decode
from qoe_cli.data.files.options import Reading
from qoe_cli.support.errors import InputError

NOT_BLANK = re.compile(r"\S")


def read_json(raw: bytes, reading: Reading) -> Grid:
    text, notes = decode(raw, reading.encoding)
    values, end, decoder = [], 0, json.JSONDecoder()
    try:
        while start := NOT_BLANK.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        cut_off = error.msg.startswith("Unterminated") or error.pos >= len(text.rstrip())
        cause = "the JSON ends early, as if cut off" if cut_off else f"it is not valid JSON ({error.msg})"
        raise InputError(f"{cause}, at line {error.lineno}.") from error
    return replace(_grid(values[0] if len(values) == 1 else values, str(reading.variable or "")), notes=notes)


def _grid(content: Any, variable: str | None) -> Grid:
    if isinstance(content, dict):
        if placed := _meadows_rows(content):
            return from_frame(_table(lambda: placed))
        if "participant_responses" in content:
            return from_frame(_table(lambda: _next_rows(content["participant_responses"])))
        if "answers" in content and "agreement" in content:
            return from_frame(_table(lambda: _materials(content["answers"], content["agreement"])))
        if {"columns", "data"} <= content.keys():
            return from_frame(_table(lambda: pd.DataFrame(content["data"], columns=content["columns"], dtype=object)))
        if all(isinstance(column, list | dict) for column in content.values()) and not _tables(content):
            return from_frame(_table(lambda: content))
        return _grid(_choose(_tables(content), variable), None)
    if not isinstance(content, list):
        raise InputError(f"it is valid JSON, but not a list of judgments. {RESHAPE}")
    # JATOS writes an array of trials for each sitting, and may put other objects between them.
    sittings = [each for each in content if isinstance(each, list) and each and isinstance(each[0], dict)]
    if not sittings:
        return from_frame(_table(lambda: content), named=any(isinstance(row, dict) for row in content[:1]))
    lines = np.repeat(np.arange(1, len(sittings) + 1), list(map(len, sittings)))
    return replace(from_frame(_table(lambda: list(chain(*sittings))), lines=lines), row_word="array")


def _table(rows: Callable[[], Any]) -> pd.DataFrame:
    try:
        return pd.DataFrame(rows(), dtype=object)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"it is valid JSON, but not a table. {RESHAPE}") from error


def _tables(content: dict[str, Any]) -> dict[str, list]:
    """The values that are lists of rows. Beside a column of plain values, a list of lists is a column too."""
    lists = {key: value for key, value in content.items() if isinstance(value, list) and value}
    plain_lengths = {len(value) for value in lists.values() if not isinstance(value[0], list | dict)}
    return {
        key: rows for key, rows in lists.items() if isinstance(rows[0], list | dict) and len(rows) not in plain_lengths
    }


def _choose(tables: dict[str, list], variable: str | None) -> list | None:
    if variable in tables or len(tables) <= 1:
        return tables.get(variable or "") or next(iter(tables.values()), None)
    raise InputError(f"{' and '.join(tables)} could each hold the judgments. {one_or_each(tables)}")


def _meadows_rows(content: dict[str, Any], person: str = "") -> list[dict[str, Any]]:
    """Its export has one task's arrangements, a list of one person's tasks, or such a list for each person."""
    tasks = content["tasks"] if isinstance(content.get("tasks"), list) else [content]
    rows = []
    for number, task in enumerate(tasks):
        if isinstance(task, dict) and all(isinstance(task.get(key), list) for key in ("trials", "stimuli")):
            with suppress(TypeError, KeyError):
                names = {each["id"]: each["name"] for each in task["stimuli"]}
                who = {"participant": person} if person else {}
                rows += [
                    who | {"trial": f"{number} {trial}", "item": names[each["id"]], "x": each["x"], "y": each["y"]}
                    for trial, screen in enumerate(task["trials"])
                    for each in screen["positions"]
                ]
    people = {} if person else {name: own for name, own in content.items() if isinstance(own, dict)}
    return rows or [row for name, own in people.items() for row in _meadows_rows(own, name)]


def _next_rows(people: dict[str, list]) -> list[dict[str, Any]]:
    return [{"participant_uid": name} | _next_row(query) for name in people for query in people[name]]


def _next_row(query: dict[str, Any]) -> dict[str, Any]:
    """A query under the names of NEXT's own CSV export."""
    row: dict[str, Any] = {key: query[key] for key in ("participant_uid", "alg_label") if key in query}
    winner = query.get("target_winner", query.get("index_winner"))
    row["winner_id"] = winner["target_id"] if isinstance(winner, dict) else winner
    for target in query["target_indices"]:
        described = target.get("target", target)
        row[f"{target['label']}_id"] = described.get("target_id", described.get("index"))
        row[f"target_{target['label']}"] = described.get("primary_description")
    return row


def _materials(answers: list, agreement: list) -> pd.DataFrame:
    if len(answers) != len(agreement):
        raise InputError(f"it has {len(answers):,} answers but {len(agreement):,} agreement rows.")
    questions = pd.DataFrame(answers, columns=["anchor", "a", "b"])
    return questions.join(pd.DataFrame(agreement, columns=["agreement_a", "agreement_b"]))
