"""How far a study has come, and what has gone wrong in participants' browsers."""

import json
import sqlite3
from dataclasses import dataclass, replace

from qoe_cli.collection.links import NAMED_BY_SITES
from qoe_cli.support.errors import counted, listing

PEOPLE = """SELECT people.id, people.at, name, pseudonym, "group", list, origin, browser, round, earlier, finished_at,
        questionnaire, COUNT(answers.id) FILTER (WHERE kind = 'practice'),
        COUNT(answers.id) FILTER (WHERE kind != 'practice'), COALESCE(MAX(answers.at), people.at)
    FROM people LEFT JOIN questions ON person = people.id LEFT JOIN answers ON question = questions.id
    GROUP BY people.id"""
LATEST_ERROR = "SELECT n_answers, dim, test_error FROM refits WHERE test_error IS NOT NULL ORDER BY id DESC LIMIT 1"
FAULTS = {
    "unplayable": "could not be shown or played in the browsers of {people}. H.264 video and MP3 play everywhere.",
    "stalled": "kept {people} waiting. Check that the files are in place, and make large ones smaller.",
}


@dataclass(frozen=True)
class Person:
    id: int
    at: float
    name: str  # the id in their link
    pseudonym: str
    group: str | None = None
    list: str | None = None  # whose questions of a round they get
    origin: str = "{}"
    browser: str | None = None  # a random key of the browser in which they joined
    round: str = ""
    earlier: int = 0  # their answers in earlier rounds
    finished_at: float | None = None
    questionnaire: str | None = None
    practised: int = 0
    answered: int = 0
    seen_at: float = 0.0

    @property
    def done(self) -> int:
        return self.answered - self.earlier

    @property
    def site_ids(self) -> set[str]:
        """A link may have one beside a lab's own code."""
        return {value for key, value in json.loads(self.origin).items() if key in NAMED_BY_SITES}

    def after(self, kind: str) -> "Person":
        """Once they have answered a question of this kind."""
        is_practice = kind == "practice"
        return replace(self, practised=self.practised + is_practice, answered=self.answered + (not is_practice))


def people(log: sqlite3.Connection) -> list[Person]:
    return [Person(*row) for row in log.execute(PEOPLE)]


def in_words(log: sqlite3.Connection) -> str:
    answering = [person for person in people(log) if person.answered]
    sentences = [f"{_progress(answering)}."]
    for group in sorted({person.group for person in answering if person.group}):
        sentences.append(f"The group {group} has {_progress([each for each in answering if each.group == group])}.")
    [[n_withdrawn]] = log.execute("SELECT count FROM counts WHERE name = 'withdrawals'")
    if n_withdrawn:
        sentences.append(f"{counted(n_withdrawn, 'participant')} withdrew.")
    n_catch, accuracy = log.execute("SELECT COUNT(is_right), AVG(is_right) FROM answers").fetchone()
    if n_catch:
        sentences.append(f"Catch accuracy is {accuracy:.0%} on {counted(n_catch, 'trial')}.")
    if refit := log.execute(LATEST_ERROR).fetchone():
        n_answers, dim, error = refit
        where = f"in {counted(dim, 'dimension')}" if dim else "with no structure found"
        sentences.append(f"After {n_answers:,} answers, the held-out error was {error:.1%} {where} (chance is 50%).")
    return " ".join(sentences)


def faults(log: sqlite3.Connection) -> list[str]:
    sentences = []
    for fault, what in FAULTS.items():
        if rows := log.execute("SELECT item, person FROM faults WHERE fault = ?", (fault,)).fetchall():
            items, who = map(set, zip(*rows, strict=True))
            sentences.append(f"{listing(sorted(items))} {what.format(people=counted(len(who), 'participant'))}")
    return [f"The stimuli of {each}" for each in sentences]


def _progress(answering: list[Person]) -> str:
    total, finished = sum(each.answered for each in answering), sum(bool(each.finished_at) for each in answering)
    return f"{counted(total, 'answer')} from {counted(len(answering), 'participant')}, {finished:,} finished"
