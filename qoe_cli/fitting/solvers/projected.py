"""Adam on the full gradient, clipped to the space's constraint after each step."""

from dataclasses import dataclass
from typing import ClassVar

import jax
import jax.numpy as jnp

from qoe_cli.arrays import Params
from qoe_cli.fitting.objective import Objective, Score
from qoe_cli.fitting.solvers.adam import EPSILON
from qoe_cli.fitting.solvers.base import TOLERANCE, Solver, State, Stopping

RATE = 0.03
# About this share of a sparse map's coordinates is not held at 0, and only those count as free parameters.
SHARE_OFF_ZERO = 0.1
# A short memory of the gradient's size lets a coordinate that was held at 0 move again soon.
MEAN_DECAY, SQUARE_DECAY = 0.9, 0.95


@dataclass(frozen=True, kw_only=True)
class ProjectedAdam(Solver):
    """For sparse axes, whose curvatures differ too much for one step size. A step is one evaluation."""

    name: ClassVar[str] = "projected_adam"
    keeps_constraints: ClassVar[bool] = True
    ignores_zero_columns: ClassVar[bool] = True

    def start(self, objective: Objective, params: Params) -> State:
        zeros = jax.tree.map(jnp.zeros_like, params)
        return State(params, Score.filled(jnp.inf), (params, zeros, zeros, jnp.float32(0)))

    def step(self, objective: Objective, state: State) -> State:
        params, mean, square, count = state.memory
        score, gradient = objective.gradient(params)
        mean = jax.tree.map(lambda old, new: MEAN_DECAY * old + (1 - MEAN_DECAY) * new, mean, gradient)
        square = jax.tree.map(lambda old, new: SQUARE_DECAY * old + (1 - SQUARE_DECAY) * new**2, square, gradient)
        rate = RATE * jnp.sqrt(1 - SQUARE_DECAY ** (count + 1)) / (1 - MEAN_DECAY ** (count + 1))
        moved = {name: params[name] - rate * mean[name] / (jnp.sqrt(square[name]) + EPSILON) for name in params}
        return State(params, score, (objective.constrained(moved, params), mean, square, count + 1))

    def stopping(self, to_convergence: bool) -> Stopping:
        return Stopping(max_steps=1000, window=45, tolerance=SHARE_OFF_ZERO * TOLERANCE)
