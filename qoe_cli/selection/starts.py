"""Where a fit begins: a random cloud where that is safe, the best of a few rough maps, or another model's fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qoe_cli.arrays import Params, resized
from qoe_cli.fitting.initialization import from_paths
from qoe_cli.fitting.model import Fitted, Model
from qoe_cli.fitting.observations import Observations, TrialWeights
from qoe_cli.fitting.solve import Fit, Solution, solve
from qoe_cli.fitting.solvers.auto import MOST_COMPARISONS_FOR_FULL_GRADIENTS
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.fitting.solvers.lbfgs import Lbfgs
from qoe_cli.losses.choice import PLAIN_DISTANCES, Choice
from qoe_cli.regularizers.l2 import L2
from qoe_cli.scoring.predictions import predict
from qoe_cli.selection.likelihood import usual_strength
from qoe_cli.selection.targets import Pulls
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.support import limits

PAPER_START_VARIANCE = 5  # of LORE's plain steps
# Up to this dimension items cannot pass one another, so local minima are common.
LOW_DIM = 3
# There, this many random maps are first fitted in more dimensions, and then cut to their strongest axes.
WIDE_TRIES, WIDE_DIM = 6, 8
# A few steps let the main axes grow, and are too few for the weak ones to fit noise.
FIRST_STEPS = Stopping(max_steps=12)
# The mean distance of the pairs asked about. Rotations come back to where they began, so theirs is small.
INITIAL_SIZE, INITIAL_SIZE_OF_ROTATIONS = 4.0, 0.5
# L2 during a warm-up, times 1/N. Rotations need more, or they spread into axes that the data does not need.
WARM_UP_L2, WARM_UP_L2_OF_ROTATIONS = 1e-3, 0.03
PLACES_TRIED = 100
SAMPLED_PER_COORDINATE, FEWEST_TO_SAMPLE = 8, 100_000
# An axis of zeros is a saddle point, and two items at one point have no direction. This much noise moves them off it.
NUDGE = 0.01


def has_local_minima(observations: Observations, model: Model) -> bool:
    """Whether most random starts would end in one.

    Where questions involve only neighbours, nothing keeps distant parts of the map from folding over each other.
    """
    if model.regularizer.takes_plain_steps or model.space.is_convex or model.space.is_similarity:
        return False
    return model.dim <= LOW_DIM or model.embedding.holds_items or observations.has_local_questions


def roomy_dim(space: Space) -> int:
    """The lowest in which a random start leaves most local minima."""
    return space.fixed_dim or (LOW_DIM // space.dim_step + 1) * space.dim_step


def start(
    observations: Observations,
    model: Model,
    weights: TrialWeights,
    rng: np.random.Generator,
    near: np.ndarray | None = None,
) -> Params:
    """Parameters of full rank, round the coordinates `near` if they are given."""
    data = observations.data
    if model.embedding.holds_items:
        return model.params_at(data, _beside_old_items(observations, model, weights, rng))
    if near is None and _is_laid_out(observations, model):
        flat = replace(model, space=Euclidean(), dim=max(model.width, roomy_dim(Euclidean())))
        [rough] = _rough_fits(observations, flat, weights, [start(observations, flat, weights, rng)["z"]])
        params = Pulls(observations, rough.fitted, weights).start(model)
        return params | {"z": nudged(params["z"], rng)}
    if near is None and data.blocks and (plain := _without_low_power(model)):
        # Under a low power it is ratios that count, so a small cloud would not unfold its main axes first.
        [rough] = _rough_fits(observations, plain, weights, [start(observations, plain, weights, rng)["z"]])
        return model.params_from(data, rough.params)
    if (
        near is None
        and model.regularizer.is_smooth
        and (sample := _sample_of_values(observations, model, weights, rng))
    ):
        everything = sample.weigh()
        first = _best_of_several(sample, model, everything, rng, 1) if has_local_minima(sample, model) else None
        return first or _rough_fits(sample, model, everything, [_cloud(sample, model, rng)])[0].params
    if near is None and has_local_minima(observations, model):
        tries = WIDE_TRIES if len(data) <= MOST_COMPARISONS_FOR_FULL_GRADIENTS else 1
        return _best_of_several(observations, model, weights, rng, tries)
    z = _cloud(observations, model, rng)
    if near is not None:
        z = near + z - z.mean(axis=0)
    if model.regularizer.takes_plain_steps:
        return model.params_at(data, rng.normal(scale=PAPER_START_VARIANCE**0.5, size=z.shape))
    if model.regularizer.is_smooth:
        return model.params_at(data, z)
    # An axis that has been removed never returns, so each gets the chance to grow first.
    l2 = WARM_UP_L2_OF_ROTATIONS if model.space.is_periodic else WARM_UP_L2
    return _rough_fits(observations, model, weights, [z], FIRST_STEPS, l2 * weights.n_votes / len(z))[0].params


def after(observations: Observations, last: Fitted, model: Model, weights: TrialWeights, fold: int) -> list[Params]:
    """The starts of a model that is a neighbour of one that this fold has fitted."""
    data, rng = observations.data, observations.stream(f"start in {model.dim}", fold)
    if model.regularizer.finds_rank or model.regularizer.removes_axes:
        # The axes that a stronger penalty removed would never return.
        return [start(observations, model, weights, rng) if model.strength < last.model.strength else last.params]
    params = _strongest_first(last) if model.dim < last.model.dim else last.params
    cloud = _cloud(observations, model, rng)
    # A new axis that is tiny beside the others would not grow before the fit stops.
    larger = max(1.0, last.z.std(axis=0).min() / (4 * cloud.std()))
    z = np.where(np.arange(model.width) < last.model.width, resized(params["z"], cloud.shape), larger * cloud)
    origins = [model.params_from(data, params | {"z": nudged(z, rng)})]
    if model.dim < last.model.dim and _is_laid_out(observations, model):
        origins.append(Pulls(observations, last, weights).start(model))
    elif model.dim < last.model.dim and has_local_minima(observations, model):
        # Spare dimensions let a map curl up, and dropping them may leave it folded. Other folds can learn from these.
        if observations.has_local_questions:
            origins.append(origins[0] | {"z": _from_paths(observations, model, weights, rng)})
        elif model.dim > 1 and fold < WIDE_TRIES // 2:
            origins.append(origins[0] | {"z": cloud})
    return origins


def _is_laid_out(observations: Observations, model: Model) -> bool:
    return model.space.can_be_laid_out and observations.data.n_items <= limits.ITEMS_IN_TREE


def nudged(z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return z + rng.normal(scale=NUDGE, size=z.shape)


def _strongest_first(fitted: Fitted) -> Params:
    if fitted.people.weights is None:
        return fitted.params | {"z": fitted.space.strongest_first(fitted.z)}
    z, order = fitted.space.sorted_axes(fitted.z)
    return fitted.model.participants.with_axes_in(order, fitted.params) | {"z": resized(z, fitted.z.shape)}


def _cloud(observations: Observations, model: Model, rng: np.random.Generator) -> np.ndarray:
    return model.space.start(rng, observations.data.n_items, model.dim)


def _from_paths(
    observations: Observations, model: Model, weights: TrialWeights, rng: np.random.Generator
) -> np.ndarray:
    size = INITIAL_SIZE_OF_ROTATIONS if model.space.is_periodic else INITIAL_SIZE
    paths = from_paths(observations.data, observations.training_votes(weights), model.width, rng)
    return _cloud(observations, model, rng) + size * paths


def _without_low_power(model: Model) -> Model | None:
    """The model under plain distances, if its noise law is held at a power under 1."""
    if model.held.get("power", 0) < 0:
        return model.holding(PLAIN_DISTANCES)
    if isinstance(loss := model.loss, Choice) and loss.power != "auto" and loss.power < 1:
        return replace(model, loss=replace(loss, power=1.0))
    return None


def _sample_of_values(
    observations: Observations, model: Model, weights: TrialWeights, rng: np.random.Generator
) -> Observations | None:
    """A large matrix has far more values than it takes to find its map. The others only have to refine it."""
    data = observations.data
    size = SAMPLED_PER_COORDINATE * data.n_items * max(model.width, LOW_DIM)
    if not data.blocks or model.space.has_constraint or weights.n_votes < max(4 * size, FEWEST_TO_SAMPLE):
        return None
    # With fewer items, every distance comes from one small table, and a second program would cost more than it saves.
    # So it would where all models share one.
    if data.n_items**2 < size or observations.study.richest is not None:
        return None
    rows = np.flatnonzero(observations.training_votes(weights))
    return Observations(data.take(np.sort(rng.choice(rows, min(size, len(rows)), replace=False))))


def _beside_old_items(
    observations: Observations, model: Model, weights: TrialWeights, rng: np.random.Generator
) -> np.ndarray:
    """Each new item starts at the old one whose place would contradict the fewest of its answers."""
    data = observations.data
    fixed = model.embedding.positions(np.zeros((data.n_items, model.width)), lambda: data.is_judged)
    is_new, pairs = ~np.asarray(model.embedding.gives_places), data.pairs
    owner = np.where(is_new[pairs], pairs, -1).max(axis=1)
    has_one_new_item = ((pairs == owner[:, None]) == is_new[pairs]).all(axis=1) & (owner >= 0)
    rows, votes = data.take(has_one_new_item), observations.training_votes(weights)[has_one_new_item]
    places = rng.permutation(fixed[~is_new])[:PLACES_TRIED]
    errors = [
        np.bincount(
            owner[has_one_new_item],
            votes * predict(model.space, np.where(is_new[:, None], place, fixed), rows).errors,
            len(fixed),
        )
        for place in places
    ]
    return np.where(is_new[:, None], nudged(places[np.argmin(errors, axis=0)], rng), fixed)


def _best_of_several(
    observations: Observations, model: Model, weights: TrialWeights, rng: np.random.Generator, tries: int
) -> Params:
    """The map with the lowest training objective after a rough fit."""
    maps = [_from_paths(observations, model, weights, rng)]
    if model.dim <= LOW_DIM:
        wide = replace(model, dim=WIDE_DIM)
        clouds = [_cloud(observations, wide, rng) for _ in range(tries)]
        unfolded = _rough_fits(observations, wide, weights, clouds, FIRST_STEPS, 0.0)
        maps += [model.space.strongest_first(each.z)[:, : model.width] for each in unfolded]
    else:
        maps.append(_cloud(observations, model, rng))
    trials = _rough_fits(observations, model, weights, maps)
    return min(trials, key=lambda each: np.inf if each.status == "diverged" else each.nats).params


def _rough_fits(
    observations: Observations,
    model: Model,
    weights: TrialWeights,
    maps: Sequence[np.ndarray],
    stopping: Stopping | None = None,
    strength: float | None = None,
) -> list[Solution]:
    """By L-BFGS under L2, whatever the run's own solver and regularizer. A fit that diverges keeps its start."""
    smooth = replace(
        model, regularizer=L2(usual_strength(observations) if strength is None else strength), solver=Lbfgs()
    )
    starts = (model.params_at(observations.data, model.space.project(z)) for z in maps)
    fits = [Fit(each, weights, stopping or smooth.roughly) for each in starts]
    return [
        solution._replace(fitted=replace(solution.fitted, params=fit.start))
        if solution.status == "diverged"
        else solution
        for fit, solution in zip(fits, solve(observations, smooth, fits), strict=True)
    ]
