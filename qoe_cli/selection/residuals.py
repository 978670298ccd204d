"""Where each person's answers would move the items of a shared map: their gradient of the likelihood.

Each person's own noise, guessing, noise law and side bias are fitted or projected out first. So people who have the
same map pull alike on average, however unsteady they are.
"""

from typing import NamedTuple

import numpy as np

from qoe_cli.arrays import root
from qoe_cli.data.blocks.base import numbered
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Fitted
from qoe_cli.losses.base import Loss
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.spaces.gradients import with_gradients
from qoe_cli.support.randomness import stream

# Each person's factor on the margins, whose logarithm has a standard Gaussian prior, and their share of guesses.
FACTORS, LAPSES = 2 ** np.arange(-3, 2.6, 0.5), (0.005, 0.03, 0.1, 0.25, 0.5)
# Past this many gradients, a sample of the comparisons stands for them all.
MOST_GRADIENTS = 20_000_000
# With more columns, only stretches along the map's own axes are looked for.
MOST_COLUMNS_TO_SHEAR = 6
STEP, TINY = 0.02, 1e-9


class Residuals(NamedTuple):
    """In coordinates in which each item's sampling error is the same in every direction."""

    displacement: np.ndarray  # units x items x columns
    information: np.ndarray  # each unit's share of all there is
    stretches: np.ndarray  # orthonormal columns that span the displacements of stretching the map


def residuals(data: Judgments, fitted: Fitted, rows: np.ndarray, unit: np.ndarray) -> Residuals:
    """Of the comparisons `rows`, pooled by `unit`, which numbers the people or sets of them."""
    z, space, share = fitted.z, fitted.space, MOST_GRADIENTS / (4 * fitted.z.shape[1] * rows.sum())
    rows = rows & (stream(0, "residuals").random(len(rows)) < share)
    data, unit, n_units = data.take(rows), unit[rows], unit.max() + 1
    loss, weights = fitted.loss, fitted.people.weights
    of_near, of_far = (
        with_gradients(space, z, loss.transform, data.pairs[:, end : end + 2], weights, data.member)[1]
        for end in (0, 2)
    )
    gradients = _merged(np.hstack([-of_near, of_far * ~data.is_value[:, None, None]]), data.pairs)
    slope, information = row_slopes(data, fitted)

    whitening = _whitening(gradients * np.sqrt(information)[:, None, None], data.pairs, z)

    def pull(slopes: np.ndarray, unit: np.ndarray, n_units: int) -> np.ndarray:
        cells = (unit[:, None] * len(z) + data.pairs).ravel()
        columns = [np.bincount(cells, (each * slopes[:, None]).ravel(), n_units * len(z)) for each in by_column]
        return np.einsum("ijk,kui->uij", whitening, np.reshape(columns, (-1, n_units, len(z))))

    by_column = np.ascontiguousarray(gradients.transpose(2, 0, 1))
    shares = np.bincount(unit, information * (gradients**2).sum(axis=(1, 2)), n_units)
    shares = shares / (shares.sum() or 1)
    patterns = [pull(information * each, 0 * unit, 1).ravel() for each in _stretches(z, by_column, data.pairs)]
    displacement = pull(slope, unit, n_units) / shares.clip(TINY)[:, None, None]
    return Residuals(displacement, shares, _orthonormal(np.reshape(patterns, (-1, z.size)).T))


def row_slopes(data: Judgments, fitted: Fitted) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the slope of its log-likelihood in its margin, and its Fisher information.

    A value's margin is minus its one distance.
    """
    space, loss, predicted = fitted.space, fitted.loss, fitted.predict(data)
    near, far = predicted.perceived(loss)
    margin, is_choice = far * ~data.is_value - near, ~data.is_value
    nuisances = [margin, *([] if data.sides is None else data.sides.T)]
    if not (space.needs_levels or space.is_similarity):
        lengths = abs(root(np.array([predicted.near, predicted.far]))) + TINY
        of_near_pair, of_far_pair = lengths * np.log(lengths)
        nuisances.append(of_far_pair * is_choice - of_near_pair)
    found, who = np.zeros((2, len(data))), data.member
    if data.has_choices:
        found[:] = _under_own_noise(data, margin, predicted.advantage)
    if data.values is not None:
        nuisances.append(data.is_value)
        who = numbered(data.member, data.values.block, data.values.context)
        found = np.where(is_choice, found, _of_values(predicted, loss))
    return _without(np.column_stack(nuisances), found[0], found[1], who), found[1]


def _merged(gradients: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """An item that is in both pairs of a comparison gets its whole gradient in the first."""
    for first in (0, 1):
        for second in (2, 3):
            same = pairs[:, first] == pairs[:, second]
            gradients[same, first] += gradients[same, second]
            gradients[same, second] = 0
    return gradients


def _under_own_noise(
    data: Judgments, margin: np.ndarray, advantage: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """For each comparison, the slope of its log-likelihood in the margin, and its Fisher information."""

    def attentive(factor: np.ndarray | float) -> np.ndarray:
        return (1 + np.tanh((factor * margin + advantage).astype(np.float32) / 2)) / 2

    costs = [
        np.log(factor) ** 2 / 2 - np.bincount(data.member, data.votes * np.log((1 - lapse) * right + lapse / 2))
        for factor, right in zip(FACTORS, map(attentive, FACTORS), strict=True)
        for lapse in LAPSES
    ]
    factor, lapse = np.divmod(np.argmin(costs, axis=0)[data.member], len(LAPSES))
    factor, lapse = FACTORS[factor], np.array(LAPSES)[lapse]
    right = attentive(factor).astype(float)
    chosen, change = (1 - lapse) * right + lapse / 2, (1 - lapse) * factor * right * (1 - right)
    return data.votes * change / chosen, data.votes * change**2 / (chosen * (1 - chosen))


def _of_values(predicted: Predictions, loss: Loss) -> np.ndarray:
    """The same two by finite differences, under each person's fitted offset, range and slope."""
    nearer, at, farther = (predicted.losses_by_sharpness(loss)(1.0, each * STEP) for each in (-1, 0, 1))
    slope, curvature, data = (farther - nearer) / (2 * STEP), (farther - 2 * at + nearer) / STEP**2, predicted.data
    # The loss of two items in one pile has no curvature. With two outcomes, the slope gives the information.
    is_binary = data.rows_of_blocks([block.is_binary for block in data.blocks])
    information = np.where(is_binary, slope**2 / np.expm1(at.clip(TINY, -np.log(TINY))), curvature)
    return np.array([slope, information.clip(TINY)])


def _without(nuisances: np.ndarray, slope: np.ndarray, information: np.ndarray, member: np.ndarray) -> np.ndarray:
    """What is left of the slopes when each person has their own coefficient on each column of `nuisances`."""
    products = [[np.bincount(member, information * a * b) for a in nuisances.T] for b in nuisances.T]
    pulls = np.array([np.bincount(member, slope * each) for each in nuisances.T])
    coefficients = np.einsum("pab,bp->pa", np.linalg.pinv(np.transpose(products), hermitian=True), pulls)
    return slope - information * (nuisances * coefficients[member]).sum(axis=1)


def _whitening(weighted: np.ndarray, pairs: np.ndarray, z: np.ndarray) -> np.ndarray:
    """For each item, the inverse square root of its information, with a prior as wide as the map."""
    ends = np.bincount(pairs.ravel(), minlength=len(z)).cumsum()
    by_item = np.split(weighted.reshape(-1, z.shape[1])[pairs.ravel().argsort(kind="stable")], ends[:-1])
    values, axes = np.linalg.eigh([own.T @ own for own in by_item])
    return axes / np.sqrt(values.clip(0) + 1 / (z.var(axis=0).mean() or 1))[:, None] @ axes.swapaxes(1, 2)


def _stretches(z: np.ndarray, by_column: np.ndarray, pairs: np.ndarray) -> list[np.ndarray]:
    """How each margin changes under each linear change of the map's shape. A single axis has none."""
    width, placed = z.shape[1], z[pairs].transpose(2, 0, 1)
    return [
        (by_column[a] * placed[b] + by_column[b] * placed[a]).sum(axis=1)
        for a in range(width if width > 1 else 0)
        for b in (range(a + 1) if width <= MOST_COLUMNS_TO_SHEAR else [a])
    ]


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    if not columns.size:
        return columns
    basis, values, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, values > 1e-3 * values[0]]
