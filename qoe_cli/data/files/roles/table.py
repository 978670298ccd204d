"""From a grid to a column for each role: find the header, or follow a typed order. Nothing is guessed."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from qoe_cli.data.files.blame import lacking, one_of
from qoe_cli.data.files.formats.grid import HEAD, EmptyFileError, Grid
from qoe_cli.data.files.names.spelling import MISSING
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles import refusals
from qoe_cli.data.files.roles.layouts import (
    AND_SO_ON,
    EXTRA_ROLES,
    IGNORED,
    OF_A_PERSON,
    SEVERAL,
    TYPED,
    Layout,
    Positions,
    extra_columns,
    presets,
    typed_layout,
)
from qoe_cli.data.files.roles.rivals import FEWEST_REPEATS
from qoe_cli.data.files.shape.header import (
    ROWS_SAMPLED,
    below_title,
    counts_from,
    has_row_numbers,
    is_header,
    positions_of,
)
from qoe_cli.data.judgments import Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, counted, listing

FEW_VALUES = 12
PERSON = re.compile(
    r"(participant|subject|sub|observer|obs|respondent|rater|judge|assessor|panell?ist|annotator|person|user|sona|pp|vp)"
    r"[\W_]*(id|no|nr|num|number|code|name)?",
    re.I,
)
NOT_CHOSEN = re.compile(
    r"^los[et]|reject|un(chosen|selected|like)|^non?t?[\W_]|other|far|odd|least|less|differ|dis+im|foil|distract|"
    r"corr|truth|target|expect|predict|model",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Table:
    """One file's rows, once each column's role is known."""

    layout: Layout
    cells: pd.DataFrame  # a column for each role, or role.0, role.1, ... for one that has several
    titles: dict[str, str]  # what the file calls each role
    ragged: pd.Series  # what is wrong, for each row with the wrong number of cells
    notes: list
    unused: dict[str, list[str] | None] = field(default_factory=dict)  # other columns' values, if they are few
    high_means_alike: bool | None = None  # of values, if a heading or a diagonal says
    items: set[str] = field(default_factory=set)  # of a matrix, also those that have no value
    has_a_line_per_sitting: bool = True  # if several of its rows came from one line


def has_header(grid: Grid, reading: Reading) -> bool:
    return any(_matches(header, reading) for header in grid.head)


def arrange(grid: Grid, reading: Reading) -> Table:
    reading = replace(reading, layout=grid.layout, columns=extra_columns(reading.columns)) if grid.layout else reading
    head, typed, extras = grid.head, typed_layout(reading.layout, reading.columns), extra_columns(reading.columns)
    usual = int(np.bincount([len(row) for row in head[len(head) // 2 :]]).argmax())
    for row, header in enumerate(head):
        if matches := _matches(header, reading):
            return _named(grid, matches[0], _with_extras(matches[1], extras, header), row, usual)
    first = below_title(grid)
    if typed and typed.order:
        if extras:
            raise InputError("its columns have no names, so list all their roles in dataset.columns, in order.")
        if "item1" not in typed.order and any(map(presets()["pairs"].match, head[: first + 1])):
            raise InputError(f"its header says that each row is two items and a value. Leave out {typed.name}.")
        return _in_order(grid, typed, usual)
    if typed and typed.columns:
        missing = [names for role, names in typed.columns.items() if not typed.find(role, names, head[first])]
        missing += [name for name in typed.signature if not positions_of(name, head[first])]
        raise lacking(typed.name, missing, max(head[: first + 1], key=len))
    if matches := _with_a_repeated_option(head[first], grid.cells.iloc[first + 1 :].head(ROWS_SAMPLED)):
        table = _named(grid, matches[0], _with_extras(matches[1], extras, head[first]), first, usual)
        table.notes.append(Notice(f"Took '{table.titles['answer']}' as the answer, since it always repeats an option."))
        return table
    raise refusals.of_table(grid, first, usual)


def _with_a_repeated_option(header: list[str], body: pd.DataFrame) -> tuple[Layout, Positions] | None:
    """The answer may have any name, unless it is one for the other option, or for a model's choice."""
    found = []
    for place in (place for place, title in enumerate(header) if title and len(header) <= refusals.WIDE):
        for layout in (presets()[name] for name in ("choice", "choice_in_turn")):
            if positions := layout.match([*header[:place], "answer", *header[place + 1 :]]):
                given = body[~body[place].isin(MISSING)]
                is_option = given[positions["a"] + positions["b"]].eq(given[place], axis=0).any(axis=1)
                by_question = given[place].groupby([given[positions[role][0]] for role in ("anchor", "a", "b")])
                is_of_design = len(given) - by_question.ngroups >= FEWEST_REPEATS and by_question.nunique().max() == 1
                others = given.drop(columns=[each[0] for each in positions.values()])
                if is_option.mean() > 0.95 and not (is_of_design and (others.nunique() > 1).any()):
                    found.append((replace(layout, answer="item"), positions, place))
    return found[0][:2] if len(found) == 1 and not NOT_CHOSEN.search(header[found[0][2]]) else None


def _matches(header: list[str], reading: Reading) -> tuple[Layout, Positions] | None:
    typed = typed_layout(reading.layout, reading.columns)
    layouts = [typed] if typed else [each for each in presets().values() if each.needs_values in (None, reading.values)]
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
        raise lacking(TYPED, missing, header)
    # A column that was given one role does not also get another by its name, except to say who answered.
    displaced = [role for role in EXTRA_ROLES if role != "subject" and positions.get(role) in typed.values()]
    return {role: places for role, places in positions.items() if role not in (*extras, *displaced)} | typed


def _named(grid: Grid, layout: Layout, positions: Positions, row: int, usual: int) -> Table:
    header, body = grid.head[row], grid.cells.iloc[row + 1 :]
    for role, places in positions.items():
        if len(places) > 1 and role not in SEVERAL:
            raise InputError(
                f"{len(places)} columns would be '{role}': {listing(header[p] for p in places)}. "
                "Keep one, or give each role its column in dataset.columns."
            )
    if positions.get("value") == [len(header) - 1] and usual > len(header) + has_row_numbers(grid, row + 1):
        # The further ratings of a pair stand under no heading.
        positions = positions | {"value": list(range(len(header) - 1, grid.cells.shape[1]))}
        grid, header = replace(grid, counts=None), header + [""] * (grid.cells.shape[1] - len(header))
    # R's write.table gives its row numbers no heading, so the header stands one cell to the left.
    shift = int(3 < usual == len(header) + 1 and has_row_numbers(grid, row + 1) and _fits_shifted(body, positions))
    for place in (
        place for place, title in enumerate(header) if PERSON.fullmatch(title) and "subject" not in positions
    ):
        # SAS heads its row numbers Obs.
        is_free = not any(place in each for each in positions.values())
        positions |= {"subject": [place]} if is_free and 1 < body[place + shift].nunique() <= len(body) / 2 else {}
    titles = _titles(positions, header)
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
    return replace(table, unused=unused, high_means_alike=layout.high_means_alike)


def _titles(positions: Positions, header: list[str]) -> dict[str, str]:
    """A role with several columns has that of the first, and each has its own too."""
    titles = {role: header[places[0]] for role, places in positions.items()}
    several = {role: places for role, places in positions.items() if len(places) > 1}
    return titles | {f"{role}.{n}": header[place] for role in several for n, place in enumerate(several[role])}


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
                f"{one_of('columns', [as_choice, as_value])}"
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


def _in_order(grid: Grid, layout: Layout, usual: int) -> Table:
    is_open, first = layout.order[-1] == AND_SO_ON, below_title(grid)
    order = layout.in_order(grid.cells.shape[1])
    grid, usual = (replace(grid, counts=None), grid.cells.shape[1]) if is_open else (grid, usual)
    shift = int(3 < usual == len(order) + 1 and not is_open and has_row_numbers(grid, first + 1, consecutive=True))
    if usual - shift != len(order):
        raise InputError(
            f"it has {counted(usual, 'column')}, but {layout.name} reads {len(order)}: "
            f"{listing(order)}. Give each column's role, and _ for one to ignore, "
            "as in 'dataset.columns=[anchor,near,far,_]'"
        )
    positions = {role: [n + shift for n, each in enumerate(order) if each == role] for role in order if role != IGNORED}
    cells, notes = grid.cells.iloc[first].tolist(), []
    # People may be numbered, or lettered as their piles are, but no two have one heading.
    heads_people = is_open and (
        not cells[0] or counts_from(cells[1:], 1) or ("pile" in order and len({*cells}) == usual)
    )
    start = first + (heads_people or is_header(grid, first, [place for each in positions.values() for place in each]))
    # R gives its row names no heading.
    cells = ["", *cells[:-1]] if is_open and cells[0] and all(cells[:-1]) and not cells[-1] else cells
    titles = _titles(positions, cells if start > first else [""] * usual) | {role: role for role in positions}
    if start == first and grid.row_word == "line" and counts_from(cells, 0):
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
    return _with_a_row_per_person(Table(layout, cells, titles, _ragged(grid, rows, width, first_used), notes))


def _with_a_row_per_person(table: Table) -> Table:
    """Several columns of values are people if each has a heading of its own, and otherwise just further ratings."""
    columns = {role: [name for name in table.cells if name.startswith(f"{role}.")] for role in OF_A_PERSON}
    if not (columns := {role: names for role, names in columns.items() if names}):
        return table
    if "item" in table.cells and "pile" not in columns and len(columns.get("x", [])) != len(columns.get("y", [])):
        raise InputError("it needs as many columns of x as of y.")
    if any(re.search(r"(?i)^x[\W_\d]|[\W_\d]x$", table.titles[name]) for name in columns.get("y", [])):
        raise InputError("each person's x must have their y beside it. Otherwise list the columns in dataset.columns.")
    own = next(iter(columns.values()))
    people = [table.titles[name] for name in own]
    people = [re.sub(r"(?i)^x[\W_]*|[\W_]*x$", "", each, count=1) for each in people] if "x" in columns else people
    if not (all(people) and len(set(people)) == len(people)):
        people = [] if "value" in columns else [str(number + 1) for number in range(len(own))]
    limits.enforce(len(table.cells) * len(own), limits.VALUES, "values")
    # Beside a column of participants, they tell one person's sortings or screens apart.
    shared, key = (
        table.cells.drop(columns=[name for names in columns.values() for name in names]),
        "trial" if "subject" in table.cells else "subject",
    )
    key = "item" if "pile" in columns and "item" not in shared else key
    cells = pd.concat(
        shared.assign(**{role: table.cells[names[number]] for role, names in columns.items()})
        for number in range(len(own))
    )
    cells = cells.assign(**{key: np.repeat(people, len(shared))}) if people else cells
    return replace(
        table, cells=cells[(cells[list(columns)] != "").any(axis=1).to_numpy()], has_a_line_per_sitting=False
    )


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
