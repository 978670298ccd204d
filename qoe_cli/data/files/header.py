"""From a grid to a column for each role: find the header, or follow a typed order. Nothing is guessed."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.data.files.grid import HEAD, Grid
from qoe_cli.data.files.layouts import EXTRA_ROLES, LIST_ROLES, Layout, Positions, plain_name, presets
from qoe_cli.data.judgments import Notice
from qoe_cli.errors import InputError, counted, listing

# What R, pandas and spreadsheets call columns that have no names.
PLACEHOLDER = re.compile(r"(v|x|var|col|column|unnamed)\d+")


@dataclass(frozen=True, eq=False)
class Table:
    """One file's rows, once each column's role is known."""

    layout: Layout
    cells: pd.DataFrame  # a column for each role, or role.0, role.1, ... for one that has several
    titles: dict[str, str]  # what the file calls each role
    ragged: pd.Series  # what is wrong, for each row with the wrong number of cells
    notes: list[Notice]


def arrange(grid: Grid, typed: Layout | None) -> Table:
    head = [_trimmed(row) for row in grid.cells.head(HEAD).to_numpy().tolist()]
    usual = int(np.bincount([len(row) for row in head[len(head) // 2 :]]).argmax())
    # dataset.columns may add just a participant or a split to a preset.
    extras = typed if typed and typed.columns and set(typed.columns) <= set(EXTRA_ROLES) else None
    typed = presets()[grid.layout] if grid.layout else None if extras else typed

    for row, header in enumerate(head):
        if matches := _matches(header, typed):
            layout, positions = matches
            if extras:
                positions |= extras.match(header) or _refuse_missing(extras, header)
            return _named(grid, layout, positions, row, header, usual)
    first = next(row for row, cells in enumerate(head) if len(cells) >= usual - _has_row_numbers(grid, usual))
    if typed and typed.order:
        return _in_order(grid, typed, first, usual)
    if typed:
        _refuse_missing(typed, head[first])
    raise InputError(_explain(grid, head, first, usual))


def _matches(header: list[str], typed: Layout | None) -> tuple[Layout, Positions] | None:
    layouts = [typed] if typed else presets().values()
    found = [(layout, positions) for layout in layouts if (positions := layout.match(header))]
    # MLDS quadruplets have every column of MLDS triads, and one more.
    used = [{p for role in layout.columns for p in positions[role]} for layout, positions in found]
    found = [match for match, own in zip(found, used, strict=True) if not any(own < other for other in used)]
    if len(found) > 1:
        options = "".join(f"\n  dataset.layout={layout.name}" for layout, _ in found)
        raise InputError(f"its header fits more than one layout. Say which:{options}")
    return found[0] if found else None


def _named(grid: Grid, layout: Layout, positions: Positions, row: int, header: list[str], usual: int) -> Table:
    for role, places in positions.items():
        if len(places) > 1 and role not in LIST_ROLES:
            raise InputError(
                f"{len(places)} columns would be '{role}': {listing(header[p] for p in places)}. "
                "Keep one, or give each role its column in dataset.columns."
            )
    titles = {role: header[places[0]] for role, places in positions.items()}
    body = grid.cells.iloc[row + 1 :]
    # R's write.table gives its row numbers no heading, so the header stands one cell to the left.
    shift = int(usual == len(header) + 1 and _has_row_numbers(grid, usual, row + 1))
    # Files joined end to end repeat their header.
    is_header = np.logical_and.reduce([body[places[0]] == header[places[0]] for places in positions.values()])
    notes = [Notice(f"Set aside {counted(is_header.sum(), 'repeat')} of the header.")] if is_header.any() else []
    positions = {role: [place + shift for place in places] for role, places in positions.items()}
    # Columns without a heading are ignored like any other, if the header at least has cells for them.
    blank_headings = grid.counts[row] if grid.counts is not None and grid.row_word == "line" else grid.cells.shape[1]
    width = max(len(header) + shift, min(usual, blank_headings))
    return _table(grid, layout, positions, titles, row + 1 + np.flatnonzero(~is_header), width, notes, row)


def _in_order(grid: Grid, layout: Layout, first: int, usual: int) -> Table:
    shift = int(usual == len(layout.order) + 1 and _has_row_numbers(grid, usual, first + 1, consecutive=True))
    if usual - shift != len(layout.order):
        raise InputError(
            f"it has {counted(usual, 'column')}, but {layout.name} reads {len(layout.order)}: "
            f"{', '.join(layout.order)}. Give each column's role, and _ for one to ignore, "
            "as in 'dataset.columns=[anchor,near,far,_]'"
        )
    positions = {role: [place + shift for place in places] for role, places in layout.by_order().items()}
    start = first + _is_header(grid, first)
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
        raise InputError("it has a header and no judgments.")
    if passed_over:
        top = listing(grid.cells.index[:passed_over].astype(str))
        notes = [*notes, Notice(f"Took {grid.row_word} {top} as a title or header.")]
    columns = {
        role if len(places) == 1 else f"{role}.{number}": place
        for role, places in positions.items()
        for number, place in enumerate(places)
    }
    cells = grid.cells[list(columns.values())].iloc[rows].set_axis(list(columns), axis=1)
    return Table(layout, cells, titles, _ragged(grid, rows, width), notes)


def _ragged(grid: Grid, rows: np.ndarray, width: int) -> pd.Series:
    if grid.counts is None or grid.extents is None:
        return pd.Series([], dtype=object)
    counts, extents = grid.counts[rows], grid.extents[rows]
    # Where most rows leave their last columns out, those are optional. Else a short row has lost a cell.
    wrong = (extents > width) | (counts < min(width, np.bincount(counts).argmax()))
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


def _is_header(grid: Grid, row: int) -> bool:
    """A judgment's items come up again further down. A header's words do not."""
    words = _trimmed(grid.cells.iloc[row].tolist())
    if grid.cells.index[row] == 0 or (words[0] == "" and _counts_from_zero(words[1:])):
        return True
    if _counts_from_zero(words):
        return not grid.cells.iloc[row + 1 :].isin(["0", "0.0"]).any(axis=None)
    words = [word for word in words if word]
    if all(PLACEHOLDER.fullmatch(plain_name(word)) for word in words) and len(grid.cells) == row + 1:
        return True
    if pd.to_numeric(pd.Series(words), errors="coerce").notna().all():
        return False
    return not grid.cells.iloc[row + 1 :].isin(words).any(axis=None)


def _counts_from_zero(cells: list[str]) -> bool:
    """As pandas heads columns that have no names."""
    return cells == [str(number) for number in range(len(cells))]


def _explain(grid: Grid, head: list[list[str]], first: int, usual: int) -> str:
    """Why the file cannot be read as it stands, and what to type."""
    n_rows, has_header = len(grid.cells) - first, _is_header(grid, first)
    if n_rows == usual > 6:
        size = n_rows - (head[first][1:] == grid.cells[0].iloc[first + 1 :].tolist())
        return f"it is a {size} x {size} matrix, not a list of judgments. qoe needs a row for each judgment."
    if usual < 3:
        return f"it has {counted(usual, 'column')}, and a judgment takes at least 3."

    width = usual - _has_row_numbers(grid, usual, first + 1, consecutive=True)
    fitting = [layout for layout in presets().values() if len(layout.order) == width]
    readings = "".join(f"\n  dataset.layout={layout.name:<20} {layout.means}" for layout in fitting)
    readings += "\n  'dataset.columns=[anchor,near,far,_]'  any roles in the columns' order; _ ignores a column"
    names = [name for name in head[first] if name]
    if not has_header or _counts_from_zero(names) or all(PLACEHOLDER.fullmatch(plain_name(name)) for name in names):
        return f"it has {width} unnamed columns, which tools use in different ways. Say which this is:{readings}"

    cause = "fit no layout"
    for layout in presets().values():
        missing = [role for role, each in layout.columns.items() if not layout.find(role, each, names)]
        if missing == ["answer"]:
            cause = "say what was shown where on the screen, and no column holds the answer"
    return (
        f"its columns ({listing(names, 30)}) {cause}. Say which column plays which role, as one of:"
        "\n  'dataset.columns={anchor:COLUMN,near:COLUMN,far:COLUMN}'"
        "\n  'dataset.columns={anchor:COLUMN,a:COLUMN,b:COLUMN,answer:COLUMN}'"
        f"\n  'dataset.columns={{a:COLUMN,b:COLUMN,c:COLUMN,odd:COLUMN}}'{readings}"
    )


def _refuse_missing(layout: Layout, header: list[str]) -> Positions:
    missing = [names for role, names in layout.columns.items() if not layout.find(role, names, header)]
    raise InputError(f"{layout.name} needs the column {listing(missing)}. The file has: {listing(header, 30)}.")


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=0)]
