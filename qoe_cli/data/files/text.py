"""Delimited text: CSV, TSV and their kin."""

import codecs
import csv
import io
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bs4.dammit import UnicodeDammit

from qoe_cli import limits
from qoe_cli.data.files.grid import Grid, from_rows
from qoe_cli.data.files.options import Reading
from qoe_cli.data.judgments import Notice
from qoe_cli.errors import InputError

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


def read_delimited(raw: bytes, reading: Reading, spaces_separate: bool = True) -> Grid:
    text, notes = decode(raw, reading.encoding)
    if "\0" in text[:4096]:
        raise InputError("it is not text, nor any format that its name suggests. Save it as CSV.")
    # StringIO would take four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline=None)
    del text
    separator = _separator(list(islice(lines, LINES_SAMPLED)), spaces_separate)
    lines.seek(0)
    grid = from_rows(csv.reader(lines, delimiter=separator, skipinitialspace=True), "line")
    _refuse_open_quote(grid, separator)
    return replace(grid, notes=notes)


def _separator(lines: list[str], spaces_separate: bool) -> str:
    """The one that gives most lines the same number of cells. Names hold spaces, so those come last."""

    def agreement(separator: str) -> float:
        rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if "".join(row).strip()]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0
        width, count = widths.most_common(1)[0]
        # Two cells make no judgment, so a separator that gives more wins a tie.
        return (count + 0.5 * (width > 2)) / len(rows)

    best = max(SEPARATORS, key=agreement)
    return " " if spaces_separate and agreement(best) < min(0.3, agreement(" ")) else best


def _refuse_open_quote(grid: Grid, separator: str) -> None:
    """A quote that is never closed makes one cell of the rest of the file."""
    for line, row in grid.cells.tail(1).iterrows():
        if any(separator in cell.partition("\n")[2] and cell.count(separator) > 2 for cell in row[row != ""].tail(1)):
            raise InputError(f'line {line} opens a quote (") that is never closed.')
