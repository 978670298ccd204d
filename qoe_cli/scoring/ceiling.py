"""The noise ceiling: how often any model must miss a whole answer, since answers to one question disagree."""

import numpy as np
import pandas as pd

from qoe_cli.data.design import question_keys
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.scoring.uncertainty import mean_and_error, wilson_interval


def noise_ceiling(test: Predictions) -> dict[str, float | None]:
    """On the questions that were answered more than once: its range, the model's error, and the number of answers.

    A question's commonest answer does better than the best model could, since it has seen each answer. Without that
    one, it does worse. Each of the two bounds is widened by its own sampling error.
    """
    data = test.data
    question, side = data.questions()
    _, first, answer = np.unique(data.answer, return_index=True, return_inverse=True)
    # Two answers are the same if they imply the same comparisons, in whatever order.
    content = np.zeros(len(first), np.uint64)
    np.add.at(content, answer, pd.util.hash_array(2 * question.astype(np.int64) + side))
    votes = data.votes[first].astype(float)
    if data.is_one_comparison_per_answer:
        # Votes that were drawn one by one share their answer's number.
        first, content, votes = np.arange(len(data)), side.astype(np.uint64), data.votes.astype(float)
    answers = pd.DataFrame({"question": question_keys(data)[first], "content": content, "votes": votes})
    answers["missed"] = votes * test.missed_answers()[0]
    answers = answers[answers.groupby("question").votes.transform("sum") > 1]
    if answers.empty:
        return {"n_repeated_answers": 0}

    counts = answers.groupby(["question", "content"]).votes.sum().droplevel("content")
    most = counts.groupby("question").transform("max")
    rivals = pd.DataFrame({"total": counts, "tied": counts == most, "next": counts == most - 1})
    total, tied, next_best = rivals.groupby("question").sum().to_numpy(float).T
    commonest = counts.groupby("question").max().to_numpy()
    right_without_itself = commonest * (tied == 1) / (1 + next_best)
    return {
        "ceiling_low": _interval(total - commonest, total)[0],
        "ceiling_high": _interval(total - right_without_itself, total)[1],
        "repeated_choice_error": float(answers.missed.sum() / total.sum()),
        "n_repeated_answers": int(total.sum()),
    }


def _interval(missed: np.ndarray, votes: np.ndarray) -> tuple[float, float]:
    """The answers to one question are not independent, so they count as fewer."""
    share, error = mean_and_error(missed, votes)
    return wilson_interval(share, min(votes.sum(), share * (1 - share) / error**2) if error else len(votes))
