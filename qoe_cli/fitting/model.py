"""A model, and a model with its fitted parameters. Both are values, and all that follows a fit reads only these."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from qoe_cli.arrays import Params, resized
from qoe_cli.data.judgments import Judgments
from qoe_cli.embeddings.base import Embedding
from qoe_cli.fitting.solvers.base import NEVER, ProblemShape, Solver, Stopping
from qoe_cli.losses.base import Loss
from qoe_cli.losses.choice import PLAIN_DISTANCES
from qoe_cli.losses.likelihood import Likelihood
from qoe_cli.participants import bias
from qoe_cli.participants.base import Participants, People
from qoe_cli.regularizers.base import Regularizer
from qoe_cli.scoring.metrics import item_pairs
from qoe_cli.scoring.predictions import Predictions, predict
from qoe_cli.spaces.base import Space


@dataclass(frozen=True, eq=False)
class Model:
    """All that a fit needs besides its data and its start. Nothing in it is left to be chosen."""

    space: Space
    dim: int
    loss: Loss
    regularizer: Regularizer
    solver: Solver
    participants: Participants = field(default_factory=Participants)
    embedding: Embedding = field(default_factory=Embedding)
    has_bias: bool = False  # towards a place on the screen
    has_item_effects: bool = False  # which add to all of an item's distances
    # Parameters besides Z that a search has settled at these values. They are uncertain, so resamples fit them.
    held: Params = field(default_factory=dict)

    @property
    def width(self) -> int:
        return self.space.width(self.dim)

    @property
    def strength(self) -> float:
        return float(self.regularizer.strength)

    @property
    def until_converged(self) -> Stopping:
        return self.solver.stopping(to_convergence=True)._replace(patience=NEVER)

    @property
    def roughly(self) -> Stopping:
        return self.until_converged.roughly()

    @cached_property
    def assumptions(self) -> str:
        """The same for two models that differ in their dimension alone."""
        held = sorted((name, np.asarray(value).tolist()) for name, value in self.held.items())
        prior = self.embedding.prior(self.strength)
        return repr([self.space, self.loss, self.regularizer, self.participants, prior, self.has_item_effects, held])

    def at_strength(self, strength: float) -> "Model":
        return replace(self, regularizer=replace(self.regularizer, strength=strength))

    def holding(self, params: Params) -> "Model":
        return replace(self, held=self.held | params)

    def freeing(self, name: str) -> "Model":
        return replace(self, held={other: value for other, value in self.held.items() if other != name})

    def with_participants(self, participants: Participants) -> "Model":
        """From a pooled model. Their own rates of guessing take the place of the loss's."""
        loss = self.loss if participants.is_pooled else self.loss.attentive()
        return replace(self, participants=participants, loss=loss)

    def params_at(self, data: Judgments, z: np.ndarray) -> Params:
        """These coordinates, with every other parameter at its starting value."""
        params = {"z": z} | self.space.parameters() | self.loss.parameters() | Likelihood.of(data).parameters(data)
        params |= self.participants.parameters(data.n_members, self.space.n_axes(self.dim) or 0)
        params |= bias.parameters(data.sides) if self.has_bias and data.sides is not None else {}
        params |= bias.of_items(data.n_items) if self.has_item_effects else {}
        return {name: np.asarray(value) for name, value in params.items()}

    def effects(self, params: Params) -> np.ndarray | None:
        """Of the items, in units of distance. The fit has them in those of the loss, whose slope may vary a little."""
        if not self.has_item_effects:
            return None
        fitted = Fitted(self, params, People())
        squares = fitted.space.between(fitted.z, *item_pairs(len(fitted.z)))
        # A map that has collapsed has no distance at which to take the slope, so it is taken at the unit of the noise.
        typical = np.sqrt(abs(squares).mean())
        distances = (typical if typical > 1e-3 else 1) * np.array([0.9, 1.1])
        return params["item_effects"] * np.diff(distances) / np.diff(fitted.loss.transform(distances**2))

    def params_from(self, data: Judgments, others: Params) -> Params:
        """Those of another model's parameters that this one has too, and starting values for the rest."""
        own = self.params_at(data, others["z"]) | {name: others[name] for name in self.space.discrete}
        return own | {name: resized(others[name], np.shape(own[name])) for name in own.keys() & others.keys()}


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model
    params: Params  # as NumPy arrays, with the embedding's positions as "z"
    people: People

    @property
    def z(self) -> np.ndarray:
        return self.params["z"]

    @property
    def space(self) -> Space:
        return self.model.space.fitted(self.params)

    @property
    def loss(self) -> Loss:
        return self.model.loss.fitted(self.params).at_size(self.space.size(self.z))

    @property
    def n_parameters(self) -> int:
        return sum(value.size for name, value in self.params.items() if name not in self.model.space.discrete)

    def predict(self, data: Judgments) -> Predictions:
        return predict(self.space, self.z, data, self.people)

    def guessing(self, data: Judgments) -> "Fitted":
        """As if everybody only guessed."""
        return replace(self, people=self.people._replace(lapse=np.full(max(data.n_members, 1), 1 - 1e-9)))


@dataclass(frozen=True)
class Method:
    """The models that a run may choose among: one choice from each of these folders of conf/, as it was typed."""

    space: Space
    loss: Loss
    regularizer: Regularizer
    optimizer: Solver
    participants: Participants = field(default_factory=Participants)
    embedding: Embedding = field(default_factory=Embedding)
    allows_bias: bool = False
    allows_item_effects: bool = False
    rivals: dict[str, Space] = field(default_factory=dict)  # by name: the geometries that may take the space's place
    tree: Space | None = None  # that was asked for. `space` is then that of the map beside it

    def first_model(self, data: Judgments, dim: int) -> Model:
        """With one map for everybody, no power or bias, the loss's first candidate and a path's first strength."""
        space = self.space
        regularizer = self.regularizer.where_non_negative() if space.is_similarity else self.regularizer
        shape = ProblemShape(space, regularizer, data.n_items, len(data), space.width(dim), bool(data.blocks))
        loss, solver = self.losses(data, dim)[0], self.optimizer.chosen_for(shape)
        held = PLAIN_DISTANCES if "power" in loss.parameters() else {}
        held = held | (bias.parameters(data.sides) if self.allows_bias and data.sides is not None else {})
        model = Model(
            space, dim, loss, regularizer, solver, Participants(), self.embedding, self.allows_bias, held=held
        )
        return model.at_strength(self.strengths(model)[0])

    def losses(self, data: Judgments, dim: int) -> list[Loss]:
        return [each.for_values() if data.blocks else each for each in self.loss.candidates(dim, self.space)]

    def strengths(self, model: Model) -> tuple[float, ...]:
        """Those that may be tried, in order."""
        if self.regularizer.strength != "auto":
            return (self.regularizer.strength,)
        return model.regularizer.path[model.solver.path_stride - 1 :: model.solver.path_stride]
