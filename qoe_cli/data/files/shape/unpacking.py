"""Tables that keep their items inside headings or cells, as tables with a column for each."""

import re

import numpy as np
import pandas as pd

from qoe_cli.data.files.formats.grid import Grid, from_frame
from qoe_cli.data.files.names.spelling import parsed, split_list
from qoe_cli.data.files.shape.header import below_title, positions_of, with_header
from qoe_cli.support.errors import InputError, counted

BETWEEN_TWO_NAMES = (" vs. ", " vs ", "_vs_", " - ", "|", "/", ":", "&", ",", "-", "_", ".", " ")
FEWEST_PAIRS = 6


def unpacked(grid: Grid) -> Grid:
    """Any other table is returned as it is."""
    top = below_title(grid)
    header, body = grid.head[top], grid.cells.iloc[top + 1 :, : len(grid.head[top])]
    for unpack in (_placed_items, _pair_in_a_cell, _pair_in_a_heading):
        if len(body) and (found := unpack(header, body)):
            used, rows, added, note = found
            kept = body.drop(columns=used).iloc[rows]
            cells = pd.concat([kept.reset_index(drop=True), added], axis=1).set_axis(kept.index)
            return with_header(grid, [*(header[place] for place in kept), *added], cells, note)
    return grid


# The columns that were unpacked, the row that gave each new one, the new columns, and a note.
Unpacked = tuple[list[int], np.ndarray, pd.DataFrame, str] | None


def _placed_items(header: list[str], body: pd.DataFrame) -> Unpacked:
    """jsPsych's free sort has a whole screen in one cell."""
    if not (used := positions_of("final_locations", header)[:1]):
        return None
    screens = [(row, parsed(cell)) for row, cell in enumerate(body[used[0]]) if cell.startswith("[")]
    try:
        placed = [(row, each["src"], each["x"], each["y"]) for row, screen in screens for each in screen]
    except (TypeError, KeyError) as error:
        raise InputError("a cell of final_locations is no list of items with src, x and y.") from error
    added = pd.DataFrame(placed, columns=["arrangement", "item", "x", "y"])
    cells = from_frame(added, named=False).cells.set_axis(added.columns, axis=1).reset_index(drop=True)
    return used, added.arrangement.to_numpy(int), cells, "Took each cell of final_locations as one arrangement."


def _pair_in_a_cell(header: list[str], body: pd.DataFrame) -> Unpacked:
    """As a list. Rows without one, such as instructions, get no items."""
    for place in (place for place in body if body[place].str.startswith("[").any()):
        lists = {text: split_list(text, ",") for text in body[place].unique() if text.startswith("[")}
        if len(lists) >= FEWEST_PAIRS and all(len(each) == 2 for each in lists.values()):
            added = pd.DataFrame([lists.get(text, ["", ""]) for text in body[place]], columns=["item1", "item2"])
            return [place], np.arange(len(body)), added, f"Took the two items of each pair from '{header[place]}'."
    return None


def _pair_in_a_heading(header: list[str], body: pd.DataFrame) -> Unpacked:
    """A row is a person, and a heading such as plum_kale is a pair. Its names come up on both sides of others."""
    for mark in BETWEEN_TWO_NAMES:
        pairs = {place: cell.split(mark) for place, cell in enumerate(header) if cell.count(mark) == 1}
        inner = {first for first, _ in pairs.values()} & {second for _, second in pairs.values()}
        uses = pd.Series([name for pair in pairs.values() for name in pair], dtype=object).value_counts()
        pairs = {place: pair for place, pair in pairs.items() if inner & set(pair) or uses[pair].min() > 2}
        # A further column about a pair, such as its response time, adds a word to one of the names.
        longer = {
            name for name in uses.index.difference(inner) if re.sub(r"[\W_]+[^\W_]+$", "", name) in uses.drop(name)
        }
        pairs = {place: pair for place, pair in pairs.items() if not longer & set(pair)}
        if len(pairs) >= FEWEST_PAIRS and len(inner) > 1:
            if unsplit := [cell for cell in header if cell.count(mark) > 1 and len(inner & {*cell.split(mark)}) == 1]:
                raise InputError(f"the heading '{unsplit[0]}' has several '{mark}'. Put | between each pair's names.")
            cells = body[list(pairs)].to_numpy(object)
            rows, columns = np.nonzero(cells != "")
            added = pd.DataFrame(np.array(list(pairs.values()))[columns], columns=["item1", "item2"])
            note = f"Took the headings of {counted(len(pairs), 'column')} as pairs of items."
            return list(pairs), rows, added.assign(value=cells[rows, columns]), note
    return None
