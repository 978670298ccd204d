"""The one way to fit: `solve` takes many fits of one model, and runs them as suits the device."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import jax
import numpy as np

from qoe_cli.arrays import Params, resized
from qoe_cli.fitting import batch, single
from qoe_cli.fitting.engines import Table
from qoe_cli.fitting.loop import STATUSES, LoopState, Minimisation
from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.objective import Objective, Pull, Score
from qoe_cli.fitting.observations import Observations, TrialWeights
from qoe_cli.fitting.packing import Layout, wants_table
from qoe_cli.fitting.runtime import parallel
from qoe_cli.fitting.runtime.compiled import traceable
from qoe_cli.fitting.sharing import as_compiled
from qoe_cli.fitting.solvers.base import NEVER, Stopping
from qoe_cli.losses.choice import Choice
from qoe_cli.losses.likelihood import Likelihood, centred
from qoe_cli.participants import bias
from qoe_cli.regularizers.l2 import L2
from qoe_cli.support import progress

# The fewer values an item has, the more a spare axis gains by fitting their noise. At this many, a penalty on the
# rank is doubled.
VALUES_PER_ITEM = 60


class DivergedError(ArithmeticError):
    """The numbers of a fit stopped being finite."""


class Fit(NamedTuple):
    """What may differ between the fits of one model."""

    start: Params
    weights: TrialWeights
    stopping: Stopping
    free: Params | None = None  # masks for the parameters that are not wholly free: 0 where a number is fixed
    pull: Pull | None = None
    is_warm: bool = False  # whether it starts from another fit's minimum


class Solution(NamedTuple):
    """Where one fit ended."""

    fitted: Fitted
    status: str  # converged, early_stop, max_steps or diverged
    curve: np.ndarray  # a Score for each step
    kept_step: int  # the step that was kept: the best under early stopping, and otherwise the last
    rank: int | None  # if the regularizer removes axes exactly
    n_votes: tuple[float, float]  # that it trained on, and that it held out

    @property
    def params(self) -> Params:
        return self.fitted.params

    @property
    def z(self) -> np.ndarray:
        return self.fitted.z

    @property
    def score(self) -> Score:
        return Score(*self.curve[self.kept_step - 1])

    @property
    def nats(self) -> float:
        """The objective over all the training votes."""
        return float(self.score.objective) * self.n_votes[0]

    @property
    def held_out_nats(self) -> float:
        return float(self.score.validation_loss) * self.n_votes[1]


def solve(observations: Observations, model: Model, fits: Sequence[Fit]) -> list[Solution]:
    """Minimise the model's objective once for each fit.

    On a CPU the fits run on threads. On a GPU they run as one batch, together with the fits of the same shape that
    other threads of the sweep have asked for. Beyond rounding, a solution depends on its own fit alone.

    Returns:
        A solution for each fit, in order. A fit that diverges has that as its status, and stops no other.
    """
    if not fits:
        return []
    request = _Request(observations, model, fits)
    if request.layout.many_fits:
        return parallel.together(_solve_in_batches, request)

    def solve_one(fit: Fit) -> Solution:
        task = request.minimisation(fit)
        chunks, basis = observations.study.for_one_fit(request.layout, fit.weights), model.embedding.basis()
        outcome = single.minimise(task._replace(objective=task.objective._replace(chunks=chunks, basis=basis)))
        request.done(1)
        return request.solution(fit, task, *outcome)

    return parallel.side_by_side(solve_one, fits, len(observations.data))


def solved(observations: Observations, model: Model, fits: Sequence[Fit]) -> list[Solution]:
    """`solve`, for a caller that needs every solution. It raises DivergedError if one diverged."""
    solutions = solve(observations, model, fits)
    for solution in solutions:
        if solution.status == "diverged":
            advice = model.solver.advice_if_diverged
            raise DivergedError(f"The fit diverged at step {len(solution.curve)}. Try {advice}.")
    return solutions


class _Request:
    """One call of `solve`: it turns each fit into what compiled code takes, and the outcome into a solution."""

    def __init__(self, observations: Observations, model: Model, fits: Sequence[Fit]) -> None:
        self.observations, self.model, self.fits, self.done = observations, model, fits, progress.counter()
        self.compiled = as_compiled(observations.study, model)
        self.layout = _layout(observations, self.compiled, any(fit.stopping.patience != NEVER for fit in fits))
        data = observations.data
        self.own = model.params_at(data, np.zeros((data.n_items, model.width)))
        self.blank = self.compiled.params_at(data, np.zeros((data.n_items, self.compiled.width)))

    def minimisation(self, fit: Fit) -> Minimisation:
        """Without its comparisons."""
        observations, model, n_votes = self.observations, self.compiled, fit.weights.n_votes
        start, free = self._start(fit)
        is_l2 = isinstance(model.regularizer, L2)
        prior = model.embedding.prior(model.strength * is_l2)
        strength = model.regularizer.weight(0.0 if prior and is_l2 else model.strength, len(start["z"]), n_votes)
        if observations.data.blocks and model.regularizer.finds_rank:
            strength *= 1 + VALUES_PER_ITEM * observations.data.n_items / n_votes
        centre, precision = fit.pull or Pull(self.blank["z"])
        likelihood = Likelihood.of(observations.data)
        presence: Any = observations.presence(fit.weights) if self.layout.members else None
        objective = Objective(
            space=traceable(model.space.with_discrete(fit.start)),
            loss=traceable(model.loss),
            regularizer=traceable(replace(model.regularizer, strength=model.strength)),
            strength=np.asarray(strength, np.float32),
            chunks=None,  # type: ignore[arg-type]
            free=free,
            seed=observations.seed % 2**31,
            participants=traceable(model.participants.for_fit(presence)),
            presence=presence,
            per_vote=1 / n_votes,
            pull=Pull(resized(np.asarray(centre, np.float32), start["z"].shape), float(precision)),
            likelihood=likelihood._replace(blocks=tuple(map(traceable, likelihood.blocks))),
            presence_in_blocks=observations.presence_in_blocks(fit.weights),
            prior=prior,
        )
        # The objective is a mean over the votes, and the tolerance is in nats for each free parameter.
        tolerance = fit.stopping.tolerance * float(sum(mask.sum() for mask in free.values())) / n_votes
        solver = model.solver.for_fit(free, fit.is_warm, fit.stopping)
        return Minimisation(traceable(solver), objective, fit.stopping._replace(tolerance=tolerance), start)

    def solution(self, fit: Fit, task: Minimisation, last: LoopState, curve: np.ndarray) -> Solution:
        model, kept, kept_step = self.model, last.state.params, len(curve)
        if fit.stopping.patience != NEVER:
            kept, kept_step = last.best_params, int(np.asarray(last.validation.step))
        params = {name: resized(np.asarray(kept[name]), own.shape).astype(float) for name, own in self.own.items()}
        # The fit ran in float32, which rounded the values that it held.
        params |= {name: np.asarray(value, float) for name, value in model.held.items() if name in params}
        params = centred(params, task.objective.presence_in_blocks) | {"z": self._positions(fit, params["z"])}
        params |= {name: fit.start[name] for name in model.space.discrete}
        people = model.participants.people(params, task.objective.presence)
        people = people._replace(bias=bias.advantages(params), params=params, effects=model.effects(params))
        return Solution(
            fitted=Fitted(model, params, people),
            status=STATUSES[int(np.asarray(last.status))],
            curve=curve,
            kept_step=kept_step,
            rank=model.solver.rank(last.state) if model.regularizer.finds_rank else None,
            n_votes=(fit.weights.n_votes, fit.weights.n_validation_votes),
        )

    def _start(self, fit: Fit) -> tuple[Params, Params]:
        """The compiled model's parameters, and a mask for each: 1 where a number is free."""
        given, masks = {name: fit.start[name] for name in self.own}, fit.free or {}
        if self.model.embedding.holds_items:
            given, masks = given | {"z": self._positions(fit, given["z"])}, {"z": self.model.embedding.free()} | masks
        given |= self.compiled.held
        start, free = {}, {}
        for name, blank in self.blank.items():
            is_free = name in self.own and name not in self.compiled.held
            mask = np.full(self.own[name].shape, masks.get(name, 1), np.float32) if is_free else 0 * blank
            start[name], free[name] = (
                resized(np.asarray(each, np.float32), blank.shape) for each in (given.get(name, blank), mask)
            )
        return start, free

    def _positions(self, fit: Fit, z: np.ndarray) -> np.ndarray:
        def is_judged() -> np.ndarray:
            rows = self.observations.training_votes(fit.weights) > 0
            return np.bincount(self.observations.data.pairs[rows].ravel(), minlength=len(z)) > 0

        positions = self.model.embedding.positions(z, is_judged)
        return z if positions is z else np.asarray(self.model.space.project(positions))


def _layout(observations: Observations, model: Model, stops_early: bool) -> Layout:
    data, batch_size = observations.study.data, model.solver.comparisons_per_batch()
    layout = Layout(
        table=wants_table(data, model.width, model.participants.stretches_axes, batch_size),
        answers=model.loss.scores_whole_answers and not data.is_one_comparison_per_answer,
        members=not model.participants.is_pooled,
        own_distances=model.participants.stretches_axes,
        sides=model.has_bias and data.sides is not None,
        batches=(batch_size, observations.seed) if batch_size else None,
        # Mini-batches come in another order for each seed, so their fits could share no look-up.
        many_fits=parallel.runs_batches() and not batch_size,
    )
    # A single fit keeps the error of each step for its learning curve, and an analysis has too many fits for that.
    is_of_an_analysis = observations.study.richest is not None and type(model.loss) is Choice and not stops_early
    is_plain = layout.table and not (layout.sides or layout.batches or layout.many_fits or data.blocks)
    return layout._replace(screens=is_of_an_analysis and is_plain and data.task == "choose_k")


class _Queued(NamedTuple):
    """One fit of a request, on its way through a batch."""

    request: _Request
    fit: Fit
    entry: batch.Queue
    solutions: list[Solution]  # of its request, which its own will join


def _solve_in_batches(requests: list[_Request]) -> list[list[Solution]]:
    """Fits share a batch if they have the same comparisons and differ only in numbers."""
    groups: dict[Any, list[_Queued]] = {}
    solutions: list[list[Solution]] = [[] for _ in requests]
    for request, own in zip(requests, solutions, strict=True):
        entries = [batch.Queue(request.minimisation(fit), *fit.weights.per_vote()) for fit in request.fits]
        leaves, structure = jax.tree.flatten(entries[0])
        shared = request.observations.study, id(request.model.embedding.basis())
        group = groups.setdefault((*shared, request.layout, structure, *map(np.shape, leaves)), [])
        group += [_Queued(request, fit, entry, own) for fit, entry in zip(request.fits, entries, strict=True)]
    for group in groups.values():
        for first in range(0, len(group), batch.MOST_FITS):
            _solve_batch(group[first : first + batch.MOST_FITS])
    return solutions


def _solve_batch(queued: list[_Queued]) -> None:
    first, unfinished = queued[0].request, iter(queued)
    shared = first.observations.study.for_many_fits(first.layout)
    shared = shared._replace(basis=jax.device_put(first.model.embedding.basis()))

    def done(count: int) -> None:
        # Fits finish roughly in order, which is near enough for a count.
        for each in islice(unfinished, count):
            each.request.done(1)

    outcomes = batch.minimise(shared, [each.entry for each in queued], _numbers_per_fit(shared, first), done)
    for (request, fit, entry, solutions), outcome in zip(queued, outcomes, strict=True):
        solutions.append(request.solution(fit, entry.fits, *outcome))


def _numbers_per_fit(shared: batch.Shared, request: _Request) -> int:
    """In the largest array of a step."""
    engine, data, model = shared.blocks.engine, request.observations.data, request.compiled
    if not isinstance(engine, Table):
        return max(shared.votes.size, engine.first.shape[1] * model.width)
    n_pairs = data.n_items**2 if engine.first is None else engine.first.shape[1]
    return max(shared.votes.size, n_pairs * (data.n_members if model.participants.stretches_axes else 1))
