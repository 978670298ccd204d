"""Why a table cannot be read as it stands, and what to type."""

import re
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

from qoe_cli.catalog.keys import advice
from qoe_cli.data.files.blame import RESHAPE, one_of
from qoe_cli.data.files.formats.grid import EmptyFileError, Grid
from qoe_cli.data.files.formats.squares import items_of
from qoe_cli.data.files.names.spelling import as_numbers, plain_name
from qoe_cli.data.files.roles.layouts import AND_SO_ON, Layout, presets, usual_names
from qoe_cli.data.files.shape.header import ROWS_SAMPLED, are_placeholders, counts_from, has_row_numbers, is_header
from qoe_cli.support.errors import InputError, counted, listing

# No layout has more columns for one judgment, and a table this wide is most likely a row per participant.
WIDE = 60
MOST_IN_ORDER, MOST_SORTED = 8, 300
MAPPINGS = (
    "anchor near far",
    "anchor a b answer",
    "a b c odd",
    "shown odd",
    "item1 item2 value",
    "item pile",
    "item x y",
)
JSON_OBJECT = re.compile(r'\{\s*"[^"]*"\s*:')


def of_table(grid: Grid, first: int, usual: int) -> InputError:
    """`first` is its first row, and `usual` the width of most."""
    header, body = grid.head[first], grid.cells.iloc[first + 1 :].head(ROWS_SAMPLED)
    names, is_wide = [name for name in header if name], len(header) > WIDE
    has_words = np.isnan(as_numbers(pd.Series(names, dtype="str"))).any()
    is_named = not (counts_from(names, 0) or are_placeholders(names)) and (
        has_words if is_wide else is_header(grid, first)
    )
    width = len(header) if is_wide else usual - (usual > 3 and has_row_numbers(grid, first + 1, consecutive=True))
    if grid.head[0][0].startswith(("[", "{")) and JSON_OBJECT.search(" ".join(grid.head[0])):
        return InputError(f"it holds JSON, not a table, with other text round it. {RESHAPE}")
    if is_named and body.empty:
        return EmptyFileError("it has a header and no judgments.")
    likely = _of_pairs(header, body) if is_named else ""
    if not has_words and items_of(max(width, len(grid.cells) - first)) > 4 and width not in (3, 4, 5):
        likely += one_of("values", ["similarity", "dissimilarity"])
    likely = likely or _of_piles_or_positions(header, body)
    likely = f" By its content, it may be one of these:{likely}\n" if likely else " "
    if is_named and width > 2:
        filled = [name for place, name in enumerate(header) if name and (body[place] != "").any()]
        return InputError(_of_named_columns(filled, width, likely))
    if width < 3:
        return InputError(f"it has {counted(width, 'column')}, and a judgment takes at least 3.{likely.rstrip()}")
    if is_wide:
        return InputError(f"it has {width:,} unnamed columns, as if it had one row per participant.{likely}{RESHAPE}")
    by_order = _by_order(width, grid.ends_with_answer)
    return InputError(
        f"it has {width} unnamed columns, which tools use in different ways.{likely}Say which this is:{by_order}"
    )


def _of_piles_or_positions(header: list[str], body: pd.DataFrame) -> str:
    """Beside a column of distinct items, each person has a few piles, or a position for every item."""
    if body.shape[1] < 5 or len(body) > MOST_SORTED or not body[0].is_unique:
        return ""
    lead = int(body[1].is_unique and np.isnan(as_numbers(body[1])).all())  # Ids may come before the names.
    are_piles = body.iloc[:, 1:].nunique().median() < 0.7 * len(body)
    if plain_name(header[0]) in usual_names("subject"):
        return one_of("layout", ["piles_by_item"])
    if not (are_piles or (body.shape[1] - lead) % 2):
        return ""
    layout = presets()["piles_by_person" if are_piles else "positions_by_person"]
    if lead:
        return one_of("columns", [["_", *layout.order]])
    return one_of("layout", [layout.name, *["piles_by_item"] * (bool(are_piles) and not header[0])])


def _of_pairs(header: list[str], body: pd.DataFrame) -> str:
    """Just two columns of the same items may have a value beside them."""
    others = [place for place in body if place >= len(header) or plain_name(header[place]) not in usual_names()]
    numeric = [place for place in others if np.isfinite(as_numbers(body[place])).sum() > (body[place] != "").sum() / 2]
    texts = {place: set(body[place]) for place in [each for each in others if each not in numeric] or others[:WIDE]}
    pairs = [
        (a, b) for a, b in combinations(texts, 2) if len(texts[a] & texts[b]) > max(2, len(texts[a] | texts[b]) / 2)
    ]
    if not pairs or len({place for pair in pairs for place in pair}) < 2 * len(pairs):
        return ""
    (first, second), values = pairs[-1], [place for place in numeric if place not in pairs[-1]]
    if values and values[-1] >= len(header):
        order = [{first: "item1", second: "item2"}.get(place, "_") for place in range(len(header))]
        return one_of("columns", [[*order, "value", AND_SO_ON]])
    items, titles = {"item1": header[first], "item2": header[second]}, [header[place] for place in values]
    by_value = one_of("columns", (items | {"value": each} for each in [*[titles] * (len(titles) > 2), *titles]))
    return f"{by_value}{one_of('columns', [items])} dataset.values=confusion"


def _of_named_columns(names: list[str], width: int, likely: str) -> str:
    """`names` are the headings of the columns that hold anything."""
    families = Counter(re.sub(r"\d+(?!.*\d)", "#", name) for name in names)
    if len(numbered := [family for family, count in families.items() if count > 1 and "#" in family]) >= 3:
        roles = ["anchor", "a", "b", "answer"] if len(numbered) > 3 else ["anchor", "near", "far"]
        return (
            f"its columns are numbered ({listing(numbered, WIDE)}), as if each row held several trials. Say which "
            f"plays which role, and write # for the number: {advice('dataset.columns', dict.fromkeys(roles, 'COLUMN'))}"
        )
    options = one_of("columns", (dict.fromkeys(each.split(), "COLUMN") for each in MAPPINGS if each.count(" ") < width))
    for layout in presets().values():
        if cause := _near_miss(layout, names, width, options):
            return f"its columns ({listing(names, WIDE)}) {cause}" + f"\n{likely.strip()}".rstrip()
    if len(names) > WIDE:
        return (
            f"it has {len(names):,} columns ({listing(dict.fromkeys(names), WIDE)}), as if it had one row per "
            f"participant.{likely}If each column is a question, list the questions in a second file, and name that in "
            "dataset.design. Otherwise, see 'Other shapes' in docs/own-data.md, or say which column plays which "
            f"role:{options}"
        )
    return (
        f"its columns ({listing(names, WIDE)}) fit no layout.{likely}If the questions are in a second file, name it in "
        "dataset.design. Otherwise say which column plays which role, as one of:"
        f"{options}{_by_order(width, False) if width <= MOST_IN_ORDER else ''}"
    )


def _by_order(width: int, ends_with_answer: bool) -> str:
    fitting = [layout for layout in presets().values() if len(layout.order) == width and AND_SO_ON not in layout.order]
    if ends_with_answer:
        fitting = [layout for layout in fitting if layout.order[-1] in ("answer", "odd", "signed_votes")]
    readings = "".join(f"\n  dataset.layout={layout.name:<20} {layout.means}" for layout in fitting)
    roles = ",".join(["ROLE"] * width)
    return f"{readings}\n  'dataset.columns=[{roles}]'  in order: anchor, near, far or other roles, and _ to ignore one"


def _near_miss(layout: Layout, names: list[str], width: int, mappings: str) -> str:
    """For a header that lacks just one of a layout's columns."""
    found = {role: layout.find(role, each, names) for role, each in layout.columns.items()}
    missing = [role for role, places in found.items() if not places]
    if len(missing) == 1 and missing[0] in layout.if_missing:
        return f"{layout.if_missing[missing[0]]} Otherwise say which column plays which role:{mappings}"
    if missing != ["answer"] or len(found) < 4:
        return ""
    if width == len(found) - 1:
        return "say what was shown where on the screen, and no column holds the answer."
    mapping = {role: names[places[0]] if places else "COLUMN" for role, places in found.items()}
    return (
        "say what was shown, but none has a usual name for the answer. "
        f"Add a column called answer, or if one holds it, name it: {advice('dataset.columns', mapping)}"
    )
