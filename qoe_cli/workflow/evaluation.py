"""A fitted map in its standard pose, and how it predicts both sides of its split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.data.splits import Split
from qoe_cli.fitting.model import Method, Model
from qoe_cli.fitting.solve import DivergedError, Solution
from qoe_cli.inference.chance import has_structure, scale_has_structure
from qoe_cli.losses.base import Loss
from qoe_cli.participants.base import People
from qoe_cli.scoring.metrics import ROUNDING_ERROR, spectrum
from qoe_cli.scoring.predictions import Predictions, predict
from qoe_cli.selection.features import Placement
from qoe_cli.spaces.base import Space
from qoe_cli.workflow.training import Outcome


@dataclass(frozen=True, eq=False)
class Evaluation:
    parts: Split
    outcome: Outcome
    model: Model  # of dimension 0 if there is no map
    space: Space  # as it was fitted
    z: np.ndarray
    people: People
    train: Predictions  # under each person's own weights or map, where they have any
    test: Predictions
    tree: "Evaluation | None" = None  # of the outcome's

    @property
    def chosen(self) -> "Evaluation":
        """The model of the answers: this map, or the tree that takes its place."""
        return self.tree if self.tree and self.outcome.is_a_tree else self

    @property
    def loss(self) -> Loss:
        return self.outcome.selection.loss if self.outcome.selection else self.model.loss.at(0)

    @property
    def is_predicted(self) -> np.ndarray:
        """For each item, whether its place comes from its features alone."""
        return ~self.parts.training.data.is_judged & self.model.embedding.gives_places

    @cached_property
    def spectrum(self) -> np.ndarray:
        if self.space.is_similarity:
            return np.linalg.svd(self.z, compute_uv=False)  # Every axis that is left counts.
        return spectrum(self.z, self.outcome.selection.solution.rank if self.outcome.selection else 0)

    @cached_property
    def validation(self) -> Predictions | None:
        """From before the refit, which has seen these trials."""
        return self.outcome.selection.chosen.validation() if self.outcome.selection else None

    def by_shared_map(self) -> list[Predictions]:
        """The training and the test predictions without anybody's own weights or map."""
        sides, is_shared = [self.train, self.test], self.people.weights is None and not self.people.kinds
        return sides if is_shared else [predict(self.space, self.z, side.data) for side in sides]

    def has_structure(self) -> bool | None:
        """None if there are too few questions to tell."""
        selection, observations = self.outcome.selection, self.outcome.observations
        if self.outcome.evidence or self.outcome.has_consistent_answers or not selection:
            return self.model.dim > 0
        if self.space.needs_levels:
            return scale_has_structure(self.train, selection.loss)
        if len(self.test.data):
            return has_structure(self.test, self.train.data, observations.seed)
        trained_on = observations.data.take(~selection.is_validation)
        return has_structure(self.validation, trained_on, observations.seed) if self.validation else None


def evaluate(method: Method, parts: Split, outcome: Outcome) -> Evaluation:
    training = parts.training.data
    if selection := outcome.selection:
        fitted = selection.fitted
        model, space = fitted.model, fitted.space
        z, people = (fitted.z, People()) if model.embedding.holds_items else _in_standard_pose(selection.solution)
        if outcome.placement:
            z, placement = _with_unseen_items(model, outcome.placement, fitted.z, z, training)
            outcome = replace(outcome, placement=placement)
        people = people._replace(kinds=outcome.kinds)
    else:
        model = replace(method.first_model(training, method.space.dim_step), dim=0, loss=method.loss)
        space, z, people = model.space, np.zeros((training.n_items, 0)), People()
    train, test = (predict(space, z, side, people) for side in (training, parts.test))
    if not all(np.isfinite(side.near + side.far).all() for side in (train, test)):
        raise DivergedError("The fit gave distances that are not finite. Try other loss or optimizer options.")
    tree = evaluate(method, parts, replace(outcome, selection=outcome.tree, tree=None)) if outcome.tree else None
    return Evaluation(parts, outcome, model, space, z, people, train, test, tree)


def _with_unseen_items(
    model: Model, placement: Placement, fitted: np.ndarray, posed: np.ndarray, training: Judgments
) -> tuple[np.ndarray, Placement]:
    """The posed map with the places that qoe predict would give, and the misses on its axes."""
    linear: Any = model.embedding
    z = model.space.project(linear.components.regression(training.is_judged).filled(posed, placement.share))
    # A pose is a linear function of the fitted map, but for a shift.
    turn = np.linalg.lstsq(fitted - fitted.mean(axis=0), posed - posed.mean(axis=0))[0]
    return z, placement._replace(misses=placement.misses @ turn)


def _in_standard_pose(solution: Solution) -> tuple[np.ndarray, People]:
    space, people = solution.fitted.space, solution.fitted.people
    if people.weights is not None or space.is_similarity:
        # The weights or the constraint have fixed the rotation, so the axes are only sorted.
        z, order = space.sorted_axes(solution.z)
        return z, people._replace(
            weights=None if people.weights is None or not len(order) else people.weights[:, order]
        )
    if not solution.fitted.model.regularizer.ignores_rotation:
        return solution.z, people
    if solution.rank is None:
        return space.canonical(solution.z), people
    # The solver's zeros are exact, but float32 blurred them when it multiplied Z out.
    left, values, right = np.linalg.svd(solution.z, full_matrices=False)
    z = space.canonical((left * values)[:, : solution.rank] @ right[: solution.rank])
    return np.where(np.abs(z).max(axis=0) > ROUNDING_ERROR * np.abs(z).max(), z, 0.0), people
