"""Simulated studies whose truth is known, for the benchmarks and for their quick cases in the tests."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist, pdist

from qoe_cli.data import tasks
from qoe_cli.results.run import StoredRun

COLUMNS = ["anchor", "near", "far"]


def answered(points: np.ndarray, questions: np.ndarray, noise: float, rng: np.random.Generator) -> pd.DataFrame:
    """Rows of (anchor, a, b), answered with Gaussian noise in standard deviations of the distances asked about."""
    distances = np.linalg.norm(points[questions[:, 1:]] - points[questions[:, :1]], axis=-1)
    perceived = distances[:, 0] - distances[:, 1] + noise * distances.std() * rng.normal(size=len(questions))
    return pd.DataFrame(np.where(perceived[:, None] < 0, questions, questions[:, [0, 2, 1]]), columns=COLUMNS)


def random_questions(n_items: int, count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.random((count, n_items)).argpartition(3, axis=1)[:, :3]


def neighbour_study(
    rank: int, seed: int, noise: float = 0.1, random_share: float = 0
) -> tuple[np.ndarray, pd.DataFrame]:
    """100 points, and 6,000 questions whose options are among the anchor's 20 nearest."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(100, rank))
    nearest = cdist(points, points).argsort(axis=1)[:, 1:21]
    anchor = rng.integers(100, size=6000)
    questions = np.column_stack([anchor, nearest[anchor[:, None], random_questions(20, 6000, rng)[:, :2]]])
    questions = np.where(rng.random((6000, 1)) < random_share, random_questions(100, 6000, rng), questions)
    return points, answered(points, questions, noise, rng)


def scaling_study(
    sigma: float, seed: int, repeats: int = 3, n_shown: int = 4, bias: float = 0, is_sorted: bool = False
) -> tuple[np.ndarray, pd.DataFrame]:
    """An MLDS observer: every ordered triad or quadruplet of 11 levels, on a curved scale from 0 to 1.

    `bias` favours the response 1, in units of `sigma`. Either pair may come first, unless the study `is_sorted`.
    """
    rng, scale = np.random.default_rng(seed), np.linspace(0, 1, 11) ** 2
    shown = np.tile(list(combinations(range(11), n_shown)), (repeats, 1))
    noise, is_turned = rng.normal(size=len(shown)), (rng.random((len(shown), 1)) < 0.5) & (not is_sorted)
    shown = np.where(is_turned, shown[:, [2, 3, 0, 1] if n_shown == 4 else [2, 1, 0]], shown)
    first, second = (abs(scale[shown[:, end + 1]] - scale[shown[:, end]]) for end in (0, n_shown - 2))
    frame = pd.DataFrame(shown + 1, columns=[f"S{place + 1}" for place in range(n_shown)])
    return scale, frame.assign(resp=(second - first + sigma * (bias + noise) > 0).astype(int))


def true_distances(run: StoredRun, points: np.ndarray) -> np.ndarray:
    """For the pairs of the run's items, in units of their root mean square."""
    distances = pdist(points[np.array(run.items, int)])
    return distances / np.sqrt((distances**2).mean())


def correlation(run: StoredRun, points: np.ndarray) -> float:
    fitted = run.distances().to_numpy()[np.triu_indices(len(run.items), 1)]
    return float(np.corrcoef(fitted, true_distances(run, points))[0, 1])


def order_error(run: StoredRun, points: np.ndarray) -> float:
    """The share of 20,000 random triplets that the map orders otherwise than the truth."""
    items = np.array(run.items, int)
    questions = items[random_questions(len(items), 20_000, np.random.default_rng(0))]
    return 1 - float(run.predict(answered(points, questions, 0, np.random.default_rng(0)).to_numpy()).mean())


def coverage(run: StoredRun, points: np.ndarray) -> float:
    """The share of the 90% intervals that hold the true distance."""
    truth, intervals = true_distances(run, points), run.intervals()
    return float(((intervals.low <= truth) & (truth <= intervals.high)).mean())


def plane_study(
    n_items: int, count: int, noise: float, seed: int, people: int = 0, differences: float = 0
) -> tuple[np.ndarray, pd.DataFrame]:
    """Points in a plane. Each person's points may be displaced."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n_items, 2))
    if not people:
        return points, answered(points, random_questions(n_items, count, rng), noise, rng)
    frames = []
    for person in range(people):
        own = points + differences * rng.normal(size=points.shape)
        frame = answered(own, random_questions(n_items, count // people, rng), noise, rng)
        frames.append(frame.assign(participant=f"sim{person}"))
    return points, pd.concat(frames)


def group_study(seed: int, shift: float, spread: float = 0.25, guessers: int = 2) -> tuple[np.ndarray, pd.DataFrame]:
    """24 people in two groups, with 250 triplets each about 30 items in 3 dimensions. It returns their log weights.

    The second group's first log weight is higher by `shift` and its second lower. The last people only guess.
    """
    rng = np.random.default_rng(seed)
    points, logs = rng.normal(size=(30, 3)), spread * rng.normal(size=(24, 3))
    logs[1::2] += [shift, -shift, 0]
    frames = []
    for person, own in enumerate(logs):
        noise = 1e9 if person >= 24 - guessers else 0.3
        # The noise is the same for everybody, so larger weights also mean steadier answers.
        noise *= pdist(points).std() / pdist(points * np.exp(own)).std()
        frame = answered(points * np.exp(own), random_questions(30, 250, rng), noise, rng)
        frames.append(frame.assign(participant=f"sim{person:02}", group="ab"[person % 2]))
    return logs, pd.concat(frames)


def weight_correlation(run: StoredRun, logs: np.ndarray, of_proportions: bool = False) -> float:
    """Of fitted with true log weights, over the people given, with the axes matched as well as they can be.

    `of_proportions` first takes out each person's mean, which only says how steady their answers are.
    """
    fitted = np.log(run.tables["participants"].filter(regex=r"^w\d+$").to_numpy()[: len(logs)])
    if of_proportions:
        fitted, logs = (each - each.mean(axis=1, keepdims=True) for each in (fitted, logs))
    fitted, logs = fitted - fitted.mean(axis=0), logs - logs.mean(axis=0)
    return max(np.corrcoef(fitted[:, order].ravel(), logs.ravel())[0, 1] for order in permutations(range(3)))


def sparse_study(
    n_items: int, n_axes: int, count: int, seed: int, weakest: float = 1
) -> tuple[np.ndarray, pd.DataFrame]:
    """Each item has about a tenth of the axes. The odd one out is drawn from a softmax over the dot products.

    From the first axis to the last, the share of items that have it falls by the factor `weakest`.
    """
    rng, shares = np.random.default_rng(seed), np.geomspace(1, weakest, n_axes)
    shares *= max(0.1, 2 / n_axes) / shares.mean()
    axes = (rng.random((n_items, n_axes)) < shares) * rng.gamma(4, 0.3, (n_items, n_axes))
    shown = rng.integers(n_items, size=(count, 3))
    shown = shown[(shown != np.roll(shown, 1, axis=1)).all(axis=1)]
    odd = (similarity_of_the_others(axes, shown) + rng.gumbel(size=shown.shape)).argmax(axis=1)
    return axes, pd.DataFrame(tasks.chosen_first(shown, odd), columns=["odd", "a", "b"])


def similarity_of_the_others(axes: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """For each item of each row, the dot product of the other two."""
    return (axes @ axes.T)[shown[:, [1, 2, 0]], shown[:, [2, 0, 1]]]
