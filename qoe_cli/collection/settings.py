"""The YAML file in a study's folder, which the researcher edits."""

import json
import re
import secrets
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import yaml

from qoe_cli.collection import questionnaire, texts
from qoe_cli.data.files.formats.text import decode, read_bytes
from qoe_cli.options import Auto, Count, Dim, Rule, Share, build, whole
from qoe_cli.questions import forms
from qoe_cli.questions.rounds import Counts
from qoe_cli.support import limits
from qoe_cli.support.atomic import replacing
from qoe_cli.support.errors import InputError, listing
from qoe_cli.support.paths import relative

FILE = "study.yaml"
OF_A_GROUP = ("prompt", "instructions")
TEXTS = (*OF_A_GROUP, "consent", "debrief", "question")
NUMBERS = ("trials", "practice", "catch", "repeat", "test", "dim", "people", "break_every", "pause")
NOTHING = ("null", "~", "")


@dataclass(frozen=True)
class Settings:
    """collection/study.yaml explains each."""

    items: str
    task: str
    prompt: str | None = None
    consent: str | None = None
    instructions: str | None = None
    debrief: str | None = None
    questionnaire: Any = None
    trials: Annotated[int, whole(1, limits.TRIALS_PER_PERSON)] = 100
    practice: Annotated[int, whole(0, limits.TRIALS_PER_PERSON)] = 3
    catch: Share = 0.05
    repeat: Share = 0.05
    test: Share = 0.1
    break_every: Count | None = None
    pause: Annotated[float, Rule("a number of seconds from 0 to 60", lambda value: 0 <= value <= 60)] = 0.5
    questions: str = "chosen"
    dim: Dim | Auto = "auto"
    people: Count | None = None
    groups: Any = None
    completion_code: str | None = None
    completion_url: str | None = None
    return_url: str | None = None
    texts: Any = None

    @property
    def form(self) -> forms.Form:
        return forms.named(self.task)

    @property
    def counts(self) -> Counts:
        return Counts.of(self.trials, self.test, self.repeat, self.catch)

    def text(self, which: str, group: str | None) -> str:
        """The prompt or the instructions, as this group sees them."""
        usual = self.form.prompt if which == "prompt" else ""
        return self.groups.get(group, {}).get(which) or getattr(self, which) or usual


def load(folder: Path, items: Path | None, task: str | None) -> Settings:
    """From the folder's file, or the defaults if it has none. What was typed must agree with the file."""
    path = folder / FILE
    if not path.exists() and not items:
        raise InputError(f"There is no study in {folder}. To start one, add --items FILE.")
    text = decode(read_bytes(path))[0] if path.exists() else _first_text(folder, items, task)
    try:
        settings = _parsed(text)
    except InputError as error:
        raise InputError(f"{path}: {error}" if path.exists() else str(error)) from error
    if task and forms.named(task) != settings.form:
        raise InputError(f"--task {task}: this study's task is {settings.task}. Change it in {path}.")
    if items and items.resolve() != (folder / settings.items).resolve():
        raise InputError(
            f"--items {items}: this study's items are in {folder / settings.items}. Change that in {path}."
        )
    return settings


def write_first(folder: Path, settings: Settings) -> None:
    if not (folder / FILE).exists():
        with replacing(folder / FILE) as file:
            file.write(_filled(settings.items, settings.task, settings.completion_code).encode())


def _first_text(folder: Path, items: Path | None, task: str | None) -> str:
    assert items
    code = f"C{secrets.token_hex(4).upper()}"
    return _filled(relative(items.resolve(), folder.resolve()), forms.named(task or "triplet").name, code)


def _filled(items: str, task: str, code: str | None) -> str:
    template = Path(__file__).with_name(FILE).read_text(encoding="utf-8")
    return template.format(items=json.dumps(items, ensure_ascii=False), task=task, code=code) + texts.as_comments()


def _parsed(text: str) -> Settings:
    try:
        # As text, since YAML would make a number of the code 012345, and false of a group called no.
        typed, as_text = yaml.safe_load(text), yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"it is not valid YAML{f' at line {mark.line + 1} or just above it' if mark else ''}. Put a space after a "
            "key's colon, indent a text's lines with spaces, and put quotes round a text that has a colon."
        ) from error
    if not isinstance(typed, dict):
        raise InputError("expected lines of KEY: VALUE. To get the defaults again, delete the file.")
    _refuse_slips(yaml.compose(text), text)
    values = {
        key: typed.get(key) if key in NUMBERS else None if each in NOTHING else each for key, each in as_text.items()
    }
    settings = build(Settings, values)
    for key, url in {"completion_url": settings.completion_url, "return_url": settings.return_url}.items():
        if url and not re.match(r"https?://\S+$", url):
            raise InputError(f"{key} must begin with https:// or http://.")
    _ = settings.form, settings.counts
    return replace(
        settings,
        groups=_groups(settings.groups or {}),
        questionnaire=questionnaire.fields_of(typed.get("questionnaire") or {}, settings.questionnaire or {}),
        texts=texts.with_built_in(settings.texts or {}),
    )


def _refuse_slips(mapping: Any, text: str, depth: int = 0) -> None:
    """YAML allows these, and would drop part of what was typed without a word."""
    seen = set()
    for key, value in mapping.value:
        line = f"line {key.start_mark.line + 1}"
        if key.value in seen:
            raise InputError(f"{line} sets {key.value} a second time. Keep one of the two.")
        seen.add(key.value)
        if key.value in TEXTS and not getattr(value, "style", "") and re.match(r" +#\S", text[value.end_mark.index :]):
            raise InputError(f"{line}: the {key.value} would end at #, which begins a comment. Put it in quotes.")
        if isinstance(value, yaml.MappingNode) and depth < 2:  # the groups, and each one's texts
            _refuse_slips(value, text, depth + 1)


def _groups(typed: Any) -> dict[str, dict[str, str]]:
    if isinstance(typed, list) and all(isinstance(name, str) for name in typed):
        typed = dict.fromkeys(typed, "")
    if not isinstance(typed, dict):
        raise InputError("groups: expected a list of names, such as [young, old].")
    limits.enforce(len(typed), limits.GROUPS, "groups")
    groups: dict[str, Any] = {name: {} if own in NOTHING else own for name, own in typed.items()}
    for name, own in groups.items():
        if not (
            isinstance(own, dict)
            and set(own) <= set(OF_A_GROUP)
            and all(isinstance(each, str) for each in own.values())
        ):
            raise InputError(f"groups: {name} may have only its own {listing(OF_A_GROUP)}, as text.")
    return groups
