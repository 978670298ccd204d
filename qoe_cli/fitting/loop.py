"""The one compiled loop that drives every solver, with its early stopping."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from qoe_cli.arrays import Array, Params
from qoe_cli.fitting.objective import Objective, Score
from qoe_cli.fitting.packing import SMALL_SLOTS
from qoe_cli.fitting.runtime.compiled import compiled, traceable
from qoe_cli.fitting.solvers.base import NEVER, Solver, State, Stopping
from qoe_cli.participants.base import People

# It is called with the scores of the latest steps, to show progress.
Watch = Callable[[np.ndarray], None]

STOP_REASONS = ("running", "diverged", "early_stop", "converged", "max_steps")
# The loop comes back to Python only after this many steps or about a second's work.
STEPS_AT_ONCE = 1024
WORK_AT_ONCE = 200_000_000
SMALL_ITEMS, SHARED_WIDTH = 32, 16


class Record(NamedTuple):
    """The last value that counted as progress, and its step."""

    value: Array
    step: Array

    def update(self, better: Array, value: Array, step: Array) -> "Record":
        return Record(jnp.where(better, value, self.value), jnp.where(better, step, self.step))


class Progress(NamedTuple):
    """What the loop carries from step to step."""

    state: State
    step: Array
    stop: Array  # an index into STOP_REASONS
    best_params: Params  # those with the lowest validation error
    validation: Record
    objective: Record


class Descent(NamedTuple):
    """The result of running one solver from one start, at one strength."""

    params: Params  # as NumPy arrays
    kept_step: int  # the step that they are from: the best under early stopping, and otherwise the last
    stop_reason: str
    curve: np.ndarray  # a Score for each step
    rank: int | None  # if the regularizer removes axes exactly
    people: People = People()

    @property
    def z(self) -> np.ndarray:
        return self.params["z"]

    @property
    def kept(self) -> Score:
        return Score(*self.curve[self.kept_step - 1])


def unwatched(curve: np.ndarray) -> None:
    """The Watch of a fit that shows no progress."""


def descend(
    solver: Solver, objective: Objective, params: Params, stopping: Stopping, watch: Watch = unwatched
) -> Descent:
    """A small fit gets further columns of Z that are fixed at 0, so that all its dimensions share one program."""
    n_items, width = params["z"].shape
    is_small = n_items <= SMALL_ITEMS and objective.chunks.training.size <= SMALL_SLOTS and width < SHARED_WIDTH
    allows_it = all(each.ignores_zero_columns for each in (objective.space, objective.regularizer, solver))
    if not (is_small and allows_it) or objective.participants.stretches_axes:
        return _descend(solver, objective, params, stopping, watch)
    spare = np.zeros((n_items, SHARED_WIDTH - width), np.float32)
    wide, free = (each | {"z": np.hstack([each["z"], spare])} for each in (params, objective.free))
    descent = _descend(solver, objective._replace(free=free), wide, stopping, watch)
    return descent._replace(params=descent.params | {"z": descent.z[:, :width]})


def _descend(solver: Solver, objective: Objective, params: Params, stopping: Stopping, watch: Watch) -> Descent:
    for component in (solver, objective.space, objective.loss, objective.regularizer, objective.participants):
        traceable(component)
    work = objective.chunks.training.size * params["z"].shape[1] + params["z"].size
    at_once = int(np.clip(WORK_AT_ONCE // work, 1, STEPS_AT_ONCE))
    params = {name: np.asarray(value, np.float32) for name, value in params.items()}
    # A descent that ends within one call needs only one program, which saves a compilation.
    progress: Any = (
        None if at_once == STEPS_AT_ONCE >= stopping.max_steps else _compiled_start(solver, objective, params)
    )
    curves, step, stop = [], 0, 0
    while not stop:
        progress, curve = _advance(solver, objective, stopping, progress or params, at_once)
        curves.append(np.asarray(curve)[: int(progress.step) - step])
        step, stop = int(progress.step), int(progress.stop)
        watch(curves[-1])

    kept, kept_step = progress.state.params, step
    if stopping.patience != NEVER:
        kept, kept_step = progress.best_params, int(progress.validation.step)
    params = {name: np.asarray(value, np.float64) for name, value in kept.items()}
    return Descent(
        params=params,
        kept_step=kept_step,
        stop_reason=STOP_REASONS[stop],
        curve=np.concatenate(curves),
        rank=solver.rank(progress.state) if objective.regularizer.finds_rank else None,
        people=objective.participants.people(params, objective.presence),
    )


def _start(solver: Solver, objective: Objective, params: Params) -> Progress:
    zero = jnp.int32(0)
    nothing_yet = Record(jnp.float32(jnp.inf), zero)
    params = objective.constrained(params, params)
    return Progress(solver.start(objective, params), zero, zero, params, nothing_yet, nothing_yet)


_compiled_start = compiled(_start)


@compiled
def _advance(
    solver: Solver, objective: Objective, stopping: Stopping, origin: Progress | Params, at_once: Array
) -> tuple[Progress, Array]:
    progress = origin if isinstance(origin, Progress) else _start(solver, objective, origin)

    def running(carry: tuple[Progress, Array]) -> Array:
        return (carry[0].stop == 0) & (carry[0].step < progress.step + at_once)

    def one_step(carry: tuple[Progress, Array]) -> tuple[Progress, Array]:
        last, curve = carry
        state, step = solver.step(objective, last.state), last.step + 1
        score = state.score
        is_best = score.validation_error <= last.validation.value
        validation = last.validation.update(is_best, score.validation_error, step)
        bar = last.objective.value * (1 - stopping.tolerance * jnp.sign(last.objective.value))
        lowest = last.objective.update(score.objective < bar, score.objective, step)
        reasons = [
            ~jnp.isfinite(score.objective),
            step - validation.step >= stopping.patience,
            step - lowest.step >= stopping.window,
            step >= stopping.max_steps,
        ]
        stop = jnp.select(reasons, list(jnp.arange(1, len(STOP_REASONS))), jnp.int32(0))
        best_params = jax.tree.map(lambda new, old: jnp.where(is_best, new, old), state.params, last.best_params)
        curve = curve.at[last.step - progress.step].set(jnp.stack(score))
        return Progress(state, step, stop, best_params, validation, lowest), curve

    return jax.lax.while_loop(running, one_step, (progress, jnp.zeros((STEPS_AT_ONCE, len(Score._fields)))))
