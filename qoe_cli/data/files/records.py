"""JSON: a list of rows, a column a key, or the exports of NEXT and the Materials study."""

import json
from dataclasses import replace
from typing import Any

import pandas as pd

from qoe_cli.data.files.grid import Grid, from_frame
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.refusals import RESHAPE
from qoe_cli.data.files.text import decode
from qoe_cli.errors import InputError


def read_json(raw: bytes, reading: Reading) -> Grid:
    text, notes = decode(raw, reading.encoding)
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return read_json_lines(raw, reading)
        cut_off = error.msg.startswith("Unterminated") or error.pos >= len(text.rstrip())
        cause = "the JSON ends early, as if cut off" if cut_off else f"it is not valid JSON ({error.msg})"
        raise InputError(f"{cause}, at line {error.lineno}.") from error
    return _as_table(content, reading.variable, notes)


def read_json_lines(raw: bytes, reading: Reading) -> Grid:
    text, notes = decode(raw, reading.encoding)
    rows = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(f"line {number} is not valid JSON ({error.msg}).") from error
    return _as_table(rows, reading.variable, notes)


def _as_table(content: Any, variable: str | None, notes: list[str]) -> Grid:
    try:
        return replace(_grid(content, variable), notes=notes)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"it is valid JSON, but not a table. {RESHAPE}") from error


def _grid(content: Any, variable: str | None) -> Grid:
    if isinstance(content, dict):
        if "participant_responses" in content:
            people = content["participant_responses"]
            content = [{"participant_uid": name} | _next_row(query) for name in people for query in people[name]]
        elif "answers" in content and "agreement" in content:
            return _materials(content["answers"], content["agreement"])
        elif {"columns", "data"} <= content.keys():
            return from_frame(pd.DataFrame(content["data"], columns=content["columns"], dtype=object))
        elif all(isinstance(column, list | dict) for column in content.values()) and not _tables(content):
            return from_frame(pd.DataFrame(content, dtype=object))
        else:
            content = _choose(_tables(content), variable)
    if not isinstance(content, list):
        raise InputError(f"it is valid JSON, but not a list of judgments. {RESHAPE}")
    return from_frame(pd.DataFrame(content, dtype=object), named=any(isinstance(row, dict) for row in content[:1]))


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
    raise InputError(f"{' and '.join(tables)} could each hold the judgments. Name one: dataset.variable={min(tables)}")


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


def _materials(answers: list, agreement: list) -> Grid:
    if len(answers) != len(agreement):
        raise InputError(f"it has {len(answers):,} answers but {len(agreement):,} agreement rows.")
    questions = pd.DataFrame(answers, columns=["anchor", "a", "b"])
    return from_frame(questions.join(pd.DataFrame(agreement, columns=["agreement_a", "agreement_b"])))
