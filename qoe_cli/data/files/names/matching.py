"""Which name in one list stands for which item of another."""

import re
from collections import Counter

from qoe_cli.data.checks import loosely
from qoe_cli.data.files.names.spelling import without_zeros
from qoe_cli.support.errors import InputError, counted, listing

FEWEST_MATCHED = 5
FOLDERS_OR_ENDING = re.compile(r"^.*[/\\]|\.[A-Za-z][A-Za-z0-9]{1,4}$")


def matched(items: list[str], names: list[str]) -> tuple[list[str | None], list[str]]:
    """For each item, its name among `names`. And notes on what is left over."""
    found = counterparts(items, names)
    lacking, used = [item for item, name in zip(items, found, strict=True) if name is None], set(found)
    spare = [name for name in names if name not in used]
    if len(items) - len(lacking) < min(FEWEST_MATCHED, len(items)):
        raise InputError(
            f"Only {counted(len(items) - len(lacking), 'name')} match, and it takes {FEWEST_MATCHED}. "
            f"The run has {listing(map(repr, lacking), 3)}, and the other side has {listing(map(repr, spare), 3)}."
        )
    notes = [f"Could not match {counted(len(lacking), 'item')} of the run: {listing(lacking, 20)}."] if lacking else []
    return found, notes + ([f"These names are not in the run: {listing(spare, 20)}."] if spare else [])


def counterparts(items: list[str], names: list[str]) -> list[str | None]:
    """The same name, or the only one that differs just in case, leading zeros, or a file's folders and ending."""
    found: dict[str, str] = {}
    for key in (str, spelling, _without_ending, stem):
        used = set(found.values())
        ours = Counter(key(item) for item in items if item not in found)
        theirs = Counter(key(name) for name in names if name not in used)
        only = {key(name): name for name in names if name not in used and theirs[key(name)] == ours[key(name)] == 1}
        found |= {item: only[key(item)] for item in items if item not in found and key(item) in only}
    return [found.get(item) for item in items]


def spelling(name: str) -> str:
    return without_zeros(loosely(name))


def stem(name: str) -> str:
    return spelling(FOLDERS_OR_ENDING.sub("", name))


def _without_ending(name: str) -> str:
    """Two folders may have files of one name."""
    folders, slash, last = name.replace("\\", "/").rpartition("/")
    return loosely(folders) + slash + stem(last)
