"""Judgments packed into blocks of equal size on the device, since compiled code needs fixed shapes."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd

from qoe_cli.arrays import Array
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.engines import Block, Engine, PairList, PairTable, Rows, prefers_table
from qoe_cli.losses.answers import Answers

ROWS_AT_ONCE = 16_384
SMALLEST_BUCKET = 256
# A small study's splits all get this many slots, or half as many, so that they share their programs.
SMALL_SLOTS = 2560
# A list of the distinct pairs pays if it is at most this share of all pairs. It is padded to a few sizes.
MOST_DISTINCT_PAIRS, PAIR_LIST_SIZES = 0.5, 16


@dataclass(frozen=True, eq=False)
class Comparisons:
    """A list of comparisons on the device. All fits of it share this, and differ only in their weights."""

    blocks: Block  # stacked along a first axis
    slot: np.ndarray  # where each comparison of the data went, counting through the blocks
    shape: tuple[int, int]  # the number of blocks, and the slots in each

    def weights(self, votes: np.ndarray) -> Array:
        """Each slot's share of the votes. Padding gets 0."""
        totals = np.bincount(self.slot, votes, minlength=self.shape[0] * self.shape[1])
        return jax.device_put((totals / max(totals.sum(), 1)).astype(np.float32).reshape(self.shape))


class Needs(NamedTuple):
    """What a model must know of each comparison besides its items."""

    answers: Answers | None = None  # which comparisons make one answer
    members: bool = False  # who made it
    own_distances: bool = False  # whether the distances depend on that, so that no one table can hold them


NOTHING_MORE = Needs()


def whole(data: Judgments, width: int, needs: Needs = NOTHING_MORE) -> Comparisons:
    """For full gradients."""
    in_order = np.arange(len(data))
    if needs.own_distances or not prefers_table(data.n_items, len(data), width):
        size = min(_table_slots(len(data)), max(ROWS_AT_ONCE, _bucket(data.n_items)))
        if needs.answers is not None:
            return arrange(data, *_slots_by_answer(needs.answers, size, None), table=False, needs=needs)
        return arrange(data, in_order, (-(-len(data) // size), size), table=False, needs=needs)
    if needs.answers is not None or needs.members:
        return arrange(data, in_order, (1, _table_slots(len(data))), table=True, needs=needs)
    # Repeated comparisons merge into one slot, which carries all their votes.
    near, far = _cells(data.pairs, data.n_items)
    slot, distinct = pd.factorize(near.astype(np.int64) * data.n_items**2 + far)
    return arrange(data, slot, (1, _table_slots(len(distinct))), table=True)


def batches(
    data: Judgments, width: int, size: int, rng: np.random.Generator, needs: Needs = NOTHING_MORE
) -> Comparisons:
    """For mini-batches. Comparisons are dealt at random, like cards, so that no batch is left nearly empty."""
    size = min(size, _bucket(len(data)))
    table = prefers_table(data.n_items, size, width) and not needs.own_distances
    if needs.answers is not None:
        return arrange(data, *_slots_by_answer(needs.answers, size, rng), table=table, needs=needs)
    count = -(-len(data) // size)
    place, batch = np.divmod(rng.permutation(len(data)), count)
    return arrange(data, (batch * size + place).astype(np.int32), (count, size), table, needs)


def arrange(
    data: Judgments, slot: np.ndarray, shape: tuple[int, int], table: bool, needs: Needs = NOTHING_MORE
) -> Comparisons:
    # Padding repeats a real comparison, so that its loss is finite wherever the others' is.
    source = np.zeros(shape, np.int32)
    source.flat[slot] = np.arange(len(data))
    pairs = data.pairs.take(source, axis=0)
    engine: Engine
    if table:
        engine = PairTable(*_cells(pairs, data.n_items))
    else:
        engine = Rows(*(np.concatenate([pairs[..., end], pairs[..., end + 2]], axis=1) for end in (0, 1)))
        if shape[0] == 1 and not needs.own_distances:
            engine = _each_pair_once(engine, data.n_items)
    answers = None if needs.answers is None else _packed(needs.answers, slot, shape)
    member = data.member.take(source).astype(np.int32) if needs.members else None
    return Comparisons(jax.device_put(Block(engine, answers, member)), slot, shape)


def _each_pair_once(rows: Rows, n_items: int) -> PairList | Rows:
    """For a single block. A choice among many options, or a ranking, has each pair in several comparisons."""
    place, distinct = pd.factorize(rows.first[0].astype(np.int64) * n_items + rows.second[0])
    if len(distinct) > MOST_DISTINCT_PAIRS * len(place):
        return rows
    step = len(place) // PAIR_LIST_SIZES
    padded = np.resize(distinct, (1, -(-len(distinct) // step) * step))
    parts = *np.divmod(padded, n_items), *place.reshape(2, 1, -1)
    return PairList(*(part.astype(np.int32) for part in parts))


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
    return pairs[..., 0] * n_items + pairs[..., 1], pairs[..., 2] * n_items + pairs[..., 3]


def _table_slots(size: int) -> int:
    return next((slots for slots in (SMALL_SLOTS // 2, SMALL_SLOTS) if size <= slots), _bucket(size))


def _bucket(size: int) -> int:
    """Round up by at most an eighth, so that splits of nearly one size share a compilation."""
    step = max(SMALLEST_BUCKET, 2 ** (size.bit_length() - 4))
    return -(-size // step) * step
