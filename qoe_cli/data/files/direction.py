"""Whether a high value means that two items are alike. It is never guessed."""

import re

import numpy as np
import pandas as pd

from qoe_cli.data.files import gaps
from qoe_cli.data.files.blame import one_of
from qoe_cli.support.errors import InputError

UNLIKE = re.compile(r"dis+im|distan|differen|unlike|unrelated|(?<![a-z])(dist|diff|rdms?|dsms?)(?![a-z])|rdmutv", re.I)
MOST_ITEMS = 200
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


def by_matrix(numbers: np.ndarray, is_given: np.ndarray, may_be_filler: bool) -> bool | None:
    """By the diagonal, unless that holds a mark of a gap or zeros that were only filled in."""
    own, others = np.diagonal(numbers), numbers[is_given]
    own = own[~np.isin(own, np.concatenate(gaps.suspects(np.concatenate([own, others]))))]
    if not np.nan_to_num(own).any() and (may_be_filler or (others == 0).mean() > 0.1 or _are_alike(numbers, is_given)):
        return None
    return by_same_items(own, others)


def _are_alike(numbers: np.ndarray, is_given: np.ndarray) -> bool:
    """Among similarities, two items with a high value also have similar values with all the other items."""
    some = np.where(is_given, numbers, np.where(is_given.T, numbers.T, np.nan))[:MOST_ITEMS, :MOST_ITEMS]
    ranks = pd.Series(some.ravel()).rank().to_numpy().reshape(some.shape)
    by_item = pd.DataFrame(ranks).mean().to_numpy()
    centred = np.nan_to_num(ranks - by_item - by_item[:, None] + np.nanmean(by_item))
    # One standard error under random values will do, since this leads only to a question.
    return bool(((centred @ centred) * centred).sum() > np.sqrt(6 * ((centred**2) @ centred**2 * centred**2).sum()))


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
