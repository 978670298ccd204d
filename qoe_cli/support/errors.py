"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import SupportsFloat


class InputError(ValueError):
    """Bad input or usage. Its message names the cause and what to do, and needs no traceback."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short where there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: SupportsFloat, noun: str) -> str:
    return f"{float(count):,.0f} " + (noun if count == 1 else noun.replace(" or ", "s or ") + "s")


def suggestion(typed: str, known: Iterable[str]) -> str:
    """What to type in place of an unknown name."""
    names = list(known)
    close = get_close_matches(typed, names, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {listing(names, 40)}."
