"""Split-half reliability: how well the maps of two halves of a study agree, in their distances and on each axis."""

from typing import NamedTuple

import numpy as np

from qoe_cli.fitting.model import Fitted
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.scoring.metrics import correlation, item_pairs
from qoe_cli.selection import folds
from qoe_cli.selection.trees import trees_beside
from qoe_cli.spaces.base import best_rotation, principal_axes
from qoe_cli.support import progress

# With fewer, there are too few ways to halve them, and the trials are halved instead.
FEWEST_PARTICIPANTS = 6


class Reliability(NamedTuple):
    """With the Spearman-Brown correction, so for studies of the whole size."""

    halved: str  # "participants" or "trials"
    of_distances: float
    of_axes: np.ndarray


def split_half(
    observations: Observations, fitted: Fitted, z: np.ndarray, n_splits: int, tree: Fitted | None = None
) -> Reliability | None:
    """`z` is the fitted map as it is stored. A `tree` gives the distances in its place.

    None if there are too few trials, or a half's map has no extent.
    """
    data, model = observations.data, fitted.model
    by_people = data.n_present >= FEWEST_PARTICIPANTS
    # Another study would have the same groups, and if it had few people, about as many trials from each.
    unit, strata = (data.subject, data.group) if by_people else (data.unit, data.subject)
    splits = [folds.by_unit(observations, unit, 2, observations.stream("halves", n), strata) for n in range(n_splits)]
    if len(splits[0]) < 2:
        return None
    halved = [weights for each in splits for weights in each.weights]
    fits = [Fit(fitted.params, weights, model.until_converged, is_warm=True) for weights in halved]
    with progress.stage("Reliability", "half", len(fits)):
        halves = [each.fitted for each in solved(observations, model, fits)]

    own = (
        [each.fitted for each in trees_beside(observations, tree.model, halves, halved.__getitem__)] if tree else halves
    )
    is_placed = data.is_judged
    first, second = item_pairs(len(z))
    counts = is_placed[first] & is_placed[second] & ~(data.is_fixed[first] & data.is_fixed[second])
    distances = [each.space.reported(each.space.between(each.z, first[counts], second[counts])) for each in own]
    agreement = [correlation(*pair) for pair in zip(distances[::2], distances[1::2], strict=True)]
    if None in agreement:
        return None
    of_axes = np.zeros(0) if data.is_fixed.any() else _of_axes(fitted, z, [each.z for each in halves], is_placed)
    return Reliability(
        "participants" if by_people else data.unit_name, float(_stepped_up(np.mean(np.array(agreement)))), of_axes
    )


def _of_axes(fitted: Fitted, z: np.ndarray, maps: list[np.ndarray], is_placed: np.ndarray) -> np.ndarray:
    space, keeps_axes = fitted.space, fitted.people.weights is not None or fitted.space.keeps_axes
    if space.is_similarity:
        halves = [each[is_placed][:, space.sorted_axes(fitted.z)[1]] for each in maps]
    else:
        whole, *pictures = (_centred(space.picture(each)[is_placed]) for each in (z, *maps))
        whole = whole if keeps_axes else whole @ principal_axes(whole)
        halves = [each if space.needs_levels else _on_axes_of(whole, each) for each in pictures]
    by_axis = [
        [correlation(*columns) or 0 for columns in zip(first.T, second.T, strict=True)]
        for first, second in zip(halves[::2], halves[1::2], strict=True)
    ]
    return _stepped_up(np.mean(by_axis, axis=0))


def _on_axes_of(whole: np.ndarray, half: np.ndarray) -> np.ndarray:
    """Each item is turned by the rotation that suits the others. With its own, noise could be turned to agree."""
    fold, turned = np.arange(len(half)) % folds.MANY, np.empty_like(half)
    for number in np.unique(fold):
        turned[fold == number] = half[fold == number] @ best_rotation(half[fold != number], whole[fold != number])
    return turned


def _centred(points: np.ndarray) -> np.ndarray:
    return points - points.mean(axis=0)


def _stepped_up(half: np.ndarray) -> np.ndarray:
    """Spearman and Brown's formula."""
    half = np.clip(half, 0, 1)
    return 2 * half / (1 + half)
