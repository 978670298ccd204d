"""The participants whom an analyst should look at. The terminal, the warnings and the table all take them from here."""

from typing import NamedTuple

import pandas as pd

from qoe_cli.catalog.keys import advice
from qoe_cli.results.run import StoredRun
from qoe_cli.support.errors import counted, listing

# Somebody who fails this many catch trials, and this share of theirs, is named.
FAILED_CATCH_TRIALS, FAILED_SHARE = 2, 0.15
MANY_GUESSES = 0.4


class Problem(NamedTuple):
    names: list[str]
    in_short: str  # for a line of the terminal, or a cell of the table
    sentence: str
    is_left_out: bool = False


def problems(run: StoredRun) -> list[Problem]:
    people = run.tables.get("participants")
    if people is None:
        return []
    total, found = people.participant.nunique(), []
    is_left_out = people.get("is_left_out", pd.Series(False, people.index))

    def add(rows: pd.Series, in_short: str, meaning: str, detail: pd.Series | None = None) -> None:
        own = people[rows].drop_duplicates("participant")
        if len(own):
            names = listing(own.participant if detail is None else own.participant + " (" + detail[own.index] + ")", 20)
            sentence = (
                f"{in_short.capitalize()}, {meaning}: {names}. That is {len(own)} of {counted(total, 'participant')}."
            )
            found.append(Problem(list(own.participant), in_short, sentence))

    if "verdict" not in people:
        add(people.stands_out, "standing out", "with an error far above the others'")
        return found
    meaning = "which suggests guessing" if run.row["is_screened"] else "whether by guessing or by following another map"
    add(people.verdict == "chance", "no better than chance", meaning)
    add(people.verdict == "constant", "giving one value throughout", "which says nothing of the items")
    add((people.verdict == "reversed") & ~is_left_out, "answering in reverse", "as if the task had been misread")
    failed = (people.catch_trials * (1 - people.catch_accuracy.fillna(1))).round().astype(int)
    add(
        (failed >= FAILED_CATCH_TRIALS) & (failed >= FAILED_SHARE * people.catch_trials),
        f"failing {FAILED_SHARE:.0%} or more of the catch trials",
        "which have an obvious answer",
        failed.astype(str) + " of " + people.catch_trials.astype(str),
    )
    # Somebody with a map of their own only seems to guess.
    add(
        (people.lapse >= MANY_GUESSES) & people.verdict.isin(["", "worse"]),
        f"guessing {MANY_GUESSES:.0%} or more of the time",
        "by the fit's estimate",
        people.lapse.map("{:.0%}".format),
    )
    add(is_left_out, "answering in reverse, so left out of the map", "which they would have bent")
    return found[:-1] + [each._replace(is_left_out=bool(is_left_out.any())) for each in found[-1:]]


def how_to_exclude(run: StoredRun) -> list[str]:
    """With those who were excluded by name already, since the new list takes the place of that one."""
    names = [name for each in problems(run) if not each.is_left_out for name in each.names]
    everybody = list(dict.fromkeys([*map(str, run.config.get("dataset.exclude") or []), *names]))
    if not names:
        return []
    return [
        "The answers of the participants who are named above are still in the analysis. To leave them all out, add "
        + advice("dataset.exclude", everybody)
    ]
