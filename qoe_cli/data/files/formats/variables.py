"""Which of a file's named arrays hold the judgments, their answers and the items' names."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qoe_cli.data.files.blame import one_or_each
from qoe_cli.data.files.direction import by_heading
from qoe_cli.data.files.formats.grid import Grid, Matrix, from_array, from_frame, from_matrices
from qoe_cli.data.files.formats.squares import BY_PERSON, in_array
from qoe_cli.data.files.options import Reading
from qoe_cli.support.errors import InputError, listing

NAME_VARIABLES = ("names", "items", "item_names", "stimuli", "labels")
ANSWER_VARIABLES = ("responses", "response", "answers", "answer", "resp", "y")
WIDTHS = (3, 4, 5)


def from_variables(arrays: dict[str, np.ndarray], reading: Reading) -> Grid:
    """A field of a struct has a name such as out.Sequence. Its own name will do, if no other has it."""
    # Labels that repeat are the items' classes.
    headed = [name for heading in NAME_VARIABLES for name in arrays if own_name(name) == heading]
    usual = next((name for name in headed if len(set(texts_of(arrays[name]))) == arrays[name].size), None)
    of_names = _find(reading.item_variable, arrays) if reading.item_variable else usual
    names = texts_of(arrays[of_names]) if of_names else []
    others = {name: _as_letters(array) for name, array in arrays.items() if name != of_names}
    vectors = {name: array for name, array in others.items() if array.ndim == 1}
    tables = [name for name, array in others.items() if array.ndim == 2 and min(array.shape) in WIDTHS]

    if reading.variable and any(name.startswith(f"{reading.variable}.") for name in others):
        fields = {name: array for name, array in arrays.items() if name.startswith(f"{reading.variable}.")}
        return replace(from_variables(fields, replace(reading, variable=None, item_variable=None)), names=names)
    if matrices := _matrices(others, names, reading, has_tables=bool(tables)):
        return from_matrices(matrices)
    longest = max(map(len, vectors.values()), default=0)
    columns = {name: vector for name, vector in vectors.items() if len(vector) == longest}
    if not (reading.variable or tables) and len(columns) >= 3:
        is_one_struct = len({name.rpartition(".")[0] for name in columns}) == 1
        frame = pd.DataFrame({own_name(name) if is_one_struct else name: column for name, column in columns.items()})
        return replace(from_frame(frame), names=names if reading.item_variable or len(names) != longest else [])
    shapes = {name: f"{name} ({' x '.join(map(str, array.shape))})" for name, array in others.items()}
    if not (reading.variable or tables) and len(arrays) > 1 and all(each.ndim != 2 for each in arrays.values()):
        raise InputError(f"none of its variables is a table of judgments or a matrix: {listing(shapes.values())}.")
    if not reading.variable and len(tables) > 1:
        raise InputError(
            f"the variables {' and '.join(shapes[name] for name in tables)} could each hold the judgments. "
            f"{one_or_each(tables)}"
        )
    name = _find(str(reading.variable or next(iter(tables or others), "at all")), others)

    # A vector as long as the table may turn its rows round, so none is passed over.
    beside = [key for key, vector in vectors.items() if len(vector) == max(others[name].shape, default=0)]
    answers = [key for key in beside if own_name(key).lower() in ANSWER_VARIABLES] or beside
    if len(answers) > 1:
        raise InputError(f"{listing(answers)} could each hold the answers. Call the right one 'responses'.")
    return replace(from_array(others[name], vectors[answers[0]] if answers else None), names=names)


def _matrices(arrays: dict[str, np.ndarray], names: list[str], reading: Reading, has_tables: bool) -> list[Matrix]:
    """Those of the one variable that holds any, or each person's in an export of Meadows."""
    if people := [name.removeprefix("rdmutv_") for name in arrays if name.startswith("rdmutv_")]:
        return [
            matrix._replace(person=person)
            for person in people
            for own in [texts_of(arrays.get(f"stimuli_{person}", np.array([])))]
            for matrix in named(in_array(arrays[f"rdmutv_{person}"], "rdm", True), own, [])
        ]
    candidates = [_find(str(reading.variable), arrays)] if reading.variable else list(arrays)
    is_typed = bool(reading.values) or reading.layout in BY_PERSON
    is_headed = {name: by_heading(own_name(name)) is not None for name in candidates}
    found = {
        name: in_array(arrays[name], own_name(name), is_typed or is_headed[name], len(names), reading.layout)
        for name in candidates
        if is_typed or is_headed[name] or reading.variable or not has_tables
    }
    # Any vector of 120 numbers could be the pairs of 16 items, and the colours of five people those of three.
    is_square = {name: arrays[name].ndim > 1 and len(set(arrays[name].shape)) < arrays[name].ndim for name in found}
    rank = {name: 2 * is_square[name] + is_headed[name] * (not is_square[name]) for name in found if found[name]}
    best = [name for name in rank if rank[name] == max(rank.values()) and (rank[name] or is_typed or len(found) == 1)]
    if len(best) > 1:
        raise InputError(f"it has the matrices {listing(best)}. {one_or_each(best)}")
    return named(found[best[0]], names, list(arrays.values())) if best else []


def named(matrices: list[Matrix], names: list[str], beside: list[np.ndarray]) -> list[Matrix]:
    """Beside them, the one list of distinct texts that is as long as the items, or as the people, names those."""
    lists = [texts_of(each) for each in beside if each.ndim == 1 and all(isinstance(x, str | bytes) for x in each)]

    def only_one(count: int) -> list[str]:
        fitting = {tuple(each) for each in lists if len(set(each)) == len(each) == count}
        return list(fitting.pop()) if len(fitting) == 1 else []

    n_items = len(matrices[0].numbers) if matrices else len(names)
    if len(names) not in (0, n_items):
        raise InputError(f"it has {len(names):,} names for a matrix of {n_items:,} items.")
    if 1 < len(matrices) == n_items:
        return [each._replace(names=names) for each in matrices]
    names = names or only_one(n_items)
    people = only_one(len(matrices)) * (len(matrices) > 1) or [each.person for each in matrices]
    return [each._replace(names=names, person=person) for each, person in zip(matrices, people, strict=True)]


def texts_of(array: np.ndarray) -> list[str]:
    return [(name.decode() if isinstance(name, bytes) else str(name)).strip() for name in array.flat]


def _find(typed: str, arrays: dict[str, np.ndarray]) -> str:
    found = [typed] if typed in arrays else [name for name in arrays if own_name(name) == typed]
    if len(found) != 1:
        raise InputError(f"it has no variable {typed}. It has: {listing(arrays, 30) or 'nothing'}.")
    return found[0]


def own_name(name: str) -> str:
    return name.rpartition(".")[2]


def _as_letters(array: np.ndarray) -> np.ndarray:
    """MATLAB's 'LRRL' is a column of answers."""
    return np.array(list(array.item())) if array.dtype.kind == "U" and array.ndim == 0 else array
