"""From roles to the rows of a block: values of pairs, piles or positions."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.arrays import Array
from qoe_cli.data.blocks.arrangements import arrangements
from qoe_cli.data.blocks.base import numbered, pair_numbers
from qoe_cli.data.blocks.confusions import confusions
from qoe_cli.data.blocks.continuous import continuous
from qoe_cli.data.blocks.ratings import MOST_POINTS, ratings
from qoe_cli.data.blocks.rows import ItemRows, PairRows
from qoe_cli.data.blocks.sortings import sortings
from qoe_cli.data.files import direction, gaps
from qoe_cli.data.files.names.aliases import with_aliases_merged
from qoe_cli.data.files.names.spelling import MISSING, as_code, as_numbers, one_spelling_each
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles.rivals import choose_answer
from qoe_cli.data.files.roles.sheet import EMPTY, Sheet
from qoe_cli.data.files.roles.table import Table
from qoe_cli.data.files.shape.matrices import MARGINS
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, listing

# A catch trial is right if its rating is in this share of the range at the alike end.
NEAR_THE_END = 0.25
# A survey labels the ends of its scale, as in "7 - very similar", and jsPsych writes {"Q0":6}.
LABELLED = r"""^(-?\d+)\s*[-\u2013=:(]\s*[^\W\d]\D*$|^\D+\((-?\d+)\)$|^\{["'][^,]*["']: ?["']?(-?[\d.]+)["']?\}$"""
NO_PILE = re.compile(
    r"(un|not[\W_]*)(sorted|assigned|categori[sz]ed|classified|grouped|placed)\b.*|no[\W_]*pile|none|\W+|-\d+"
)
# Fits run in float32, in which the square of a number past these would be 0 or infinite.
SMALLEST, LARGEST = 1e-12, 1e12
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
    return "item1" in table.titles or "item" in table.cells


def read_values(sheet: Sheet, table: Table, reading: Reading, is_only_kind: bool) -> Valued:
    limits.enforce(len(sheet.cells), limits.VALUES, "values")
    roles = ["item1", "item2"] if "item1" in sheet else ["item"]
    words, vocabulary = sheet.words(roles, [])
    words = with_aliases_merged(sheet, words, vocabulary, [roles])
    rows = np.hstack([words[role] for role in roles])
    sheet.set_aside((rows == EMPTY).all(axis=1), "row", " without an item")
    for role in roles:
        sheet.reject(words[role][:, 0] == EMPTY, lambda _, role=role: f"'{sheet.titles[role]}' is empty")  # type: ignore[misc]
    # A table with a row or a column for each person may end in one for them all.
    for role in {"subject", *["item"] * (not table.has_a_line_per_sitting)}.intersection(sheet.cells):
        is_margin = sheet.convert(role, lambda text: text.casefold() in MARGINS, bool)
        if not is_margin.all():
            sheet.set_aside(is_margin, "cell", " of totals or means")
    if table.layout.takes_first and "x" not in sheet:
        choose_answer(sheet, "value" if "item1" in sheet else "pile", rows, list(table.unused))
    if "item1" in sheet:
        return Valued(rows, vocabulary, words, *_of_pairs(sheet, rows, table, reading, is_only_kind))

    if "pile" in sheet:
        piles = sheet.cells["pile"].map(as_code)
        is_unsorted = piles.map(NO_PILE.fullmatch).notna() & (reading.missing != [])
        sheet.set_aside((sheet.cells["pile"].isin(MISSING) | is_unsorted).to_numpy(), "item", " in no pile")
        _set_aside_gaps(sheet, "pile", as_numbers(piles), reading.missing, "item")
        place = pd.factorize(one_spelling_each(piles))[0]
    else:
        place = np.column_stack([_numbers(sheet, role, "item", " without a position", reading) for role in "xy"])
        sheet.reject((abs(place) > LARGEST).any(axis=1), lambda row: f"its position {place[row]} is on no screen")
        # One coordinate may be a small code by chance, but not both.
        is_by_chance = np.isin(place, gaps.CODES) & (abs(place) < 999) & (place != place[:, ::-1])
        for role, numbers in zip("xy", np.where(is_by_chance, np.nan, place).T, strict=True):
            _set_aside_gaps(sheet, role, numbers, reading.missing, "item")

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
    value = _numbers(sheet, "value", "pair", " without a value", reading) if title else np.ones(len(rows))
    is_matrix = table.layout.name == "matrix"
    if reading.missing or not (reading.values == "confusion" and (is_matrix or is_only_kind)):
        _set_aside_gaps(sheet, "value", value, reading.missing, "pair", ~is_same)
    own = value[is_same & (rows[:, 0] != EMPTY) & ~np.isin(value, sheet.gaps) & (not is_matrix)]
    by_file = table.high_means_alike if is_matrix else table.high_means_alike or direction.by_heading(title)
    by_catch = direction.by_same_items(own, value[~is_same & sheet.kept])
    typed = None if reading.values == "confusion" and title and not (is_matrix or is_only_kind) else reading.values
    if typed != reading.values and by_file is by_catch is None:
        raise InputError(
            f"dataset.values is needed for the confusions, so rename '{title}' to similarity or dissimilarity."
        )
    meaning = direction.meaning(typed, by_file, by_catch, title, is_only_kind)
    scores, plural = None, "confusions"
    if meaning != "confusion":
        sheet.set_aside(is_same, "catch trial", ", where an item is paired with itself")
        value, plural = _in_ordinary_units(sheet, value), f"{meaning.removesuffix('y')}ies"
    if meaning != "confusion" and len(kept := value[sheet.kept]):
        if reading.missing is None and gaps.zeros_stand_apart(kept, pair_numbers(*rows[sheet.kept].T), is_matrix):
            gaps.certain(sheet.gaps, [0], title)
        from_end = kept.max() - value if meaning == "similarity" else value - kept.min()
        scores = np.where(is_same & np.isfinite(value), from_end <= NEAR_THE_END * np.ptp(kept), np.nan)
        plural += f", from {kept.min():g} to {kept.max():g}"
    sheet.notes.append(Notice(f"Took the values of {title or 'the rows'} as {plural}."))

    def build(names: list[str], items: np.ndarray, member: np.ndarray, _: np.ndarray) -> tuple[Judgments, np.ndarray]:
        pairs, kept = PairRows(names, items[:, 0], items[:, 1], member), value[sheet.kept]
        if meaning == "confusion":
            if 0 < len(extra := np.setdiff1d(items[:, 1], items[:, 0])) < len(np.unique(items[:, 1])):
                sheet.warnings.append(
                    f"These responses are never a stimulus: {listing(names[item] for item in extra)}. "
                    "If they mark a missing answer, list them in dataset.missing."
                )
            return confusions(pairs, kept)
        if (n_points := len(np.unique(kept))) == 1:
            raise InputError(f"Every value in {title} is {kept[0]:g}, so they say nothing of the items.")
        are_ratings = n_points <= min(MOST_POINTS, len(kept) / 3)
        return (ratings if are_ratings else continuous)(pairs, kept, meaning == "similarity"), np.arange(len(kept))

    return build, scores


def _set_aside_gaps(
    sheet: Sheet, role: str, numbers: np.ndarray, typed: list | None, noun: str, are_judged: Array = True
) -> None:
    if typed is None:
        sheet.gaps = gaps.certain(*gaps.suspects(numbers[sheet.kept & are_judged]), sheet.titles[role])
    else:
        sheet.gaps = list(gaps.as_typed(typed))
    for code in sheet.gaps:
        sheet.set_aside(numbers == code, noun, f" with {code:g}, which marks a missing value")


def _in_ordinary_units(sheet: Sheet, value: np.ndarray) -> np.ndarray:
    sizes = abs(value[sheet.kept & (value != 0)])
    if len(sizes) and not SMALLEST < (usual := np.median(sizes)) < LARGEST:
        value = value / (unit := 10 ** np.floor(np.log10(usual)))
        sheet.notes.append(Notice(f"The values are given in units of {unit:g}."))
    sheet.reject(abs(value) > LARGEST**1.25, lambda row: f"{value[row]:g} is far larger than the other values")
    return value


def _numbers(sheet: Sheet, role: str, noun: str, detail: str, reading: Reading) -> np.ndarray:
    """`dataset.answer` may list the words of a rating scale, from its lowest point to its highest."""
    cells = sheet.cells[role]
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(float)
    if role == "value" and isinstance(reading.answer, list):
        points = {as_code(str(word)): point for point, word in enumerate(reading.answer, 1)}
        numbers = sheet.convert(role, lambda text: points.get(as_code(text), np.nan), float)
    else:
        numbers = as_numbers(cells)
        if role == "value" and np.isnan(numbers).any():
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
