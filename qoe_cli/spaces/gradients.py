"""How a distance changes when one of its two items moves, in any space and without JAX."""

from collections.abc import Callable

import numpy as np

from qoe_cli.spaces.base import Space
from qoe_cli.spaces.scale import Scale

STEP = 1e-6  # of the finite differences


def with_gradients(
    space: Space,
    z: np.ndarray,
    transform: Callable[[np.ndarray], np.ndarray],
    ends: np.ndarray,
    weights: np.ndarray | None = None,
    who: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """`transform` of each squared distance, and its gradients: pairs x the two items x the columns of Z.

    `ends` has a row for each pair. `weights` and `who` are those of `Space.between`.
    """
    (n_items, width), (first, second) = z.shape, ends.T
    values = transform(space.between(z, first, second, weights, who))
    # A copy of the map stands below it, so that one item of a pair can move while the other stays.
    doubled = space.with_levels(np.tile(space.position, 2)) if isinstance(space, Scale) else space
    gradients = np.empty((len(first), 2, width), np.float32)
    for column in range(width):
        both = np.vstack([z, z + STEP * (np.arange(width) == column)])
        for end, pairs in enumerate([(first + n_items, second), (first, second + n_items)]):
            gradients[:, end, column] = (transform(doubled.between(both, *pairs, weights, who)) - values) / STEP
    return values, gradients
