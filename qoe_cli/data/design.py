"""What was asked, whatever the answers were: which trials repeat a question, and whether items have an order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qoe_cli.data.blocks.base import pair_numbers
from qoe_cli.data.judgments import ODD_MULTIPLIER, Judgments, Notice
from qoe_cli.data.tasks import TASKS, triplets
from qoe_cli.support.errors import InputError, listing

# A question's votes count in full up to this quantile of all questions' votes.
USUAL_VOTES = 0.9
# The share of a difference-scaling design's questions that compare intervals which do not overlap.
ORDERED_SHARE = 0.95
FEWEST_ORDERED_QUESTIONS = 10
ROWS_AT_ONCE = 500_000


def question_keys(data: Judgments) -> np.ndarray:
    """For each comparison, a hash of what its whole trial showed. Trials that ask the same question share it."""
    if data.values is not None:
        return pd.util.hash_array(data.values.question)
    if data.n_trials == len(data):
        # In pieces, so that a large study needs little memory.
        pieces = np.array_split(data.pairs, len(data) // ROWS_AT_ONCE + 1)
        return np.concatenate([_parts_shown(data, pairs).sum(axis=1) for pairs in pieces])
    parts = _parts_shown(data, data.pairs)
    trial = np.repeat(data.trial, parts.shape[1])
    # Without the factor, item 3 in trial 5 would be taken for item 5 in trial 3.
    is_first = ~pd.Series(parts.ravel() + np.uint64(ODD_MULTIPLIER) * pd.util.hash_array(trial)).duplicated().to_numpy()
    keys = np.zeros(data.trial.max(initial=0) + 1, np.uint64)
    np.add.at(keys, trial[is_first], parts.ravel()[is_first])
    return keys[data.trial]


def _parts_shown(data: Judgments, pairs: np.ndarray) -> np.ndarray:
    """For each comparison, hashes of the items or pairs that it shows, which do not depend on the answer."""
    codes = pd.util.hash_array(np.arange(2 * data.n_items, dtype=np.uint64))
    task = TASKS.get(data.task, triplets)
    if all(len(part) == 1 for part in task.shown):
        return codes[pairs[:, np.ravel(task.shown)]]
    # An anchor has another code than the same item as an option.
    offset = data.n_items * (task.row[0] == "anchor")
    sums = [codes[offset + pairs[:, first]] + codes[pairs[:, second]] for first, second in task.shown]
    return np.column_stack([pd.util.hash_array(each) for each in sums])


def question_numbers(data: Judgments) -> np.ndarray:
    return pd.factorize(question_keys(data))[0]


def capped_votes(data: Judgments, question: np.ndarray) -> np.ndarray:
    """The votes, scaled down where a question was asked far more often than most.

    Asking one question 200 times says much about that question, and little more about the map.
    """
    if data.values is not None:
        return data.votes.astype(float)
    starts_answer = np.diff(data.answer, prepend=-1) != 0
    asked = np.bincount(question, data.votes * starts_answer).clip(1)
    return data.votes * np.minimum(1, np.quantile(asked[np.unique(question)], USUAL_VOTES) / asked)[question]


def levels_of(data: Judgments) -> np.ndarray:
    """Each item's physical level: from the item file, or else its id."""
    return as_levels(data.levels or data.items, data.items)


def as_levels(texts: list[str], items: list[str]) -> np.ndarray:
    levels = pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce").to_numpy(float)
    if len(lacking := np.array(items)[~np.isfinite(levels)]):
        raise InputError(
            "A scale needs the order of the items. Use numbers as ids, or give the file of items a column "
            f"level with a number for each item. There is none for {listing(lacking)}."
        )
    if (repeated := pd.Series(levels).duplicated(keep=False).to_numpy()).any():
        raise InputError(f"A scale needs a different level for each of {listing(np.array(items)[repeated])}.")
    return levels


def has_levels(data: Judgments) -> bool:
    try:
        levels_of(data)
    except InputError:
        return False
    return True


def is_difference_scaling(data: Judgments) -> bool:
    """Whether the questions compare only intervals that do not overlap, as MLDS's triads and quadruplets do."""
    if data.blocks or not data.is_one_comparison_per_answer or len(data) < FEWEST_ORDERED_QUESTIONS:
        return False
    # Items stand in the order of their names, which may be the scale's.
    levels = levels_of(data) if has_levels(data) else np.arange(data.n_items)
    ends = levels[data.pairs[:: len(data) // 10_000 + 1]]
    first, second = np.sort(ends[:, :2]), np.sort(ends[:, 2:])
    return bool(((first[:, 1] <= second[:, 0]) | (second[:, 1] <= first[:, 0])).mean() >= ORDERED_SHARE)


def with_levels_from_names(data: Judgments) -> Judgments:
    """If the questions are those of difference scaling in the order of the items' names, that is the scale's order."""
    if data.levels or data.fixed is not None or has_levels(data) or not is_difference_scaling(data):
        return data
    notice = Notice(f"The questions are those of difference scaling, in the order {listing(data.items)}.")
    return replace(data, levels=[str(place + 1) for place in range(data.n_items)], notes=(*data.notes, notice))


def gets_a_scale(data: Judgments) -> bool:
    return is_difference_scaling(data) and has_levels(data)


def is_one_order_of_pairs(data: Judgments) -> bool:
    """Whether each pair is compared many times, and no chain of comparisons ever leads back to where it began."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    near, far = pair_numbers(*data.pairs.reshape(-1, 2).T).reshape(-1, 2).T
    n_pairs = max(near.max(), far.max()) + 1
    if data.blocks or len(data) < 3 * n_pairs:
        return False
    graph = coo_array((np.ones(len(near)), (near, far)), (n_pairs, n_pairs))
    return bool(connected_components(graph, connection="strong", return_labels=False) == n_pairs)
