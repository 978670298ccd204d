"""One spelling for each id and count, however a program wrote it."""

import ast
import json
import re
import unicodedata
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli.data.checks import loosely

# A whole number as a spreadsheet, R or numpy.savetxt writes it: 7.0, 7,00 or 7.000e+00.
DECIMAL = re.compile(r"-?\d+([.,]\d+|([.,]\d+)?[eE][+-]\d\d)")
GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,'\s]\d{3})+")
INTEGER = re.compile(r"-?\d{1,18}")
SAMPLED = 10_000
SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!")
MISSING = (*SPREADSHEET_ERRORS, "", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "<NA>", "undefined")


def plain_name(name: str) -> str:
    """A heading, whatever its case and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def parsed(text: str) -> Any:
    """A cell that holds JSON, or what Python writes for a list. None if it is neither."""
    try:
        return json.loads(text) if text.startswith(('["', '[{"')) else ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def split_list(text: str, mark: str) -> list[str]:
    """A cell that lists items: in brackets, or with a separator."""
    if not (text.startswith("[") and text.endswith("]")):
        return [part.strip() for part in text.split(mark)]
    parts = parsed(text)
    return [str(part).strip() for part in (text[1:-1].split("," if "," in text else None) if parts is None else parts)]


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


def _is_whole(text: str) -> bool:
    return bool(INTEGER.fullmatch(text) or GROUPED.fullmatch(text) or not text[0].isdigit())
