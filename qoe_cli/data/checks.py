"""What can be said of judgments without fitting them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from qoe_cli.data.blocks.base import pair_numbers
from qoe_cli.data.graph import components, sparsest_cut
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.tasks import TASKS
from qoe_cli.support.errors import InputError, counted, listing

FINAL_PERIOD = re.compile(r"(?<=\w)\.$")
FEWEST_TRIALS, FEWEST_ITEMS = 4, 3
FEWEST_COPIES, COPIED_SHARE = 30, 0.9
# Features tie the items together, so that a map needs no more judgments than one of about this many items.
FREE_BESIDE_FEATURES = 20
RARE = 5  # an item in fewer judgments than this
WELL_JUDGED = 50  # a set of items with this many judgments among them
SAMPLED_PER_ITEM = 20


def require_fittable(data: Judgments) -> None:
    if data.n_trials < FEWEST_TRIALS:
        raise InputError(f"{counted(data.n_trials, 'judgment')}: too few to fit. It takes at least {FEWEST_TRIALS}.")
    if data.blocks and (count := np.count_nonzero(np.bincount(data.unit))) < FEWEST_TRIALS:
        raise InputError(
            f"There are only {count} {data.unit_name}, and it takes {FEWEST_TRIALS} to test a map on some that its "
            "fit has not seen."
        )
    if data.blocks and not data.has_choices and data.is_judged.sum() < FEWEST_ITEMS:
        raise InputError(f"The values are about only {data.is_judged.sum()} items, and a map needs {FEWEST_ITEMS}.")
    if len(sets := unjoined_sets(data)) > 1:
        cause = f"{len(sets)} groups of items are never compared with each other, so they have no common map."
        if len(np.unique(_groups(data)[np.concatenate(sets)])) == 1:
            cause = (
                f"Two sets of items are joined by only {counted(_thin_bridge(data)[1], 'judgment')}, so the distances "
                "between the sets are unknown and they have no common map."
            )
        lists = "".join(
            f"\n  dataset.component={number}  {len(each)} items: {listing(data.items[item] for item in each)}"
            for number, each in enumerate(sets[:5], 1)
        )
        raise InputError(
            f"{cause} Fit each alone, or add judgments that join them. If some rows are no trials, such as a consent "
            f"screen, keep the others with 'dataset.where={{COLUMN:VALUE}}'.{lists}"
            + "".join(f"\n  {line}" for line in unused_in_words(data))
        )


def unjoined_sets(data: Judgments) -> list[np.ndarray]:
    """The items of each set that can have a map, from the largest."""
    judged, group = np.flatnonzero(data.is_judged), _groups(data)
    group = group if np.ptp(group[judged]) else _thin_bridge(data)[0]
    return sorted(
        (judged[rows] for rows in pd.Series(judged).groupby(group[judged]).indices.values()), key=len, reverse=True
    )


def _thin_bridge(data: Judgments) -> tuple[np.ndarray, int]:
    """A few judgments between two well-judged sets leave the distances between them as unknown as none would.

    It gives the items of one set, or none if there is no such bridge, and the judgments that join the two.
    """
    node = _nodes(data)
    sample = data.take(np.arange(0, len(data), max(1, len(data) // (SAMPLED_PER_ITEM * data.n_items))))
    first, second = sample.edges()
    is_left = sparsest_cut(node[first], node[second], data.n_items)[node]
    n_left = is_left[data.pairs].sum(axis=1)
    starts = np.diff(data.answer, prepend=-1) != 0
    n_joining = data.votes[starts][np.unique((np.cumsum(starts) - 1)[n_left % 4 > 0])].sum()
    inside = [
        np.inf if data.is_fixed[side].any() else data.votes[starts & (n_left == count)].sum()
        for side, count in ((is_left, 4), (~is_left, 0))
    ]
    return is_left & (0 < n_joining < RARE and min(inside) >= WELL_JUDGED), int(n_joining)


def loosely(name: str) -> str:
    """What two spellings that were probably meant as one name share."""
    return FINAL_PERIOD.sub("", unicodedata.normalize("NFKC", name).casefold())


def spelled_alike(names: list[str], shared: Callable[[str], str]) -> list[list[int]]:
    """The places of the names in each group of two or more for which `shared` gives the same text."""
    spellings = defaultdict(list)
    for index, name in enumerate(names):
        spellings[shared(name)].append(index)
    return [group for group in spellings.values() if len(group) > 1]


def too_few(data: Judgments) -> bool:
    """Fewer votes than the N log₂ N that it takes just to sort the items along one line."""
    n_free = int(np.count_nonzero(~data.is_fixed))
    if data.predictors is not None:
        n_free = min(n_free, FREE_BESIDE_FEATURES)
    if data.blocks:
        return bool(len(data) < 2 * n_free)  # A value for each coordinate in a plane.
    return data.n_votes < n_free * np.log2(data.n_items)


def warnings(data: Judgments) -> list[str]:
    found = list(data.warnings)
    counts = judgments_of_items(data)
    has_features = data.predictors is not None and data.predictors.notna().any(axis=1).to_numpy()
    if len(rare := np.flatnonzero((counts < RARE) & ~(data.is_fixed | has_features))):
        names = listing(f"{data.items[item]} is in {counted(counts[item], 'judgment')}" for item in rare)
        found.append(f"Rare items, whose positions are not determined: {names}.")
    if copied := data.has_choices and _copied_rows(data.choices()):
        found.append(
            f"The data repeats itself: nearly every answer {copied} is there two or more times. If rows were copied, "
            "remove the copies, since they make the test error and the intervals too small."
        )
    if too_few(data):
        found.append(
            f"{counted(data.n_trials, 'judgment')} are too few for {data.n_items:,} items, "
            "so no dimension can be reported."
        )
    return found


def _copied_rows(data: Judgments) -> str:
    """Whose answers look copied, if anybody's do. People who are really asked again sometimes change their minds."""
    if (data.votes > 1).any():
        return ""
    question, side = data.questions()
    if len(data) - question.max() <= FEWEST_COPIES:
        return ""
    if _looks_copied(question, side):
        return "in it"
    by_person = pd.Series(data.subject).groupby(data.subject).indices if len(data.subjects) > 1 else {}
    people = [data.subjects[number] for number, rows in by_person.items() if _looks_copied(question[rows], side[rows])]
    return f"of {listing(people, 3)}" if people else ""


def _looks_copied(question: np.ndarray, side: np.ndarray) -> bool:
    answers, counts = np.unique(2 * question + side, return_counts=True)
    if len(answers) < FEWEST_COPIES or (counts > 1).mean() < COPIED_SHARE:
        return False
    never_conflict = len(np.unique(answers // 2)) == len(answers)
    return never_conflict or any((counts % copies == 0).mean() >= COPIED_SHARE for copies in (2, 3, 5))


def judgments_of_items(data: Judgments) -> np.ndarray:
    """In how many answers each item was shown, votes counted."""
    if not data.has_choices:
        return np.bincount(data.pairs[:, :2].ravel(), minlength=data.n_items)
    _, first, answer = np.unique(data.answer, return_index=True, return_inverse=True)
    counts = np.zeros(data.n_items)
    # A slice of answers at a time keeps the sort small.
    bounds = np.searchsorted(answer, np.arange(0, len(first) + 100_000, 100_000))
    for start, stop in pairwise(bounds):
        keys = np.sort(answer[start:stop, None] * data.n_items + data.pairs[start:stop], axis=None)
        owner, item = np.divmod(keys[np.diff(keys, prepend=-1) > 0], data.n_items)
        counts += np.bincount(item, data.votes[first[owner]], data.n_items)
    return counts.astype(int)


def overview(data: Judgments) -> str:
    choices, people = data.choices(), [counted(len(data.subjects), "participant")] if data.subjects else []
    trials = [counted(choices.n_trials, f"{data.task.replace('_', '-')} trial")] if len(choices) else []
    values = [block.describe(data.take(rows)) for block, rows in data.by_block()]
    sizes = ", ".join([counted(data.n_items, "item"), *trials, *values, *people])
    return f"{sizes}; {counted(data.n_votes, 'vote')}" if not data.blocks else sizes


def describe(data: Judgments) -> list[str]:
    """The data check, in words."""
    lines = [f"{overview(data)}."]
    if len(choices := data.choices()):
        question, side = choices.questions()
        tally = np.bincount(2 * question + side, choices.votes, 2 * (question.max() + 1)).reshape(-1, 2)
        lines += [
            f"The first judgment: {first_in_words(choices)}.",
            f"{counted(len(tally), 'distinct question')}: {np.count_nonzero(tally.sum(axis=1) > 1):,} asked again, "
            f"{np.count_nonzero(tally.all(axis=1)):,} with conflicting answers. Every vote is kept.",
        ]
    for block, rows in data.by_block():
        first, second = data.pairs[rows, :2].T
        row = np.flatnonzero(rows)[np.argmax(first != second)]
        names = " and ".join(f"'{data.items[item]}'" for item in data.pairs[row, :2])
        n_pairs = pair_numbers(first[first != second], second[first != second]).max() + 1
        lines += [
            f"The first of the {block.name}: {names} {block.in_words(data.of_values.value[row])}.",
            f"The {block.name} cover {n_pairs:,} of the {data.n_items * (data.n_items - 1) // 2:,} pairs.",
        ]
    if len(data.groups) > 1 and data.reference:
        lines.append(f"The groups are {listing(data.groups, 12)}, and {data.reference} is the reference.")
    if data.traits is not None:
        lines.append(f"The participants' traits are {listing(data.traits.columns, 30)}.")
    if data.is_test.any():
        lines.append(f"Its own split has {counted(data.votes[data.is_test].sum(), 'test vote')} (split.by=given).")
    return [*lines, *data.notes]


def unused_in_words(data: Judgments) -> list[str]:
    return [f"The unused column '{title}' holds {listing(values, 12)}." for title, values in data.unused.items()]


def first_in_words(data: Judgments) -> str:
    pairs = [[f"'{data.items[item]}'" for item in row] for row in data.pairs[data.answer == data.answer[0]]]
    if data.task in TASKS:
        return TASKS[data.task].told(pairs[0])
    chosen = dict.fromkeys(row[1] for row in pairs)
    rest = dict.fromkeys(row[3] for row in pairs if row[3] not in chosen)
    picks = (", then " if data.task == "rank" else " and ").join(chosen)
    return f"{pairs[0][0]} is more like {picks} than like {listing(rest)}"


def _groups(data: Judgments) -> np.ndarray:
    """A number for each item, shared by those that a chain of comparisons joins."""
    node, (first, second) = _nodes(data), data.edges()
    return components(node[first], node[second], data.n_items)[node]


def _nodes(data: Judgments) -> np.ndarray:
    # A name typed in another case has a warning of its own, which names the real cause.
    node = pd.factorize(np.array([loosely(item) for item in data.items], object))[0].astype(np.int32)
    node[data.is_fixed] = node[data.is_fixed.argmax()]  # Their map joins them.
    return node
