"""Where a fit begins: a small random cloud where that is safe, and otherwise the best of a few rough maps."""

import numpy as np

from qoe_cli.arrays import Params
from qoe_cli.fitting.loop import descend
from qoe_cli.fitting.sketches import from_paths
from qoe_cli.fitting.solvers.auto import MOST_COMPARISONS_FOR_FULL_GRADIENTS
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.fitting.solvers.lbfgs import Lbfgs
from qoe_cli.fitting.trainer import Trainer, Weighted
from qoe_cli.regularizers.l2 import L2
from qoe_cli.results.metrics import predict

PAPER_START_VARIANCE = 5
FEW_DIMENSIONS = 3
# In few dimensions, this many random maps are first fitted in many, and then cut to their strongest axes.
WIDE_TRIES, WIDE_DIM, WIDE_DESCENT = 6, 12, Stopping(max_steps=10)
TRIAL_DESCENT = Stopping(max_steps=40, window=5, tolerance=1e-3)
# A map that only neighbours hold together is large, and all but the weakest L2 would crumple it.
TRIAL_STRENGTH, TRIAL_STRENGTH_IF_LOCAL = 0.1, 0.001
# The mean distance of the pairs asked about. Rotations come back to where they began, so theirs is small.
SKETCH_SIZE, SKETCH_SIZE_OF_ROTATIONS = 4.0, 0.5
PLACES_TRIED, BESIDE = 100, 0.002
WARM_UP = Stopping(max_steps=15)
# L2 during the warm-up, times 1/N. Rotations need more, or they spread into axes that the data does not need.
WARM_UP_L2, WARM_UP_L2_OF_ROTATIONS = 1e-3, 0.03


def has_local_minima(trainer: Trainer) -> bool:
    """Whether most random starts would end in one.

    In few dimensions items cannot pass one another. Where questions involve only neighbours, nothing keeps
    distant parts of the map from folding over each other.
    """
    if trainer.regularizer.takes_plain_steps or trainer.space.is_convex or trainer.space.is_similarity:
        return False
    return trainer.dim <= FEW_DIMENSIONS or trainer.fixed is not None or trainer.has_local_questions


def start(trainer: Trainer, weighted: Weighted, rng: np.random.Generator, near: np.ndarray | None = None) -> Params:
    """Parameters of full rank, round the coordinates `near` if they are given."""
    if trainer.fixed is not None:
        return trainer.params_at(_beside_old_items(trainer, trainer.fixed, weighted, rng))
    if near is None and has_local_minima(trainer):
        return _best_of_several(trainer, weighted, rng)
    z = trainer.space.start(rng, trainer.data.n_items, trainer.dim)
    if near is not None:
        z = near + z - z.mean(axis=0)
    if trainer.regularizer.takes_plain_steps:
        return trainer.params_at(rng.normal(scale=PAPER_START_VARIANCE**0.5, size=z.shape))
    if trainer.regularizer.is_smooth:
        return trainer.params_at(z)
    # An axis that has been removed never returns, so each gets the chance to grow first.
    l2 = WARM_UP_L2_OF_ROTATIONS if trainer.space.wraps_round else WARM_UP_L2
    return _short_descent(trainer, weighted, z, l2 / len(z), WARM_UP)[1]


def _beside_old_items(trainer: Trainer, fixed: np.ndarray, weighted: Weighted, rng: np.random.Generator) -> np.ndarray:
    """Each new item starts at the old one whose place would contradict the fewest of its answers."""
    is_new, pairs = np.isnan(fixed[:, 0]), trainer.data.pairs
    owner = np.where(is_new[pairs], pairs, -1).max(axis=1)
    has_one_new_item = ((pairs == owner[:, None]) == is_new[pairs]).all(axis=1) & (owner >= 0)
    data, votes = trainer.data.take(has_one_new_item), weighted.votes[has_one_new_item]
    places = rng.permutation(fixed[~is_new])[:PLACES_TRIED]
    errors = [
        np.bincount(
            owner[has_one_new_item],
            votes * predict(trainer.space, np.where(is_new[:, None], place, fixed), data).errors,
            len(fixed),
        )
        for place in places
    ]
    # Exactly on another item, the slope of a distance has no direction.
    beside = places[np.argmin(errors, axis=0)] + rng.normal(scale=BESIDE * places.std(), size=fixed.shape)
    return np.where(is_new[:, None], beside, fixed)


def _best_of_several(trainer: Trainer, weighted: Weighted, rng: np.random.Generator) -> Params:
    """The rough map with the lowest training objective after a short descent."""
    maps = [sketch(trainer, weighted, rng, trainer.width)]
    if trainer.dim <= FEW_DIMENSIONS:
        tries = WIDE_TRIES if len(trainer.data) <= MOST_COMPARISONS_FOR_FULL_GRADIENTS else 1
        maps += [_cut_from_many_dimensions(trainer, weighted, rng) for _ in range(tries)]
    else:
        maps.append(trainer.space.start(rng, trainer.data.n_items, trainer.dim))
    l2 = (TRIAL_STRENGTH_IF_LOCAL if trainer.has_local_questions else TRIAL_STRENGTH) / weighted.n_votes
    return min((_short_descent(trainer, weighted, z, l2, TRIAL_DESCENT) for z in maps), key=lambda each: each[0])[1]


def sketch(trainer: Trainer, weighted: Weighted, rng: np.random.Generator, width: int) -> np.ndarray:
    """The space's random cloud, with the map of shortest paths added to its first `width` columns."""
    z = trainer.space.start(rng, trainer.data.n_items, trainer.dim)
    size = SKETCH_SIZE_OF_ROTATIONS if trainer.space.wraps_round else SKETCH_SIZE
    z[:, :width] += size * from_paths(trainer.data, weighted.votes, width, rng)
    return z


def _cut_from_many_dimensions(trainer: Trainer, weighted: Weighted, rng: np.random.Generator) -> np.ndarray:
    cloud = trainer.space.start(rng, trainer.data.n_items, WIDE_DIM)
    _, wide = _short_descent(trainer, weighted, cloud, 0.0, WIDE_DESCENT)
    return trainer.space.strongest_first(wide["z"])[:, : trainer.width]


def _short_descent(
    trainer: Trainer, weighted: Weighted, z: np.ndarray, l2: float, stopping: Stopping
) -> tuple[float, Params]:
    """By L-BFGS under L2, whatever the run's own solver and regularizer. It returns the objective too."""
    params = trainer.params_at(trainer.space.project(z))
    objective = trainer.objective(weighted, params, 0.0)._replace(regularizer=L2(), strength=np.float32(l2))
    descent = descend(Lbfgs(), objective, params, stopping, trainer.watch)
    if descent.stop_reason == "diverged":
        return np.inf, params
    return descent.kept.objective, descent.params
