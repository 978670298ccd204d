"""L-BFGS with a backtracking line search (Nocedal and Wright, Algorithms 7.4 and 3.1).

A step is exactly one evaluation, accepted or not. The objective is then compiled once, and the validation
score comes with it; optax.lbfgs compiles it twice and passes on nothing but the value.
"""

from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree

from qoe_cli.arrays import Array, Params
from qoe_cli.fitting.objective import Objective, Score
from qoe_cli.fitting.solvers.base import NEVER, Solver, State, Stopping
from qoe_cli.options import Count

HISTORY = 6
SUFFICIENT_DECREASE = 1e-4  # Armijo's constant, as Nocedal and Wright advise in section 3.1
BACKTRACKING_RANGE = (0.1, 0.5)  # how much of a rejected step is tried next
LEAST_CURVATURE = 1e-12
FIRST_STEP = 0.1  # the root mean square change of a parameter, before any curvature is known
# A parameter's own scale counts once its recent changes exceed about this share of the mean square change.
LEAST_OWN_CHANGE = 0.03
WINDOW, TOLERANCE = 5, 1e-3


class Memory(NamedTuple):
    """All parameters are flattened into one vector here."""

    gradient: Array
    direction: Array  # the step to try next
    steps: Array  # the last changes of the parameters, newest first
    gradient_changes: Array  # and of the gradient
    scale: Array  # of the first guess at the inverse Hessian


@dataclass(frozen=True, kw_only=True)
class Lbfgs(Solver):
    """The default solver, for smooth objectives whose full gradient is cheap."""

    max_steps: Count = field(default=500, compare=False)
    patience: Count = field(default=20, compare=False)
    # 1 for a first guess at the inverse Hessian that is diagonal. As a number, it needs no program of its own.
    scales_by_parameter: float = 0.0

    name: ClassVar[str] = "lbfgs"
    ignores_zero_columns: ClassVar[bool] = True

    def start(self, objective: Objective, params: Params) -> State:
        zeros = jnp.zeros_like(ravel_pytree(params)[0])
        history = jnp.zeros((HISTORY, len(zeros)))
        # An infinite score makes the first step, which goes nowhere, evaluate the start itself.
        return State(params, Score.filled(jnp.inf), Memory(zeros, zeros, history, history, jnp.float32(0)))

    def step(self, objective: Objective, state: State) -> State:
        memory, (position, unflatten) = state.memory, ravel_pytree(state.params)
        tried = position + memory.direction
        score, gradient = objective.gradient(unflatten(tried))
        slope = jnp.vdot(memory.gradient, memory.direction)
        rise = score.objective - state.score.objective

        def accept() -> State:
            n_free = sum(mask.sum() for mask in objective.free.values())
            by_parameter = None if objective.participants.is_pooled else self.scales_by_parameter > 0
            remembered = _remember(memory, tried, ravel_pytree(gradient)[0], n_free, by_parameter)
            return State(unflatten(tried), score, remembered)

        def backtrack() -> State:
            to_parabola_minimum = jnp.nan_to_num(-slope / (2 * (rise - slope)))
            shorter = memory.direction * jnp.clip(to_parabola_minimum, *BACKTRACKING_RANGE)
            return state._replace(memory=memory._replace(direction=shorter))

        return jax.lax.cond(rise <= SUFFICIENT_DECREASE * slope, accept, backtrack)

    def for_resamples(self) -> Solver:
        """Each person's lapse rate and weights have a curvature of their own, and take most steps to settle."""
        return replace(self, scales_by_parameter=1.0)

    def stopping(self, to_convergence: bool) -> Stopping:
        return Stopping(self.max_steps, NEVER if to_convergence else self.patience, WINDOW, TOLERANCE)


def _remember(memory: Memory, position: Array, gradient: Array, n_free: Array, by_parameter: Array | None) -> Memory:
    """Add the step just taken to the history, and work out the next."""
    step, change = memory.direction, gradient - memory.gradient
    curvature = jnp.vdot(step, change)
    is_convex = curvature > LEAST_CURVATURE
    # Near the start the objective curves down. The history is then dropped, and the next step is longer.
    first_scale = FIRST_STEP / _root_mean_square(gradient, n_free)
    longer = jnp.where(memory.scale > 0, jnp.minimum(2 * memory.scale, 10 * first_scale), first_scale)
    scale = jnp.where(is_convex, curvature / jnp.vdot(change, change), longer)
    steps = jnp.where(is_convex, jnp.concatenate([step[None], memory.steps[:-1]]), 0)
    changes = jnp.where(is_convex, jnp.concatenate([change[None], memory.gradient_changes[:-1]]), 0)
    first_guess = scale
    if by_parameter is not None:
        diagonal = jnp.sqrt(_mean_squares(steps, n_free) / _mean_squares(changes, n_free))
        first_guess = jnp.where(
            is_convex & by_parameter, diagonal * curvature / jnp.vdot(change, diagonal * change), scale
        )
    direction = -_inverse_hessian_times(gradient, steps, changes, first_guess)
    # A very long step would wrap rotations round, into a poor local minimum.
    longest = FIRST_STEP + _root_mean_square(position, n_free) / 2
    direction *= jnp.minimum(1, longest / _root_mean_square(direction, n_free))
    return Memory(gradient, direction, steps, changes, scale)


def _mean_squares(history: Array, n_free: Array) -> Array:
    squares = (history**2).mean(axis=0)
    return squares + LEAST_OWN_CHANGE * squares.sum() / n_free + 1e-30


def _root_mean_square(x: Array, count: Array) -> Array:
    return jnp.sqrt(jnp.vdot(x, x) / count + 1e-30)


def _inverse_hessian_times(vector: Array, steps: Array, changes: Array, scale: Array) -> Array:
    """The two-loop recursion. `scale` is the first guess at the inverse Hessian: one number, or its diagonal."""
    curvatures = (steps * changes).sum(axis=1)
    inverses = jnp.where(curvatures > 0, 1 / curvatures, 0)

    def forward(vector: Array, past: tuple[Array, ...]) -> tuple[Array, Array]:
        step, change, inverse = past
        share = inverse * jnp.vdot(step, vector)
        return vector - share * change, share

    def backward(vector: Array, past: tuple[Array, ...]) -> tuple[Array, None]:
        step, change, inverse, share = past
        return vector + (share - inverse * jnp.vdot(change, vector)) * step, None

    vector, shares = jax.lax.scan(forward, vector, (steps, changes, inverses))
    return jax.lax.scan(backward, scale * vector, (steps, changes, inverses, shares), reverse=True)[0]
