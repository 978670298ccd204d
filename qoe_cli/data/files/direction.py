"""Whether a high value means that two items are alike. It is never guessed."""

import re

import numpy as np

from qoe_cli.data.files.refusals import one_of
from qoe_cli.support.errors import InputError

UNLIKE = re.compile(r"dis+im|distan|differen|unlike|unrelated|(?<![a-z])(dist|diff|rdm|dsm)(?![a-z])|rdmutv", re.I)
ALIKE = re.compile(r"similar|related|likeness|alike|(?<![a-z])sim(?![a-z])")


def by_heading(heading: str) -> bool | None:
    """The heading of a column, the corner of a matrix, or the name of a variable such as simMatrix."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold()
    return False if UNLIKE.search(words) else True if ALIKE.search(words) else None


def by_same_items(own: np.ndarray, others: np.ndarray) -> bool | None:
    """An item is as like itself as can be. `own` has the values of such pairs: a diagonal, or catch trials."""
    own, others = own[np.isfinite(own)], others[:: len(others) // 100_000 + 1]
    if not (len(own) and len(others)):
        return None
    middle = np.median(own)
    is_high, is_low = (others > middle).mean() < 0.1, (others < middle).mean() < 0.1
    return None if is_high == is_low else bool(is_high)


def meaning(typed: str | None, by_file: bool | None, by_catch: bool | None, title: str, is_only_kind: bool) -> str:
    """What the values are. In a folder of several kinds, `typed` is for those files that do not say."""
    if None not in (by_file, by_catch) and by_file != by_catch and not typed:
        cause = f"'{title}' says one thing of its high values, and the pairs of an item with itself say the other"
    elif typed and (is_only_kind or by_file is by_catch is None):
        return typed
    elif (known := by_file if by_catch is None else by_catch) is not None:
        return "similarity" if known else "dissimilarity"
    else:
        cause = f"Nothing shows whether a high value in {title} means alike or different"
    raise InputError(
        f"{cause}. Say what the numbers are:{one_of('values', ['similarity', 'dissimilarity', 'confusion'])}"
    )
