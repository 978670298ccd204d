"""Whether people agree, which shows structure even where no map predicts a pair that it has not seen."""

import numpy as np

from qoe_cli.data.blocks.base import numbered
from qoe_cli.data.blocks.confusions import Confusions
from qoe_cli.data.design import question_keys
from qoe_cli.data.judgments import Judgments
from qoe_cli.scoring.concordance import Contexts
from qoe_cli.support.randomness import stream

# The agreement must exceed that of every one of these, so random values pass once in 200 times.
PERMUTATIONS = 199
# With fewer distinct questions, even a map that is right three times in four often fails to beat chance on new ones.
FEW_QUESTIONS = 50
STANDARD_ERRORS = 5


def values_agree(data: Judgments) -> bool:
    """Whether different people, or screens, order the same pairs alike. Confusions would by their response biases."""
    if not data.blocks or any(isinstance(block, Confusions) for block in data.blocks):
        return False
    contexts, rng = data.once(Contexts.of), stream(0, "agreement")
    context, is_dependent = contexts.context, data.has_dependent_rows[contexts.rows]
    # People who all tire in one order of the pairs would agree too.
    order = contexts.ranks(contexts.rows) * ~is_dependent
    trend = np.bincount(context, order * contexts.value_rank) / np.bincount(context, order**2).clip(1e-9)
    rank = contexts.value_rank - trend[context] * order

    # The pairs of a sorting or a screen imply each other, so there it is the items that change places.
    ends = data.pairs[contexts.rows, :2]
    shown, place = np.unique(context[:, None] * data.n_items + ends, return_inverse=True)

    def agreement(ends: np.ndarray, rank: np.ndarray) -> float:
        pair = numbered(ends.min(axis=1), ends.max(axis=1))
        return float((np.bincount(pair, rank) ** 2).sum() - (np.bincount(numbered(pair, context), rank) ** 2).sum())

    def by_chance() -> float:
        items = shown[np.lexsort([rng.random(len(shown)), shown // data.n_items])] % data.n_items
        shuffled = rank[np.lexsort([rng.random(len(rank)), context])]
        return agreement(np.where(is_dependent[:, None], items[place], ends), np.where(is_dependent, rank, shuffled))

    observed = agreement(ends, rank)
    return all(observed > by_chance() + 1e-9 for _ in range(PERMUTATIONS))


def has_few_consistent_questions(data: Judgments) -> bool:
    """Whether choices agree when a question is repeated, but there are too few questions to predict new ones."""
    if data.blocks or len(np.unique(question_keys(data))) >= FEW_QUESTIONS:
        return False
    question, side = data.questions()
    lead, votes = (np.bincount(question, data.votes * each) for each in (1 - 2 * side, 1))
    # Under guessing, each term has a mean of 0 and a variance of at most 2.
    agreement = (lead**2 / votes.clip(1) - 1)[votes > 1]
    return bool(agreement.sum() > STANDARD_ERRORS * np.sqrt(2 * len(agreement)))
