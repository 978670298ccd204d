"""L-BFGS with a backtracking line search (Nocedal and Wright, Algorithms 7.4 and 3.1).

A step is exactly one evaluation, accepted or not. The objective is then compiled once, and the validation
score comes with it; optax.lbfgs compiles it twice and passes on nothing but the value.

Coordinates, weights, thresholds and rates of guessing curve the objective very differently, and a descent would stall
long before the flattest had moved. So a few steps only measure each parameter's curvature, by how the gradient changes
under random moves (equilibration: Dauphin et al., NeurIPS 2015).
"""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from qoe_cli.arrays import Array, Params
from qoe_cli.fitting.objective import Objective, Score
from qoe_cli.fitting.solvers.base import NEVER, Solver, State, Stopping
from qoe_cli.options import Count
from qoe_cli.support.randomness import stream

HISTORY = 6
SUFFICIENT_DECREASE = 1e-4  # Armijo's constant, as Nocedal and Wright advise in section 3.1
BACKTRACKING_RANGE = (0.1, 0.5)  # how much of a rejected step is tried next
LEAST_CURVATURE = 1e-12
FIRST_STEP = 0.1  # the root mean square change of a parameter, before any curvature is known
WINDOW = 4
# There are two rounds of this many probes. The first moves each parameter by REACH, and the second by that many of
# the standard deviations which the first found.
PROBES, REACH = 3, 0.05
# In nats. A parameter that curves less is one that the answers say next to nothing of.
LEAST_OWN_CURVATURE = 0.1
# A random cloud says nothing of the curvature at the minimum, so it gets this many steps to unfold first.
STEPS_TO_UNFOLD = 15


class Memory(NamedTuple):
    """All parameters are flattened into one vector here."""

    gradient: Array
    direction: Array  # the step to try next
    steps: Array  # the last changes of the parameters, newest first
    gradient_changes: Array  # and of the gradient
    scale: Array  # of the first guess at the inverse Hessian
    softness: Array  # that guess's diagonal: each parameter's variance, once it is measured
    squares: Array  # the sum over this round's probes of each parameter's squared curvature
    count: Array  # of the steps so far


@dataclass(frozen=True, kw_only=True)
class Lbfgs(Solver):
    """The default solver, for smooth objectives whose full gradient is cheap."""

    max_steps: Count = field(default=500, compare=False)
    patience: Count = field(default=20, compare=False)
    # `for_fit` sets these two: the step after which the probes are made, and for each flattened parameter a number
    # whose bits are its directions in them.
    probes_after: Any = None
    signs: Any = None

    name: ClassVar[str] = "lbfgs"
    ignores_zero_columns: ClassVar[bool] = True

    def start(self, objective: Objective, params: Params) -> State:
        zeros = jnp.zeros_like(ravel_pytree(params)[0])
        history = jnp.zeros((HISTORY, len(zeros)))
        memory = Memory(zeros, zeros, history, history, jnp.float32(0), zeros + 1, zeros, jnp.int32(0))
        # An infinite score makes the first step, which goes nowhere, evaluate the start itself.
        return State(params, Score.filled(jnp.inf), memory, jnp.bool_(False))

    def step(self, objective: Objective, state: State) -> State:
        memory, (position, unflatten) = state.memory, ravel_pytree(state.params)
        free, move, reach = ravel_pytree(objective.free)[0], memory.direction, REACH * jnp.sqrt(memory.softness)
        if self.signs is not None:
            probe = memory.count - self.probes_after
            is_probe, bits = (probe >= 0) & (probe < 2 * PROBES), self.signs >> probe.clip(0, 2 * PROBES) & 1
            move = jnp.where(is_probe, free * reach * (2 * bits - 1), move)
        score, of_params = objective.gradient(unflatten(position + move))
        gradient, memory = ravel_pytree(of_params)[0], memory._replace(count=memory.count + 1)
        slope, rise = jnp.vdot(memory.gradient, move), score.objective - state.score.objective

        def backtrack() -> State:
            to_parabola_minimum = jnp.nan_to_num(-slope / (2 * (rise - slope)))
            shorter = move * jnp.clip(to_parabola_minimum, *BACKTRACKING_RANGE)
            return State(state.params, state.score, memory._replace(direction=shorter), jnp.bool_(False))

        def accept() -> State:
            remembered = _remember(memory, position + move, gradient, free.sum())
            return State(unflatten(position + move), score, remembered, jnp.bool_(False))

        def measure() -> State:
            curvature = jnp.nan_to_num((gradient - memory.gradient) / reach / objective.per_vote)
            return State(state.params, state.score, _measured(memory, curvature, probe, objective), jnp.bool_(True))

        is_accepted = rise <= SUFFICIENT_DECREASE * slope
        if self.signs is None:
            return jax.lax.cond(is_accepted, accept, backtrack)
        return jax.lax.switch(jnp.where(is_probe, 2, is_accepted), [backtrack, accept, measure])

    def for_fit(self, free: Params, is_warm: bool, stopping: Stopping) -> Solver:
        """Coordinates alone all curve about alike. And probes would use up the patience of early stopping."""
        if len(free) == 1:
            return self
        is_free = np.concatenate([free[name].ravel() for name in sorted(free)]) > 0
        signs = np.zeros(len(is_free), np.int32)
        signs[is_free] = stream(0, "probes").integers(4**PROBES, size=is_free.sum())
        after = NEVER if stopping.patience != NEVER else 1 if is_warm else STEPS_TO_UNFOLD
        return replace(self, probes_after=np.int32(after), signs=signs)

    def stopping(self, to_convergence: bool) -> Stopping:
        return Stopping(self.max_steps, NEVER if to_convergence else self.patience, WINDOW)


def _measured(memory: Memory, curvature: Array, probe: Array, objective: Objective) -> Memory:
    """After a round, the descent begins afresh, with half of Newton's step for each parameter alone."""
    squares, ends_round = memory.squares + curvature**2, (probe + 1) % PROBES == 0
    softness = jnp.where(ends_round, 1 / jnp.sqrt(squares / PROBES).clip(LEAST_OWN_CURVATURE), memory.softness)
    scale, blank = jnp.float32(0.5 / objective.per_vote), 0 * memory.steps
    direction = -scale * softness * memory.gradient
    return Memory(memory.gradient, direction, blank, blank, scale, softness, squares * ~ends_round, memory.count)


def _remember(memory: Memory, position: Array, gradient: Array, n_free: Array) -> Memory:
    """Add the step just taken to the history, and work out the next."""
    step, change = memory.direction, gradient - memory.gradient
    curvature = jnp.vdot(step, change)
    is_convex = curvature > LEAST_CURVATURE
    # Near the start the objective curves down. The history is then dropped, and the next step is longer.
    first_scale = FIRST_STEP / _root_mean_square(memory.softness * gradient, n_free)
    longer = jnp.where(memory.scale > 0, jnp.minimum(2 * memory.scale, 10 * first_scale), first_scale)
    scale = jnp.where(is_convex, curvature / jnp.vdot(change, memory.softness * change), longer)
    steps = jnp.where(is_convex, jnp.concatenate([step[None], memory.steps[:-1]]), 0)
    changes = jnp.where(is_convex, jnp.concatenate([change[None], memory.gradient_changes[:-1]]), 0)
    direction = -_inverse_hessian_times(gradient, steps, changes, scale * memory.softness)
    # A very long step would wrap rotations round, into a poor local minimum.
    longest = FIRST_STEP + _root_mean_square(position, n_free) / 2
    direction *= jnp.minimum(1, longest / _root_mean_square(direction, n_free))
    return memory._replace(gradient=gradient, direction=direction, steps=steps, gradient_changes=changes, scale=scale)


def _root_mean_square(x: Array, count: Array) -> Array:
    return jnp.sqrt(jnp.vdot(x, x) / count + 1e-30)


def _inverse_hessian_times(vector: Array, steps: Array, changes: Array, scale: Array) -> Array:
    """The two-loop recursion. `scale` is the diagonal of the first guess at the inverse Hessian."""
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
