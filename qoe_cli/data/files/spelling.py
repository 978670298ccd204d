"""One spelling for each id and count, however a program wrote it."""

import re
import unicodedata
from collections.abc import Collection

import numpy as np
import pandas as pd

from qoe_cli.data.checks import loosely

# A whole number as a spreadsheet, R or numpy.savetxt writes it: 7.0, 7,00 or 7.000e+00.
DECIMAL = re.compile(r"-?\d+([.,]\d+|([.,]\d+)?[eE][+-]\d\d)")
GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,'\s]\d{3})+")
INTEGER = re.compile(r"-?\d{1,18}")
SAMPLED = 10_000
MISSING_CODES = (-9999, -999, -99, -9, -1, 99, 999, 9999)


def groups_thousands(column: Collection[str]) -> bool:
    """Whether 1,000 is a thousand here. A column that writes 1 as 1,000 has no plain 5 beside it."""
    return any(map(GROUPED.fullmatch, column)) and any(map(INTEGER.fullmatch, column))


def tidy_ids(texts: set[str], has_thousands: bool | None = None) -> dict[str, str]:
    """7.0 is 7, unless an id like 7.5 shows that decimals are meant. Where thousands are grouped, 7,000 stays."""
    has_thousands = groups_thousands(texts) if has_thousands is None else has_thousands
    numbers = [text for text in texts if DECIMAL.fullmatch(text) and not (has_thousands and GROUPED.fullmatch(text))]
    decimals = {text: float(text.replace(",", ".")) for text in numbers}
    whole = all(value.is_integer() and abs(value) < 2**53 for value in decimals.values())
    return {text: str(int(decimals[text])) if whole and text in decimals else _as_typed(text) for text in texts}


def _as_typed(text: str) -> str:
    """Without single quotes round it, or the one that keeps a spreadsheet from taking it for a formula."""
    if len(text) > 2 and text[0] == text[-1] == "'":
        text = text[1:-1]
    return unicodedata.normalize("NFC", text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text)


def one_spelling_each(categories: pd.Series) -> pd.Series:
    """Fruit and fruit are one category, under its first spelling."""
    return categories.groupby(categories.map(loosely)).transform("first")


def without_zeros(name: str) -> str:
    """A spreadsheet saves 007 as 7."""
    return name.lstrip("0") or "0" if name.isdecimal() else name


def as_code(text: str) -> str:
    """A word as it is compared with one that was typed: TRUE is true, and +2, 02 and 2.0 are 2."""
    word = unicodedata.normalize("NFKC", _as_typed(text.strip())).casefold().replace("\N{MINUS SIGN}", "-")
    return re.sub(r"^(?:\+|(-))?0*(\d+)(?:\.0+)?$", r"\1\2", word)


def as_numbers(column: pd.Series) -> np.ndarray:
    """Measurements with either decimal mark, and with or without grouped thousands. Anything else is NaN."""
    # A matrix has each value at least twice, and a column of ratings has few.
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return _as_numbers(pd.Series(distinct))[codes]


def _as_numbers(column: pd.Series) -> np.ndarray:
    texts = column.str.normalize("NFKC").str.replace(r"[\s']", "", regex=True).str.replace("\N{MINUS SIGN}", "-")
    # Of two kinds of mark, the later is the decimal one.
    if texts.str.contains(r"\.\d{3},").any():
        texts = texts.str.replace(".", "")
    elif texts.str.contains(r",\d{3}\.").any():
        texts = texts.str.replace(",", "")
    elif groups_thousands(some := texts.head(SAMPLED).tolist()) and all(map(_is_whole, filter(None, some))):
        texts = texts.str.replace(r"[.,]", "", regex=True)
    return pd.to_numeric(texts.str.replace(",", "."), errors="coerce").to_numpy(float)


def missing_codes(numbers: np.ndarray) -> list[int]:
    """Those of the usual marks of a missing value that occur, and lie well outside the range of the other numbers."""
    is_code = np.isin(numbers, MISSING_CODES)
    others = np.unique(numbers[np.isfinite(numbers) & ~is_code][: 100 * SAMPLED])
    if len(others) < 3:
        return []
    low, high = others[0], others[-1]
    is_count_up = low >= 0 and not (others % 1).any()
    return [
        int(code)
        for code in np.unique(numbers[is_code])
        if max(low - code, code - high) > (high - low) / 2 or (code < 0 and is_count_up)
    ]


def _is_whole(text: str) -> bool:
    return bool(INTEGER.fullmatch(text) or GROUPED.fullmatch(text) or not text[0].isdigit())
