"""Adam on mini-batches (Kingma and Ba, ICLR 2015). A step of the loop is one epoch."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from qoe_cli.arrays import Array
from qoe_cli.fitting.objective import Objective, Score


class State(NamedTuple):
    z: Array
    score: Score
    moments: Any
    key: Array


class Adam(NamedTuple):
    learning_rate: float
    seed: int

    def start(self, objective: Objective, z: Array) -> State:
        return State(z, Score(*jnp.zeros(3)), self._optimizer().init(z), jax.random.PRNGKey(self.seed))

    def step(self, objective: Objective, state: State) -> State:
        n_batches = len(objective.chunks.training)

        def update(carry: tuple[Array, Any], batch: Array) -> tuple[tuple[Array, Any], None]:
            z, moments = carry
            _, gradient = objective.data_gradient(z, jax.tree.map(lambda part: part[batch], objective.chunks))
            change, moments = self._optimizer().update(n_batches * gradient + objective.ridge_gradient(z), moments)
            return (z + change, moments), None

        key, shuffle = jax.random.split(state.key)
        (z, moments), _ = jax.lax.scan(update, (state.z, state.moments), jax.random.permutation(shuffle, n_batches))
        return State(z, objective.score(z), moments, key)

    def _optimizer(self) -> Any:
        import optax  # Slow to import, and most runs use L-BFGS.

        # A mean over millions of votes has gradients near the usual epsilon of 1e-8.
        return optax.adam(self.learning_rate, eps=1e-12)
