"""The columns that got no role, and what they may have been for."""

import re
from collections import defaultdict

from qoe_cli.catalog.keys import advice
from qoe_cli.data.files.roles.sheet import Sheet
from qoe_cli.data.files.roles.table import FEW_VALUES, Table
from qoe_cli.data.judgments import Notice
from qoe_cli.support.errors import listing

PRACTICE = re.compile(r"(practi[cs]e|warm.?up|demo|tutorial|familiari[sz]ation)([\W_]*(trials?|block|\d+))?", re.I)
SIDE = re.compile(r"(is|stim\w*)?[\W_]*(sides?|swap(ped)?|flip(ped)?|reversed?|counterbalanced?)[\W_]*(order)?", re.I)


def unused_columns(tables: dict[str, Table], sheet: Sheet, answers_by_side: bool) -> dict[str, list[str]]:
    """Those with a few distinct values, as one of conditions has. `sheet` gets the notes and warnings about them."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    many = set()
    for table in tables.values():
        for title, few in table.unused.items():
            values[title] |= dict.fromkeys(few or [])
            many |= set() if few else {title}
    most = min(FEW_VALUES, len(sheet.cells) / 2)
    unused = {
        title: list(each) for title, each in values.items() if title not in many and 1 < len(each.keys() - {""}) <= most
    }
    if unused and "subject" in sheet:
        people = set(sheet.cells["subject"].unique())
        unused = {title: each for title, each in unused.items() if set(each) != people or len(people) < 3}
    if unused:
        sheet.notes.append(
            Notice(
                f"Did not use {listing(map(repr, unused))}, whose values qoe check lists. "
                "To give one a role, write for example dataset.columns.group=COLUMN"
            )
        )
    for title in [*unused, *sorted(many)]:
        own = [value for value in unused.get(title, []) if value]
        if practice := [value for value in own if PRACTICE.fullmatch(value)]:
            keep = advice("dataset.where", {title: [value for value in own if value not in practice]})
            sheet.warnings.append(
                f"The rows where '{title}' is {listing(map(repr, practice))} are fitted too. Leave them out with {keep}"
            )
        if SIDE.fullmatch(title) and len(own) == 2 and answers_by_side and "side" not in sheet:
            sheet.warnings.append(
                f"If '{title}' says which option stood on which side, half of the answers are reversed. "
                f"Then add {advice('dataset.columns.side', title)}"
            )
    return unused
