"""How uncertain a fitted map is: the inverse of its Gauss-Newton matrix, which further questions shrink."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.losses.base import Loss
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.gradients import with_gradients

# A Gaussian of standard deviation 1 is closest to a logistic curve with this slope.
LOGIT_PER_PROBIT = 1.6
MOST_COORDINATES_IN_FULL = 2000
# Past this many gradients, a sample of the comparisons stands for them all.
MOST_GRADIENTS = 10_000_000
PRECISION_OF_FIXED_ITEMS = 1e6  # times that of the prior


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted map, with the loss that turns its distances into the log odds of an answer."""

    space: Space
    loss: Loss
    z: np.ndarray

    def perceived(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's distance in log odds, and its gradients: pairs x the two items x the columns of Z."""
        unit = LOGIT_PER_PROBIT / self.loss.gaussian_noise if self.loss.gaussian_noise else 1.0
        values, gradients = with_gradients(self.space, self.z, self.loss.transform, np.column_stack([first, second]))
        return unit * values, unit * gradients


class Covariance(Protocol):
    """Of the coordinates of all items. A question's own coordinates are its items' rows of Z, end to end."""

    def within(self, questions: np.ndarray) -> np.ndarray:
        """For each question, the covariance of its own coordinates."""

    def shrink(self, question: np.ndarray, change: np.ndarray) -> None:
        """Take away S C Cᵀ Sᵀ, where S has the question's columns of the covariance and C is `change`."""


class Full:
    """With the covariances between items, so that asking about one item also pins down its neighbours."""

    def __init__(self, information: Any, prior: np.ndarray, width: int) -> None:
        precision = (information.T @ information).toarray() + np.diag(prior.repeat(width))
        self.matrix, self.width = np.asfortranarray(np.linalg.inv(precision)), width

    def within(self, questions: np.ndarray) -> np.ndarray:
        places = self._places(questions)
        return self.matrix[places[:, None, :], places[:, :, None]]

    def shrink(self, question: np.ndarray, change: np.ndarray) -> None:
        from scipy.linalg.blas import dgemm

        columns = self.matrix[:, self._places(question[None])[0]] @ change
        # In place, since a copy of the matrix would cost more than the product.
        self.matrix = dgemm(-1.0, columns, columns, beta=1.0, c=self.matrix, trans_b=True, overwrite_c=True)

    def _places(self, questions: np.ndarray) -> np.ndarray:
        return (questions[:, :, None] * self.width + np.arange(self.width)).reshape(len(questions), -1)


class PerItem:
    """One block for each item, for maps whose full matrix would be too large."""

    def __init__(self, information: Any, prior: np.ndarray, width: int) -> None:
        order = information.indices.argsort()
        ends = np.cumsum(np.bincount(information.indices, minlength=len(prior)))
        products = np.array([own.T @ own for own in np.split(information.data[order, 0], ends[:-1])])
        self.blocks, self.width = np.linalg.inv(products + prior[:, None, None] * np.eye(width)), width

    def within(self, questions: np.ndarray) -> np.ndarray:
        count, size = questions.shape
        matrices = np.zeros((count, size, self.width, size, self.width))
        for place in range(size):
            matrices[:, place, :, place] = self.blocks[questions[:, place]]
        return matrices.reshape(count, size * self.width, -1)

    def shrink(self, question: np.ndarray, change: np.ndarray) -> None:
        columns = self.blocks[question] @ change.reshape(len(question), self.width, -1)
        self.blocks[question] -= columns @ columns.swapaxes(1, 2)


def covariance_of(model: Model, data: Judgments, rng: np.random.Generator) -> Covariance:
    """It depends on which questions were asked and on the map, and not on how they were answered."""
    from scipy.sparse import bsr_array

    n_items, width = model.z.shape
    share = min(1, MOST_GRADIENTS / (4 * width * len(data)))
    data = data.take(rng.random(len(data)) < share)
    (near, near_gradients), (far, far_gradients) = (model.perceived(*data.pairs[:, end : end + 2].T) for end in (0, 2))
    weights = data.votes * decision_variance(far - near) / share
    gradients = np.hstack([-near_gradients, far_gradients]) * np.sqrt(weights)[:, None, None]
    rows = (gradients.reshape(-1, 1, width), data.pairs.ravel().copy(), 4 * np.arange(len(data) + 1))
    information = bsr_array(rows, shape=(len(data), n_items * width)).tocsr()
    information.sum_duplicates()  # An anchor is in both pairs.

    # The prior is a Gaussian as wide as the map.
    prior = np.where(data.is_fixed, PRECISION_OF_FIXED_ITEMS, 1) / model.z.var(axis=0).mean()
    if model.z.size <= MOST_COORDINATES_IN_FULL:
        return Full(information, prior, width)
    return PerItem(information.tobsr((1, width)), prior, width)


def decision_variance(log_odds: np.ndarray) -> np.ndarray:
    """p (1 - p), which is also the Fisher information of one answer about its log odds."""
    return (1 - np.tanh(log_odds / 2) ** 2) / 4
