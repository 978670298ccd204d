"""R's .rda, .RData and .rds files. They are parsed, and nothing in them is run."""

import bz2
import gzip
import io
import lzma
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli.data.files.blame import one_or_each, parsing
from qoe_cli.data.files.formats.grid import Grid, Matrix, from_array, from_frame, from_matrices
from qoe_cli.data.files.formats.memory import from_table
from qoe_cli.data.files.formats.squares import in_array
from qoe_cli.data.files.formats.variables import named, texts_of
from qoe_cli.data.files.options import Reading
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, listing

# R compresses in one of three ways. rdata would unpack without a limit.
COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}

Convert = Callable[[Any], Any]


def read_r(raw: bytes, reading: Reading) -> Grid:
    from rdata import conversion, parser

    with parsing(), warnings.catch_warnings(action="ignore"):
        for mark, compression in COMPRESSIONS.items():
            if raw.startswith(mark):
                raw = compression.open(io.BytesIO(raw)).read(limits.UNZIPPED_BYTES + 1)
                limits.enforce(len(raw), limits.UNZIPPED_BYTES, "bytes unzipped")
        parsed = parser.parse_data(raw, extension=".rda" if raw.startswith(b"RD") else ".rds").object

    def convert(node: Any) -> Any:
        # It warns of each class that it has no converter for, such as mlds.df, and then reads the plain data frame.
        with warnings.catch_warnings(action="ignore"):
            return conversion.convert(node, default_encoding=reading.encoding or "utf-8")

    # Only tables are converted, since a workspace also holds functions and models, on which rdata may fail.
    nodes = dict(_leaves(_members(parsed, convert) or {"data": parsed}, convert))
    tables, variable = {name: node for name, node in nodes.items() if _is_table(node, convert)}, str(reading.variable)
    if not tables:
        raise InputError("it holds no data frame or matrix.")
    if variable not in tables and (reading.variable or len(tables) > 1):
        raise InputError(f"it has the tables {listing(tables)}. {one_or_each(tables)}")
    variable = variable if reading.variable else min(tables)
    node = tables[variable]
    if "cl_partition_ensemble" in _attribute(node, "class", convert):
        return from_frame(_partitions(node, convert))
    if matrices := _matrices(node, variable, reading, convert):
        texts = [_array(each, convert) for each in nodes.values() if each.info.type.name == "STR"]
        return replace(from_matrices(matrices if matrices[0].names else named(matrices, [], texts)), first_id=1)
    attributes = _members(node.attributes, convert)
    # The MLDS package keeps the physical levels with the trials.
    levels = list(map(str, _attribute(node, "stimulus", convert)))
    if "dim" not in attributes:
        trials = _as_shown(convert(node), _attribute(node, "invord", convert))
        return replace(from_table(trials), first_id=1, levels=levels)
    cells = _array(node, convert)
    headings = (_attribute(node, "dimnames", convert) or [None] * 2)[1]
    grid = from_array(cells) if headings is None else from_frame(pd.DataFrame(cells, columns=headings))
    return replace(grid, first_id=1, levels=levels)


def _as_shown(trials: pd.DataFrame, is_inverted: list[bool]) -> pd.DataFrame:
    """The MLDS package may sort each row by level, and marks in `invord` those that stood the other way round."""
    if len(is_inverted) != len(trials) or not {"resp", "S1", "S2", "S3"} <= set(trials):
        return trials
    answer = pd.to_numeric(trials.resp.astype(object), errors="coerce")
    if not answer.isin([0, 1]).all():
        return trials
    partners = {"S1": "S3", "S3": "S1"} | ({"S2": "S4", "S4": "S2"} if "S4" in trials else {})
    was_sorted = np.array(is_inverted, bool) & (trials.S1 < trials.S3).fillna(False).to_numpy(bool)
    turned = {name: trials[name].mask(was_sorted, trials[other]) for name, other in partners.items()}
    return trials.assign(**turned, resp=answer.astype(int).mask(was_sorted, 1 - answer.astype(int)))


def _members(pairs: Any, convert: Convert) -> dict[str, Any]:
    """What one of R's pair lists holds, by name: the objects of a workspace, or the attributes of an object."""
    members = {}
    while pairs is not None and pairs.info.type.name == "LIST":
        members[str(convert(pairs.tag))], pairs = pairs.value
    return members


def _attribute(node: Any, name: str, convert: Convert) -> list:
    attributes = _members(node.attributes, convert)
    return list(convert(attributes[name])) if name in attributes else []


def _leaves(nodes: dict[str, Any], convert: Convert) -> Iterator[tuple[str, Any]]:
    """A workspace that is one list stands for the members of that list."""
    for name, node in nodes.items():
        if node.info.type.name == "VEC" and len(nodes) == 1 and not _is_table(node, convert):
            names = _attribute(node, "names", convert) or map(str, range(1, len(node.value) + 1))
            yield from _leaves(dict(zip(names, node.value, strict=True)), convert)
        else:
            yield name, node


def _is_table(node: Any, convert: Convert) -> bool:
    is_list = node.info.type.name == "VEC" and node.value and all(_is_array(each, convert) for each in node.value)
    classes = {"data.frame", "cl_partition_ensemble"}.intersection(_attribute(node, "class", convert))
    return bool(classes or is_list or _is_array(node, convert))


def _is_array(node: Any, convert: Convert) -> bool:
    return len(_attribute(node, "dim", convert)) in (2, 3) or "dist" in _attribute(node, "class", convert)


def _array(node: Any, convert: Convert) -> np.ndarray:
    cells = convert(replace(node, attributes=None))
    cells = np.ma.filled(cells.astype(float), np.nan) if np.ma.isMaskedArray(cells) else cells
    return np.reshape(cells, _attribute(node, "dim", convert) or -1, order="F")


def _matrices(node: Any, heading: str, reading: Reading, convert: Convert) -> list[Matrix]:
    """A dist, a square matrix, or a list of those with one per person. A dist may well hold similarities."""
    if _is_array(node, convert):
        is_dist, array = "dist" in _attribute(node, "class", convert), _array(node, convert)
        sides = [_attribute(node, "Labels", convert), *_attribute(node, "dimnames", convert)[:2]]
        left, top, *_ = [texts_of(np.array(side)) for side in sides if side is not None and len(side)] + [[], []]
        is_expected = bool(reading.values) or is_dist or set(left) == set(top) != set()
        found = in_array(array, "" if is_dist else heading, is_expected, layout=reading.layout)
        return [each._replace(names=left, top=top) if len(left) == len(each.numbers) else each for each in found]
    if "data.frame" in _attribute(node, "class", convert):
        return []
    people = _attribute(node, "names", convert) or range(1, len(node.value) + 1)
    lists = [_matrices(each, heading, replace(reading, values="similarity"), convert) for each in node.value]
    if not all(len(own) == 1 for own in lists):
        raise InputError("it holds a list of tables. Save the one with the judgments by itself.")
    return [matrix._replace(person=str(person)) for person, [matrix] in zip(people, lists, strict=True)]


def _partitions(ensemble: Any, convert: Convert) -> pd.DataFrame:
    """The package clue keeps each as a table of items by piles, with a 1 for each item."""
    frames = []
    for person, partition in enumerate(ensemble.value, 1):
        table = partition.value[0]
        items = _attribute(table, "dimnames", convert)[0]
        frames.append(pd.DataFrame({"participant": person, "item": items, "pile": _array(table, convert).argmax(1)}))
    return pd.concat(frames)
