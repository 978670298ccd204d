"""All that the page is told at each stage. It never learns an item's file, a person's group or a trial's kind."""

import json
from dataclasses import asdict
from typing import Any, NamedTuple

from qoe_cli.collection.dealing import Question
from qoe_cli.collection.design import Design
from qoe_cli.collection.status import Person
from qoe_cli.collection.texts import html_of
from qoe_cli.support import limits

Screen = dict[str, Any]


class Asked(NamedTuple):
    id: int
    token: str
    items: list[str]
    kind: str


def consent(design: Design, earlier: Person | None) -> Screen:
    """Somebody who took part in an earlier round is asked again."""
    known = _about(earlier, earlier.done) if earlier else {}
    return {"stage": "consent", "text": html_of(design.settings.consent)} | known


def questionnaire(design: Design, person: Person, total: int) -> Screen:
    fields = [{"name": name} | asdict(field) for name, field in design.settings.questionnaire.items()]
    longest = limits.CHARACTERS_OF_AN_ANSWER
    return {"stage": "questionnaire", "fields": fields, "longest": longest} | _about(person, total)


def question(design: Design, person: Person, total: int, asked: Asked, upcoming: Question | None) -> Screen:
    settings, is_practice = design.settings, asked.kind == "practice"
    has_break = settings.break_every and person.done and not person.done % settings.break_every
    return {
        "stage": "question",
        "token": asked.token,
        "instructions": None if person.done else html_of(settings.text("instructions", person.group)),
        "prompt": settings.text("prompt", person.group),
        **settings.form.screen([_shown(design, name) for name in asked.items]),
        "upcoming": [design.address(name) for name in upcoming.items] if upcoming else [],
        "pause": settings.pause,
        "break": bool(has_break),
        "practice": is_practice and {"done": person.practised, "total": max(settings.practice, person.practised + 1)},
    } | _about(person, total)


def done(design: Design, person: Person) -> Screen:
    settings = design.settings
    return {
        "stage": "done",
        "code": settings.completion_code,
        "url": settings.completion_url,
        "debrief": html_of(settings.debrief),
        "reference": person.pseudonym,
        "assignment": json.loads(person.origin).get("link_assignmentid"),
    } | _about(person, person.done)


def withdrawn(design: Design) -> Screen:
    return {"stage": "withdrawn", "debrief": html_of(design.settings.debrief)}


def _about(person: Person, total: int) -> Screen:
    """Enough for somebody at a shared computer to tell whether this is them."""
    return {"participant": person.name, "begun": person.at, "done": person.done, "total": total}


def _shown(design: Design, name: str) -> dict[str, str]:
    if not (file := design.stimuli.get(name)):
        return {"text": name}
    return {"kind": file.media_type.partition("/")[0], "address": design.address(name)}
