"""Delimited text: CSV, TSV and their kin."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from bs4.dammit import UnicodeDammit

from qoe_cli.data.files.formats.grid import Grid, from_rows
from qoe_cli.data.files.options import Reading
from qoe_cli.data.judgments import Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError

SEPARATORS = ("\t", ";", ",", "|")
LINES_SAMPLED = 200

# jsPsych puts whole pages, images included, in a cell.
csv.field_size_limit(2**31 - 1)


def decode(raw: bytes, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding had to be assumed."""
    # UTF-8 is hardly ever valid by accident, so a list of items in it may go with answers in the typed encoding.
    tried = [encoding] if encoding and encoding.lower().startswith("utf") else ["utf-8", encoding or "windows-1252"]
    decoded = UnicodeDammit(raw, user_encodings=tried)
    used = codecs.lookup(decoded.original_encoding or "utf-8").name
    if used.startswith("utf") and not decoded.contains_replacement_characters:
        return decoded.unicode_markup or "", []
    if encoding and used != codecs.lookup(encoding).name:
        raise InputError(f"it is not text in the encoding {encoding}.")
    assumed = f"The text is not UTF-8, so {used} was assumed. If names look wrong, give dataset.encoding."
    return decoded.unicode_markup or "", [] if encoding else [Notice(assumed)]


def read_bytes(path: Path) -> bytes:
    try:
        limits.enforce(path.stat().st_size, limits.UNZIPPED_BYTES, f"bytes in {path.name}")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    return [line.strip() for line in decode(read_bytes(path), encoding)[0].splitlines() if line.strip()]


def read_delimited(raw: bytes, reading: Reading, separators: tuple[str, ...] = (*SEPARATORS, " ")) -> Grid:
    text, notes = decode(raw, reading.encoding)
    if "\0" in text[:4096]:
        raise InputError("it is not text, nor any format that its name suggests. Save it as CSV.")
    # StringIO would take four bytes for each character.
    lines, has_quotes = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline=None), '"' in text
    del text
    separator = _separator(list(islice(lines, LINES_SAMPLED)), separators)
    lines.seek(0)
    rows, long_rows = csv.reader(lines, delimiter=separator, skipinitialspace=True), dict[int, list[str]]()
    grid = from_rows(_noting_long_rows(rows, long_rows) if has_quotes else rows, "line")
    if long_rows and grid.counts is not None and len(grid.counts):
        _refuse_stray_quote(long_rows, grid.counts, separator)
    return replace(grid, notes=notes)


def _separator(lines: list[str], separators: tuple[str, ...]) -> str:
    """The one that gives most lines the same number of cells. Names hold spaces, so those come last."""

    def agreement(separator: str) -> float:
        rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if "".join(row).strip()]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0
        width, count = widths.most_common(1)[0]
        # Two cells make no judgment, so a separator that gives more wins a tie.
        return (count + 0.5 * (width > 2)) / len(rows)

    best = max((separator for separator in separators if separator != " "), key=agreement)
    return " " if " " in separators and agreement(best) < min(0.3, agreement(" ")) else best


def _noting_long_rows(rows: Any, long_rows: dict[int, list[str]]) -> Iterator[list[str]]:
    """The rows of a csv.reader. Those that span several lines are also put in `long_rows`, under their first."""
    line = 1
    for row in rows:
        if rows.line_num > line:
            long_rows[line] = row
        line = rows.line_num + 1
        yield row


def _refuse_stray_quote(long_rows: dict[int, list[str]], counts: np.ndarray, separator: str) -> None:
    """A stray quote makes one cell of the lines up to the next. Unlike those of a long note, they are whole rows."""
    usual = np.bincount(counts).argmax()
    widths = {count for count in np.unique(counts).tolist() if count >= min(usual, 3)}
    for first, row in long_rows.items():
        text = separator.join(cell if "\n" in cell else "x" for cell in row)
        lines = [line.count(separator) + 1 for line in text.split("\n") if line.strip()]
        # With two columns, a note of two lines and one comma looks the same.
        if sum(count in widths for count in lines) > len(lines) / 2 and len(lines) > 1 + (usual == 2):
            raise InputError(
                f'line {first} opens a quote (") that makes one cell of {len(lines):,} rows. '
                "Remove it, or close it on that line."
            )
