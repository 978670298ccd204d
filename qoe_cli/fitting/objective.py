"""The smooth part of what is minimised: the mean loss and the L2 penalty."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from qoe_cli.arrays import Array
from qoe_cli.fitting.engines import PairTable, Rows
from qoe_cli.losses.base import Loss
from qoe_cli.spaces.base import Space


class Score(NamedTuple):
    objective: Array
    validation_loss: Array
    validation_error: Array


class Chunk(NamedTuple):
    """Comparisons with two weights each. One pass over them then trains and validates."""

    engine: PairTable | Rows
    training: Array
    validation: Array


class Objective(NamedTuple):
    space: Space
    loss: Loss
    chunks: Chunk  # stacked along a first axis
    ridge: Array
    mask: Array  # 0 for the columns of Z that are switched off

    def data_score(self, z: Array, chunk: Chunk) -> Score:
        """One chunk's part of the score, without the penalty."""
        near, far = chunk.engine.distances(self.space, self.loss, z * self.mask)
        losses = self.loss.compare(near, far)
        errors = jnp.heaviside(near - far, 0.5)
        return Score(*map(jnp.vdot, (chunk.training, chunk.validation, chunk.validation), (losses, losses, errors)))

    def data_gradient(self, z: Array, chunk: Chunk) -> tuple[Score, Array]:
        def value(z: Array) -> tuple[Array, Score]:
            score = self.data_score(z, chunk)
            return score.objective, score

        gradient, score = jax.grad(value, has_aux=True)(z)
        return score, gradient

    def score(self, z: Array) -> Score:
        parts = jax.lax.map(lambda chunk: self.data_score(z, chunk), self.chunks)
        return self._penalised(jax.tree.map(jnp.sum, parts), z)

    def gradient(self, z: Array) -> tuple[Score, Array]:
        """The score and its full gradient, summed a chunk at a time so that memory stays small."""

        def add(total: tuple[Score, Array], chunk: Chunk) -> tuple[tuple[Score, Array], None]:
            return jax.tree.map(jnp.add, total, self.data_gradient(z, chunk)), None

        (score, gradient), _ = jax.lax.scan(add, (Score(*jnp.zeros(3)), self.ridge_gradient(z)), self.chunks)
        return self._penalised(score, z), gradient

    def ridge_gradient(self, z: Array) -> Array:
        return 2 * self.ridge * z

    def _penalised(self, score: Score, z: Array) -> Score:
        return score._replace(objective=score.objective + self.ridge * jnp.vdot(z, z))
