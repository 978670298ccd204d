"""Iteratively reweighted singular-value thresholding, which gives a Schatten penalty its exact zeros."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from qoe_cli.arrays import Array
from qoe_cli.fitting.objective import Objective, Score
from qoe_cli.regularizers.schatten import Schatten

PAPER_MU = 0.1


class State(NamedTuple):
    z: Array
    score: Score
    spectrum: Array
    last_z: Array
    run: Array  # steps since the momentum was last dropped
    mu: Array  # the inverse of the step size


class Plain(NamedTuple):
    """The paper's steps, of one fixed size (Anand et al., ICLR 2026)."""

    regularizer: Schatten
    weight: float
    mu: float = PAPER_MU

    def start(self, objective: Objective, z: Array) -> State:
        unknown = Score(*jnp.full(3, jnp.inf, jnp.float32))
        return State(z, unknown, jnp.linalg.svdvals(z), z, jnp.float32(0), jnp.float32(self.mu))

    def step(self, objective: Objective, state: State) -> State:
        _, gradient = objective.gradient(state.z)
        z, spectrum = self.regularizer.shrink(state.z - gradient / state.mu, state.spectrum, self.weight / state.mu)
        return state._replace(z=z, score=self.penalised(objective.score(z), spectrum), spectrum=spectrum)

    def penalised(self, score: Score, spectrum: Array) -> Score:
        return score._replace(objective=score.objective + self.weight * self.regularizer.penalty(spectrum))


class Accelerated(Plain):
    """Nesterov's momentum with restarts (O'Donoghue and Candès, 2015), and a step that shrinks and grows."""

    def step(self, objective: Objective, state: State) -> State:
        ahead = state.z + state.run / (state.run + 3) * (state.z - state.last_z)
        here, gradient = objective.gradient(ahead)
        z, spectrum = self.regularizer.shrink(ahead - gradient / state.mu, state.spectrum, self.weight / state.mu)
        smooth = objective.score(z)
        score = self.penalised(smooth, spectrum)

        # The step is safe if the loss lies under the parabola that it assumed, up to float32's rounding.
        move = z - ahead
        bound = here.objective + jnp.vdot(gradient, move) + state.mu / 2 * jnp.vdot(move, move)
        safe = smooth.objective <= bound + 1e-6 * here.objective
        overshot = score.objective > state.score.objective
        forward = State(z, score, spectrum, state.z, jnp.where(overshot, 0, state.run + 1), state.mu * 0.8)
        # Until a step is taken the score is unknown, and the loop would read that as divergence.
        first = jnp.isinf(state.score.objective)
        known = jax.tree.map(lambda a, b: jnp.where(first, a, b), self.penalised(here, state.spectrum), state.score)
        return jax.lax.cond(safe, lambda: forward, lambda: state._replace(score=known, mu=state.mu * 3))
