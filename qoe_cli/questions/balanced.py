"""Random questions in which every item appears equally often, and equally often on each side."""

import numpy as np

from qoe_cli.data.graph import components
from qoe_cli.questions.forms import Form
from qoe_cli.support.errors import InputError, counted

SWAPS_TRIED = 100
DESIGNS_TRIED = 50


def connected(form: Form, n_items: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Balanced questions that join every item to every other by some chain."""
    for _ in range(DESIGNS_TRIED):
        rows = balanced(form, n_items, count, rng)
        if not components(rows[:, :-1].ravel(), rows[:, 1:].ravel(), n_items).any():
            return rows
    raise InputError(f"{counted(count, 'question')} cannot join {n_items:,} items into one map. Raise -n.")


def balanced(
    form: Form, n_items: int, count: int, rng: np.random.Generator, avoided: np.ndarray | None = None
) -> np.ndarray:
    """As far as there are enough questions, none is there twice, and none is among `avoided`."""
    possible = form.count(n_items)
    passes, rest = divmod(count, possible)
    # Where most questions are asked, it is far easier to draw those that are not.
    leaves_out = rest > possible / 2
    drawn = evenly(form, n_items, possible - rest if leaves_out else rest, rng)
    _swap_repeats_away(form, drawn, drawn[:0] if avoided is None or leaves_out else avoided, rng)
    if not (passes or leaves_out):
        return form.standard(drawn)
    every, drawn = form.standard(np.array(list(form.every(n_items)))), form.standard(drawn)
    if leaves_out:
        left_out = set(map(bytes, drawn))
        drawn = rng.permutation(every[[bytes(row) not in left_out for row in every]])[:rest]
    return np.concatenate([*(rng.permutation(every) for _ in range(passes)), drawn])


def evenly(form: Form, n_items: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Every item is in each column equally often, and a question may come up twice."""
    blocks = [_block(form.size, n_items, min(n_items, count - done), rng) for done in range(0, count, n_items)]
    return np.concatenate([np.zeros((0, form.size), int), *blocks])


def at_random(form: Form, n_items: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct questions, about `count` of them, or all if there are no more."""
    if form.count(n_items) <= 2 * count:
        return form.standard(np.array(list(form.every(n_items))))
    return np.unique(form.standard(evenly(form, n_items, count, rng)), axis=0)


def about(form: Form, new: np.ndarray, old: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Questions that each show one of the `new` items among `old` ones, in every role in turn."""
    if len(old) < form.size - 1:
        raise InputError(f"A {form.name} question about a new item needs {form.size - 1} items that are on the map.")
    turn = np.arange(count)
    others = [_block(form.size - 1, len(old), len(old), rng) for _ in range(0, count, len(old))]
    rows = np.column_stack([new[turn % len(new)], old[np.concatenate(others)[:count]]])
    columns = (np.arange(form.size) + (turn // len(new))[:, None]) % form.size
    rows = np.take_along_axis(rows, columns, axis=1)
    _swap_repeats_away(form, rows, rows[:0], rng, is_movable=~np.isin(rows, new))
    return form.standard(rows)


def with_even_sides(form: Form, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The options of each question in turn go to the sides where their items have been least often."""
    from scipy.optimize import linear_sum_assignment

    sides, rows = np.array(form.sides), rows.copy()
    times = np.zeros((rows.max(initial=0) + 1, len(sides)))
    for row in rng.permutation(len(rows)):
        options = rows[row, sides]
        # The fraction only breaks ties.
        _, places = linear_sum_assignment(times[options].sum(axis=1) + rng.random((len(sides),) * 2) / len(sides))
        rows[row, sides[places]] = options
        np.add.at(times, (options, places[:, None]), 1)
    return rows


def _block(size: int, n_items: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `n_items` questions. Each column runs round one random order of the items, from a start of its own."""
    if count == n_items:
        starts = rng.choice(n_items, size, replace=False)
    else:
        # Columns that take up where the last one ended use no item twice before all have been used.
        starts = np.arange(size) * count
        starts += starts // np.lcm(count, n_items)
    return rng.permutation(n_items)[(np.arange(count)[:, None] + starts) % n_items]


def _swap_repeats_away(
    form: Form, rows: np.ndarray, avoided: np.ndarray, rng: np.random.Generator, is_movable: np.ndarray | None = None
) -> None:
    """Two questions exchange the item in one column, which keeps every count as it is."""
    taken, repeats = set(map(bytes, form.standard(avoided))), []
    keys: list[bytes | None] = list(map(bytes, form.standard(rows)))
    for row, key in enumerate(keys):
        if key in taken:
            repeats.append(row)
            keys[row] = None
        elif key:
            taken.add(key)
    for row in repeats:
        for other, column in rng.integers([len(rows), form.size], size=(SWAPS_TRIED, 2)):
            if is_movable is not None and not is_movable[[row, other], column].all():
                continue
            if rows[other, column] in rows[row] or rows[row, column] in rows[other]:
                continue
            swapped = rows[[row, other]]
            swapped[:, column] = swapped[::-1, column]
            ours, theirs = map(bytes, form.standard(swapped))
            if keys[row] is None and ours != theirs and taken.isdisjoint([ours, theirs]):
                taken.discard(keys[other] or b"")
                taken.update([ours, theirs])
                rows[[row, other]], keys[row], keys[other] = swapped, ours, theirs
                break
