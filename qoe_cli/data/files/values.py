"""From roles to the rows of a block: values of pairs, piles or positions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qoe_cli.data.blocks.arrangements import arrangements
from qoe_cli.data.blocks.base import numbered
from qoe_cli.data.blocks.confusions import confusions
from qoe_cli.data.blocks.continuous import continuous
from qoe_cli.data.blocks.ratings import MOST_POINTS, ratings
from qoe_cli.data.blocks.rows import ItemRows, PairRows
from qoe_cli.data.blocks.sortings import sortings
from qoe_cli.data.files import direction
from qoe_cli.data.files.aliases import with_aliases_merged
from qoe_cli.data.files.header import Table
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.sheet import EMPTY, MISSING, Sheet
from qoe_cli.data.files.spelling import as_code, as_numbers, missing_codes, one_spelling_each
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, listing

# A catch trial is right if its rating is in this share of the range at the alike end.
NEAR_THE_END = 0.25
LABELLED = r"^(-?\d+)\s*[-\u2013=:(]\s*[^\W\d]\D*$|^\D+\((-?\d+)\)$"
# If more of the values are words, those are points of the scale and no slips.
MOST_STRAY_WORDS = 0.05

# From the items' names, each kept row's items, and its member and participant: the block, and each row's source.
Builder = Callable[[list[str], np.ndarray, np.ndarray, np.ndarray], tuple[Judgments, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Valued:
    """The counterpart of `Questions`. `rows` has each row's items."""

    rows: np.ndarray
    vocabulary: list[str]
    words: dict[str, np.ndarray]
    build: Builder
    catch_scores: np.ndarray | None = None


def holds_values(table: Table) -> bool:
    return "item1" in table.titles or "item" in table.titles


def one_value_per_row(table: Table) -> Table:
    """Several columns of values are people if each has a heading of its own, and otherwise just further ratings."""
    columns = [name for name in table.cells if name.startswith("value.")]
    if not columns:
        return table
    headings = [table.titles.get(name, "") for name in columns]
    are_people = all(headings) and len(set(headings)) == len(headings) and "subject" not in table.cells
    limits.enforce(len(table.cells) * len(columns), limits.VALUES, "values")
    shared = table.cells.drop(columns=columns)
    frames = [
        shared.assign(value=table.cells[name], **({"subject": heading} if are_people else {}))
        for name, heading in zip(columns, headings, strict=True)
    ]
    cells = pd.concat(frames)
    return replace(table, cells=cells[(cells.value != "").to_numpy()], has_a_line_per_sitting=False)


def read_values(sheet: Sheet, table: Table, reading: Reading, is_only_kind: bool) -> Valued:
    limits.enforce(len(sheet.cells), limits.VALUES, "values")
    roles = ["item1", "item2"] if "item1" in sheet else ["item"]
    words, vocabulary = sheet.words(roles, [])
    words = with_aliases_merged(sheet, words, vocabulary, [roles])
    rows = np.hstack([words[role] for role in roles])
    sheet.set_aside((rows == EMPTY).all(axis=1), "row", " without an item")
    for role in roles:
        sheet.reject(words[role][:, 0] == EMPTY, lambda _, role=role: f"'{sheet.titles[role]}' is empty")  # type: ignore[misc]
    if "item1" in sheet:
        return Valued(rows, vocabulary, words, *_of_pairs(sheet, rows, table, reading, is_only_kind))

    if "pile" in sheet:
        sheet.set_aside(sheet.cells["pile"].isin(MISSING).to_numpy(), "item", " in no pile")
        place = pd.factorize(one_spelling_each(sheet.cells["pile"].map(as_code)))[0]
    else:
        place = np.column_stack([_numbers(sheet, role, "item", " without a position") for role in "xy"])

    def build(
        names: list[str], items: np.ndarray, member: np.ndarray, subject: np.ndarray
    ) -> tuple[Judgments, np.ndarray]:
        screen = _screens(sheet, member, items[:, 0], names, "trial" in (reading.columns or ()))
        # Two items on a screen say nothing, whatever their distance.
        rows = np.flatnonzero(np.bincount(screen)[screen] > 2)
        if not len(rows):
            raise InputError("No sorting or arrangement has more than two items. Check the columns.")
        placed = ItemRows(names, items[rows, 0], numbered(screen[rows]), subject[rows])
        data, first = (sortings if "pile" in sheet else arrangements)(placed, place[sheet.kept][rows])
        return data, rows[first]

    return Valued(rows, vocabulary, words, build)


def _of_pairs(
    sheet: Sheet, rows: np.ndarray, table: Table, reading: Reading, is_only_kind: bool
) -> tuple[Builder, np.ndarray | None]:
    is_same, title = rows[:, 0] == rows[:, 1], sheet.titles.get("value", "")
    if "value" not in sheet and reading.values != "confusion":
        raise InputError(
            "Two items need a column with the role value. If each row is a trial, add dataset.values=confusion"
        )
    value = _numbers(sheet, "value", "pair", " without a value", reading.answer) if title else np.ones(len(rows))
    is_matrix = table.layout.name == "matrix"
    for code in (
        [] if reading.values == "confusion" and (is_matrix or is_only_kind) else missing_codes(value[sheet.kept])
    ):
        sheet.set_aside(value == code, "pair", f" with {code}, which marks a missing value")
    own = value[is_same & (rows[:, 0] != EMPTY) & (not is_matrix)]
    by_catch = direction.by_same_items(own, value[~is_same & sheet.kept])
    typed = None if reading.values == "confusion" and title and not (is_matrix or is_only_kind) else reading.values
    if typed != reading.values and table.high_means_alike is by_catch is None:
        raise InputError(
            f"dataset.values is needed for the confusions, so rename '{title}' to similarity or dissimilarity."
        )
    meaning = direction.meaning(typed, table.high_means_alike, by_catch, title, is_only_kind)
    plural = "confusions" if meaning == "confusion" else f"{meaning.removesuffix('y')}ies"
    sheet.notes.append(Notice(f"Took the values of {title or 'the rows'} as {plural}."))
    scores = None
    if meaning != "confusion":
        sheet.set_aside(is_same, "catch trial", ", where an item is paired with itself")
        ends = (np.min(value[sheet.kept], initial=np.inf), np.max(value[sheet.kept], initial=-np.inf))
        from_end = ends[1] - value if meaning == "similarity" else value - ends[0]
        scores = np.where(is_same & np.isfinite(value), from_end <= NEAR_THE_END * (ends[1] - ends[0]), np.nan)

    def build(names: list[str], items: np.ndarray, member: np.ndarray, _: np.ndarray) -> tuple[Judgments, np.ndarray]:
        pairs, kept = PairRows(names, items[:, 0], items[:, 1], member), value[sheet.kept]
        if meaning == "confusion":
            return confusions(pairs, kept)
        if (n_points := len(np.unique(kept))) == 1:
            raise InputError(f"Every value in {title} is {kept[0]:g}, so they say nothing of the items.")
        are_ratings = n_points <= min(MOST_POINTS, len(kept) / 3)
        return (ratings if are_ratings else continuous)(pairs, kept, meaning == "similarity"), np.arange(len(kept))

    return build, scores


def _numbers(sheet: Sheet, role: str, noun: str, detail: str, words: object = None) -> np.ndarray:
    """`words` may list those of a rating scale, from its lowest point to its highest."""
    cells = sheet.cells[role]
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(float)
    if isinstance(words, list):
        points = {as_code(str(word)): point for point, word in enumerate(words, 1)}
        numbers = sheet.convert(role, lambda text: points.get(as_code(text), np.nan), float)
    else:
        numbers = as_numbers(cells)
        if role == "value" and np.isnan(numbers).any():
            # A survey labels the ends of its scale, as in "7 - very similar".
            numbers = np.where(
                np.isnan(numbers), as_numbers(cells.str.extract(LABELLED).bfill(axis=1)[0].fillna("")), numbers
            )
    sheet.set_aside(cells.isin(MISSING).to_numpy(), noun, detail)
    if role == "value" and np.isnan(numbers[sheet.kept]).sum() > max(2, MOST_STRAY_WORDS * sheet.kept.sum()):
        raise InputError(
            f"'{sheet.titles[role]}' holds {listing(cells[sheet.kept].unique(), 12)}, which are not all numbers. "
            "If they are the points of a scale, list them from the lowest to the highest in dataset.answer"
        )
    sheet.reject(~np.isfinite(numbers), lambda row: f"'{sheet.titles[role]}' is '{cells[row]}', not a number")
    return numbers


def _screens(sheet: Sheet, member: np.ndarray, item: np.ndarray, names: list[str], is_typed: bool) -> np.ndarray:
    """A number for each kept row's sorting or arrangement. A column of trials may only count the items placed."""
    screen = numbered(sheet.file[sheet.kept], member)
    if "trial" in sheet:
        trial = pd.factorize(sheet.cells["trial"][sheet.kept])[0]
        screen = numbered(screen, trial) if is_typed or (np.diff(trial) == 0).mean() > 0.5 else screen
    is_repeat = pd.Series(numbered(screen, item)).duplicated().to_numpy()
    if is_repeat.any():
        row = int(is_repeat.argmax())
        raise InputError(
            f"{sheet.where(int(np.flatnonzero(sheet.kept)[row]))}: '{names[item[row]]}' is placed a second time. Name "
            "the column that tells one sorting or screen from the next: dataset.columns.trial=COLUMN"
        )
    return screen
