"""The one search over models. Moves propose neighbours, and held-out answers choose among them.

A richer model pays each move's charge, and must lead by a standard error. Tuning takes a simpler model only if it then
predicts better, and any other move whenever it is not clearly worse.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from qoe_cli.arrays import Params
from qoe_cli.fitting.model import Model
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.selection import starts
from qoe_cli.selection.folds import Folds
from qoe_cli.selection.held_out import Gain, HeldOut, compare, held_out

# A walk ends at a model that is this many standard errors behind its best.
FAR_BEHIND = 3
# A smaller gain is no progress, in nats. Without this, a walk would go on along a plateau.
NEGLIGIBLE = 0.5
# In nats per parameter, a few times what a rough fit may fall short of its minimum.
NARROW = 0.1
# The charge of a further term of the model, which luck then pays about once in twenty times.
CHARGE_OF_A_TERM = 3.0


class Move(ABC):
    """One way in which models differ."""

    patience = 1

    @abstractmethod
    def walks(self, model: Model) -> Iterable[Iterable[Model]]:
        """Its neighbours, in sequences along which each is fitted from the one before."""

    def charge(self, scored: HeldOut) -> float:
        """In nats, for all the answers."""
        return 0.0

    def gives_up(self, n_without_progress: int, last: Model, best: Model) -> bool:
        """Whether a walk ends although it is not far behind."""
        return n_without_progress >= self.patience

    def is_tuned_first(self, gain: Gain) -> bool:
        """Whether a neighbour with this gain is tuned before it is judged. Otherwise it is tuned only if it wins."""
        return False


class Search:
    """`tuning` is the move that is made anew for each neighbour: the dimension, or the strength of the penalty."""

    def __init__(
        self, folds: Folds, tuning: Move | None, moves: Sequence[Move], stopping: Stopping, by_order: bool = False
    ) -> None:
        self.folds, self.tuning, self.moves, self.stopping, self.by_order = folds, tuning, moves, stopping, by_order
        self._tried: dict[tuple[str, int], HeldOut] = {}
        self._tuned_ones: set[HeldOut] = set()

    @property
    def trail(self) -> list[HeldOut]:
        """Every model that was fitted, in order."""
        return list(self._tried.values())

    def run(self, model: Model, origins: Sequence[Params], is_warm: bool) -> HeldOut:
        """From `model`, which each fold fits from its origin. A change makes every other move worth another try."""
        current = self._tuned(self._fit(model, [[each] for each in origins], is_warm))
        left_behind, untried = {current}, list(self.moves)
        while untried:
            move = untried.pop(0)
            if (chosen := self._moved(current, move)) not in left_behind:
                current = chosen
                left_behind.add(chosen)
                untried += [other for other in self.moves if other is not move and other not in untried]
        return current

    def best_along(self, walk: Iterable[Model], origin: HeldOut, move: Move, best: HeldOut | None = None) -> HeldOut:
        """`best` is a model that the walk must beat."""
        last, n_without_progress = origin, 0
        for model in walk:
            last, n_without_progress = self._after(last, model), n_without_progress + 1
            # Collapsed maps score at random, so they neither win nor end a walk.
            if best is None or best.is_collapsed or (not last.is_collapsed and self._is_progress(last, best)):
                best, n_without_progress = last, 0
            elif move.gives_up(n_without_progress, model, best.model) or self.is_behind(last, best, FAR_BEHIND):
                break
        return best or origin

    def cost(self, scored: HeldOut) -> float:
        return scored.loss + self._charge(scored)

    def is_behind(self, scored: HeldOut, best: HeldOut, standard_errors: float) -> bool:
        return self._lead(best, scored) > standard_errors * compare(scored, best).error

    def _is_progress(self, scored: HeldOut, best: HeldOut) -> bool:
        is_richer = self._charge(scored) > self._charge(best)
        return self._lead(scored, best) > NEGLIGIBLE and (not is_richer or compare(best, scored).is_clear())

    def _moved(self, current: HeldOut, move: Move) -> HeldOut:
        rivals = [self.best_along(walk, current, move) for walk in move.walks(current.model)]
        rivals = [self._tuned(each) if move.is_tuned_first(compare(current, each)) else each for each in rivals]
        if (winner := self._simplest_that_is_as_good([current, *rivals])) is not current:
            again = self._caught_up(current, winner)
            winner = current if (winner := self._simplest_that_is_as_good([again, *rivals])) is again else winner
        return winner if winner in self._tuned_ones else self._tuned(winner)

    def _tuned(self, start: HeldOut) -> HeldOut:
        """First one way, and then the other way from the best so far."""
        if not (move := self.tuning):
            return start

        def walk(origin: HeldOut, way: int) -> Iterable[Model]:
            return list(move.walks(origin.model))[way]

        turn = self.best_along(walk(start, 0), start, move, start)
        best = self.best_along(walk(turn, 1), turn, move, turn)
        for model in walk(best, 0) if best is not turn else []:
            known = self._tried.get((model.assumptions, model.dim))
            if not known or self._lead(again := self._caught_up(known, best), best) <= 0:
                break
            best = again
        self._tuned_ones.add(best)
        return best

    def _caught_up(self, loser: HeldOut, winner: HeldOut) -> HeldOut:
        """Fitted again from a model that beat it narrowly, which may only have gone further to the same minimum."""
        n_parameters = winner.solutions[0].fitted.n_parameters
        if compare(loser, winner).nats > NARROW * n_parameters:
            return loser
        again = self._fit(loser.model, self._starts(winner, loser.model), is_warm=True)
        better = min(loser, again, key=lambda each: sum(solution.nats for solution in each.solutions))
        self._tried[loser.model.assumptions, loser.model.dim] = better
        return better

    def _simplest_that_is_as_good(self, rivals: list[HeldOut]) -> HeldOut:
        best = min(rivals, key=lambda each: (each.is_collapsed, self.cost(each)))
        simpler = [each for each in rivals if self._charge(each) < self._charge(best)]
        as_good = [each for each in simpler if not compare(each, best).is_clear()]
        return min(as_good, key=lambda each: (self._charge(each), each.loss), default=best)

    def _lead(self, scored: HeldOut, other: HeldOut) -> float:
        return self.cost(other) - self.cost(scored)

    def _charge(self, scored: HeldOut) -> float:
        return self.folds.share * sum(move.charge(scored) for move in [self.tuning, *self.moves] if move)

    def _after(self, last: HeldOut, model: Model) -> HeldOut:
        known = self._tried.get((model.assumptions, model.dim))
        return known or self._fit(model, self._starts(last, model), is_warm=True)

    def _starts(self, last: HeldOut, model: Model) -> list[list[Params]]:
        pairs = enumerate(zip(last.solutions, self.folds.weights, strict=True))
        return [
            starts.after(self.folds.observations, own.fitted, model, weights, fold) for fold, (own, weights) in pairs
        ]

    def _fit(self, model: Model, origins: Sequence[Sequence[Params]], is_warm: bool) -> HeldOut:
        scored = self._tried[model.assumptions, model.dim] = held_out(
            self.folds, model, origins, self.stopping, self.by_order, is_warm
        )
        return scored
