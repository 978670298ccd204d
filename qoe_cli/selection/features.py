"""`embedding=linear`: how far to trust the features, for the items that were judged and for unseen ones."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from qoe_cli.data.splits import Training
from qoe_cli.embeddings.base import Embedding
from qoe_cli.fitting.model import Fitted, Method, Model
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.fitting.solvers.auto import Automatic
from qoe_cli.losses.base import Loss
from qoe_cli.regularizers.l2 import L2
from qoe_cli.scoring.predictions import predict
from qoe_cli.selection import folds
from qoe_cli.selection.held_out import held_out
from qoe_cli.selection.moves.penalty import FeatureShare
from qoe_cli.selection.tuning import Selection, tune
from qoe_cli.support import progress

# Of a position's variance that the prior gives to the features.
SHARES = (0.5, 0.9, 0.99, 0.999)
SHARES_FOR_PLACING = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 0.99, 0.999)
# Folds of items are fitted until this many items have been held out.
ENOUGH_ITEMS = 300


class WithFeatures(NamedTuple):
    """Two selections under L2. They are one if the features do not help."""

    best: Selection
    free: Selection  # the map of the judgments alone

    @property
    def embedding(self) -> Embedding:
        """With its share, and with its strength for a model whose own penalty is another."""
        model = self.best.fitted.model
        return replace(model.embedding, strength=model.strength)  # type: ignore[call-arg]


class Placement(NamedTuple):
    """How unseen items are placed, and how far they then lie from where their judgments would put them."""

    share: float
    misses: np.ndarray  # a row for each item that was held out

    @property
    def spread(self) -> np.ndarray:
        return np.sqrt((self.misses**2).mean(axis=0))


def weigh_features(
    observations: Observations, training: Training, method: Method, own: Model, losses: Sequence[Loss] = ()
) -> WithFeatures:
    linear: Any = method.embedding
    plain = replace(method, regularizer=L2("auto"), optimizer=Automatic())
    first = plain.first_model(observations.data, own.dim)
    model = replace(own, regularizer=first.regularizer, solver=first.solver, embedding=replace(linear, share=0.0))
    validation, path = folds.of_validation(observations, training), plain.strengths(first)
    # A free map cannot predict an item that it has not seen.
    free = tune(folds.by_question(observations) if training.by_item else validation, model, path, losses)

    shares = [*SHARES] if linear.share == "auto" else [linear.share]
    shares = [0.0, *shares] if linear.share == "auto" and not training.by_item else shares
    # Where items are held out, the free map has seen them.
    origin = None if training.by_item else free.chosen.solution.params
    first = replace(free.fitted.model, embedding=replace(linear, share=shares[0]))
    return WithFeatures(tune(validation, first, path, origin=origin, moves=[FeatureShare(shares)]), free)


def placement(observations: Observations, fitted: Fitted, free: Fitted) -> Placement:
    """Folds of items are left out with all their trials, and placed from their features."""
    linear: Any = fitted.model.embedding
    data, model = observations.data, fitted.model
    items = np.flatnonzero(data.is_judged & linear.gives_places)
    by_item, unseen = folds.by_item(observations, items, folds.FEW)
    by_item = replace(by_item, held=by_item.held[: ceil(len(by_item) * ENOUGH_ITEMS / len(items))])
    with progress.stage("Unseen items", "fit", len(by_item) + 1):
        maps = held_out(by_item, model, [[fitted.params]] * len(by_item), model.until_converged).solutions
        # The map has drawn each item towards its prediction, which would hide what the features miss.
        alone = replace(free.model, embedding=Embedding())
        [own] = solved(observations, alone, [Fit(fitted.params, observations.weigh(), alone.until_converged)])

    errors, misses = np.zeros(len(SHARES_FOR_PLACING)), [list[np.ndarray]() for _ in SHARES_FOR_PLACING]
    target = _on_axes_of(fitted.z, own.z, data.is_judged)
    for fold, solution in enumerate(maps):
        is_seen = data.take(~by_item.held[fold]).is_judged
        regression = linear.components.regression(is_seen)
        for number, share in enumerate(SHARES_FOR_PLACING):
            z = model.space.project(regression.filled(solution.z, share))
            side = predict(model.space, z, by_item.sides[fold], solution.fitted.people)
            errors[number] += side.mean(side.soft_errors) or 0.0
            misses[number].append((_on_axes_of(fitted.z, z, is_seen) - target)[unseen[fold]])
    return Placement(SHARES_FOR_PLACING[errors.argmin()], np.vstack(misses[errors.argmin()]))


def _on_axes_of(z: np.ndarray, other: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The linear function of `other` that is nearest to `z` in these rows."""
    x = np.column_stack([other, np.ones(len(other))])
    return x @ np.linalg.lstsq(x[rows], z[rows])[0]
