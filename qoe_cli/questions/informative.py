"""The questions whose answers are expected to teach the most about the map."""

from itertools import combinations

import numpy as np

from qoe_cli.questions.balanced import at_random
from qoe_cli.questions.forms import Form
from qoe_cli.questions.uncertainty import Covariance, Model, decision_variance

CANDIDATES, CANDIDATES_PER_PICK = 30_000, 10
# Gains only fall as questions are picked, so it is enough to score this many of the best again.
SCORED_AGAIN = 32
NUMBERS_AT_ONCE = 4_000_000


class Candidates:
    """Questions to pick from. Each compares its options two by two, and each comparison has a margin in log odds."""

    def __init__(self, form: Form, rows: np.ndarray, model: Model) -> None:
        self.rows = rows
        ends = rows[:, np.array(form.pairs)]
        perceived, gradients = model.perceived(ends[..., 0].ravel(), ends[..., 1].ravel())
        perceived, self.gradients = (
            perceived.reshape(len(rows), -1),
            gradients.reshape(len(rows), -1, gradients.shape[2]),
        )
        first, second = np.array(list(combinations(range(len(form.pairs)), 2))).T
        self.margins = perceived[:, first] - perceived[:, second]

        # A comparison matters as far as either option is likely to be picked. For one pick this is exact.
        odds = np.exp(perceived.min(axis=1, keepdims=True) - perceived)
        chances = form.n_chosen * odds / odds.sum(axis=1, keepdims=True)
        self.relevance = np.minimum(chances[:, first] + chances[:, second], 1) ** 2

        # How each comparison's margin depends on each item, through each end of each option's pair.
        signs = np.eye(len(form.pairs))[first] - np.eye(len(form.pairs))[second]
        self.routes = np.einsum("co,oei->cioe", signs, np.eye(form.size)[np.array(form.pairs)])
        self.routes = self.routes.reshape(len(first) * form.size, -1).astype(np.float32)

    def gains(self, which: np.ndarray, covariance: Covariance) -> np.ndarray:
        """The expected information of each answer, up to a factor."""
        _, variances, weights = self._expected(which, covariance)
        return (weights * variances).sum(axis=1)

    def ask(self, one: int, covariance: Covariance) -> None:
        """Shrink the covariance as the answer is expected to, by Woodbury's identity."""
        [gradients], _, [weights] = self._expected(np.array([one]), covariance)
        weighted = gradients * np.sqrt(weights)[:, None]
        inner = np.eye(len(weights)) + weighted @ covariance.within(self.rows[[one]])[0] @ weighted.T
        covariance.shrink(self.rows[one], np.linalg.solve(np.linalg.cholesky(inner), weighted).T)

    def _expected(self, which: np.ndarray, covariance: Covariance) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each comparison: the gradients of its margin, the variance of that margin, and its Fisher information."""
        gradients = (self.routes @ self.gradients[which]).reshape(len(which), self.margins.shape[1], -1)
        variances = ((gradients @ covariance.within(self.rows[which])) * gradients).sum(axis=2).clip(0)
        # An uncertain margin makes the answer less predictable (MacKay, Neural Computation 1992).
        softened = self.margins[which] / np.sqrt(1 + np.pi * variances / 8)
        return gradients, variances, self.relevance[which] * decision_variance(softened)


def candidate_rows(form: Form, n_items: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random questions to pick `count` from. A question with many options costs more to score."""
    n_options = len(form.pairs)
    return at_random(form, n_items, max(CANDIDATES // max(n_options - 2, 1), CANDIDATES_PER_PICK * count), rng)


def most_informative(candidates: Candidates, covariance: Covariance, count: int) -> np.ndarray:
    """The numbers of the picked candidates. Each pick shrinks the covariance, so the next one asks something else.

    No candidate is picked twice until all have been.
    """
    n_rows = len(candidates.rows)
    size = max(candidates.routes.shape[0], candidates.gradients[0].size) * candidates.gradients[0].size
    chunks = np.array_split(np.arange(n_rows), min(n_rows, n_rows * size // NUMBERS_AT_ONCE + 1))
    picks: list[int] = []
    while len(picks) < count:
        if len(picks) % n_rows == 0:
            gains = np.concatenate([candidates.gains(chunk, covariance) for chunk in chunks])
        picks.append(_best(candidates, covariance, gains))
        candidates.ask(picks[-1], covariance)
        gains[picks[-1]] = -np.inf
    return np.array(picks, int)


def _best(candidates: Candidates, covariance: Covariance, gains: np.ndarray) -> int:
    """`gains` are upper bounds. The highest are brought up to date, until the best of all is one of those."""
    is_fresh, many = np.zeros(len(gains), bool), min(SCORED_AGAIN, len(gains))
    while not is_fresh[best := int(gains.argmax())]:
        top = np.argpartition(-gains, many - 1)[:many]
        top = np.union1d(top[np.isfinite(gains[top]) & ~is_fresh[top]], [best])
        gains[top], is_fresh[top] = candidates.gains(top, covariance), True
    return best
