"""From a grid to a column for each role: find the header, or follow a typed order. Nothing is guessed."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from qoe_cli.data.files import refusals
from qoe_cli.data.files.direction import by_heading
from qoe_cli.data.files.grid import HEAD, EmptyFileError, Grid
from qoe_cli.data.files.layouts import (
    EXTRA_ROLES,
    IGNORED,
    LIST_ROLES,
    TYPED,
    Layout,
    Positions,
    plain_name,
    positions_of,
    presets,
)
from qoe_cli.data.judgments import Notice
from qoe_cli.support.errors import InputError, counted, listing

# What R, pandas and spreadsheets call columns that have no names.
PLACEHOLDER = re.compile(r"(v|x|var|col|column|unnamed)\d+")
FEW_VALUES = 12
CELLS_SAMPLED, ROWS_SAMPLED = 500_000, 5000


@dataclass(frozen=True, eq=False)
class Table:
    """One file's rows, once each column's role is known."""

    layout: Layout
    cells: pd.DataFrame  # a column for each role, or role.0, role.1, ... for one that has several
    titles: dict[str, str]  # what the file calls each role
    ragged: pd.Series  # what is wrong, for each row with the wrong number of cells
    notes: list[Notice]
    unused: dict[str, list[str] | None] = field(default_factory=dict)  # other columns' values, if they are few
    high_means_alike: bool | None = None  # of values, if a heading or a diagonal says
    has_a_line_per_sitting: bool = True  # if several of its rows came from one line


def has_header(grid: Grid, typed: Layout | None) -> bool:
    return any(_matches(header, typed) for header in grid.head)


def arrange(grid: Grid, typed: Layout | None, extras: dict[str, str]) -> Table:
    head = grid.head
    usual = int(np.bincount([len(row) for row in head[len(head) // 2 :]]).argmax())
    typed = presets()[grid.layout] if grid.layout else typed

    for row, header in enumerate(head):
        if matches := _matches(header, typed):
            layout, positions = matches
            return _named(grid, layout, _with_extras(positions, extras, header), row, header, usual)
    first = next(row for row, cells in enumerate(head) if len(cells) >= usual - _has_row_numbers(grid, usual))
    if typed and typed.order:
        if extras:
            raise InputError("its columns have no names, so list all their roles in dataset.columns, in order.")
        if "item1" not in typed.order and any(map(presets()["pairs"].match, head[: first + 1])):
            raise InputError(f"its header says that each row is two items and a value. Leave out {typed.name}.")
        return _in_order(grid, typed, first, usual)
    if typed:
        missing = [names for role, names in typed.columns.items() if not typed.find(role, names, head[first])]
        missing += [name for name in typed.signature if not positions_of(name, head[first])]
        raise refusals.lacking(typed.name, missing, max(head[: first + 1], key=len))
    raise InputError(_explain(grid, head, first, usual))


def _matches(header: list[str], typed: Layout | None) -> tuple[Layout, Positions] | None:
    layouts = [typed] if typed else presets().values()
    found = [(layout, positions) for layout in layouts if (positions := layout.match(header))]
    # MLDS quadruplets have every column of MLDS triads, and one more.
    used = [{p for role in layout.columns for p in positions[role]} for layout, positions in found]
    found = [match for match, own in zip(found, used, strict=True) if not any(own < other for other in used)]
    found = [match for match in found if match[0].priority == max(layout.priority for layout, _ in found)]
    if len(found) > 1:
        options = "".join(f"\n  dataset.layout={layout.name}" for layout, _ in found)
        raise InputError(f"its header fits more than one layout. Say which:{options}")
    return found[0] if found else None


def _with_extras(positions: Positions, extras: dict[str, str], header: list[str]) -> Positions:
    typed = {role: positions_of(name, header) for role, name in extras.items() if name != IGNORED}
    if missing := [extras[role] for role, places in typed.items() if not places]:
        raise refusals.lacking(TYPED, missing, header)
    # A column that was given one role does not also get another by its name, except to say who answered.
    displaced = [role for role in EXTRA_ROLES if role != "subject" and positions.get(role) in typed.values()]
    return {role: places for role, places in positions.items() if role not in (*extras, *displaced)} | typed


def _named(grid: Grid, layout: Layout, positions: Positions, row: int, header: list[str], usual: int) -> Table:
    for role, places in positions.items():
        if len(places) > 1 and role not in LIST_ROLES:
            raise InputError(
                f"{len(places)} columns would be '{role}': {listing(header[p] for p in places)}. "
                "Keep one, or give each role its column in dataset.columns."
            )
    titles = {role: header[places[0]] for role, places in positions.items()}
    if positions.get("value") == [len(header) - 1] and usual > len(header) + _has_row_numbers(grid, usual, row + 1):
        # The further ratings of a pair stand under no heading.
        positions = positions | {"value": list(range(len(header) - 1, grid.cells.shape[1]))}
        grid, header = replace(grid, counts=None), header + [""] * (grid.cells.shape[1] - len(header))
    for role in (role for role in ("shown", "value") if len(positions.get(role, [])) > 1):
        titles |= {f"{role}.{number}": header[place] for number, place in enumerate(positions[role])}
    body = grid.cells.iloc[row + 1 :]
    # R's write.table gives its row numbers no heading, so the header stands one cell to the left.
    shift = int(usual == len(header) + 1 and _has_row_numbers(grid, usual, row + 1) and _fits_shifted(body, positions))
    # Files joined end to end repeat their header.
    is_repeat = np.logical_and.reduce([body[places[0]] == header[places[0]] for places in positions.values()])
    notes = [Notice(f"Set aside {counted(is_repeat.sum(), 'repeat')} of the header.")] if is_repeat.any() else []
    positions = {role: [place + shift for place in places] for role, places in positions.items()}
    # Columns without a heading are ignored like any other, if the header at least has cells for them.
    blank_headings = grid.counts[row] if grid.counts is not None and grid.row_word == "line" else grid.cells.shape[1]
    width = max(len(header) + shift, min(usual, blank_headings))
    if usual > width and len(body) > 1:
        raise InputError(
            f"its header has {counted(len(header), 'name')}, and its rows have {usual} cells. Add the missing name."
        )
    rows = row + 1 + np.flatnonzero(~is_repeat)
    taken = {place for places in positions.values() for place in places}
    others = {name: place + shift for place, name in enumerate(header) if name and place + shift not in taken}
    if layout.name == "pairs":
        _refuse_third_item(body.head(ROWS_SAMPLED), positions, titles, others)
    table = _table(grid, layout, positions, titles, rows, width, notes, row)
    unused = {name: _few_values(grid.cells[place], rows) for name, place in others.items()}
    return replace(
        table, unused=unused, high_means_alike=table.layout.high_means_alike or by_heading(titles.get("value", ""))
    )


def _refuse_third_item(
    body: pd.DataFrame, positions: Positions, titles: dict[str, str], others: dict[str, int]
) -> None:
    items = set(body[positions["item1"] + positions["item2"]].stack())
    for title, place in others.items():
        if body[place].isin(items).mean() > 0.95 and body[place].nunique() > max(3, 0.8 * len(items)):
            as_choice = {"anchor": title, "a": titles["item1"], "b": titles["item2"], "answer": titles["value"]}
            as_value = {role: titles[role] for role in ("item1", "item2", "value")}
            raise InputError(
                f"'{title}' seems to hold items too. Say whether a row is a choice or the value of a pair:"
                f"{refusals.one_of('columns', [as_choice, as_value])}"
            )


def _fits_shifted(body: pd.DataFrame, positions: Positions) -> bool:
    """Whether it is the first name that a header lacks. The columns of a question draw on the same items."""
    places = [place for role, each in positions.items() if role not in EXTRA_ROLES for place in each]

    def shared(shift: int) -> float:
        cells = body[[place + shift for place in places]].head(ROWS_SAMPLED)
        return np.mean([cells[own].isin(cells.drop(columns=own).stack()).mean() for own in cells]).item()

    return 0 in places or shared(0) < shared(1) + 0.1


def _few_values(column: pd.Series, rows: np.ndarray) -> list[str] | None:
    """A column's distinct values, or None if it has many."""
    for some in (rows[:: len(rows) // HEAD + 1], rows):
        values = column.iloc[some].unique()
        if len(values) > FEW_VALUES:
            return None
    return list(values)


def _in_order(grid: Grid, layout: Layout, first: int, usual: int) -> Table:
    shift = int(usual == len(layout.order) + 1 and _has_row_numbers(grid, usual, first + 1, consecutive=True))
    if usual - shift != len(layout.order):
        raise InputError(
            f"it has {counted(usual, 'column')}, but {layout.name} reads {len(layout.order)}: "
            f"{', '.join(layout.order)}. Give each column's role, and _ for one to ignore, "
            "as in 'dataset.columns=[anchor,near,far,_]'"
        )
    positions = {role: [place + shift for place in places] for role, places in layout.by_order().items()}
    start = first + is_header(grid, first, [place for places in positions.values() for place in places])
    titles = {role: role for role in positions}
    notes = []
    if start == first and grid.row_word == "line" and _counts_from_zero(grid.cells.iloc[first].tolist()):
        notes = [Notice(f"Took line {grid.cells.index[first]} as a judgment. If it numbers the columns, remove it.")]
    return _table(grid, layout, positions, titles, np.arange(start, len(grid.cells)), usual, notes, start)


def _table(
    grid: Grid,
    layout: Layout,
    positions: Positions,
    titles: dict[str, str],
    rows: np.ndarray,
    width: int,
    notes: list[Notice],
    passed_over: int,
) -> Table:
    if not len(rows):
        raise EmptyFileError("it has a header and no judgments.")
    if passed_over:
        top = listing(grid.cells.index[:passed_over].astype(str))
        notes = [*notes, Notice(f"Took {grid.row_word} {top} as a title or header.")]
    columns = {
        role if len(places) == 1 else f"{role}.{number}": place
        for role, places in positions.items()
        for number, place in enumerate(places)
    }
    # A slice shares the cells, where a list of rows would copy them.
    is_unbroken = rows[-1] - rows[0] + 1 == len(rows)
    cells = grid.cells[list(columns.values())].iloc[slice(rows[0], rows[-1] + 1) if is_unbroken else rows]
    cells = cells.set_axis(list(columns), axis=1)
    first_used = min(min(places) for role, places in positions.items() if role not in EXTRA_ROLES)
    return Table(layout, cells, titles, _ragged(grid, rows, width, first_used), notes)


def _ragged(grid: Grid, rows: np.ndarray, width: int, first_used: int) -> pd.Series:
    if grid.counts is None or grid.extents is None:
        return pd.Series([], dtype=object)
    counts, extents = grid.counts[rows], grid.extents[rows]
    # Where most rows leave their last columns out, those are optional. Else a short row has lost a cell.
    wrong = (extents > width) | (counts < min(width, np.bincount(counts).argmax()))
    # A line that ends before the question begins, such as Gorilla's END OF FILE, is a row without an answer.
    wrong &= extents > first_used
    found = pd.Series(np.where(extents > width, extents, counts)[wrong], grid.cells.index[rows[wrong]])
    causes = {
        count: f"it has {counted(count, 'cell')}, not {width}" + (" (an unquoted comma?)" if count > width else "")
        for count in found.unique()
    }
    return found.map(causes).astype(object)


def _has_row_numbers(grid: Grid, usual: int, start: int = HEAD // 2, consecutive: bool = False) -> bool:
    start = min(start, len(grid.cells) // 2 + 1)
    steps = pd.to_numeric(grid.cells[0].iloc[start : start + HEAD], errors="coerce").diff().iloc[1:]
    return usual > 3 and len(steps) > 0 and bool(((steps == 1) if consecutive else (steps > 0)).all())


def is_header(grid: Grid, row: int, columns: list[int] | None = None) -> bool:
    """A judgment's items come up again further down in `columns`, and a header's words do not.

    If it is not known which columns hold items, a few words may come up again, as when a cell names a column.
    """
    words = grid.head[row]
    if grid.cells.index[row] == 0 or (words[0] == "" and _counts_from_zero(words[1:])):
        return True
    if _counts_from_zero(words):
        return not grid.cells.iloc[row + 1 :].isin(["0", "0.0"]).any(axis=None)
    words = [word for word in words if word]
    if all(PLACEHOLDER.fullmatch(plain_name(word)) for word in words) and len(grid.cells) == row + 1:
        return True
    if pd.to_numeric(pd.Series(words), errors="coerce").notna().all():
        return False
    if columns is None:
        below = set(grid.cells.iloc[row + 1 : row + 1 + CELLS_SAMPLED // grid.cells.shape[1]].to_numpy().ravel())
        return sum(word in below for word in words) < len(words) / 2
    own = [word for word in grid.cells[columns].iloc[row] if word]
    return not grid.cells[columns].iloc[row + 1 :].isin(own).any(axis=None)


def _counts_from_zero(cells: list[str]) -> bool:
    """As pandas heads columns that have no names."""
    return cells == [str(number) for number in range(len(cells))]


def _explain(grid: Grid, head: list[list[str]], first: int, usual: int) -> str:
    n_rows = len(grid.cells) - first
    names = [name for name in head[first] if name]
    is_placeholder = _counts_from_zero(names) or all(PLACEHOLDER.fullmatch(plain_name(name)) for name in names)
    has_words = pd.to_numeric(pd.Series(names), errors="coerce").isna().any()
    is_wide = len(head[first]) > refusals.WIDE
    is_named = not is_placeholder and (has_words if is_wide else is_header(grid, first))
    if head[0][0].startswith(("[", "{")) and refusals.JSON_OBJECT.search(" ".join(head[0])):
        return f"it holds JSON, not a table, with other text round it. {refusals.RESHAPE}"
    if is_named and n_rows == 1:
        raise EmptyFileError("it has a header and no judgments.")
    width = len(head[first]) if is_wide else usual - _has_row_numbers(grid, usual, first + 1, consecutive=True)
    if not is_named:
        return refusals.of_unnamed_columns(width, grid.ends_with_answer)
    filled = (grid.cells.iloc[first + 1 :].head(ROWS_SAMPLED) != "").any()
    return refusals.of_named_columns([name for place, name in enumerate(head[first]) if name and filled[place]], width)
