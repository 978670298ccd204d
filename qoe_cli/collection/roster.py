"""Who takes part, how far each has come, and who gets which place, group and part of a round."""

import json
import re
import secrets
import sqlite3
import time
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from qoe_cli.collection import status
from qoe_cli.collection.design import Design
from qoe_cli.collection.links import Link
from qoe_cli.collection.status import Person
from qoe_cli.collection.texts import RefusedError
from qoe_cli.data.log.pseudonyms import pseudonym
from qoe_cli.data.log.writing import erase

# For so long does a silent participant hold a place, after and before their first answer. They may still finish later.
PLACE_SECONDS, STARTING_SECONDS = 30 * 60, 5 * 60
# The names that qoe ask gives the parts of a round when it is told only how many there are.
NUMBERED_PART = re.compile(r"p[1-9]\d*")
ANSWERED_IN_ROUNDS = """SELECT name, items FROM answers JOIN questions ON question = questions.id
    JOIN people ON person = people.id WHERE kind != 'practice' AND list IS NOT NULL ORDER BY answers.id"""


class Roster:
    """It mirrors the log's table of people, and writes each change there."""

    def __init__(self, design: Design, log: sqlite3.Connection) -> None:
        self.design, self.log, self.settings = design, log, design.settings
        self.people = {person.name: person for person in status.people(log)}
        self.groups = {design.code("group", group): group for group in self.settings.groups}
        answered = defaultdict(list)
        for name, items in log.execute(ANSWERED_IN_ROUNDS):
            answered[name].append(json.loads(items))
        # The others were in an earlier round, or in a group that is gone, and must join again.
        self.enrolled = {name for name, person in self.people.items() if self._goes_on(person, answered[name])}

    def total(self, person: Person) -> int:
        if person.finished_at:
            return person.done
        return len(self.design.lists.get(person.list or "", ())) or self.settings.trials

    def obstacle(self, link: Link) -> str | None:
        """Why this visitor cannot join: `invited_only` or `full`. A recruiting site counts its own places."""
        is_pseudonym = self.log.execute("SELECT 1 FROM people WHERE pseudonym = ?1 AND name != ?1", (link.name,))
        # A pseudonym is printed in reports, so it is no key to that person's part.
        if is_pseudonym.fetchone() or link.group_code not in (None, *self.groups):
            raise RefusedError(400, "wrong_link")
        if self._own_part(link.name):
            return None
        if self.design.lists and not self._open_parts():
            return "invited_only"
        if link.is_of_a_site:
            return None
        is_full = self.settings.people and len(self._holders()) >= self.settings.people
        # With `people`, the researcher has asked for more participants than the round has parts.
        if self.design.lists and not self.settings.people:
            is_full = set(self._open_parts()) <= {each.list for each in self._holders()}
        return "full" if is_full else None

    def enrol(self, link: Link, browser: str | None) -> Person:
        """A new participant, or an earlier one for this round."""
        name, now = link.name or f"p{secrets.token_hex(8)}", time.time()
        part = self._own_part(name) or self._emptiest("list", self._open_parts())
        if not (person := self.people.get(name)):
            known_as = pseudonym(self.log, name, link.names_a_sites_id, now)
            added = self.log.execute(
                "INSERT INTO people (at, name, pseudonym, origin) VALUES (?, ?, ?, '{}')", (now, name, known_as)
            )
            person = Person(added.lastrowid or 0, now, name, known_as)
        # Somebody's answers all count for one group.
        group = person.group
        if not person.answered:
            group = self.groups.get(link.group_code or "") or self._emptiest("group", list(self.groups.values()))
        self.enrolled.add(name)
        if person.finished_at:
            # They may not have been paid for it yet.
            finish = (person.id, person.finished_at, person.origin)
            self.log.execute("INSERT INTO earlier_rounds (person, finished_at, origin) VALUES (?, ?, ?)", finish)
        return self.change(
            replace(person, seen_at=now),
            group=group,
            list=part,
            origin=json.dumps(link.origin),
            browser=person.browser or browser,
            round=self.design.round,
            earlier=person.answered,
            finished_at=None,
        )

    def change(self, person: Person, **columns: Any) -> Person:
        assignments = ", ".join(f'"{column}" = ?' for column in columns)
        self.log.execute(f"UPDATE people SET {assignments} WHERE id = ?", (*columns.values(), person.id))
        self.people[person.name] = replace(person, **columns)
        return self.people[person.name]

    def remove(self, person: Person) -> None:
        erase(self.log, person.id)
        self.enrolled.discard(self.people.pop(person.name).name)

    def _goes_on(self, person: Person, answered: list[list[str]]) -> bool:
        if person.round != self.design.round:
            return False
        if not person.answered and person.group and person.group not in self.settings.groups:
            return False
        if not self.design.lists:
            return True
        # The next round may have been written over the file of the last.
        part, given = self.design.lists.get(person.list or "", []), answered[person.earlier :]
        return bool(part) and all(asked.items == items for asked, items in zip(part, given, strict=False))

    def _own_part(self, name: str | None) -> str | None:
        """A round that was chosen from a run names people by their pseudonyms."""
        known_as = self.people[name].pseudonym if name in self.people else None
        return next((each for each in (known_as, name) if each in self.design.lists), None)

    def _open_parts(self) -> list[str]:
        """Those that are nobody's own."""
        numbered = [part for part in self.design.lists if NUMBERED_PART.fullmatch(part)]
        known = {each.pseudonym for each in self.people.values()} if numbered else set()
        return [part for part in numbered if part not in known]

    def _holders(self) -> list[Person]:
        """Those who have finished this round, or are at work on it."""
        now, people = time.time(), map(self.people.__getitem__, self.enrolled)
        return [
            each
            for each in people
            if each.finished_at or now - each.seen_at < (PLACE_SECONDS if each.done else STARTING_SECONDS)
        ]

    def _emptiest(self, which: str, choices: list[str]) -> str | None:
        if not choices:
            return None
        counts = Counter(getattr(each, which) for each in self._holders())
        return min(choices, key=lambda each: (counts[each], secrets.randbits(32)))
