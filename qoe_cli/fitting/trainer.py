"""One method on one list of judgments: a single descent, under any weights and strength."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qoe_cli.arrays import Array, Params
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting import packing
from qoe_cli.fitting.loop import Descent, Watch, descend, unwatched
from qoe_cli.fitting.objective import Chunk, Objective
from qoe_cli.fitting.sketches import asks_about_neighbours
from qoe_cli.fitting.solvers.base import Problem, Solver, Stopping
from qoe_cli.losses.answers import answers_of
from qoe_cli.losses.base import Loss
from qoe_cli.participants.base import Participants
from qoe_cli.regularizers.base import Regularizer
from qoe_cli.spaces.base import Space
from qoe_cli.support.randomness import stream

# The penalty on the fixed items may be most of the objective, and never falls.
TOLERANCE_BESIDE_FIXED_ITEMS = 1e-6


class DivergedError(ArithmeticError):
    """The numbers of a fit stopped being finite."""


@dataclass(frozen=True)
class Method:
    """The model and the way to fit it: one choice from each of these folders of conf/."""

    space: Space
    loss: Loss
    regularizer: Regularizer
    optimizer: Solver
    participants: Participants = field(default_factory=Participants)


class Weighted(NamedTuple):
    """The trainer's comparisons under one set of weights: a fold, a resample, or all the data."""

    chunks: Chunk
    votes: np.ndarray  # that each comparison has for training
    n_votes: float


class Trainer:
    """It packs the judgments once, and then fits them as often as asked. It is pooled until `with_participants`."""

    def __init__(
        self,
        data: Judgments,
        method: Method,
        dim: int,
        seed: int,
        watch: Watch = unwatched,
        fixed: np.ndarray | None = None,  # coordinates that no descent may move, and NaN for the others
    ) -> None:
        self.data, self.dim, self.seed, self.watch, self.fixed = data, dim, seed, watch, fixed
        self.space = method.space
        self.regularizer = method.regularizer.where_non_negative() if self.space.is_similarity else method.regularizer
        self.losses = method.loss.candidates(dim, self.space)
        self.loss = self.losses[0]
        self.width = self.space.width(dim)
        self.solver = method.optimizer.chosen_for(
            Problem(self.space, self.regularizer, data.n_items, len(data), self.width)
        )
        self.needs_answers = self.loss.scores_whole_answers and not data.is_one_comparison_per_answer
        self.participants = Participants()
        self.comparisons = self._packed()

    @cached_property
    def has_local_questions(self) -> bool:
        return asks_about_neighbours(self.data)

    @property
    def strengths(self) -> tuple[float, ...]:
        """Those to fit, in order."""
        if self.regularizer.strength != "auto":
            return (self.regularizer.strength,)
        return self.regularizer.path[self.solver.path_stride - 1 :: self.solver.path_stride]

    def with_loss(self, loss: Loss) -> "Trainer":
        """For another of `losses`, over the same packed judgments."""
        other = copy(self)
        other.loss = loss
        return other

    def with_participants(self, participants: Participants) -> "Trainer":
        other = copy(self)
        other.participants, other.loss = participants, self.loss.attentive()
        if type(participants) is not type(self.participants):
            other.comparisons = other._packed()
        return other

    def weigh(self, votes: np.ndarray, held_out: np.ndarray | bool = False) -> Weighted:
        """Train on `votes`, apart from those held out, which are scored."""
        trained = np.where(held_out, 0, votes)
        shares = map(self.comparisons.weights, (trained, votes - trained))
        return Weighted(Chunk(self.comparisons.blocks, *shares), trained, float(trained.sum()))

    def params_at(self, z: np.ndarray) -> Params:
        """These coordinates, with every other parameter at its starting value."""
        of_people = self.participants.parameters(self.data.n_members, self.space.n_axes(self.dim) or 0)
        return {"z": z} | self.loss.parameters() | of_people

    def objective(self, weighted: Weighted, params: Params, strength: float, free: Params | None = None) -> Objective:
        """Every parameter is free, unless `free` has a mask for it."""
        masks = {
            name: np.full(np.shape(value), (free or {}).get(name, 1), np.float32) for name, value in params.items()
        }
        weight = np.asarray(self.regularizer.weight(strength, self.data.n_items, weighted.n_votes), np.float32)
        regularizer = replace(self.regularizer, strength=float(strength))
        objective = Objective(self.space, self.loss, regularizer, weight, weighted.chunks, masks, self.seed % 2**31)
        if self.participants.is_pooled:
            return objective
        trained, given = (
            np.bincount(self.data.member, each, self.data.n_members) for each in (weighted.votes, self.data.votes)
        )
        presence = (trained / given.clip(1)).astype(np.float32)
        return objective._replace(participants=self.participants, presence=presence, per_vote=1 / weighted.n_votes)

    def descend(
        self, weighted: Weighted, params: Params, strength: float, stopping: Stopping, free: Params | None = None
    ) -> Descent:
        if self.fixed is not None:
            params, free = self._held_in_place(params), {"z": np.isnan(self.fixed)}
            stopping = stopping._replace(tolerance=min(stopping.tolerance, TOLERANCE_BESIDE_FIXED_ITEMS))
        descent = descend(self.solver, self.objective(weighted, params, strength, free), params, stopping, self.watch)
        if descent.stop_reason == "diverged":
            raise DivergedError(f"The fit diverged at step {len(descent.curve)}. Try {self.solver.advice_if_diverged}.")
        # The descent ran in float32, which rounded the fixed coordinates.
        return descent if self.fixed is None else descent._replace(params=self._held_in_place(descent.params))

    def _held_in_place(self, params: Params) -> Params:
        fixed: Array = self.fixed
        return params | {"z": np.where(np.isnan(fixed), params["z"], fixed)}

    def _packed(self) -> packing.Comparisons:
        answers = answers_of(self.data) if self.needs_answers else None
        needs = packing.Needs(answers, not self.participants.is_pooled, self.participants.stretches_axes)
        if batch_size := self.solver.comparisons_per_batch():
            return packing.batches(self.data, self.width, batch_size, stream(self.seed, "batches"), needs)
        return packing.whole(self.data, self.width, needs)
