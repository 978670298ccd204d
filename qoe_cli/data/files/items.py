"""Names, labels and images for the ids in a file of judgments."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from qoe_cli.data.files.formats import ITEM_SHEET, blaming, is_delimited, read_grid
from qoe_cli.data.files.grid import HEAD
from qoe_cli.data.files.layouts import plain_name
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.spelling import INTEGER, tidy_ids
from qoe_cli.data.files.text import read_bytes, read_delimited, read_lines
from qoe_cli.errors import InputError, listing

HEADINGS = {
    "id": ("id", "index", "itemid"),
    "name": ("name", "item", "itemname", "names", "items"),
    "label": ("label", "class", "category"),
    "image": ("image", "imagefile", "thumbnail"),
    "level": ("level",),
}


@dataclass(frozen=True)
class Item:
    """One entry of an item file."""

    name: str
    id: str | None = None
    label: str | None = None
    image: str | None = None
    level: str | None = None
    may_be_heading: bool = False  # the first line of a list with no known header
    others: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # every other column's heading and cell


def read_item_file(path: Path, encoding: str | None = None) -> tuple[list[Item], list[str]]:
    """A table with some of the columns id, name, label, image and level; or a name on each line.

    It also returns the notes on how the file was read.
    """
    raw, is_text = read_bytes(path), is_delimited(path.name)
    if is_text:
        with blaming(str(path)):
            grid = read_delimited(raw, Reading(encoding=encoding), spaces_separate=False)
    else:
        grid = read_grid(str(path), raw, Reading(variable=ITEM_SHEET, encoding=encoding))
    rows = grid.cells.to_numpy().tolist()
    top = next((row for row, cells in enumerate(rows[:HEAD]) if _is_header(cells, row)), None)
    if top is None:
        if grid.cells.shape[1] > 1 and path.suffix.lower() != ".txt":
            raise InputError(f"{path}: a table of items needs a header, with some of: {', '.join(HEADINGS)}.")
        names = read_lines(path, encoding) if is_text and grid.cells.shape[1] > 1 else [cells[0] for cells in rows]
        columns = {"name": names}
        others: list[tuple[tuple[str, str], ...]] = [()] * len(names)
    else:
        if grid.extents is not None and (long := grid.extents[top:] > grid.extents[top]).any():
            line = grid.cells.index[top:][long][0]
            raise InputError(f"{path}, {grid.row_word} {line}: it has more cells than the header (an unquoted comma?).")
        _refuse_hidden_ids(path, rows[top], rows[top + 1 :])
        columns = {key: [cells[place] for cells in rows[top + 1 :]] for key, place in _headings(rows[top]).items()}
        known = _headings(rows[top]).values()
        places = [place for place, title in enumerate(rows[top]) if title and place not in known]
        others = [tuple((rows[top][place], cells[place]) for place in places) for cells in rows[top + 1 :]]

    for key in columns.keys() & {"id", "name"}:
        columns[key] = list(map(tidy_ids(set(columns[key])).__getitem__, columns[key]))
    items: list[Item] = []
    for *cells, own in zip(*columns.values(), others, strict=True):
        row = {key: cell for key, cell in zip(columns, cells, strict=True) if cell}
        image = str(path.parent / row["image"].replace("\\", "/")) if "image" in row else None
        name = row.get("name") or row.get("id", "")
        may_be_heading = top is None and not items
        items.append(Item(name, row.get("id"), row.get("label"), image, row.get("level"), may_be_heading, own))
    _require_distinct([item.name for item in items], f"{path}: the name")
    _require_distinct([item.id for item in items if item.id], f"{path}: the id")
    return items, grid.notes


def identify(ids: list[str], own_names: list[str], listed: list[Item], first_id: int | None) -> list[Item]:
    """The listed item that each id stands for: by id, by name, or by its row in the list."""
    by_id = {item.id: item for item in listed if item.id}
    by_name = {item.name: item for item in listed}
    for keys, known in ((ids, by_id), (own_names, by_name)):
        if all(key in known for key in keys):
            return [known[key] for key in keys]
    if by_id or not all(INTEGER.fullmatch(text) for text in ids):
        unknown = min(([key for key in ids if key not in known] for known in (by_id, by_name)), key=len)
        raise InputError(f"The list of items lacks {listing(map(repr, unknown))}.")

    numbers = [int(text) for text in ids]
    low, high = min(numbers), max(numbers)
    bases = [base for base in (0, 1) if base <= low and high < len(listed) + base and first_id in (None, base)]
    span = f"The ids run {low}..{high} and {len(listed)} items are listed"
    if not bases:
        counting = "neither counting from 0 nor from 1 fits" if first_id is None else f"counting from {first_id} fails"
        raise InputError(f"{span}, so {counting}.")
    if listed[0].may_be_heading and bases == [high + 2 - len(listed)]:
        raise InputError(
            f"{span}, one too many. If '{listed[0].name}' is a heading, change it to: name. "
            "If it is an item, put that heading above it."
        )
    if len(bases) > 1:
        raise InputError(f"{span}, so both bases fit. Say which: dataset.first_id=0 or dataset.first_id=1")
    return [listed[number - bases[0]] for number in numbers]


def natural_order(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sorting key that puts item2 before item10."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part.lstrip("0")), part.lstrip("0")) if odd % 2 else part for odd, part in enumerate(parts)], name


def _headings(cells: list[str]) -> dict[str, int]:
    names = [plain_name(cell) for cell in cells]
    found = {key: [names.index(name) for name in options if name in names] for key, options in HEADINGS.items()}
    return {key: places[0] for key, places in found.items() if places}


def _refuse_hidden_ids(path: Path, header: list[str], rows: list[list[str]]) -> None:
    """Without an id column, rows are counted. That would misname items if another column numbers them otherwise."""
    known = _headings(header)
    for place, title in enumerate(header):
        cells = [row[place].removesuffix(".0") for row in rows]
        if "id" not in known and place not in known.values() and all(map(INTEGER.fullmatch, cells)):
            numbers = np.array(cells, int)
            if (
                len(set(cells)) == len(cells) > 2
                and (np.diff(numbers) != 1).any()
                and (place == 0 or np.ptp(numbers) < len(cells))
            ):
                raise InputError(f"{path}: the column '{title}' looks like ids. Call it id if it is, or remove it.")


def _is_header(cells: list[str], row: int) -> bool:
    # Further down a plain list, "name" is just a name.
    return bool(_headings(cells).keys() & {"id", "name"}) and (row == 0 or sum(map(bool, cells)) > 1)


def _require_distinct(texts: list[str], what: str) -> None:
    seen = set()
    for text in texts:
        if text in seen or not text:
            raise InputError(f"{what} '{text}' is listed twice." if text else f"{what} of an item is empty.")
        seen.add(text)
