"""Names, labels and images for the ids in a file of judgments."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from qoe_cli.data.files.blame import naming, one_of
from qoe_cli.data.files.formats.endings import ITEM_SHEET, is_delimited, read_grid
from qoe_cli.data.files.formats.text import SEPARATORS, read_bytes, read_delimited
from qoe_cli.data.files.names.spelling import INTEGER, as_code, one_spelling_each, plain_name, tidy_ids, without_zeros
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.shape.header import counts_from, under_header
from qoe_cli.support.errors import InputError, listing

HEADINGS = {
    "id": ("id", "index", "itemid"),
    "name": ("name", "item", "itemname", "names", "items"),
    "label": ("label", "class", "category"),
    "image": ("image", "imagefile", "thumbnail"),
    "level": ("level",),
}
OVER_ONE_COLUMN = ("stimulus", "stimuli", "word", "words", "concept", "concepts", "filename", "image", "images")
NO_SEPARATOR = "\x1f"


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
    typed_image: str | None = field(default=None, compare=False)


def read_item_file(path: Path, encoding: str | None = None) -> tuple[list[Item], list[str]]:
    """A table with some of the columns id, name, label, image and level; or a name on each line.

    It also returns the notes on how the file was read.
    """
    table, is_headed, notes = _table(path, encoding)
    header, rows = list(table), table.to_numpy().tolist()
    if not rows:
        raise InputError(f"{path}: it lists no items.")
    known = _headings(header) if len(header) > 1 else {"id" if "id" in _headings(header) else "name": 0}
    columns = {key: [cells[place] for cells in rows] for key, place in known.items()}
    for key in columns.keys() & {"id", "name"}:
        columns[key] = list(map(tidy_ids(set(columns[key])).__getitem__, columns[key]))
    if "label" in columns:
        columns["label"] = list(one_spelling_each(pd.Series(columns["label"])))
    items: list[Item] = []
    for *cells, whole in zip(*columns.values(), rows, strict=True):
        row = {key: cell for key, cell in zip(columns, cells, strict=True) if cell}
        image = str(path.parent / row["image"].replace("\\", "/")) if "image" in row else None
        name, may_be_heading = row.get("name") or row.get("id", ""), not (is_headed or items)
        others = tuple((title, whole[place]) for place, title in enumerate(header) if place not in known.values())
        items.append(
            Item(
                name, row.get("id"), row.get("label"), image, row.get("level"), may_be_heading, others, row.get("image")
            )
        )
    _require_distinct([item.name for item in items], f"{path}: the name")
    _require_distinct([item.id for item in items if item.id], f"{path}: the id")
    return items, notes


def refuse_possible_heading(path: Path, items: list[Item]) -> None:
    """Without answers, nothing shows that a table's first word is an item. Plain text has no heading."""
    if items[0].may_be_heading and path.suffix.lower() not in (".txt", "") and not re.search(r"[\d./]", items[0].name):
        raise InputError(f"{path} has no heading that qoe knows. {_about_heading(items[0])}")


def identify(ids: list[str], own_names: list[str], listed: list[Item], first_id: int | None) -> list[Item]:
    """The listed item that each id stands for: by id, by name, or by its row in the list."""
    by_id = {item.id: item for item in listed if item.id}
    by_name = {item.name: item for item in listed}
    for spelled in (str, without_zeros):
        for keys, known in ((ids, by_id), (own_names, by_name)):
            found = {spelled(key): item for key, item in known.items()}
            if len(found) == len(known) and all(spelled(key) in found for key in keys):
                return [found[spelled(key)] for key in keys]
    if by_id or not all(INTEGER.fullmatch(text) for text in ids):
        unknown = min(([key for key in ids if key not in known] for known in (by_id, by_name)), key=len)
        raise InputError(f"The list of items lacks {listing(map(repr, unknown))}.")

    numbers = [int(text) for text in ids]
    bases = possible_bases(numbers, len(listed), first_id)
    _refuse_hidden_ids(listed, numbers, bases)
    if listed[0].may_be_heading and bases == [max(numbers) + 2 - len(listed)]:
        raise InputError(f"{len(listed)} items are listed, one too many for the ids. {_about_heading(listed[0])}")
    base = only_base(numbers, len(listed), first_id)
    return [listed[number - base] for number in numbers]


def possible_bases(ids: list[int], n_rows: int, first_id: int | None) -> list[int]:
    return [base for base in (0, 1) if base <= min(ids) and max(ids) < n_rows + base and first_id in (None, base)]


def only_base(ids: list[int], n_rows: int, first_id: int | None) -> int:
    """The id of the first row, where ids count the rows of a list."""
    span = f"The ids run {min(ids)}..{max(ids)} and {n_rows} items are listed"
    if not (bases := possible_bases(ids, n_rows, first_id)):
        counting = "neither counting from 0 nor from 1 fits" if first_id is None else f"counting from {first_id} fails"
        raise InputError(f"{span}, so {counting}.")
    if len(bases) > 1:
        raise InputError(f"{span}, so both bases fit. Say which:{one_of('first_id', bases)}")
    return bases[0]


def natural_order(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sorting key that puts item2 before item10."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part.lstrip("0")), part.lstrip("0")) if odd % 2 else part for odd, part in enumerate(parts)], name


def _headings(cells: list[str]) -> dict[str, int]:
    names = [plain_name(cell) for cell in cells]
    found = {key: [names.index(name) for name in options if name in names] for key, options in HEADINGS.items()}
    return {key: places[0] for key, places in found.items() if places}


def _table(path: Path, encoding: str | None) -> tuple[pd.DataFrame, bool, list[str]]:
    """The file's rows, whether it has a header, and the notes on it."""
    raw, reading, is_text = read_bytes(path), Reading(variable=ITEM_SHEET, encoding=encoding), is_delimited(path.name)
    grid = None if is_text else read_grid(str(path), raw, reading)
    with naming(str(path)):
        grid = grid or read_delimited(raw, reading, SEPARATORS)
        for row, cells in enumerate(grid.head):
            if sum(map(bool, cells)) > 1 and _headings(cells).keys() & {"id", "name"}:
                return under_header(grid, row), True, grid.notes
        is_table = len(grid.head) > 1 and all(len(cells) > 1 for cells in grid.head[1:])
        if grid.cells.shape[1] > 1 and is_text and (path.suffix.lower() == ".txt" or not is_table):
            # It is a list, in which a name may hold a comma or a semicolon.
            grid = read_delimited(raw, reading, (NO_SEPARATOR,))
        if grid.cells.shape[1] > 1:
            raise InputError(f"a table of items needs a header, with some of: {', '.join(HEADINGS)}.")
    # Further down a plain list, "name" is just a name.
    headings = (*HEADINGS["id"], *HEADINGS["name"], *(() if path.suffix.lower() == ".txt" else OVER_ONE_COLUMN))
    is_headed = bool(grid.head) and plain_name(grid.head[0][0]) in headings
    return under_header(grid, 0) if is_headed else grid.cells.rename(columns={0: "name"}), is_headed, grid.notes


def _about_heading(first: Item) -> str:
    return f"If '{first.name}' is a heading, change it to: name. If it is an item, put that heading above it."


def _refuse_hidden_ids(listed: list[Item], numbers: list[int], bases: list[int]) -> None:
    """Without an id column, rows are counted. That would misname the items if another column holds their ids."""
    for place, (title, _) in enumerate(listed[0].others):
        cells = [as_code(item.others[place][1]) for item in listed]
        if len(set(cells)) == len(cells) and set(map(str, numbers)) <= set(cells) and not counts_from(cells, *bases):
            raise InputError(
                f"In the list of items, the column '{title}' looks like ids. Call it id if it is, and otherwise "
                "add a column id."
            )


def _require_distinct(texts: list[str], what: str) -> None:
    seen = set()
    for text in texts:
        if text in seen or not text:
            raise InputError(f"{what} '{text}' is listed twice." if text else f"{what} of an item is empty.")
        seen.add(text)
