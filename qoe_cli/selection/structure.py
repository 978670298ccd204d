"""The structure of a study's model: its geometry, dimension, noise law and bias, and how its people differ."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qoe_cli.data.design import ORDERED_SHARE, levels_of
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Fitted, Method, Model
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.fitting.solvers.auto import Automatic
from qoe_cli.participants.base import Participants
from qoe_cli.participants.mixture import Mixture
from qoe_cli.regularizers.l2 import L2
from qoe_cli.selection import folds, starts
from qoe_cli.selection.agreement import values_agree
from qoe_cli.selection.conditions import without_axes_of_change
from qoe_cli.selection.dimension import Evidence, weigh
from qoe_cli.selection.held_out import HeldOut
from qoe_cli.selection.likelihood import usual_strength
from qoe_cli.selection.moves.dimension import Dimension
from qoe_cli.selection.moves.geometry import Geometries, compare_geometries
from qoe_cli.selection.moves.people import Differences
from qoe_cli.selection.moves.response import Bias, ItemEffects, NoiseLaw
from qoe_cli.selection.search import Move, Search
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.scale import Scale
from qoe_cli.support import progress

# Past this many held-out answers, a further fold would change no choice.
ENOUGH_ANSWERS = 50_000
# A low power lets a small map predict as sharply as a large one, so any real penalty on Z would favour it.
STRENGTH_FOR_THE_POWER = 1e-5


class Structure(NamedTuple):
    fitted: Fitted | None = None  # None if there was nothing to choose
    supported: Participants | None = None  # the richest model of people that held-out answers support, if they can tell
    evidence: Evidence | None = None  # if the dimension was chosen
    geometries: Geometries | None = None  # if the space was
    tree: Fitted | None = None  # that wins or ties. All the above is then of the best map with coordinates


def under_usual_penalty(observations: Observations, method: Method, own: Model) -> Model:
    """The run's own loss, in a model whose fits are smooth and quick."""
    is_given = isinstance(method.regularizer, L2) and method.regularizer.strength not in ("auto", 0)
    regularizer = method.regularizer if is_given else L2(usual_strength(observations))
    smooth = replace(method, regularizer=regularizer, optimizer=Automatic()).first_model(observations.data, own.dim)
    return replace(own, regularizer=smooth.regularizer, solver=smooth.solver)


def choose_structure(
    observations: Observations, first: Model, dimension: Dimension | None, method: Method | None = None
) -> Structure:
    """From the simplest model, `first`. Without a `method`, only the dimension is chosen."""
    data, moves, rivals = observations.data, _moves(observations.data, first, method), method.rivals if method else {}
    people = _differences(data, first, method)
    # The weights of groups and traits are reported, so those are kept even if they predict no better.
    is_required = people is not None and (not people.is_open or data.compares_people)
    if not (moves or dimension or is_required or rivals):
        return Structure()

    def searched(own: folds.Folds) -> tuple[Search, HeldOut]:
        search = Search(own.until(ENOUGH_ANSWERS), dimension, moves, first.roughly)
        origins = _origins(search, first, is_shared=not dimension)
        return search, search.run(first, origins, starts.has_local_minima(observations, first))

    search, chosen = searched(folds.by_question(observations))
    evidence, geometries, tree = weigh(search, dimension, chosen) if dimension else None, None, None
    if dimension and evidence and not evidence.dim and values_agree(data):
        if not data.has_dependent_rows.all():
            # A few very distinct items: no map predicts a new pair, but one may predict other people's values.
            search, chosen = searched(folds.by_trial(observations))
        evidence = weigh(search, dimension, chosen, people_agree=True)
    elif method and rivals and (not evidence or evidence.dim):
        geometries = _among_geometries(search, chosen, first, method)
        if geometries.tree and geometries.tree.scored:
            tree = _with_estimated_power(observations, geometries.tree.scored.solutions[0].fitted)
        _, best, _, own, _ = geometries.winner
        if best and own and best is not chosen and best.model.space.has_coordinates:
            search, chosen = own, best
            evidence = weigh(own, own.tuning, best, has_structure=True) if isinstance(own.tuning, Dimension) else None
    if evidence and evidence.fitted and isinstance(move := search.tuning, Dimension):
        best, chosen = chosen, without_axes_of_change(search, move, chosen)
        if chosen is not best:
            evidence = replace(weigh(search, move, chosen, has_structure=True), has_axis_of_change=True)
    supported = chosen.model.participants if any(isinstance(move, Differences) for move in moves) else None
    if people and is_required and type(richest := people.possible(chosen.model)[-1]) is not type(supported):
        chosen = search.best_along(people.walk(chosen.model, richest), chosen, people)
    fitted = _with_estimated_power(observations, chosen.solutions[0].fitted)
    return Structure(fitted, supported, evidence, geometries, tree)


def _moves(data: Judgments, first: Model, method: Method | None) -> list[Move]:
    if not method:
        return []
    moves: list[Move] = []
    if method.allows_bias and data.sides is not None and not hides_its_sides(data, first.space):
        moves.append(Bias(data.sides, first.space))
    # Where each person gave one sorting or screen, no held-out answer is by somebody whom the fit knows.
    can_tell = not data.has_dependent_rows.all() or data.n_contexts > data.n_present
    if can_tell and (people := _differences(data, first, method)):
        moves.append(people)
    if "power" in first.loss.parameters() and data.has_noise_law:
        moves.append(NoiseLaw(data))
    could_have_effects = data.has_choices or any(block.has_item_effects for block in data.blocks)
    is_free_map = first.space.has_coordinates and not (first.space.needs_levels or first.embedding.holds_items)
    if method.allows_item_effects and could_have_effects and is_free_map:
        moves.append(ItemEffects(data))
    return moves


def _differences(data: Judgments, first: Model, method: Method | None) -> Differences | None:
    can_differ = method and not method.participants.is_pooled and data.n_present > 1
    return Differences(method, first.loss, data) if method and can_differ else None


def _among_geometries(search: Search, euclidean: HeldOut, first: Model, method: Method) -> Geometries:
    data, dimension, reasons = search.folds.observations.data, search.tuning, {}

    def search_from(model: Model) -> Search:
        space, own = model.space, None
        if isinstance(dimension, Dimension) and space.has_coordinates and not space.fixed_dim:
            own = Dimension(data, space, max(dimension.dim_max, space.dim_step))
        factor = getattr(model.loss, "scale", 1.0) / getattr(first.loss, "scale", 1.0)
        loss = first.loss.sharpened(factor) if first.loss.can_be_calibrated else first.loss
        return Search(search.folds, own, _moves(data, replace(first, space=space, loss=loss), method), first.roughly)

    for name, space in method.rivals.items():
        if method.participants.stretches_axes and space.n_axes(space.dim_step) is None:
            reasons[name] = "they have no axes for people's weights"
        elif isinstance(method.participants, Mixture) and not space.has_coordinates:
            reasons[name] = "each kind of people would need its own"
    with progress.stage("Geometries", "fit"):
        return compare_geometries(search, euclidean, method.rivals, search_from, reasons)


def hides_its_sides(data: Judgments, space: Space) -> bool:
    """Whether a scale's rows all have the lower levels first, as files do that were sorted after the experiment.

    A bias would then only trade against the scale's curvature. So the map has none, and the resamples allow for one.
    """
    if not isinstance(space, Scale) or data.sides is None:
        return False
    levels = levels_of(data)[data.pairs]
    is_lower_first = (levels[:, :2].sum(axis=1) > levels[:, 2:].sum(axis=1)) == (data.sides[:, 0] > 0)
    return bool(max(is_lower_first.mean(), 1 - is_lower_first.mean()) >= ORDERED_SHARE)


def _origins(search: Search, first: Model, is_shared: bool) -> list[dict[str, np.ndarray]]:
    """Whether there is any structure can be told only by folds whose starts have not seen their held-out answers."""
    observations, weights = search.folds.observations, search.folds.weights
    if is_shared:
        return [starts.start(observations, first, weights[0], observations.stream("fold"))] * len(weights)
    return [
        starts.start(observations, first, own, observations.stream("fold", fold)) for fold, own in enumerate(weights)
    ]


def _with_estimated_power(observations: Observations, fitted: Fitted) -> Fitted:
    """A power that the search left free is estimated from all the answers, and then held."""
    model = fitted.model
    if "power" not in fitted.params or "power" in model.held:
        return fitted
    fit = Fit(fitted.params, observations.weigh(), model.until_converged, is_warm=True)
    [free] = solved(observations, model.at_strength(STRENGTH_FOR_THE_POWER), [fit])
    power = {"power": free.params["power"]}
    return replace(fitted, model=model.holding(power), params=fitted.params | power)
