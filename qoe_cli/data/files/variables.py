"""Which of a file's named arrays hold the judgments, their answers and the items' names."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qoe_cli.data.files.direction import by_heading
from qoe_cli.data.files.grid import Grid, Matrix, from_array, from_frame, from_matrices
from qoe_cli.data.files.matrices import in_array
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.refusals import one_of
from qoe_cli.support.errors import InputError, listing

NAME_VARIABLES = ("names", "items", "item_names", "stimuli", "labels")
ANSWER_VARIABLES = ("responses", "response", "answers", "answer", "resp", "y")
WIDTHS = (3, 4, 5)


def from_variables(arrays: dict[str, np.ndarray], reading: Reading) -> Grid:
    """A field of a struct has a name such as out.Sequence. Its own name will do, if no other has it."""
    usual = next((name for name in arrays if own_name(name) in NAME_VARIABLES), None)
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
            f"Name one:{one_of('variable', tables)}"
        )
    name = _find(reading.variable or next(iter(tables or others), "at all"), others)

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
            for matrix in in_array(
                arrays[f"rdmutv_{person}"], "rdm", True, texts_of(arrays.get(f"stimuli_{person}", np.array([])))
            )
        ]
    if has_tables and not (reading.values or reading.variable):
        return []
    candidates = [_find(reading.variable, arrays)] if reading.variable else list(arrays)
    is_expected = {name: bool(reading.values) or by_heading(name) is not None for name in candidates}
    found = [name for name in candidates if in_array(arrays[name], name, is_expected[name])]
    # Any vector of 120 numbers could be the pairs of 16 items.
    found = [name for name in found if arrays[name].ndim > 1] or [
        name for name in found if is_expected[name] or len(candidates) == 1
    ]
    if len(found) > 1:
        raise InputError(f"it has the matrices {listing(found)}. Name one:{one_of('variable', found)}")
    return in_array(arrays[found[0]], own_name(found[0]), is_expected[found[0]], names) if found else []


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
