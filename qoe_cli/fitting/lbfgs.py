"""L-BFGS with a backtracking line search (Nocedal and Wright, Algorithms 7.4 and 3.1).

A step is exactly one evaluation, accepted or not. The objective is then compiled once, and the validation
score comes with it; optax.lbfgs compiles it twice and passes on nothing but the value.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from qoe_cli.arrays import Array
from qoe_cli.fitting.objective import Objective, Score

MEMORY = 6
FIRST_MOVE = 0.1  # the root mean square change of a coordinate, before any curvature is known


class State(NamedTuple):
    z: Array
    score: Score
    gradient: Array
    direction: Array
    moves: Array  # the last changes of z, newest first
    turns: Array  # and of the gradient
    scale: Array  # of the first guess at the inverse Hessian


class Lbfgs(NamedTuple):
    def start(self, objective: Objective, z: Array) -> State:
        # An infinite score makes the first step, which goes nowhere, evaluate z itself.
        zeros, memory = jnp.zeros_like(z), jnp.zeros((MEMORY, *z.shape))
        return State(z, Score(*jnp.full(3, jnp.inf, jnp.float32)), zeros, zeros, memory, memory, jnp.float32(0))

    def step(self, objective: Objective, state: State) -> State:
        score, gradient = objective.gradient(state.z + state.direction)
        slope = jnp.vdot(state.gradient, state.direction)
        rise = score.objective - state.score.objective

        def backtrack() -> State:
            to_parabola_minimum = jnp.nan_to_num(-slope / (2 * (rise - slope)))
            return state._replace(direction=state.direction * jnp.clip(to_parabola_minimum, 0.1, 0.5))

        return jax.lax.cond(rise <= 1e-4 * slope, lambda: self._accept(state, score, gradient), backtrack)

    def _accept(self, state: State, score: Score, gradient: Array) -> State:
        move, turn = state.direction, gradient - state.gradient
        curvature = jnp.vdot(move, turn)
        convex = curvature > 1e-12
        # Near the start the objective curves down. Such a move teaches nothing but to go further.
        first_scale = FIRST_MOVE / _size(gradient)
        wider = jnp.where(state.scale > 0, jnp.minimum(2 * state.scale, 10 * first_scale), first_scale)
        scale = jnp.where(convex, curvature / jnp.vdot(turn, turn), wider)
        moves = jnp.where(convex, jnp.concatenate([move[None], state.moves[:-1]]), 0)
        turns = jnp.where(convex, jnp.concatenate([turn[None], state.turns[:-1]]), 0)
        direction = -_inverse_hessian_times(gradient, moves, turns, scale)
        # A leap would wrap rotations round, into a poor local minimum.
        z = state.z + move
        direction *= jnp.minimum(1, (FIRST_MOVE + _size(z) / 2) / _size(direction))
        return State(z, score, gradient, direction, moves, turns, scale)


def _size(x: Array) -> Array:
    return jnp.sqrt(jnp.mean(x**2) + 1e-30)


def _inverse_hessian_times(vector: Array, moves: Array, turns: Array, scale: Array) -> Array:
    curvatures = (moves * turns).sum(axis=(1, 2))
    inverses = jnp.where(curvatures > 0, 1 / curvatures, 0)

    def forward(vector: Array, past: tuple[Array, ...]) -> tuple[Array, Array]:
        move, turn, inverse = past
        share = inverse * jnp.vdot(move, vector)
        return vector - share * turn, share

    def backward(vector: Array, past: tuple[Array, ...]) -> tuple[Array, None]:
        move, turn, inverse, share = past
        return vector + (share - inverse * jnp.vdot(turn, vector)) * move, None

    vector, shares = jax.lax.scan(forward, vector, (moves, turns, inverses))
    return jax.lax.scan(backward, scale * vector, (moves, turns, inverses, shares), reverse=True)[0]
