"""A study as it is started: its settings with its items, checked against the answers that it already has."""

import hmac
import json
import os
import secrets
import sqlite3
import time
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from qoe_cli.collection import settings as study_file
from qoe_cli.collection.dealing import Question, read_round
from qoe_cli.collection.settings import Settings
from qoe_cli.collection.stimuli import Stimulus, stimuli_of
from qoe_cli.data.files.names.items import Item, read_item_file, refuse_possible_heading
from qoe_cli.data.log import reading, schema, writing
from qoe_cli.questions import rounds
from qoe_cli.support.errors import InputError, listing
from qoe_cli.support.paths import relative

SHOWN = "SELECT DISTINCT task, items FROM answers JOIN questions ON question = questions.id WHERE kind != 'practice'"
GROUPS = """SELECT DISTINCT "group" FROM answers JOIN questions ON question = questions.id
    JOIN people ON person = people.id WHERE kind != 'practice'"""


@dataclass(frozen=True, eq=False)
class Design:
    folder: Path
    settings: Settings
    items: list[Item]
    stimuli: dict[str, Stimulus]
    lists: dict[str, list[Question]]  # by participant, if the study shows a round from qoe ask
    secret: str = ""  # It makes addresses and orders that the page cannot work out.

    @cached_property
    def names(self) -> list[str]:
        return rounds.names_for(self.settings.form, self.items)

    def code(self, purpose: str, name: str) -> str:
        return hmac.new(self.secret.encode(), f"{purpose} {name}".encode(), "sha256").hexdigest()[:24]

    def address(self, item: str) -> str:
        return f"stimulus/{self.code('stimulus', self.stimuli[item].digest)}"

    @cached_property
    def round(self) -> str:
        return schema.round_of(self.settings.questions)

    def recorded(self) -> dict[str, Any]:
        """As the log keeps it, so that the answers can be read without any other file."""
        form, folder = self.settings.form, self.folder.resolve()
        has_ids = form.ranks and not any(item.level for item in self.items)
        items = [
            {"name": item.name, "label": item.label, "level": item.id if has_ids else item.level, "others": item.others}
            | {"file": file and relative(file.path, folder), "sha256": file and file.digest}
            for item in self.items
            for file in [self.stimuli.get(item.name)]
        ]
        prompts = {group or "": self.settings.text("prompt", group) for group in [None, *self.settings.groups]}
        design = {
            "task": form.name,
            "headings": form.headings,
            "marks": form.marks,
            "coding": form.coding,
            "prompts": prompts,
            "scale_ends": [self.settings.texts[end] for end in form.scale_ends],
            "items": items,
            "settings": asdict(self.settings),
            "secret": self.secret,
        }
        return dict(json.loads(json.dumps(design)))


def planned(folder: Path, item_file: Path | None, task: str | None) -> tuple[Design, list[str]]:
    """Nothing is written yet. It also returns the notes on the list of items."""
    settings = study_file.load(folder, item_file, task)
    item_file = item_file or Path(os.path.normpath(folder.resolve() / settings.items))
    items, notes = read_item_file(item_file)
    refuse_possible_heading(item_file, items)
    names = rounds.names_for(settings.form, items)
    is_round = schema.round_of(settings.questions)
    if is_round and not (folder / settings.questions).is_file():
        raise InputError(
            f"questions: expected chosen, random or a file, and there is no {folder / settings.questions}."
        )
    lists = read_round(folder / settings.questions, settings.form, names) if is_round else {}
    return Design(folder, settings, items, stimuli_of(items, item_file), lists), notes


def start(plan: Design) -> tuple[Design, sqlite3.Connection, list[str]]:
    """It also returns any doubts about the log."""
    folder = plan.folder
    folder.mkdir(parents=True, exist_ok=True)
    log = writing.for_writing(folder)
    before, doubts = reading.latest_design(log), reading.doubts(log, folder)
    design = replace(plan, secret=before.get("secret") or secrets.token_hex(16))
    if change := _change_of_meaning(log, now := design.recorded()):
        log.close()
        raise InputError(
            f"{change}, so the answers in {folder} would mean something else. "
            "Undo that, or start a study in another folder."
        )
    with schema.blamed(folder):
        if now != before:
            log.execute("INSERT INTO designs (at, design) VALUES (?, ?)", (time.time(), json.dumps(now)))
        writing.checkpoint(log)
    study_file.write_first(folder, design.settings)
    return design, log, doubts


def _change_of_meaning(log: sqlite3.Connection, now: dict[str, Any]) -> str | None:
    if not (answered := log.execute(SHOWN).fetchall()):
        return None
    if now["task"] not in (tasks := {task for task, _ in answered}):
        return f"The task was {listing(tasks)}"
    before, shown = reading.latest_design(log, now["task"]), {name for _, row in answered for name in json.loads(row)}
    for group in {group or "" for [group] in log.execute(GROUPS)} & before["prompts"].keys():
        if group not in now["prompts"]:
            return f"The group {group} is gone"
        if before["prompts"][group] != now["prompts"][group]:
            return f"The prompt was '{before['prompts'][group]}'"
    if before["scale_ends"] != now["scale_ends"]:
        return f"The ends of the scale were {listing(map(repr, before['scale_ends']))}"
    old, new = ({item["name"]: item for item in each["items"]} for each in (before, now))
    if gone := sorted(shown - new.keys()):
        return f"These items were shown, and are no longer listed: {listing(gone)}"
    shown &= old.keys()
    if changed := sorted(name for name in shown if old[name]["sha256"] != new[name]["sha256"]):
        return f"What is shown has changed for {listing(changed)}"
    if now["task"].startswith("mlds") and (
        moved := sorted(name for name in shown if old[name]["level"] != new[name]["level"])
    ):
        return f"The level has changed for {listing(moved)}"
    return None
