"""The loop that drives every solver, with its early stopping. All of it runs inside compiled code."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from qoe_cli.arrays import Array, Params
from qoe_cli.fitting.objective import Objective
from qoe_cli.fitting.solvers.base import Solver, State, Stopping

STATUSES = ("running", "diverged", "early_stop", "converged", "max_steps")
# Compiled code comes back to Python after this many steps at most, to show progress and to notice Ctrl-C.
STEPS_AT_ONCE = 1024


class Minimisation(NamedTuple):
    """One fit as compiled code takes it."""

    solver: Solver
    objective: Objective
    stopping: Stopping  # with its tolerance in the objective's own unit
    start: Params


class Record(NamedTuple):
    """The last value that counted as progress, and its step."""

    value: Array
    step: Array

    def update(self, better: Array, value: Array, step: Array) -> "Record":
        return Record(jnp.where(better, value, self.value), jnp.where(better, step, self.step))


class LoopState(NamedTuple):
    """What the loop carries from step to step."""

    state: State
    step: Array
    status: Array  # an index into STATUSES
    best_params: Params  # those with the lowest validation error
    validation: Record
    objective: Record


def init(fit: Minimisation) -> LoopState:
    zero = jnp.int32(0)
    nothing_yet = Record(jnp.float32(jnp.inf), zero)
    params = fit.objective.constrained(fit.start, fit.start)
    return LoopState(fit.solver.start(fit.objective, params), zero, zero, params, nothing_yet, nothing_yet)


def step(fit: Minimisation, last: LoopState) -> LoopState:
    state, count, stopping = fit.solver.step(fit.objective, last.state), last.step + 1, fit.stopping
    score = state.score
    is_best = score.validation_error <= last.validation.value
    validation = last.validation.update(is_best, score.validation_error, count)
    bar = last.objective.value - stopping.tolerance
    lowest = last.objective.update(score.objective < bar, score.objective, count)
    lowest = lowest._replace(step=lowest.step + state.is_measuring)
    reasons = [
        jnp.bool_(False),
        ~jnp.isfinite(score.objective),
        count - validation.step >= stopping.patience,
        count - lowest.step >= stopping.window,
        count >= stopping.max_steps,
    ]
    best_params = jax.tree.map(lambda new, old: jnp.where(is_best, new, old), state.params, last.best_params)
    return LoopState(state, count, jnp.argmax(jnp.stack(reasons)), best_params, validation, lowest)
