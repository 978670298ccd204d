"""Whether two sets of judgments hold the very same answers, and not only answers to the same questions.

Independent people agree on the easy questions. What marks a copy is that it also has the same mistakes.
"""

import numpy as np
import pandas as pd

from qoe_cli.data.judgments import Judgments
from qoe_cli.scoring.uncertainty import wilson_interval

# Of the questions on which either side errs, independent people err alike on about a third at most.
COPIED = 0.5
FEWEST_MISTAKES = 7
# A poor map has mistakes that everybody repeats, so a copy must also differ on less than this share of the questions.
MOST_EDITED = 0.035
# So many rows in a row do not agree by chance.
LONG_RUN = 200
KEYS = ["question", "participant", "before"]


def share_answers(ours: Judgments, theirs: Judgments, their_items: np.ndarray, is_mistake: np.ndarray) -> bool:
    """`their_items` has our number for each of their items, or -1. `is_mistake` marks what our map contradicts.

    Answers are matched by their question alone, then with their participant, and then with the question before.
    The last two single out a copy among other answers to the same question.
    """
    first, second = _comparisons(ours, np.arange(ours.n_items)), _comparisons(theirs, their_items)
    first["mistakes"] = is_mistake
    for keys in (["question"], ["question", "participant"], ["question", "before"]):
        tallies = [
            each.groupby(keys, as_index=False)[list(each.columns.difference(KEYS))].sum() for each in (first, second)
        ]
        both = tallies[0].merge(tallies[1], on=keys, suffixes=("", "_theirs"))
        is_same = (both.pro == both.pro_theirs) & (both.contra == both.contra_theirs)
        has_new_answer = ((both.pro == 0) & (both.pro_theirs > 0)) | ((both.contra == 0) & (both.contra_theirs > 0))
        repeated = is_same[(both.mistakes > 0) | has_new_answer]
        if len(repeated) >= FEWEST_MISTAKES:
            if wilson_interval(repeated.mean(), len(repeated))[0] > COPIED and has_new_answer.mean() < MOST_EDITED:
                return True
        # Without mistakes a copy cannot be told from a second study, so the same answers count as one.
        elif is_same.sum() > COPIED * min(map(len, tallies)):
            return True
    return _has_copied_stretch(first, second)


def _has_copied_stretch(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """One person's whole set of answers, or a long run of rows. Those match whatever the people are called."""

    def stretches(table: pd.DataFrame, values: np.ndarray) -> np.ndarray:
        totals = values.cumsum()
        by_person = pd.Series(values).groupby(table.participant).sum().to_numpy()
        return np.concatenate([by_person, totals[LONG_RUN:] - totals[:-LONG_RUN]])

    ours, theirs = (stretches(each, _hash(each.question, each.pro > 0)) for each in (first, second))
    return bool((np.isin(ours, theirs) & (stretches(first, first.mistakes.to_numpy(int)) >= FEWEST_MISTAKES)).any())


def _comparisons(data: Judgments, numbers: np.ndarray) -> pd.DataFrame:
    items = np.where(numbers < 0, -1 - np.arange(len(numbers)), numbers)[data.pairs]
    near, far = (_hash(*np.sort(items[:, end : end + 2]).T) for end in (0, 2))
    question = _hash(np.minimum(near, far), np.maximum(near, far))
    names = np.array(data.subjects or [""], object)[data.subject]
    columns = {"pro": data.votes * (near < far), "contra": data.votes * (near > far)}
    if data.values is not None:
        # Equal values count as the same answer.
        columns["pro"] = np.where(data.is_value, 1 + pd.util.hash_array(data.values.value) % 2**20, columns["pro"])
    return pd.DataFrame({"question": question, "participant": names, "before": np.roll(question, 1), **columns})


def _hash(*columns: np.ndarray | pd.Series) -> np.ndarray:
    return pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(columns))), index=False).to_numpy()
