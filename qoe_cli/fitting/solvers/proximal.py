"""Proximal gradient descent, for penalties that are not smooth and for spaces with a constraint."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from qoe_cli.arrays import Array, Params
from qoe_cli.fitting.objective import Objective, Score
from qoe_cli.fitting.solvers.base import Solver, State, Stopping

PAPER_CURVATURE = 0.1  # the paper's μ
PAPER_TOLERANCE = 1e-6  # so small that nearly every fit takes all the paper's steps
LARGEST_CURVATURE = 1e12
STEEPER = 3  # the factor on the curvature after a step that was too long
FLATTER = 0.8  # and before each new step, so that steps can grow again
ROUNDING = 1e-6  # the share of the objective that float32 cannot resolve


class Memory(NamedTuple):
    axis_sizes: Array
    last_params: Params
    streak: Array  # steps since the momentum was last dropped
    curvature: Array  # the inverse of the step size


@dataclass(frozen=True, kw_only=True)
class Plain(Solver):
    """Steps of one fixed size, as LORE was published (Anand et al., ICLR 2026)."""

    curvature: float = PAPER_CURVATURE

    name: ClassVar[str] = "proximal"
    keeps_constraints: ClassVar[bool] = True
    takes_proximal_steps: ClassVar[bool] = True
    ignores_zero_columns: ClassVar[bool] = True

    def start(self, objective: Objective, params: Params) -> State:
        sizes = objective.regularizer.axis_sizes(params["z"])
        return State(params, Score.filled(jnp.inf), Memory(sizes, params, jnp.float32(0), jnp.float32(self.curvature)))

    def step(self, objective: Objective, state: State) -> State:
        _, gradient = objective.gradient(state.params)
        return _with_penalty(*_proximal_step(objective, state.params, gradient, state.memory))

    def stopping(self, to_convergence: bool) -> Stopping:
        return Stopping(max_steps=1000, window=10, tolerance=PAPER_TOLERANCE)

    def rank(self, state: State) -> int:
        return int(np.count_nonzero(np.asarray(state.memory.axis_sizes)))


@dataclass(frozen=True, kw_only=True)
class Accelerated(Plain):
    """Nesterov's momentum with restarts (O'Donoghue and Candès, 2015), and a step size found by backtracking."""

    def step(self, objective: Objective, state: State) -> State:
        memory = state.memory
        momentum = memory.streak / (memory.streak + 3)
        ahead = jax.tree.map(lambda now, last: now + momentum * (now - last), state.params, memory.last_params)
        here, gradient = objective.gradient(ahead)

        def attempt(last: tuple[State, Array]) -> tuple[State, Array]:
            curvature = STEEPER * last[0].memory.curvature
            return _proximal_step(objective, ahead, gradient, memory._replace(curvature=curvature))

        def is_too_long(last: tuple[State, Array]) -> Array:
            """A step is safe if the loss lies under the parabola that the step assumed."""
            tried, curvature = last[0], last[0].memory.curvature
            move = ravel_pytree(tried.params)[0] - ravel_pytree(ahead)[0]
            bound = here.objective + jnp.vdot(ravel_pytree(gradient)[0], move) + curvature / 2 * jnp.vdot(move, move)
            is_safe = tried.score.objective <= bound + ROUNDING * jnp.abs(here.objective)
            return ~is_safe & (curvature < LARGEST_CURVATURE)

        untried = State(ahead, Score.filled(jnp.nan), memory._replace(curvature=FLATTER * memory.curvature / STEEPER))
        taken = _with_penalty(*jax.lax.while_loop(is_too_long, attempt, (untried, jnp.float32(0))))
        streak = jnp.where(taken.score.objective > state.score.objective, 0, memory.streak + 1)
        return taken._replace(memory=taken.memory._replace(last_params=state.params, streak=streak))

    def stopping(self, to_convergence: bool) -> Stopping:
        return Stopping(max_steps=5000, window=25)


def _proximal_step(objective: Objective, params: Params, gradient: Params, memory: Memory) -> tuple[State, Array]:
    """The new state, and the penalty that its score leaves out."""
    regularizer, penalty = objective.regularizer, jnp.float32(0)
    moved = jax.tree.map(lambda value, gradient: value - gradient / memory.curvature, params, gradient)
    if not regularizer.is_smooth:
        z = objective.space.project(moved["z"])
        moved["z"], penalty, sizes = regularizer.shrink(z, objective.strength, 1 / memory.curvature, memory.axis_sizes)
        memory = memory._replace(axis_sizes=sizes)
    moved = objective.constrained(moved, params)
    return State(moved, objective.score(moved), memory), penalty


def _with_penalty(state: State, penalty: Array) -> State:
    return state._replace(score=state.score._replace(objective=state.score.objective + penalty))
