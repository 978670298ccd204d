"""What differs between people: nothing, their rates of guessing, or their weights on the axes too."""

from collections.abc import Iterable
from dataclasses import replace

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Method, Model
from qoe_cli.losses.base import Loss
from qoe_cli.participants.auto import Supported
from qoe_cli.participants.base import Participants
from qoe_cli.participants.lapse import Lapse
from qoe_cli.participants.weights import LAPSE_SPREAD, Weights
from qoe_cli.selection.held_out import HeldOut
from qoe_cli.selection.search import CHARGE_OF_A_TERM, Move


class Differences(Move):
    def __init__(self, method: Method, pooled_loss: Loss, data: Judgments) -> None:
        self.pooled_loss, wanted = pooled_loss, method.participants
        self.is_open = isinstance(wanted, Supported)
        # Simplest first. Weights are set against lapses, or guessers alone would support them.
        self.richer: list[Participants] = [wanted]
        if self.is_open:
            self.richer = [Lapse("auto")] if method.regularizer.finds_rank else [Lapse("auto"), Weights("auto")]
        elif wanted.stretches_axes:
            self.richer = [Lapse(LAPSE_SPREAD), wanted]
        if data.compares_people:
            self.richer = [
                replace(each, covariates=data.covariates()) if isinstance(each, Weights) else each
                for each in self.richer
            ]

    def possible(self, model: Model) -> list[Participants]:
        has_axes = not self.is_open or (model.space.n_axes(model.dim) or 0) > 1
        return [Participants(), *(each for each in self.richer if has_axes or not each.stretches_axes)]

    def walks(self, model: Model) -> Iterable[Iterable[Model]]:
        return [self.walk(model, each) for each in self.possible(model) if type(each) is not type(model.participants)]

    def walk(self, model: Model, participants: Participants) -> list[Model]:
        """From the weakest prior to the strongest, since the axes turn into place only while weights can be large."""
        return [replace(model, loss=self.pooled_loss).with_participants(each) for each in participants.candidates()]

    def charge(self, scored: HeldOut) -> float:
        return CHARGE_OF_A_TERM * ((not scored.model.participants.is_pooled) + scored.model.participants.stretches_axes)
