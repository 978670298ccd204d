"""Why a table cannot be read as it stands, and what to type."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from qoe_cli.catalog.keys import advice
from qoe_cli.data.files.layouts import Layout, presets
from qoe_cli.support.errors import InputError, counted, listing

# No layout has more columns for one judgment, and a table this wide is most likely a row per participant.
WIDE = 60
MOST_IN_ORDER, MOST_OFFERED = 8, 12
RESHAPE = "Reshape it to one row per judgment: see 'Other shapes' in docs/own-data.md."
OTHER_MAPPINGS = (
    "{shown:COLUMN,odd:COLUMN}",
    "{item1:COLUMN,item2:COLUMN,value:COLUMN}",
    "{item:COLUMN,pile:COLUMN}",
    "{item:COLUMN,x:COLUMN,y:COLUMN}",
)
JSON_OBJECT = re.compile(r'\{\s*"[^"]*"\s*:')


def one_of(option: str, values: Iterable[object]) -> str:
    """A line for each value that a key of the data set could be given."""
    return "".join(f"\n  {advice(f'dataset.{option}', value)}" for value in islice(values, MOST_OFFERED))


def lacking(needed_by: str, missing: list, header: list[str]) -> InputError:
    return InputError(f"{needed_by} needs the column {listing(missing)}. The file has: {listing(header, WIDE)}.")


def of_unnamed_columns(width: int, ends_with_answer: bool) -> str:
    if width < 3:
        return f"it has {counted(width, 'column')}, and a judgment takes at least 3."
    if width > WIDE:
        return f"it has {width:,} unnamed columns, as if it had one row per participant. {RESHAPE}"
    return (
        f"it has {width} unnamed columns, which tools use in different ways. "
        f"Say which this is:{_by_order(width, ends_with_answer)}"
    )


def of_named_columns(names: list[str], width: int) -> str:
    """`names` are the headings of the columns that hold anything."""
    if width < 3:
        return of_unnamed_columns(width, False)
    families = Counter(re.sub(r"\d+(?!.*\d)", "#", name) for name in names)
    if len(numbered := [family for family, count in families.items() if count > 1 and "#" in family]) >= 3:
        roles = ["anchor", "a", "b", "answer"] if len(numbered) > 3 else ["anchor", "near", "far"]
        return (
            f"its columns are numbered ({listing(numbered, WIDE)}), as if each row held several trials. Say which "
            f"plays which role, and write # for the number: {advice('dataset.columns', dict.fromkeys(roles, 'COLUMN'))}"
        )
    mappings = ["{anchor:COLUMN,near:COLUMN,far:COLUMN}", "{a:COLUMN,b:COLUMN,odd:COLUMN}"]
    if width > 3:
        mappings[1:] = ["{anchor:COLUMN,a:COLUMN,b:COLUMN,answer:COLUMN}", "{a:COLUMN,b:COLUMN,c:COLUMN,odd:COLUMN}"]
    options = "".join(f"\n  'dataset.columns={mapping}'" for mapping in [*mappings, *OTHER_MAPPINGS])
    for layout in presets().values():
        if cause := _near_miss(layout, names, width, options):
            return f"its columns ({listing(names, WIDE)}) {cause}"
    if len(names) > WIDE:
        return (
            f"it has {len(names):,} columns ({listing(dict.fromkeys(names), WIDE)}), as if it had one row per "
            "participant. If each column is a question, list the questions in a second file, and name that in "
            "dataset.design. Otherwise, see 'Other shapes' in docs/own-data.md, or say which column plays which "
            f"role:{options}"
        )
    return (
        f"its columns ({listing(names, WIDE)}) fit no layout. If the questions are in a second file, name it in "
        "dataset.design. Otherwise say which column plays which role, as one of:"
        f"{options}{_by_order(width, False) if width <= MOST_IN_ORDER else ''}"
    )


def _by_order(width: int, ends_with_answer: bool) -> str:
    fitting = [layout for layout in presets().values() if len(layout.order) == width]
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
