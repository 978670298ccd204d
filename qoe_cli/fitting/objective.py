"""What a solver minimises: the mean loss of the training votes, plus the regularizer."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp

from qoe_cli.arrays import Array, Params
from qoe_cli.embeddings.base import Basis, Prior
from qoe_cli.fitting.engines import Packed
from qoe_cli.fitting.lookup import look_up
from qoe_cli.losses.answers import Screens
from qoe_cli.losses.base import Loss
from qoe_cli.losses.likelihood import Likelihood, Perceived, centred
from qoe_cli.participants import bias
from qoe_cli.participants.base import Participants
from qoe_cli.regularizers.base import Regularizer
from qoe_cli.spaces.base import Space

T = TypeVar("T")


class Score(NamedTuple):
    """How good one set of parameters is. The validation scores are 0 where nothing is held out."""

    objective: Array
    validation_loss: Array
    validation_error: Array

    @classmethod
    def filled(cls, value: float) -> "Score":
        return cls(*[jnp.float32(value)] * len(cls._fields))


class Chunk(NamedTuple):
    """Comparisons with two weights each, so that one pass over them both trains and validates."""

    block: Packed
    training: Array  # each comparison's share of the training votes
    validation: Array  # and of the validation votes


class Pull(NamedTuple):
    """A Gaussian prior on Z round a centre other than 0."""

    centre: Array
    precision: Array = 0.0


class Objective(NamedTuple):
    """A model, its data and its free parameters. A solver needs `gradient` and `score`, and nothing else."""

    space: Space
    loss: Loss
    regularizer: Regularizer
    strength: Array  # as `Regularizer.weight` scaled it
    chunks: Chunk  # stacked along a first axis
    free: Params  # shaped like the parameters: 1 where a number may change, and 0 where it is fixed
    seed: Array  # for a solver that draws random numbers
    participants: Participants = Participants()
    presence: Array = None  # of each person in the training votes, where people may differ
    per_vote: Array = 0.0  # one over the training votes, which puts a prior on the scale of the mean loss
    pull: Pull = Pull(0.0)
    likelihood: Likelihood = Likelihood()
    presence_in_blocks: Array = ()
    prior: Prior | None = None  # of the embedding
    basis: Basis | None = None

    def score(self, params: Params) -> Score:
        """The loss and every smooth penalty. A penalty that needs proximal steps is the solver's to add."""
        total = self._sum_over_chunks(lambda chunk: self._chunk_score(params, chunk), Score.filled(0))
        return total._replace(objective=total.objective + self._smooth_penalty(params))

    def gradient(self, params: Params) -> tuple[Score, Params]:
        """`score` and its gradient, which is 0 for fixed parameters. It is summed by chunk to save memory."""
        penalty, of_penalty = jax.value_and_grad(self._smooth_penalty)(params)
        score, gradient = self._sum_over_chunks(partial(self._chunk_gradient, params), (Score.filled(0), of_penalty))
        return score._replace(objective=score.objective + penalty), jax.tree.map(jnp.multiply, gradient, self.free)

    @property
    def n_batches(self) -> int:
        return len(self.chunks.training)

    def batch_gradient(self, params: Params, batch: Array) -> Params:
        """An estimate of the whole gradient from one chunk."""
        _, of_batch = self._chunk_gradient(params, jax.tree.map(lambda part: part[batch], self.chunks))
        of_penalty = jax.grad(self._smooth_penalty)(params)
        return {name: (self.n_batches * of_batch[name] + of_penalty[name]) * self.free[name] for name in params}

    def constrained(self, moved: Params, before: Params) -> Params:
        """`moved`, with Z inside the space's constraint and the fixed parameters as they were `before`."""
        projected = moved | {"z": self.space.fitted(moved).project(moved["z"])}
        return {name: jnp.where(self.free[name] > 0, projected[name], before[name]) for name in moved}

    def _sum_over_chunks(self, function: Callable[[Chunk], T], start: T) -> T:
        def add(total: T, chunk: Chunk) -> tuple[T, None]:
            return jax.tree.map(jnp.add, total, function(chunk)), None

        if self.n_batches == 1:
            return add(start, jax.tree.map(lambda part: jnp.squeeze(part, 0), self.chunks))[0]
        return jax.lax.scan(add, start, self.chunks)[0]

    def _smooth_penalty(self, params: Params) -> Array:
        away = params["z"] - self.pull.centre
        priors = self.participants.penalty(params, self.presence) + self.loss.penalty(params) + bias.penalty(params)
        priors += self.space.penalty(params) + self.likelihood.penalty(params)
        if self.prior is not None and self.basis is not None:
            # The gradient of z·Pz is 2Pz, which this form gives without a second product with the features.
            z, pulled = params["z"], jax.lax.stop_gradient(self.prior.precision_times(params["z"], self.basis))
            priors += jnp.vdot(2 * z - jax.lax.stop_gradient(z), pulled)
        total = jnp.float32(self.per_vote * (priors + self.pull.precision * jnp.vdot(away, away) / 2))
        return total + self.regularizer.value(params["z"], self.strength) if self.regularizer.is_smooth else total

    def _chunk_score(self, params: Params, chunk: Chunk) -> Score:
        space, (engine, answers, member, sides, rows) = self.space.fitted(params), chunk.block
        loss = self.loss.fitted(params).at_size(space.size(params["z"]))
        people = self.participants.people(params, self.presence)
        near, far = engine.distances(
            space, loss, params["z"], people.weights, member, len(chunk.training), params.get("item_effects")
        )
        seen = Perceived(
            near,
            far,
            usual=loss.transform(self.likelihood.usual_squares(space, params["z"])),
            advantage=0 if sides is None else bias.advantages(params) @ sides,
            lapse=None if people.lapse is None else look_up(people.lapse, answers.member if answers else member),
        )
        losses = self.likelihood.losses(loss, seen, answers, rows, centred(params, self.presence_in_blocks))
        # A value has no rival, so its error is a half, and never stops a fit.
        errors = jnp.full_like(losses, jnp.nan if isinstance(answers, Screens) else 0.5)
        if self.likelihood.choices is not None and not isinstance(answers, Screens):
            errors = jnp.heaviside(near - far, 0.5)
        return Score(
            objective=jnp.vdot(chunk.training, losses),
            validation_loss=jnp.vdot(chunk.validation, losses),
            validation_error=jnp.vdot(chunk.validation, errors),
        )

    def _chunk_gradient(self, params: Params, chunk: Chunk) -> tuple[Score, Params]:
        def value(params: Params) -> tuple[Array, Score]:
            score = self._chunk_score(params, chunk)
            return score.objective, score

        gradient, score = jax.grad(value, has_aux=True)(params)
        return score, gradient
