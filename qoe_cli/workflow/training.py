"""All the choosing and fitting on one split. It is given the training share alone."""

from dataclasses import dataclass, replace

import numpy as np

from qoe_cli.config.settings import Plan
from qoe_cli.data.checks import too_few
from qoe_cli.data.splits import Training
from qoe_cli.fitting.model import Fitted, Method, Model
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solvers.auto import Automatic
from qoe_cli.participants import bias
from qoe_cli.participants.auto import Supported
from qoe_cli.participants.base import Kinds, Participants
from qoe_cli.participants.mixture import Mixture
from qoe_cli.regularizers.l2 import L2
from qoe_cli.selection import folds
from qoe_cli.selection.agreement import has_few_consistent_questions
from qoe_cli.selection.dimension import Evidence
from qoe_cli.selection.features import Placement, WithFeatures, placement, weigh_features
from qoe_cli.selection.kinds import FEWEST_IN_A_KIND, Found, find_kinds, own_map
from qoe_cli.selection.likelihood import likelihood_model
from qoe_cli.selection.moves.dimension import Dimension
from qoe_cli.selection.moves.geometry import Geometries, in_geometry
from qoe_cli.selection.structure import Structure, choose_structure, under_usual_penalty
from qoe_cli.selection.trees import tuned_tree
from qoe_cli.selection.tuning import Selection, tune
from qoe_cli.support import limits, progress

# Where there are too few distinct questions to choose.
DIM_IF_UNKNOWN = 2


@dataclass(frozen=True)
class Outcome:
    """What was learned from the training share, before any test data is scored."""

    training: Training  # If people are of several kinds, this and all else but `kinds` is about the largest.
    observations: Observations
    evidence: Evidence | None = None  # from dim=auto
    selection: Selection | None = None  # there is none at dimension 0
    supported: Participants | None = None  # the richest model of participants that held-out data supports
    kinds: Kinds | None = None
    is_left_out: np.ndarray | None = None  # for each participant, if any answer in reverse
    # Under embedding=linear: how unseen items are placed, and the map of the judgments alone.
    placement: Placement | None = None
    free: Fitted | None = None
    # Whether repeated questions show structure, though there are too few distinct ones to choose a dimension.
    has_consistent_answers: bool = False
    geometries: Geometries | None = None  # from space=auto
    tree: Selection | None = None  # or clusters: one that was asked for, or that fits about as well as the best

    @property
    def is_a_tree(self) -> bool:
        """Whether `tree` is the model of the answers, and `selection` only a map beside it."""
        return bool(self.tree) and (not self.geometries or self.geometries.tree is self.geometries.winner)


def train(
    method: Method, plan: Plan, training: Training, observations: Observations, found: Found | None = None
) -> Outcome:
    """Kinds of people come first, since one map for them all would need the dimensions of each.

    Those who answer in reverse would bend it too, so they are left out. `found` is given if it is known already.
    """
    wanted, data = method.participants, training.data
    can_have_kinds = isinstance(wanted, Supported | Mixture) and data.n_present >= 2 * FEWEST_IN_A_KIND
    if not can_have_kinds or too_few(data):
        return _of_one_kind(method, plan, training, observations)
    kind, _, is_reversed = found or find_kinds(observations, method.space, splits_stretches=isinstance(wanted, Mixture))
    kind = kind * (method.tree is None)
    is_kept = (kind == 0) & ~is_reversed
    largest = training if is_kept.all() else training.of_participants(is_kept)
    if largest is training or largest.is_validation.any() != training.is_validation.any():
        return _of_one_kind(method, plan, training, observations)

    if kind.any() and not isinstance(wanted, Mixture):
        method = replace(method, participants=Mixture("auto"))
    outcome = _of_one_kind(method, plan, largest, Observations(largest.data, observations.study, observations.seed))
    outcome = replace(outcome, is_left_out=is_reversed if is_reversed.any() else None)
    if not (outcome.selection and kind.any()):
        return outcome
    # The other kinds get the dimension, the loss and the strength that were chosen for the largest.
    model = outcome.selection.fitted.model
    others = [own_map(observations, model, kind == number) for number in range(1, kind.max() + 1)]
    maps = [each.space.canonical(each.z) if model.regularizer.ignores_rotation else each.z for each in others]
    return replace(outcome, kinds=Kinds(kind, maps), supported=model.participants)


def _of_one_kind(method: Method, plan: Plan, training: Training, observations: Observations) -> Outcome:
    data, space = observations.data, method.space
    with progress.stage("Model", "fit"):
        if plan.dim != "auto":
            first = under_usual_penalty(observations, method, method.first_model(data, plan.dim))
            return _tuned(method, plan, training, observations, choose_structure(observations, first, None, method))

        dimension = Dimension(data, space, limits.DIM if plan.dim_max == "auto" else plan.dim_max)
        first = likelihood_model(observations, space, dimension.first)
        first = first if data.sides is None else first.holding(bias.parameters(data.sides))
        if method.embedding.needs_features:
            # The search trusts the features as far as its first model does.
            embedding = weigh_features(observations, training, method, first).embedding
            # At the strength 0, the embedding's prior keeps its own.
            first = replace(first, embedding=embedding).at_strength(0.0) if embedding.basis() else first
        structure = choose_structure(observations, first, dimension, method)
    assert structure.evidence
    if structure.evidence.dim:
        return _tuned(method, plan, training, observations, structure)
    if has_few_consistent_questions(data):
        dim = space.dim_step * -(-DIM_IF_UNKNOWN // space.dim_step)
        outcome = _of_one_kind(method, replace(plan, dim=dim), training, observations)
        return replace(outcome, has_consistent_answers=True)
    return Outcome(training, observations, structure.evidence)


def _tuned(method: Method, plan: Plan, training: Training, observations: Observations, structure: Structure) -> Outcome:
    """The run's own loss and penalty, in a model of this structure."""
    dim = structure.fitted.model.dim if structure.fitted else int(plan.dim)
    is_in_another_space = bool(structure.fitted and structure.fitted.model.space != method.space)
    method = replace(method, space=structure.fitted.model.space) if structure.fitted else method
    model, origin = _with_structure(method, method.first_model(observations.data, dim), structure.fitted), None
    losses = [
        each if model.participants.is_pooled else each.attentive() for each in method.losses(observations.data, dim)
    ]
    path, features = method.strengths(model), None
    if method.embedding.needs_features:
        features = weigh_features(observations, training, method, model, losses)
        model = replace(model, embedding=features.embedding)
    # A fit that has seen the validation data is no start for one that validation data must stop.
    is_penalised = model.regularizer.is_smooth and model.strength > 0
    if structure.fitted and (
        (structure.evidence and is_penalised) or model.participants.stretches_axes or is_in_another_space
    ):
        origin = structure.fitted.params

    if features and _is_as_features_were_weighed(method, plan):
        selection = features.best
    else:
        selection = tune(folds.of_validation(observations, training), model, path, losses, plan.restarts, origin)
    outcome = Outcome(training, observations, structure.evidence, selection, structure.supported)
    outcome = replace(outcome, geometries=structure.geometries)
    if tree := structure.tree.model.space if structure.tree else method.tree:
        own = _with_structure(method, method.first_model(observations.data, dim), structure.tree or structure.fitted)
        own = in_geometry(under_usual_penalty(observations, method, own), tree, dim)
        validation = folds.of_validation(observations, training)
        outcome = replace(outcome, tree=tuned_tree(validation, own, structure.tree or selection.fitted))
    return _with_placement(outcome, selection, features) if features else outcome


def _with_structure(method: Method, model: Model, found: Fitted | None) -> Model:
    if not found:
        return model
    held = {name: value for name, value in found.model.held.items() if name in model.held}
    return replace(model, held=held, has_item_effects=found.model.has_item_effects).with_participants(
        found.model.participants
    )


def _is_as_features_were_weighed(method: Method, plan: Plan) -> bool:
    return (method.regularizer, method.optimizer, plan.restarts) == (
        L2("auto"),
        Automatic(),
        1,
    ) and method.optimizer.refit


def _with_placement(outcome: Outcome, selection: Selection, features: WithFeatures) -> Outcome:
    free = features.free.fitted
    return replace(outcome, placement=placement(outcome.observations, selection.fitted, free), free=free)
