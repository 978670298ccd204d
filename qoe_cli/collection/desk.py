"""What a participant may do. Each call runs inside a transaction on the log, and gives the next screen."""

import json
import secrets
import sqlite3
import time
from dataclasses import replace
from typing import Any

import numpy as np

from qoe_cli.collection import screens
from qoe_cli.collection.dealing import Dealer, Question, kinds_in_order
from qoe_cli.collection.design import Design
from qoe_cli.collection.links import Link
from qoe_cli.collection.roster import Roster
from qoe_cli.collection.screens import Asked, Screen
from qoe_cli.collection.status import Person
from qoe_cli.collection.texts import RefusedError

LAST_QUESTION = """SELECT questions.id, token, task, items, kind, answers.id FROM questions
    LEFT JOIN answers ON question = questions.id WHERE person = ? ORDER BY questions.id DESC LIMIT 1"""


class Desk:
    def __init__(self, design: Design, log: sqlite3.Connection) -> None:
        self.design, self.log, self.settings, self.form = design, log, design.settings, design.settings.form
        self.dealer, self.known = Dealer(self.form, design.names, np.random.default_rng()), set(design.names)
        self.has_erased = False  # since the last checkpoint
        self.reload()

    def reload(self) -> None:
        """What is kept in memory follows the log, so this is called after a failure or another process's change."""
        self.roster = Roster(self.design, self.log)
        self.n_answers = sum(person.answered for person in self.roster.people.values())
        # Each person's question after the open one, where the page must load files for it. It is not stored yet.
        self.upcoming: dict[str, Question] = {}

    def look(self, link: Link) -> Screen:
        if link.is_preview:
            return screens.consent(self.design, None) | {"stage": "preview"}
        person = self.roster.people.get(link.name or "")
        if person and person.name in self.roster.enrolled:
            return self._screen(person)
        if obstacle := self.roster.obstacle(link):
            return {"stage": obstacle}
        return screens.consent(self.design, person)

    def join(self, link: Link, browser: str | None = None, is_back: bool = False) -> Screen:
        """It records the consent, or that somebody is back. From then on, they are never turned away."""
        if link.name in self.roster.enrolled:
            person = self.roster.people[link.name]
            # A worker who returned a HIT and took it again has a new assignment.
            if link.origin and not person.finished_at:
                person = self.roster.change(person, origin=json.dumps(link.origin))
            return self._screen(person)
        if is_back or link.is_preview or self.roster.obstacle(link):
            return self.look(link)
        return self._screen(self.roster.enrol(link, browser))

    def describe(self, name: str, answers: dict[str, Any]) -> Screen:
        """The answers to the questionnaire."""
        person, fields = self._person(name), self.settings.questionnaire
        if not all(field.accepts(answers.get(key)) for key, field in fields.items()):
            raise RefusedError(400)
        if person.questionnaire is None:
            person = self.roster.change(person, questionnaire=json.dumps({key: answers.get(key) for key in fields}))
        return self._screen(person)

    def answer(self, name: str, token: str, picks: list[int], seconds: float) -> Screen:
        person = self._person(name)
        if not (asked := self._open_question(person)) or asked.token != token:
            own = "SELECT 1 FROM questions WHERE person = ? AND token = ?"
            if not self.log.execute(own, (person.id, token)).fetchone():
                raise RefusedError(409)
            # It was sent again, or from a second tab. The first answer stands.
            return self._screen(person)
        if not self.form.accepts(picks):
            raise RefusedError(400)
        is_right = self.form.is_right(asked.items, picks) if asked.kind == "catch" else None
        row = (time.time(), asked.id, self.form.answer_text(asked.items, picks), round(seconds, 3), is_right)
        self.log.execute("INSERT INTO answers (at, question, answer, rt, is_right) VALUES (?, ?, ?, ?, ?)", row)
        self.roster.people[name] = person = replace(person.after(asked.kind), seen_at=row[0])
        self.n_answers += asked.kind != "practice"
        return self._screen(person)

    def withdraw(self, name: str, browser: str | None) -> Screen:
        if person := self.roster.people.get(name):
            # A lab's own code is printed in reports and may be guessed, so it does not show who is asking.
            if person.name == person.pseudonym and not (browser and browser == person.browser):
                raise RefusedError(403, "other_browser")
            self.roster.remove(person)
            self.upcoming.pop(name, None)
            self.has_erased = True
        return screens.withdrawn(self.design)

    def note_fault(self, name: str, item: str, fault: str) -> None:
        self.log.execute("INSERT OR IGNORE INTO faults VALUES (?, ?, ?)", (self._person(name).id, item, fault))

    def _person(self, name: str) -> Person:
        if name not in self.roster.people:
            raise RefusedError(404, "not_joined")
        return self.roster.people[name]

    def _screen(self, person: Person) -> Screen:
        if person.name not in self.roster.enrolled:
            return self.look(Link(person.name, None, json.loads(person.origin)))
        if person.done >= (total := self.roster.total(person)):
            person = person if person.finished_at else self.roster.change(person, finished_at=time.time())
            return screens.done(self.design, person)
        if self.settings.questionnaire and person.questionnaire is None:
            return screens.questionnaire(self.design, person, total)
        asked = self._open_question(person) or self._ask(person)
        if (
            self.design.stimuli
            and person.name not in self.upcoming
            and (later := person.after(asked.kind)).done < total
        ):
            self.upcoming[person.name] = self._next_question(later)
        return screens.question(self.design, person, total, asked, self.upcoming.get(person.name))

    def _open_question(self, person: Person) -> Asked | None:
        """One that was left open before the task, the items or the round changed is dropped."""
        row = self.log.execute(LAST_QUESTION, (person.id,)).fetchone()
        if not row or row[-1] is not None or row[2] != self.form.name:
            return None
        asked = Asked(row[0], row[1], json.loads(row[3]), row[4])
        if self.design.lists and asked.kind != "practice":
            due = self.design.lists.get(person.list or "", [])[person.done : person.done + 1]
            return asked if [each.items for each in due] == [asked.items] else None
        return asked if self.known.issuperset(asked.items) else None

    def _ask(self, person: Person) -> Asked:
        upcoming = self.upcoming.pop(person.name, None)
        items, kind, asked_after = upcoming or self._next_question(person)
        token = secrets.token_hex(8)
        added = self.log.execute(
            "INSERT INTO questions (at, person, token, task, items, kind, asked_after) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (time.time(), person.id, token, self.form.name, json.dumps(items), kind, asked_after),
        )
        return Asked(added.lastrowid or 0, token, items, kind)

    def _next_question(self, person: Person) -> Question:
        if not person.answered and person.practised < self.settings.practice:
            return self.dealer.next("practice")
        if person.list in self.design.lists:
            return self.design.lists[person.list][person.done]
        order = kinds_in_order(self.settings.counts, int(self.design.code("order", person.name), 16))
        return self.dealer.next(str(order[person.done]))
