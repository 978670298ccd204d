"""What costs no charge, since it adds nothing to the model: the penalty's strength, and its trust in features."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from qoe_cli.fitting.model import Model
from qoe_cli.selection.held_out import Gain
from qoe_cli.selection.search import Move

# A walk goes on past either end of a path while it makes progress. This many steps are a safeguard.
MOST_BEYOND_THE_PATH = 12


class Strength(Move):
    def __init__(self, path: Sequence[float], patience: int) -> None:
        before = list(_beyond(path[::-1]))
        self.path, self.patience = [*reversed(before), *path, *_beyond(path)], patience

    def walks(self, model: Model) -> Iterable[Iterable[Model]]:
        place = self.path.index(model.strength)
        return [map(model.at_strength, side) for side in (self.path[place + 1 :], self.path[:place][::-1])]


class FeatureShare(Move):
    """Of a position's variance that the prior gives to the items' features. Each needs a strength of its own."""

    def __init__(self, shares: Sequence[float]) -> None:
        self.shares = shares

    def walks(self, model: Model) -> Iterable[Iterable[Model]]:
        linear: Any = model.embedding
        return [[replace(model, embedding=replace(linear, share=each))] for each in self.shares if each != linear.share]

    def is_tuned_first(self, gain: Gain) -> bool:
        return True


def _beyond(path: Sequence[float]) -> Iterator[float]:
    """Further strengths after the last, at the ratio of the last two."""
    for step in range(1, MOST_BEYOND_THE_PATH + 1 if len(path) > 1 else 0):
        yield float(f"{path[-1] * (path[-1] / path[-2]) ** step:.2g}")
