"""One spelling for each id and count, however a program wrote it."""

import re
import unicodedata
from collections.abc import Collection

import numpy as np
import pandas as pd

# A whole number as a spreadsheet, R or numpy.savetxt writes it: 7.0, 7,00 or 7.000e+00.
DECIMAL = re.compile(r"-?\d+([.,]\d+|([.,]\d+)?[eE][+-]\d\d)")
GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,'\s]\d{3})+")
INTEGER = re.compile(r"-?\d{1,18}")
SAMPLED = 10_000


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
    """Without the apostrophe that keeps a spreadsheet from taking a name for a formula, as qoe writes it too."""
    return unicodedata.normalize("NFC", text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text)


def without_markup(names: set[str]) -> dict[str, str]:
    """What each name in HTML shows, if the file also names items without it: <img src="a.png"> beside a.png."""
    marked = [name for name in names if name.startswith("<") and name.endswith(">")]
    if not marked:
        return {}
    from bs4 import BeautifulSoup

    shown = {}
    for name in marked:
        page = BeautifulSoup(name, "html.parser")
        sources = [str(tag["src"]) for tag in page.find_all(src=True)]
        shown[name] = sources[0] if len(sources) == 1 else page.get_text().strip() or name
    return shown if (names - set(marked)) & set(shown.values()) else {}


def as_numbers(column: pd.Series) -> np.ndarray:
    """Measurements with either decimal mark, and with or without grouped thousands. Anything else is NaN."""
    texts = column.str.normalize("NFKC").str.replace(r"[\s']", "", regex=True).str.replace("\N{MINUS SIGN}", "-")
    # Of two kinds of mark, the later is the decimal one.
    if texts.str.contains(r"\.\d{3},").any():
        texts = texts.str.replace(".", "")
    elif texts.str.contains(r",\d{3}\.").any():
        texts = texts.str.replace(",", "")
    elif groups_thousands(some := texts.head(SAMPLED).tolist()) and all(map(_is_whole, filter(None, some))):
        texts = texts.str.replace(r"[.,]", "", regex=True)
    return pd.to_numeric(texts.str.replace(",", "."), errors="coerce").to_numpy(float)


def _is_whole(text: str) -> bool:
    return bool(INTEGER.fullmatch(text) or GROUPED.fullmatch(text) or not text[0].isdigit())
