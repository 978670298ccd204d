"""Why a table cannot be read as it stands, and what to type."""

import re

from qoe_cli.data.files.layouts import Layout, presets
from qoe_cli.errors import counted, listing

# No layout has more columns for one judgment, and a table this wide is most likely a row per participant.
WIDE = 60
RESHAPE = "Reshape it to one row per judgment: see 'Other shapes' in docs/own-data.md."
JSON_OBJECT = re.compile(r'\{\s*"[^"]*"\s*:')


def explain(first_row: list[str], width: int, is_named: bool, is_json: bool) -> str:
    if is_json:
        return f"it holds JSON, not a table. If it is plain JSON, end its name in .json. Otherwise: {RESHAPE}"
    if width < 3:
        return f"it has {counted(width, 'column')}, and a judgment takes at least 3."
    if width > WIDE and not is_named:
        return f"it has {width:,} unnamed columns, as if it had one row per participant. {RESHAPE}"
    if width > WIDE:
        return (
            f"it has {width:,} columns ({listing(dict.fromkeys(first_row))}), as if it had one row per participant. "
            "If each column is a question, list the questions in a second file, and name that in dataset.design. "
            "If numbered columns repeat a trial, write # for the number, as in "
            f"'dataset.columns={{anchor:ref#,a:left#,b:right#,answer:choice#}}'. Otherwise: {RESHAPE}"
        )

    fitting = [layout for layout in presets().values() if len(layout.order) == width]
    readings = "".join(f"\n  dataset.layout={layout.name:<20} {layout.means}" for layout in fitting)
    roles = ",".join(["anchor", "near", "far", *["_"] * (width - 3)])
    readings += f"\n  'dataset.columns=[{roles}]'  any roles in the columns' order; _ ignores a column"
    if not is_named:
        return f"it has {width} unnamed columns, which tools use in different ways. Say which this is:{readings}"

    names = [name for name in first_row if name]
    for layout in presets().values():
        if cause := _near_miss(layout, names):
            return f"its columns ({listing(names, 30)}) {cause}"
    mappings = ["{anchor:COLUMN,near:COLUMN,far:COLUMN}", "{a:COLUMN,b:COLUMN,odd:COLUMN}"]
    if width > 3:
        mappings[1:] = ["{anchor:COLUMN,a:COLUMN,b:COLUMN,answer:COLUMN}", "{a:COLUMN,b:COLUMN,c:COLUMN,odd:COLUMN}"]
    options = "".join(f"\n  'dataset.columns={mapping}'" for mapping in mappings)
    return (
        f"its columns ({listing(names, 30)}) fit no layout. If the questions are in a second file, name it in "
        f"dataset.design. Otherwise say which column plays which role, as one of:{options}{readings}"
    )


def _near_miss(layout: Layout, names: list[str]) -> str:
    """For a header that lacks just one of a layout's columns."""
    found = {role: layout.find(role, each, names) for role, each in layout.columns.items()}
    missing = [role for role, places in found.items() if not places]
    if len(missing) == 1 and missing[0] in layout.if_missing:
        return layout.if_missing[missing[0]]
    if missing != ["answer"] or len(found) < 4:
        return ""
    if len(names) == len(found) - 1:
        return "say what was shown where on the screen, and no column holds the answer."
    shown = ",".join(f"{role}:{names[places[0]]}" for role, places in found.items() if places)
    return (
        "say what was shown, but none has a usual name for the answer. "
        f"Add a column called answer, or if one holds it, name it: 'dataset.columns={{{shown},answer:COLUMN}}'"
    )
