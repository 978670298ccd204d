"""Iteratively reweighted singular-value thresholding, which gives a Schatten penalty its exact zeros."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from qoe_cli.arrays import Array
from qoe_cli.fitting.objective import Objective, Score
from qoe_cli.regularizers.schatten import Schatten

PAPER_MU = 0.1
LARGEST_MU = 1e12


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

        def attempt(last: State) -> State:
            mu = 3 * last.mu
            z, spectrum = self.regularizer.shrink(ahead - gradient / mu, state.spectrum, self.weight / mu)
            return last._replace(z=z, score=objective.score(z), spectrum=spectrum, mu=mu)

        def unsafe(tried: State) -> Array:
            """A step is safe if the loss lies under the parabola that it assumed, up to float32's rounding."""
            move = tried.z - ahead
            bound = here.objective + jnp.vdot(gradient, move) + tried.mu / 2 * jnp.vdot(move, move)
            return ~(tried.score.objective <= bound + 1e-6 * here.objective) & (tried.mu < LARGEST_MU)

        # The first attempt is a little longer than the last step.
        untried = state._replace(score=here._replace(objective=jnp.float32(jnp.nan)), mu=0.8 * state.mu / 3)
        taken = jax.lax.while_loop(unsafe, attempt, untried)
        score = self.penalised(taken.score, taken.spectrum)
        run = jnp.where(score.objective > state.score.objective, 0, state.run + 1)
        return taken._replace(score=score, last_z=state.z, run=run)
