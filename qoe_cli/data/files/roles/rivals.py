"""Which column is the answer, where a file has others that could be: a model's similarity, or an item's category."""

import numpy as np
import pandas as pd

from qoe_cli.data.files.blame import one_of
from qoe_cli.data.files.names.spelling import MISSING, as_numbers
from qoe_cli.data.files.roles.sheet import Sheet
from qoe_cli.data.judgments import Notice
from qoe_cli.support.errors import InputError, listing

# With fewer questions that two people answered, they may agree on them all by luck.
FEWEST_REPEATS = 20


def choose_answer(sheet: Sheet, role: str, items: np.ndarray, unused: list[str]) -> None:
    """A column that is the same for every person is no answer. Of the others there must be one, in effect."""
    rivals = [name for name in sheet.cells if name == role or name.startswith("rival")]
    person = sheet.cells["subject"][sheet.kept] if "subject" in sheet else pd.Series(0, sheet.cells.index[sheet.kept])
    question = pd.DataFrame(np.sort(items[sheet.kept]), person.index).pipe(lambda rows: rows.groupby([*rows]).ngroup())
    cells = sheet.cells.loc[sheet.kept, rivals].pipe(lambda texts: texts.mask(texts.isin(MISSING)))
    if role == "value" and len(rivals) > 1:
        numbers = cells.fillna("").apply(as_numbers)
        cells = numbers.dropna(axis=1, how="all") if numbers[role].notna().any() else cells

    answers = list(cells)
    # A matrix in long form has each pair twice. Without participants, any further rows may be other people's.
    n_people = (
        person.groupby(question).nunique() if "subject" in sheet else (question.value_counts() - 1) * bool(unused)
    )
    if (n_people - 1).clip(0).sum() >= FEWEST_REPEATS and cells[role].notna().any():
        answers = [name for name in cells if cells[name].groupby(question).nunique().max() > 1]
    answers = [name for name in answers if name == answers[0] or not _say_the_same(cells[[answers[0], name]], person)]
    if len(answers) != 1:
        titles = [sheet.titles[name] for name in answers]
        cause = f"The columns {listing(map(repr, titles))} could each hold the answers"
        if not answers:
            cause = f"'{sheet.titles[role]}' is the same for every person, as a column of the design would be"
            titles = [*filter(None, [sheet.titles.get("group")]), *unused, sheet.titles[role]]
        shown = {each: sheet.titles[each] for each in ("item1", "item2", "item") if each in sheet}
        raise InputError(f"{cause}. Name the answers:{one_of('columns', (shown | {role: each} for each in titles))}")
    if len(rivals) > 1:
        others = listing(repr(sheet.titles[name]) for name in rivals if name not in answers)
        sheet.notes.append(Notice(f"Took the answers from '{sheet.titles[answers[0]]}', and did not use {others}."))
    sheet.cells[role], sheet.titles[role] = sheet.cells[answers[0]], sheet.titles[answers[0]]


def _say_the_same(two: pd.DataFrame, person: pd.Series) -> bool:
    """As a rating and its z-score do, or a pile's number and its name."""
    if all(kind.kind == "f" for kind in two.dtypes):
        return two.groupby(person).rank().corr().iloc[0, 1] > 0.999
    both, *each = (len(two[names].assign(person=person).drop_duplicates()) for names in ([*two], *([x] for x in two)))
    return both == max(each)
