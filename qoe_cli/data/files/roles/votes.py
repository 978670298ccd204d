"""Columns that count votes."""

import re

import numpy as np

from qoe_cli.data.files.names.spelling import GROUPED, INTEGER, groups_thousands, tidy_ids
from qoe_cli.data.files.roles.sheet import Sheet

MOST_VOTES = 1_000_000
NO_COUNT = -(MOST_VOTES + 1)
BY_OPTION = ("votes_a", "votes_b", "votes_c")


def read_votes(sheet: Sheet) -> np.ndarray:
    """For each row, the votes for each of its options in turn. Where it has one answer, there is one column."""
    roles = [role for role in (*BY_OPTION, "total", "signed_votes") if role in sheet]
    roles = roles or [role for role in ("votes",) if role in sheet]
    if not roles:
        return np.ones((len(sheet.cells), 1), np.int32)
    sheet.notes.append(f"Counted the votes in {' and '.join(repr(sheet.titles[role]) for role in roles)}.")
    counts = {role: _counts(sheet, role) for role in roles}

    if "signed_votes" in counts:
        votes = np.column_stack([counts["signed_votes"], -counts["signed_votes"]]).clip(0)
    elif "total" in counts:
        given, rest = counts[roles[0]], counts["total"] - counts[roles[0]]
        sheet.reject(rest < 0, lambda _: f"'{sheet.titles[roles[0]]}' is more than '{sheet.titles['total']}'")
        votes = np.column_stack([given, rest] if roles[0] == "votes_a" else [rest, given])
    else:
        votes = np.column_stack(list(counts.values()))
    sheet.set_aside(~votes.any(axis=1), "row", " without votes")
    return votes


def _counts(sheet: Sheet, role: str) -> np.ndarray:
    title, cells = sheet.titles[role], sheet.cells[role]
    has_thousands = groups_thousands(cells.unique())
    if not has_thousands:
        # numpy.savetxt writes 1 as 1.000, but nothing tells the 1,000 of a German from that of an American.
        unclear = sheet.convert(role, lambda text: bool(GROUPED.fullmatch(text)) and "," in text, bool)
        sheet.reject(unclear, lambda row: f"'{title}' is '{cells[row]}', whose comma may mark thousands or decimals")

    def count(text: str) -> int:
        whole = re.sub(r"[^-\d]", "", text) if has_thousands and GROUPED.fullmatch(text) else tidy_ids({text})[text]
        return int(whole) if INTEGER.fullmatch(whole) and abs(int(whole)) <= MOST_VOTES else NO_COUNT

    counts = sheet.convert(role, count, np.int32)
    is_wrong = counts == NO_COUNT if role == "signed_votes" else counts < 0
    sheet.reject(is_wrong, lambda row: f"'{title}' is '{cells[row]}', not a count of votes up to {MOST_VOTES:,}")
    return counts
