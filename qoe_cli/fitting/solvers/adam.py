"""Adam on mini-batches (Kingma and Ba, ICLR 2015)."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import jax
import jax.numpy as jnp

from qoe_cli.arrays import Array, Params
from qoe_cli.fitting.objective import Objective, Score
from qoe_cli.fitting.solvers.base import NEVER, Solver, State, Stopping
from qoe_cli.options import Count, Positive

# A mean over millions of votes has gradients near the usual epsilon of 1e-8.
EPSILON = 1e-12
ANNEALED_EPOCHS = 3
WARM_UP = 0.1  # the share of an annealed descent in which the rate rises


@dataclass(frozen=True, kw_only=True)
class Adam(Solver):
    """One step of the loop is one epoch."""

    learning_rate: Positive
    batch_size: Count = field(compare=False)
    epochs: Count = field(compare=False)
    patience: Count = field(compare=False)

    name: ClassVar[str] = "adam"
    keeps_constraints: ClassVar[bool] = True
    advice_if_diverged: ClassVar[str] = "a lower optimizer.learning_rate"

    def start(self, objective: Objective, params: Params) -> State:
        return State(params, Score.filled(0), (self._optax(objective).init(params), jax.random.PRNGKey(objective.seed)))

    def step(self, objective: Objective, state: State) -> State:
        def update(carry: tuple[Params, Any], batch: Array) -> tuple[tuple[Params, Any], None]:
            params, moments = carry
            change, moments = self._optax(objective).update(objective.batch_gradient(params, batch), moments)
            return (objective.constrained(jax.tree.map(jnp.add, params, change), params), moments), None

        moments, key = state.memory
        key, shuffle = jax.random.split(key)
        order = jax.random.permutation(shuffle, objective.n_batches)
        (params, moments), _ = jax.lax.scan(update, (state.params, moments), order)
        return State(params, objective.score(params), (moments, key))

    def stopping(self, to_convergence: bool) -> Stopping:
        window = self.patience if to_convergence else NEVER
        return Stopping(self.epochs, self.patience, window)

    def comparisons_per_batch(self) -> int:
        return self.batch_size

    def _rate(self, objective: Objective) -> Any:
        return self.learning_rate

    def _optax(self, objective: Objective) -> Any:
        import optax  # It is slow to import, and most runs use L-BFGS.

        return optax.adam(self._rate(objective), eps=EPSILON)


@dataclass(frozen=True, kw_only=True)
class Annealed(Adam):
    """For a path of strengths through very many batches. The rate rises briefly and then falls to 0.

    Each new descent first shakes the map, so a few annealed descents get further than many at a constant rate.
    """

    path_stride: ClassVar[int] = 2

    def stopping(self, to_convergence: bool) -> Stopping:
        return Stopping(ANNEALED_EPOCHS)

    def _rate(self, objective: Objective) -> Any:
        def rate(update: Array) -> Array:
            done = (update + 0.5) / (ANNEALED_EPOCHS * objective.n_batches)
            return self.learning_rate * jnp.minimum(done / WARM_UP, (1 - done) / (1 - WARM_UP))

        return rate
