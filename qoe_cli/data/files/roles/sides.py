"""Where the chosen option and its rivals stood on the screen, which a model of response bias needs."""

from dataclasses import replace

import numpy as np

from qoe_cli.data.files.roles.questions import Questions
from qoe_cli.data.files.roles.sheet import EMPTY
from qoe_cli.data.judgments import Judgments

MOST_PLACES = 9
ONE_SIDED, FEWEST_TO_TELL = 0.98, 20


def with_sides(data: Judgments, questions: Questions, source: np.ndarray, chose_far: bool) -> Judgments:
    """`source` has the row of `questions` that gave each answer."""
    if questions.position is None or not questions.is_answered[source].all():
        return data
    n_places = 2 if questions.task == "pairs" else int((questions.options[source] != EMPTY).sum(axis=1).max())
    position = questions.position[source]
    if len(source) >= FEWEST_TO_TELL and np.bincount(position).max() >= ONE_SIDED * len(source):
        # The rows may have been sorted with the chosen option first. A bias would then explain every answer.
        place = {0: "the first (left) option", 1: "the second option"}.get(int(np.median(position)), "in one place")
        share = "Every answer" if (position == position[0]).all() else "Nearly every answer"
        warning = (
            f"{share} is {place}. Unless the rows were sorted that way, the answers were not recorded, "
            "or the wrong column was read as the answer."
        )
        return replace(data, has_one_side=True, warnings=(*data.warnings, warning))
    if n_places > (2 if chose_far else MOST_PLACES):
        return data

    chosen = (1 - position if chose_far else position)[data.answer]
    # The rivals keep their order. An answer of three items is compared with the later rival first.
    rival = np.arange(len(data)) - np.searchsorted(data.answer, data.answer)
    if questions.task in ("odd", "central"):
        rival = 1 - rival
    places = np.eye(n_places, dtype=np.int8)[:, 1:]
    return replace(data, sides=places[chosen] - places[rival + (rival >= chosen)])
