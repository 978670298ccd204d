"""The triplets that a Python program asks a fitted map about, or hands to the estimator."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from qoe_cli.data.files.formats.memory import as_frame, has_names
from qoe_cli.data.files.names.spelling import plain_name
from qoe_cli.data.files.roles.layouts import presets
from qoe_cli.support.errors import InputError, listing

OPTION_ROLES = (("a", "b"), ("near", "far"))
USUAL_NAMES = (
    ("anchor", "head", "query", "reference", "probe", "target", "center", "centre"),
    ("near", "a", "winner", "positive", "chosen", "closer"),
    ("far", "b", "loser", "negative", "unchosen", "farther"),
)
ANSWERS = ("answer", "response", "choice", "winner", "resp")
NO_MEANING = re.compile(r"[a-z]|[a-z]*\d+")


def triplet_rows(table: Any, own_columns: Mapping[str, Any], says_which: bool = False) -> np.ndarray:
    """Rows of (anchor, a, b). Named columns are found in any order and case, by the run's own names or the usual.

    With `says_which`, the table itself must say that a is the nearer, so no name may leave that open.
    """
    frame = as_frame(table, "triplets")
    header = [plain_name(str(name)) for name in frame.columns] if has_names(frame) else []
    found = [[name for name in header if name in names] for names in USUAL_NAMES]
    known = _triplet_headings(own_columns) + ([tuple(names[0] for names in found)] if all(found) else [])
    if not says_which:
        known += [("anchor", "left", "right")]
        known += [names for layout in presets().values() for names in _triplet_headings(layout.columns)]
    for names in known:
        if all(header.count(name) == 1 for name in names):
            if says_which and (answers := set(header) & set(ANSWERS) - set(names)):
                raise InputError(f"The column {listing(answers)} holds answers. Pass them as y, or use qoe_cli.fit.")
            return frame.iloc[:, [header.index(name) for name in names]].to_numpy(object)

    # Other names are taken in order only if they say nothing, as x0 and i do.
    if header and (len(header) != 3 or not all(map(NO_MEANING.fullmatch, header)) or header != sorted(header)):
        raise InputError(
            f"Triplets need the columns anchor, {'near and far' if says_which else 'a and b'}. This table has "
            f"{listing(frame.columns)}. Rename them, or pass an array with the columns in that order."
        )
    if frame.shape[1] != 3:
        raise InputError(f"Triplets are rows of three items (anchor, a, b), not an array of shape {frame.shape}.")
    return frame.to_numpy(object)


def _triplet_headings(columns: Mapping[str, Any]) -> list[tuple[str, ...]]:
    candidates = [[columns.get(role) for role in ("anchor", *options)] for options in OPTION_ROLES]
    return [
        tuple(plain_name(str(name)) for name in names)
        for names in candidates
        if all(isinstance(name, str) for name in names)
    ]
