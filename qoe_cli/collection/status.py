"""How far a study has come, so that the researcher can see when to stop."""

import json
import sqlite3
from bisect import bisect_right
from dataclasses import dataclass, replace

from qoe_cli.support.errors import counted

PEOPLE = """SELECT people.id, name, "group", list,
        COUNT(answers.id) FILTER (WHERE kind = 'practice'), COUNT(answers.id) FILTER (WHERE kind != 'practice'),
        COALESCE(MAX(answers.at), people.at)
    FROM people LEFT JOIN questions ON person = people.id LEFT JOIN answers ON question = questions.id
    GROUP BY people.id"""
LENGTHS = """SELECT at, json_extract(design, '$.settings.trials'), json_extract(design, '$.list_lengths')
    FROM designs ORDER BY id"""
LATEST_ERROR = "SELECT n_answers, dim, test_error FROM refits WHERE test_error IS NOT NULL ORDER BY id DESC LIMIT 1"


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    group: str | None
    list: str | None  # whose questions of a round they get
    practised: int = 0
    answered: int = 0
    seen_at: float = 0.0
    had_finished: bool = False  # when the log was read


def people(log: sqlite3.Connection) -> list[Person]:
    """Whoever has reached the end stays finished, even if the study has been made longer since."""
    starts, trials, lists = zip(*log.execute(LENGTHS), strict=True)
    lengths, found = list(zip(trials, map(json.loads, lists), strict=True)), []
    for person in (Person(*row) for row in log.execute(PEOPLE)):
        since = lengths[max(bisect_right(starts, person.seen_at) - 1, 0) :]
        fewest = min(by_list.get(person.list, usual) for usual, by_list in since)
        found.append(replace(person, had_finished=person.answered >= fewest))
    return found


def in_words(log: sqlite3.Connection) -> str:
    answering = [person for person in people(log) if person.answered]
    total, finished = sum(each.answered for each in answering), sum(each.had_finished for each in answering)
    sentences = [f"{counted(total, 'answer')} from {counted(len(answering), 'participant')}, {finished:,} finished."]
    n_catch, accuracy = log.execute("SELECT COUNT(is_right), AVG(is_right) FROM answers").fetchone()
    if n_catch:
        sentences.append(f"Catch accuracy is {accuracy:.0%} on {counted(n_catch, 'trial')}.")
    if refit := log.execute(LATEST_ERROR).fetchone():
        n_answers, dim, error = refit
        where = f"in {counted(dim, 'dimension')}" if dim else "with no structure found"
        sentences.append(f"After {n_answers:,} answers, the held-out error was {error:.1%} {where} (chance is 50%).")
    return " ".join(sentences)
