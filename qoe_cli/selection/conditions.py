"""Whether an axis is a dimension of anybody's map, or only takes up a change between groups.

One map with weights can stand for two different ones: it takes a further axis, and gives it weight in one group alone.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from qoe_cli.selection.dimension import STANDARD_ERRORS_TO_RULE_OUT
from qoe_cli.selection.held_out import Gain, HeldOut, held_out
from qoe_cli.selection.moves.dimension import Dimension
from qoe_cli.selection.search import Search


def without_axes_of_change(search: Search, move: Dimension, chosen: HeldOut) -> HeldOut:
    """An axis goes if the groups' own maps, without it, clearly beat the shared map, and do not clearly gain by it.

    Each of those has only a part of the answers, and may miss a weak axis. So it stays if one map for everybody,
    without weights, needs it and then predicts better than they do.
    """
    folds, data = search.folds, search.folds.observations.data
    plain = min(
        (each for each in search.trail if not each.model.participants.stretches_axes), key=search.cost, default=None
    )
    if plain is None or data.group is None or not (parts := _groups_in_every_fold(search)):
        return chosen
    by_member = replace(folds, observations=folds.observations.by_member())
    is_in_a_group = np.any(parts, axis=0)

    @cache
    def shared(dim: int) -> HeldOut:
        return search.best_along([replace(plain.model, dim=dim)], plain, move)

    @cache
    def of_own_maps(dim: int) -> np.ndarray:
        """Each unit's held-out loss."""
        model, origins = shared(dim).model, [[each.params] for each in shared(dim).solutions]
        return np.sum(
            [held_out(by_member.among(rows), model, origins, is_warm=True).losses() for rows in parts], axis=0
        )

    def is_of_change(dim: int) -> bool:
        among, fewer = folds.among(is_in_a_group), of_own_maps(dim - move.step)

        def is_ruled_out(losses: np.ndarray, by: np.ndarray) -> bool:
            gain = Gain.of(losses - by, among.totals(1.0))
            return gain.is_clear(move.per_column * folds.share, STANDARD_ERRORS_TO_RULE_OUT)

        groups_differ = is_ruled_out(replace(shared(dim - move.step), folds=among).losses(), by=fewer)
        if not groups_differ or is_ruled_out(fewer, by=of_own_maps(dim)):
            return False
        return dim > plain.model.dim or fewer.sum() < replace(shared(dim), folds=among).loss

    dim = chosen.model.dim
    while dim > move.step and is_of_change(dim):
        dim -= move.step
    return search.best_along([replace(chosen.model, dim=dim)], chosen, move)


def _groups_in_every_fold(search: Search) -> list[np.ndarray]:
    """The rows of each group that has answers to train on, whichever fold is held out. It takes two."""
    data = search.folds.observations.data
    parts = [np.asarray(data.group == number) for number in range(len(data.groups))]
    parts = [rows for rows in parts if all((rows & ~held).any() for held in search.folds.held)]
    return parts if len(parts) > 1 else []
