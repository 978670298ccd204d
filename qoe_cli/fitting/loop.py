"""The one compiled loop that drives every solver, with its early stopping."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from qoe_cli.arrays import Array
from qoe_cli.fitting.compiled import compiled
from qoe_cli.fitting.objective import Objective, Score

NEVER = 2**30
STOP_REASONS = ("running", "diverged", "early_stop", "converged", "max_steps")
# The loop comes back to Python only after this many steps or about a second's work, to show progress.
STEPS_AT_ONCE = 256
WORK_AT_ONCE = 200_000_000


class Solver(Protocol):
    """A state has at least `z` and its `score`."""

    def start(self, objective: Objective, z: Array) -> Any: ...

    def step(self, objective: Objective, state: Any) -> Any: ...


class Stopping(NamedTuple):
    max_steps: int
    patience: int = NEVER  # steps without a lower validation error
    window: int = NEVER  # steps in which the objective fell by less than the share `tolerance`
    tolerance: float = 0.0


class Record(NamedTuple):
    """The last value that counted as progress, and its step."""

    value: Array
    step: Array

    def update(self, better: Array, value: Array, step: Array) -> "Record":
        return Record(jnp.where(better, value, self.value), jnp.where(better, step, self.step))


class Progress(NamedTuple):
    state: Any
    step: Array
    stop: Array
    best_z: Array
    best: Record
    descent: Record


class Descent(NamedTuple):
    z: np.ndarray
    kept_step: int  # z is from this step: the best on validation data under early stopping, or the last
    stop_reason: str
    curve: np.ndarray  # a Score for each step
    rank: int | None  # from a solver that sets singular values to exactly 0

    @property
    def kept(self) -> Score:
        return Score(*self.curve[self.kept_step - 1])


def descend(
    solver: Solver,
    objective: Objective,
    z: np.ndarray,
    stopping: Stopping,
    watch: Callable[[np.ndarray], None] = lambda curve: None,
) -> Descent:
    work = objective.chunks.training.size * z.shape[1] + z.size
    at_once = int(np.clip(WORK_AT_ONCE // work, 1, STEPS_AT_ONCE))
    progress = _start(solver, objective, z.astype(np.float32))
    curves, step, stop = [], 0, 0
    while not stop:
        progress, curve = _advance(solver, objective, stopping, progress, at_once)
        curves.append(np.asarray(curve)[: int(progress.step) - step])
        step, stop = int(progress.step), int(progress.stop)
        watch(curves[-1])
    early = stopping.patience != NEVER
    z, kept_step = (progress.best_z, int(progress.best.step)) if early else (progress.state.z, step)
    spectrum = getattr(progress.state, "spectrum", None)
    rank = None if spectrum is None else int(np.count_nonzero(np.asarray(spectrum)))
    return Descent(np.asarray(z, np.float64), kept_step, STOP_REASONS[stop], np.concatenate(curves), rank)


@compiled
def _start(solver: Solver, objective: Objective, z: Array) -> Progress:
    zero = jnp.int32(0)
    nothing_yet = Record(jnp.float32(jnp.inf), zero)
    return Progress(solver.start(objective, z), zero, zero, z, nothing_yet, nothing_yet)


@compiled
def _advance(
    solver: Solver, objective: Objective, stopping: Stopping, progress: Progress, at_once: Array
) -> tuple[Progress, Array]:
    def running(carry: tuple[Progress, Array]) -> Array:
        return (carry[0].stop == 0) & (carry[0].step < progress.step + at_once)

    def one_step(carry: tuple[Progress, Array]) -> tuple[Progress, Array]:
        last, curve = carry
        state, step = solver.step(objective, last.state), last.step + 1
        score = state.score
        better = score.validation_error <= last.best.value
        best = last.best.update(better, score.validation_error, step)
        lower = score.objective < last.descent.value * (1 - stopping.tolerance)
        descent = last.descent.update(lower, score.objective, step)
        reasons = [
            ~jnp.isfinite(score.objective),
            step - best.step >= stopping.patience,
            step - descent.step >= stopping.window,
            step >= stopping.max_steps,
        ]
        stop = jnp.select(reasons, list(jnp.arange(1, len(STOP_REASONS))), jnp.int32(0))
        best_z = jnp.where(better, state.z, last.best_z)
        curve = curve.at[last.step - progress.step].set(jnp.stack(score))
        return Progress(state, step, stop, best_z, best, descent), curve

    return jax.lax.while_loop(running, one_step, (progress, jnp.zeros((STEPS_AT_ONCE, 3))))
