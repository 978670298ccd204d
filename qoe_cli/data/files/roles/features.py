"""What is known of the items from elsewhere: a table of features, or a square matrix of distances."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.data.checks import loosely
from qoe_cli.data.files import gaps
from qoe_cli.data.files.blame import naming
from qoe_cli.data.files.direction import by_matrix
from qoe_cli.data.files.formats.grid import HEAD, Matrix
from qoe_cli.data.files.names.items import natural_order, only_base, read_item_file
from qoe_cli.data.files.names.matching import counterparts, matched, stem
from qoe_cli.data.files.names.spelling import MISSING, as_numbers, one_spelling_each, plain_name, tidy_ids
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.shape.feature_rows import (
    NAME_HEADINGS,
    NO_FEATURES,
    Rows,
    as_condensed,
    is_embedding,
    plain_numbers,
    read_rows,
)
from qoe_cli.data.files.shape.header import counts_from
from qoe_cli.data.files.shape.matrices import NEARLY_SYMMETRIC, aligned, as_on_the_left, asymmetry, given
from qoe_cli.support.errors import InputError, counted, listing
from qoe_cli.support.paths import user_path

MOST_CATEGORIES = 100
# A column with this share of numbers is numeric, and its other cells are gaps.
NUMERIC_SHARE = 0.7
# Beside more numbered columns than this, a column of text only describes the rows.
FEWEST_UNITS = 20


class Described(NamedTuple):
    """A file's rows in the order of a run's items. The row of an item that the file lacks is empty."""

    table: pd.DataFrame  # features by item, or distances between items
    is_matrix: bool
    notes: list[str]


def read_features(
    source: Any, items: list[str], reading: Reading, is_similarity: bool = False, listed: list[str] | None = None
) -> Described:
    """From a path, a table or an array. Rows without names are in the order of `reading.item_file`, or of `listed`."""
    where = source if isinstance(source, Path) else "features"
    rows = read_rows(source, reading, partial(_column_of_items, items=items))
    if rows.names is None:
        # A table that somebody typed could be in any order.
        is_typed = rows.has_headings and not is_embedding(_only_features(rows.table).columns)
        listed = _listed(reading) or (None if is_typed and not all(map(str.isdecimal, listed or "")) else listed)
        with naming(str(where)):
            rows = _in_order(as_condensed(rows, len(listed or items)), items, listed, reading.first_id)
    names = _distinct(rows, where)
    table, top = rows.table.set_axis(names), list(names if rows.is_matrix else rows.table.columns)
    matrix = None
    if as_on_the_left(list(names), top) or rows.is_matrix:
        with naming(str(where)):
            numbers = table.apply(_as_numbers)
            matrix = aligned(Matrix(numbers.to_numpy(float), list(names), top=top), is_strict=False)
        # pandas numbers both the rows and the columns of an embedding.
        is_numbered = not rows.is_matrix and counts_from(top, 0, 1)
        matrix = (
            None if is_numbered and asymmetry(matrix.numbers, given(matrix.numbers)[0]) > NEARLY_SYMMETRIC else matrix
        )

    found, notes = matched(items, matrix.names if matrix else list(names))
    if matrix:
        distances, more = _as_distances(matrix, is_similarity, where)
        table = distances.reindex(index=found, columns=found).set_axis(items, axis=1)
    else:
        table, more = _typed(_only_features(table).reindex(found).set_axis(items))
        if table.empty:
            raise InputError(f"{where} has no column of numbers or categories that varies. {' '.join(more)}".strip())
        more += _about_gaps(table[[name is not None for name in found]])
    return Described(table.set_axis(items), bool(matrix), [*rows.notes, *notes, *more])


def read_new_features(
    source: Any, known: pd.DataFrame, reading: Reading, listed: list[str] | None
) -> tuple[pd.DataFrame, list[str]]:
    """Further items' rows, with the columns and the types of `known`. `listed` is the order of its own array."""
    where = source if isinstance(source, Path) else "features"
    typed = _listed(reading)
    rows = read_rows(source, reading, partial(_column_of_new_names, features=known.columns, are_listed=bool(typed)))
    table, notes = _only_features(rows.table), list(rows.notes)
    if not rows.has_headings and table.shape == (known.shape[1], 1) != (1, 1):
        table = pd.DataFrame(table.to_numpy().T).add_prefix("x")  # one item's vector
    are_numbered = is_embedding(table.columns) and is_embedding(known.columns)
    is_renamed = are_numbered and _prefix(table.columns) != _prefix(known.columns)
    if (not rows.has_headings or is_renamed or (are_numbered and known.shape[1] > FEWEST_UNITS)) and (
        table.shape[1] != known.shape[1] or any(kind.kind != "f" for kind in known.dtypes)
    ):
        raise InputError(
            f"{where} has {counted(table.shape[1], 'column')} that only their order tells apart, and the run has "
            f"{counted(known.shape[1], 'feature')}: {listing(known.columns, 5)}."
        )
    if is_renamed and rows.has_headings:
        table = table[sorted(table, key=natural_order)].set_axis(sorted(known, key=natural_order), axis=1)
    elif not rows.has_headings:
        table = table.set_axis(known.columns, axis=1)
    titles = counterparts(list(known.columns), list(table.columns))
    if lacking := [ours for ours, theirs in zip(known.columns, titles, strict=True) if theirs is None]:
        raise InputError(f"{where} lacks these features of the run: {listing(lacking)}.")
    if spare := list(table.columns[~table.columns.isin(titles)]):
        notes.append(f"The run was fitted without these columns, so they were not used: {listing(spare)}.")
    table = table[titles].set_axis(known.columns, axis=1)
    if (numbers := plain_numbers(table)) is None:
        numbers = pd.DataFrame({title: _like(table[title], known[title]) for title in known})
    rows = replace(rows, names=rows.names or _names_of_new_rows(numbers, known, typed, listed, where))
    # Beside the run's own items, a code stands out even in a single row.
    numbers = _without_codes(pd.concat([numbers, known], ignore_index=True))[0][: len(numbers)]
    numbers = numbers.set_axis(pd.Index(rows.names or [], dtype="str"))
    if (is_empty := numbers.isna().all(axis=1)).any():
        raise InputError(f"{where}: these items have no feature that can be read: {listing(numbers.index[is_empty])}.")
    return numbers, notes + _about_gaps(numbers)


def read_vectors(path: Path) -> tuple[list[str], np.ndarray]:
    """Each item's name, which is its row's number if it has none, and its row of numbers."""
    rows = read_rows(path, Reading(), partial(_column_of_new_names, features=pd.Index([]), are_listed=False))
    table = _only_features(rows.table)
    numbers = plain_numbers(table)
    if numbers is None:
        numbers = table.apply(_as_numbers)
    names = list(_distinct(rows, path)) or list(map(str, range(len(table))))
    if len(gaps := np.argwhere(~np.isfinite(points := numbers.to_numpy(float)))):
        raise InputError(f"{path}: the vector of {names[gaps[0, 0]]} has no number in '{table.columns[gaps[0, 1]]}'.")
    if rows.is_matrix or not np.ptp(points, axis=0).any():
        raise InputError(
            f"{path} must have a vector for each item. It is a matrix of distances, or all its rows are alike."
        )
    return names, points


def typed_features(cells: pd.DataFrame, role: str = "features") -> tuple[pd.DataFrame, list[str]]:
    """Each column as numbers or as categories, with NaN for gaps. Any other, such as free text, is left out."""
    columns: dict[str, pd.Series] = {}
    notes, unused = [], []
    for place, title in enumerate(cells.columns):
        texts = cells.iloc[:, place].astype("str")
        is_given, numbers = ~texts.isin(MISSING), _as_numbers(texts)
        if numbers.count() >= NUMERIC_SHARE * is_given.sum():
            column, most = numbers, len(texts)
            if len(stray := texts[is_given & numbers.isna()]):
                notes.append(
                    f"In '{title}', {listing(map(repr, stray.unique()), 3)} is no number, and counts as a gap."
                )
        else:
            column = one_spelling_each(texts).where(is_given)
            most = min(is_given.sum() // 2, MOST_CATEGORIES)
        if 1 < column.nunique() <= most:
            columns[f"{title} (column {place + 1})" if title in columns else title] = column
        else:
            unused.append(title)
    if unused:
        notes.append(f"Did not use {listing(map(repr, unused))} as {role}: they are constant, or free text.")
    table, more = _without_codes(pd.DataFrame(columns, cells.index))
    return table, notes + more


def _as_numbers(column: pd.Series) -> pd.Series:
    numbers = column if column.dtype.kind in "biuf" else as_numbers(column.astype("str").fillna(""))
    return pd.Series(numbers, column.index, float).pipe(lambda each: each.where(np.isfinite(each)))


def _without_codes(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A feature has units of its own, so only a code such as -999 is taken for a gap."""
    is_gap = table.isin([code for code in gaps.NINES if code != 99])
    for title in is_gap.columns[is_gap.any()]:
        is_gap[title] &= table[title].isin(gaps.suspects(table[title].to_numpy(float))[0])
    notes = [f"Took a code such as -999 as a gap in {listing(table.columns[is_gap.any()], 5)}."]
    return (table.mask(is_gap), notes) if is_gap.any(axis=None) else (table, [])


def _listed(reading: Reading) -> list[str] | None:
    return [item.name for item in read_item_file(user_path(reading.item_file))[0]] if reading.item_file else None


def _prefix(titles: pd.Index) -> str:
    return str(titles[0]).rstrip("0123456789").casefold()


def _text_columns(table: pd.DataFrame, places: Iterable[int]) -> list[int]:
    """Those of `places` that have a word of their own in most rows."""
    columns = ((place, table.iloc[:, place].astype("str").fillna("")) for place in islice(places, HEAD))
    return [place for place, cells in columns if np.isnan(as_numbers(cells.drop_duplicates())).sum() > len(cells) / 2]


def _column_of_items(table: pd.DataFrame, items: list[str]) -> int | None:
    """The place of the column with the items' names. None if the rows have only their order."""
    known, header = set(map(stem, items)), list(table.columns)

    def count_names(place: int) -> int:
        column = table.iloc[:, place]
        return len(known.intersection(map(stem, tidy_ids(set(column.dropna().astype("str"))).values())))

    # Ratings and ranks are no names, even where the items are numbered, so only the first column may lack a heading.
    headed = [place for place, title in enumerate(header) if plain_name(title) in NAME_HEADINGS and count_names(place)]
    texts = _text_columns(table, dict.fromkeys([len(header) - 1, *range(len(header))]))
    is_distinct = not table.iloc[:, 0].duplicated().any()
    place = max(headed or [*[0] * is_distinct, *texts] or [0], key=count_names)
    if not (headed or place in texts):
        # Row numbers that miss an item may count from the other base.
        are_row_numbers = plain_name(header[0]) in NO_FEATURES and counts_from(
            list(table.iloc[:, 0].astype("str")), 0, 1
        )
        if not texts and (not is_distinct or count_names(0) < (len(known) if are_row_numbers else len(known) / 2)):
            return None
    if not count_names(place):
        raise InputError(
            f"no column holds the names of the run's items, such as {listing(map(repr, items), 3)}. "
            "It needs a header, and a row for each item with its name."
        )
    if stem(header[place]) in known and header[place] not in set(table.iloc[:, place]):
        raise InputError(f"it needs a header row. Its first row is about the item '{header[place]}'.")
    return place


def _column_of_new_names(table: pd.DataFrame, features: pd.Index, are_listed: bool) -> int | None:
    titles = [plain_name(title) for title in table.columns]
    others = [place for place, title in enumerate(counterparts(list(table), list(features))) if title is None]
    headed = [place for heading in NAME_HEADINGS for place in others if titles[place] == heading]
    if not np.isnan(as_numbers(pd.Series(table.columns[1:], dtype="str"))).any() and "." in "".join(table.columns[1:]):
        raise InputError("it needs a header row. Its first row holds numbers.")
    has_index = titles[0] in NO_FEATURES and not (
        are_listed and counts_from(list(table.iloc[:, 0].astype("str")), 0, 1)
    )
    return next(iter(headed or _text_columns(table, others) or [0] * has_index), None)


def _in_order(rows: Rows, items: list[str], listed: list[str] | None, first_id: int | None) -> Rows:
    count, width = rows.table.shape
    if listed is None:
        if not all(map(str.isdecimal, items)):
            raise InputError(
                "its rows have no names. Save the names with them. An array may also follow the order of "
                "dataset.item_file, or of --items."
            )
        base = only_base(list(map(int, items)), count, first_id)
        listed = [str(row + base) for row in range(count)]
    order = f"No column names the items, so the rows were taken in the order {listing(listed, 3)}."
    if count != len(listed) == width and not rows.has_headings:
        rows = replace(rows, table=pd.DataFrame(rows.table.to_numpy().T).add_prefix("x"))
    if len(rows.table) != len(listed):
        raise InputError(f"it has {counted(count, 'row')} without names, and {len(listed):,} items are listed.")
    return replace(rows, names=listed, notes=[*rows.notes, *[order] * rows.has_headings])


def _names_of_new_rows(
    table: pd.DataFrame, known: pd.DataFrame, typed: list[str] | None, listed: list[str] | None, where: object
) -> list[str]:
    """Those that were typed, or the run's own if this is the array that it was fitted with. Otherwise numbers."""
    if typed and len(typed) != len(table):
        raise InputError(
            f"{where} has {counted(len(table), 'row')} without names, and {len(typed):,} items are listed."
        )
    if not typed and listed and len(listed) == len(table):
        shared = known.dropna().index.intersection(listed)
        if np.array_equal(table.set_axis(listed).loc[shared], known.loc[shared]):
            return listed
    return typed or list(map(str, range(len(table))))


def _distinct(rows: Rows, where: object) -> pd.Index:
    if (names := pd.Index(rows.names or [], dtype="str")).duplicated().any():
        raise InputError(f"{where}: '{names[names.duplicated()][0]}' has more than one row. Keep one per item.")
    return names


def _only_features(table: pd.DataFrame) -> pd.DataFrame:
    """Without further names, and without any text beside an embedding's numbered columns."""
    table = table.loc[:, np.array([plain_name(title) not in NO_FEATURES for title in table.columns], bool)]
    is_numbered = table.columns.str.contains(r"\d$")
    if is_numbered.sum() <= FEWEST_UNITS or not is_embedding(table.columns[is_numbered]):
        return table
    others = [_as_numbers(column) for _, column in table.loc[:, ~is_numbered].items()]
    return table.loc[:, is_numbered] if np.isnan(others).all() else table


def _typed(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """An embedding keeps its constant columns, so that another file of it has as many."""
    if (numbers := plain_numbers(table)) is None:
        return typed_features(table.astype("str").fillna(""))
    numbers, codes = _without_codes(numbers)
    is_constant = ~(np.fmax.reduce(numbers.to_numpy()) > np.fmin.reduce(numbers.to_numpy()))
    if is_constant.all():
        return pd.DataFrame(), []
    notes = [f"These columns are constant, so they say nothing: {listing(numbers.columns[is_constant])}."]
    return numbers, codes + notes * bool(is_constant.any())


def _like(column: pd.Series, known: pd.Series) -> pd.Series:
    if known.dtype.kind == "f":
        return _as_numbers(column)
    texts, spellings = column.astype("str").fillna(""), {loosely(value): value for value in known.dropna()}
    return texts.map(lambda text: spellings.get(loosely(text), text)).where(~texts.isin(MISSING))


def _about_gaps(table: pd.DataFrame) -> list[str]:
    is_gap = table.isna()
    if not (count := int(is_gap.to_numpy().sum())):
        return []
    return [
        f"The features have {counted(count, 'gap')}, in {listing(table.columns[is_gap.any()], 5)}, for "
        f"{listing(table.index[is_gap.any(axis=1)], 5)}. A gap counts as the feature's mean."
    ]


def _as_distances(matrix: Matrix, is_similarity: bool, path: object) -> tuple[pd.DataFrame, list[str]]:
    (is_given, _), names, notes = given(matrix.numbers), matrix.names, []
    is_given &= ~np.isin(matrix.numbers, gaps.suspects(matrix.numbers[is_given])[0])
    if asymmetry(matrix.numbers, is_given):
        notes.append("The matrix is not symmetric, so its two triangles were averaged.")
    numbers, counts = np.where(is_given, matrix.numbers, 0), is_given.astype(int) + is_given.T
    distances = (numbers + numbers.T) / np.where(counts, counts, np.nan)
    missing = np.argwhere(np.triu(counts == 0, 1))
    if len(missing) > len(names) * (len(names) - 1) / 4:
        raise InputError(f"{path} is a square matrix, but most pairs of items have no number.")
    if len(missing):
        pairs = listing((f"{names[first]} and {names[second]}" for first, second in missing), 5)
        notes.append(f"Left out {counted(len(missing), 'pair')} without a number: {pairs}.")
    np.fill_diagonal(distances, np.diagonal(matrix.numbers))
    if not is_similarity and (is_similarity := bool(by_matrix(matrix.numbers, is_given, False))):
        notes.append("The diagonal is high, so the matrix was read as similarities.")
    elif not is_similarity:
        notes.append("The matrix was read as distances. If it holds similarities, add --similarity.")
    return pd.DataFrame(-distances if is_similarity else distances, names, names), notes
