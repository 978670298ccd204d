"""Judgments packed into blocks of equal size on the device, since compiled code needs fixed shapes."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd

from qoe_cli.arrays import Array, resized
from qoe_cli.data.blocks.base import Observed
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.engines import Packed, Rows, Table, prefers_table
from qoe_cli.fitting.lookup import with_lists
from qoe_cli.losses.answers import Answers, Screens, answers_of
from qoe_cli.losses.likelihood import observed
from qoe_cli.support.randomness import stream

ROWS_AT_ONCE = 32_768
SMALLEST_BUCKET = 256
# A small study's splits all get this many slots, or half as many, so that they share their programs.
SMALL_SLOTS = 2560
# A list of the distinct pairs pays if it is at most this share of all pairs. It is padded to a few sizes.
MOST_DISTINCT_PAIRS, PAIR_LIST_SIZES = 0.5, 16


class Layout(NamedTuple):
    """How a model and its solver need the comparisons to be packed."""

    table: bool  # whether to look all distances up in a table
    answers: bool = False  # whether the loss must know which comparisons make one answer
    screens: bool = False  # whether it may score those from their options, and then knows no comparison's error
    members: bool = False  # whether it must know who made each
    own_distances: bool = False  # whether the distances depend on that
    sides: bool = False  # whether it must know where the options stood
    batches: tuple[int, int] | None = None  # for mini-batches: their size, and the seed that deals them
    many_fits: bool = False  # whether a batch of fits will share them


@dataclass(frozen=True, eq=False)
class Comparisons:
    """A list of comparisons on the device. All fits of it share this, and differ only in their weights."""

    blocks: Packed  # stacked along a first axis
    slot: np.ndarray  # where each comparison of the data went, counting through the blocks
    shape: tuple[int, int]  # the number of blocks, and the slots in each

    def totals(self, values: np.ndarray, dtype: type = np.float32) -> np.ndarray:
        """The sum of each slot's comparisons' values. Padding gets 0."""
        totals = np.bincount(self.slot, values, minlength=self.shape[0] * self.shape[1])
        return totals.astype(dtype).reshape(self.shape)


def wants_table(data: Judgments, width: int, own_distances: bool, batch_size: int | None) -> bool:
    n_comparisons = min(len(data), batch_size or len(data))
    if not own_distances:
        return prefers_table(data.n_items**2, n_comparisons, width)
    n_pairs = min(data.n_items * (data.n_items - 1) // 2, 2 * len(data))
    # Gathered rows cost twice as much where each has its own weights.
    return prefers_table(data.n_members * n_pairs, n_comparisons, 2 * width)


def pack(data: Judgments, layout: Layout) -> Comparisons:
    answers, in_order = answers_of(data) if layout.answers else None, np.arange(len(data))
    if layout.screens and answers and (by_option := _by_option(data, answers, layout)):
        return by_option
    if layout.batches:
        size, rng = min(layout.batches[0], _bucket(len(data))), stream(layout.batches[1], "batches")
        slots = _dealt(len(data), size, rng) if answers is None else _slots_by_answer(answers, size, rng)
    elif not layout.table:
        # Blocks of one size, so that the last is not mostly padding.
        size = _table_slots(-(-len(data) // -(-len(data) // max(ROWS_AT_ONCE, data.n_items))))
        slots = (in_order, (-(-len(data) // size), size)) if answers is None else _slots_by_answer(answers, size, None)
    elif layout.answers or layout.members or layout.many_fits or data.blocks:
        slots = in_order, (1, _table_slots(len(data)))
    else:
        # Repeated comparisons merge into one slot, which carries all their votes.
        near, far = _cells(data.pairs, data.n_items)
        keys = near * data.n_items**2 + far
        if layout.sides and data.sides is not None:
            keys = keys * 3 ** data.sides.shape[1] + (data.sides + 1) @ 3 ** np.arange(data.sides.shape[1])
        slot, distinct = pd.factorize(keys)
        slots = slot, (1, _table_slots(len(distinct)))
    return arrange(data, *slots, layout, answers)


def arrange(
    data: Judgments, slot: np.ndarray, shape: tuple[int, int], layout: Layout, answers: Answers | None = None
) -> Comparisons:
    # Padding repeats a real comparison, so that its loss is finite wherever the others' is.
    source = np.zeros(shape, np.int32)
    source.flat[slot] = np.arange(len(data))
    member = data.member.take(source).astype(np.int32) if layout.members else None
    engine, n_cells = _engine(data.pairs.take(source, axis=0), member, data, layout)
    sides = None if data.sides is None or not layout.sides else data.sides[source].swapaxes(1, 2).astype(np.float32)
    block = Packed(engine, None if answers is None else _packed(answers, slot, shape), member, sides)
    if rows := observed(data):
        block = block._replace(values=_values(rows, source, slot))
    if layout.many_fits and shape[0] == 1:
        block = _with_lists(block, n_cells, data.n_members)
    return Comparisons(jax.device_put(block), slot, shape)


def _by_option(data: Judgments, answers: Answers, layout: Layout) -> Comparisons | None:
    """A slot for each answer. None unless each chosen option was compared with each of the others."""
    answer = answers.answer[answers.choice].astype(np.int64)
    chosen, rivals = (np.unique(answer * data.n_items + data.pairs[:, end], return_index=True)[1] for end in (1, 3))
    if not np.array_equal(np.bincount(answer[chosen]) * np.bincount(answer[rivals]), answers.size):
        return None
    # The padding's options make up one further answer, which gets no weight.
    spare, n_slots = len(answers.size), _bucket(len(answers.size) + 1)
    sources = [resized(rows, (_bucket(len(rows)),)) for rows in (chosen, rivals)]
    owners = [
        np.where(np.arange(len(source)) < len(rows), answer[source], spare)
        for source, rows in zip(sources, (chosen, rivals), strict=True)
    ]
    source = np.concatenate(sources)[None]
    table, _ = _engine(data.pairs[source], data.member[source], data, layout)
    assert isinstance(table, Table)
    cells: Array = table.near, table.far
    engine = table._replace(near=cells[0][:, : len(sources[0])], far=cells[1][:, len(sources[0]) :])
    of_answers = (np.searchsorted(answer[chosen], np.arange(spare)), answers.size, answers.log_chance, answers.member)
    first_choice, size, log_chance, member = (resized(each, (n_slots,)) for each in of_answers)
    fields = (*owners, first_choice, size.clip(1), log_chance, member)
    screens = Screens(*(each[None].astype(np.float32 if each.dtype.kind == "f" else np.int32) for each in fields))
    return Comparisons(jax.device_put(Packed(engine, screens)), answer, (1, n_slots))


def _values(given: Observed, source: np.ndarray, slot: np.ndarray) -> Observed:
    rows = Observed(*(each[source].astype(np.float32 if each.dtype.kind == "f" else np.int32) for each in given))
    # Padding must not count in the mean of its screen.
    context = np.full(source.shape, -1, np.int32)
    context.flat[slot] = given.context
    return rows._replace(context=context)


def _engine(pairs: np.ndarray, member: Array, data: Judgments, layout: Layout) -> tuple[Table | Rows, int]:
    """And the number of cells in its table."""
    if layout.table and not layout.own_distances:
        return Table(*(each.astype(np.int32) for each in _cells(pairs, data.n_items))), data.n_items**2
    if layout.table or (len(pairs) == 1 and not layout.own_distances and data.has_choices):
        place, distinct = pd.factorize(np.ravel(_cells(pairs, data.n_items)), sort=True)
        near, far = place.reshape(2, *pairs.shape[:2]).astype(np.int32)
        if layout.table:
            near, far = (member * len(distinct) + each for each in (near, far))
            return Table(near, far, *_ends(distinct, data.n_items, len(pairs))), data.n_members * len(distinct)
        # A choice among many options, or a ranking, has each pair in several comparisons.
        if len(distinct) <= MOST_DISTINCT_PAIRS * len(place):
            step = len(place) // PAIR_LIST_SIZES
            padded = np.resize(distinct, -(-len(distinct) // step) * step)
            return Table(near, far, *_ends(padded, data.n_items, 1)), len(padded)
    if not data.has_choices:
        return Rows(pairs[..., 0], pairs[..., 1]), 0
    return Rows(*(np.concatenate([pairs[..., end], pairs[..., end + 2]], axis=1) for end in (0, 1))), 0


def _ends(cells: np.ndarray, n_items: int, n_blocks: int) -> list[np.ndarray]:
    return [np.tile(end.astype(np.int32), (n_blocks, 1)) for end in np.divmod(cells, n_items)]


def _with_lists(block: Packed, n_cells: int, n_members: int) -> Packed:
    def listed(index: Array, n_places: int) -> Array:
        return jax.tree.map(lambda part: part[None], with_lists(index[0], n_places))

    engine, answers, member, sides, values = block
    if isinstance(engine, Table):
        engine = engine._replace(near=listed(engine.near, n_cells), far=listed(engine.far, n_cells))
    if member is not None and answers is not None:
        answers = answers._replace(member=listed(answers.member, n_members))
    return Packed(engine, answers, None if member is None else listed(member, n_members), sides, values)


def _dealt(n_comparisons: int, size: int, rng: np.random.Generator) -> tuple[np.ndarray, tuple[int, int]]:
    """Comparisons are dealt at random, like cards, so that no batch is left nearly empty."""
    count = -(-n_comparisons // size)
    place, batch = np.divmod(rng.permutation(n_comparisons), count)
    return (batch * size + place).astype(np.int32), (count, size)


def _slots_by_answer(
    answers: Answers, size: int, rng: np.random.Generator | None
) -> tuple[np.ndarray, tuple[int, int]]:
    """Slots in blocks of about `size`, such that no answer is cut in two."""
    answer = answers.answer[answers.choice]
    if rng is not None:
        answer = rng.permutation(len(answers.size))[answer]
    order = np.argsort(answer, kind="stable")
    first_of_answer = np.searchsorted(answer[order], answer[order])
    count = min(-(-len(answer) // size), len(answers.size))
    block = np.unique(first_of_answer * count // len(answer), return_inverse=True)[1]
    place = np.arange(len(answer)) - np.searchsorted(block, block)
    room = _bucket(int(place.max()) + 1)
    slot = np.empty(len(answer), np.int64)
    slot[order] = block * room + place
    return slot, (int(block.max()) + 1, room)


def _packed(answers: Answers, slot: np.ndarray, shape: tuple[int, int]) -> Answers:
    """Choices and answers numbered within each block. The last number of each collects the padding."""
    is_paired = len(answers.answer) == len(answers.size) and (answers.size == 2).all()
    if is_paired and (answers.choice[::2] == answers.choice[1::2]).all():
        member = np.zeros((shape[0], shape[1] // 2), np.int32)
        member.flat[slot[::2] // 2] = answers.member
        size, log_chance = (np.full(member.shape, each[0], np.float32) for each in (answers.size, answers.log_chance))
        return Answers(None, None, size, log_chance, member)
    block = slot // shape[1]
    block_of_choice, block_of_answer = np.zeros(len(answers.answer), int), np.zeros(len(answers.size), int)
    block_of_choice[answers.choice] = block
    block_of_answer[answers.answer] = block_of_choice
    choice, answer = (
        pd.Series(each).groupby(each).cumcount().to_numpy() for each in (block_of_choice, block_of_answer)
    )
    n_choices, n_answers = _bucket(int(choice.max()) + 2), _bucket(int(answer.max()) + 2)

    packed = Answers(
        choice=np.full(shape, n_choices - 1, np.int32),
        answer=np.full((shape[0], n_choices), n_answers - 1, np.int32),
        size=np.ones((shape[0], n_answers), np.float32),
        log_chance=np.zeros((shape[0], n_answers), np.float32),
        member=np.zeros((shape[0], n_answers), np.int32),
    )
    packed.choice[block, slot % shape[1]] = choice[answers.choice]
    packed.answer[block_of_choice, choice] = answer[answers.answer]
    packed.size[block_of_answer, answer] = answers.size
    packed.log_chance[block_of_answer, answer] = answers.log_chance
    packed.member[block_of_answer, answer] = answers.member
    return packed


def _cells(pairs: np.ndarray, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the near and the far pair in the table of all pairs. Either order of a pair has one place."""
    near, far = (
        np.minimum(first, second).astype(np.int64) * n_items + np.maximum(first, second)
        for first, second in ((pairs[..., 0], pairs[..., 1]), (pairs[..., 2], pairs[..., 3]))
    )
    return near, far


def _table_slots(size: int) -> int:
    return next((slots for slots in (SMALL_SLOTS // 2, SMALL_SLOTS) if size <= slots), _bucket(size))


def _bucket(size: int) -> int:
    """Round up by at most an eighth, so that splits of nearly one size share a compilation."""
    step = max(SMALLEST_BUCKET, 2 ** (size.bit_length() - 4))
    return -(-size // step) * step
