"""Kinds of simulated study that break assumptions. Unless stated, each has 20 items in a plane and 2,000 triplets."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

import qoe_cli
from benchmarks import planted
from qoe_cli.data import tasks
from qoe_cli.questions import rounds
from qoe_cli.questions.forms import TRIPLET

NOISE = 0.25


class Study(NamedTuple):
    truth: np.ndarray  # the points, or the values of a scale
    answers: pd.DataFrame
    old_answers: pd.DataFrame | None = None  # for the map on which new items are placed


def plane(seed: int, n_items: int = 20, count: int = 2000, noise: float = NOISE, **options: float) -> Study:
    return Study(*planted.plane_study(n_items, count, noise, seed, **options))  # type: ignore[arg-type]


def of_points(points: np.ndarray, rng: np.random.Generator, count: int = 2000, noise: float = NOISE) -> Study:
    return Study(points, planted.answered(points, planted.random_questions(len(points), count, rng), noise, rng))


def gaussian(seed: int, spreads: tuple[float, ...], n_items: int = 20, count: int = 2000) -> Study:
    rng = np.random.default_rng(seed)
    return of_points(rng.normal(size=(n_items, len(spreads))) * spreads, rng, count)


def noise_law(seed: int, power: float) -> Study:
    """4,000 triplets, with Gaussian noise on the difference of d^power / power: at 0, on the log ratio."""
    rng = np.random.default_rng(seed)
    points, questions = rng.normal(size=(20, 2)), planted.random_questions(20, 4000, rng)
    distances = np.linalg.norm(points[questions[:, 1:]] - points[questions[:, :1]], axis=-1) / pdist(points).mean()
    perceived = distances**power / power if power else np.log(distances)
    is_first = perceived[:, 0] - perceived[:, 1] + NOISE * rng.normal(size=len(questions)) < 0
    rows = np.where(is_first[:, None], questions, questions[:, [0, 2, 1]])
    return Study(points, pd.DataFrame(rows, columns=planted.COLUMNS))


def clusters(seed: int, count: int) -> Study:
    """Their spread is 0.05 for even seeds, and otherwise 0.1."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(count, 2))
    return of_points(centres[np.arange(20) % count] + (0.05, 0.1)[seed % 2] * rng.normal(size=(20, 2)), rng)


def side_bias(seed: int, bias: float = 1.0) -> Study:
    """The option with the lower number is always on the left, which gains `bias` standard deviations of the noise."""
    rng = np.random.default_rng(seed)
    points, questions = rng.normal(size=(20, 2)), TRIPLET.standard(planted.random_questions(20, 2000, rng))
    distances = np.linalg.norm(points[questions[:, 1:]] - points[questions[:, :1]], axis=-1)
    lead = (distances[:, 1] - distances[:, 0]) / (NOISE * distances.std()) + bias + rng.normal(size=len(questions))
    frame = pd.DataFrame(questions, columns=list(TRIPLET.headings))
    return Study(points, frame.assign(answer=frame.left.where(lead > 0, frame.right)))


def own_weights(seed: int, spread: float = 0.5) -> Study:
    """24 people with 250 triplets each, about 20 items in 3 dimensions. The truth is the average person's map."""
    rng = np.random.default_rng(seed)
    points, logs = rng.normal(size=(20, 3)), spread * rng.normal(size=(24, 3))
    frames = [of_points(points * np.exp(own), rng, 250).answers.assign(participant=n) for n, own in enumerate(logs)]
    return Study(points, pd.concat(frames))


def repeated(seed: int) -> Study:
    """Ten people answer the same 300 triplets."""
    rng = np.random.default_rng(seed)
    points, questions = rng.normal(size=(20, 2)), planted.random_questions(20, 300, rng)
    frames = [planted.answered(points, questions, NOISE, rng).assign(participant=n) for n in range(10)]
    return Study(points, pd.concat(frames))


def unbalanced(seed: int) -> Study:
    """The commonest item is shown about 15 times as often as the rarest."""
    rng = np.random.default_rng(seed)
    points, keys = rng.normal(size=(20, 2)), rng.exponential(size=(2000, 20)) * np.geomspace(1, 20, 20)
    return Study(points, planted.answered(points, rng.permuted(keys.argsort(axis=1)[:, :3], axis=1), NOISE, rng))


def adaptive(seed: int) -> Study:
    """Four rounds of 300 triplets. The first is random, and the others are chosen as by qoe ask."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(20, 2))
    frame, sigma = of_points(points, rng, 300).answers.assign(asked_after=0), NOISE * pdist(points).std()
    for _ in range(3):
        rows = frame[planted.COLUMNS].to_numpy()
        data = tasks.judgments([str(item) for item in range(20)], tasks.triplets(rows))
        questions = rounds.chosen_questions(TRIPLET, qoe_cli.fit(frame, dim=2, split__ratio=0), data, 300, rng)
        asked = np.linalg.norm(points[questions[:, 1:]] - points[questions[:, :1]], axis=-1)
        frame = pd.concat([frame, planted.answered(points, questions, sigma / asked.std(), rng)]).fillna(len(frame))
    return Study(points, frame.astype(int))


def new_items(seed: int, height: float = 0) -> Study:
    """Five new items with 100 triplets each. They lie about `height` off the plane of the old ones."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(25, 3 if height else 2))
    points[:, 2:] *= height * (np.arange(25) >= 20)[:, None]
    questions = planted.random_questions(20, 500, rng)
    questions[np.arange(500), rng.integers(3, size=500)] = np.arange(20, 25).repeat(100)
    return Study(points, planted.answered(points, questions, NOISE, rng), of_points(points[:20], rng).answers)


def scaling(seed: int, sigma: float, **options: Any) -> Study:
    return Study(*planted.scaling_study(sigma, seed, **options))


Kind = Callable[[int], Study]
MAPS: dict[str, Kind] = {
    "Plain": plane,
    "Noise on ratios (power 0)": partial(noise_law, power=0),
    "Noise between the laws (power 0.5)": partial(noise_law, power=0.5),
    "Side bias, sides not balanced": side_bias,
    "Three tight clusters": partial(clusters, count=3),
    "A third axis at 0.3": partial(gaussian, spreads=(1, 1, 0.3)),
    "5 people who displace the items": partial(plane, people=5, differences=0.15),
    "Some items far rarer than others": unbalanced,
    "No contradictions": partial(plane, noise=0),
    "Scarce: 30 items, 600 triplets": partial(plane, n_items=30, count=600),
    "Only neighbours: 100 items, 6,000 triplets": lambda seed: Study(*planted.neighbour_study(2, seed)),
    "Adaptive: 1,200 triplets": adaptive,
}
NEW_ITEMS: dict[str, Kind] = {
    "New items in the old plane": new_items,
    "New items off the old plane": partial(new_items, height=1.0),
}
SCALES: dict[str, Kind] = {
    "Scale: 990 quadruplets": partial(scaling, sigma=0.18),
    "Scale: 990 quadruplets, bias σ/3": partial(scaling, sigma=0.18, bias=1 / 3),
    "Scale: 990 sorted quadruplets, bias σ/3": partial(scaling, sigma=0.18, bias=1 / 3, is_sorted=True),
    "Scale: 165 triads": partial(scaling, sigma=0.1, repeats=1, n_shown=3),
    "Scale: 165 triads, bias σ/3": partial(scaling, sigma=0.1, repeats=1, n_shown=3, bias=1 / 3),
    "Scale: 165 sorted triads, bias σ/3": partial(scaling, sigma=0.1, repeats=1, n_shown=3, bias=1 / 3, is_sorted=True),
    "Scale: 330 quadruplets, no contradictions": partial(scaling, sigma=1e-3, repeats=1),
}


class Crowd(NamedTuple):
    """People of one group or kind. Each has 200 triplets about 20 items in a plane, unless stated."""

    size: int = 10
    noise: float = NOISE
    variety: float = 0.15  # the standard deviation of their log axis weights
    displacement: float = 0.05  # and of where they put each item
    trials: int = 200
    stretch: float = 0  # added to their first log weight, and taken from the second
    n_moved: int = 0  # the first items lie elsewhere for them, each 1.5 standard deviations away
    has_own_map: bool = False


def crowds(seed: int, *parts: Crowd, dim: int = 2, has_groups: bool = True, is_within: bool = False) -> Study:
    """The groups are a, b, ..., and a person's name begins with that letter unless the same people are in all."""
    rng, frames = np.random.default_rng(seed), []
    points = rng.normal(size=(20, dim))
    for name, crowd in zip("abc", parts, strict=False):
        theirs, moves = (
            rng.normal(size=points.shape) if crowd.has_own_map else points.copy(),
            rng.normal(size=points.shape),
        )
        theirs[: crowd.n_moved] += (1.5 * moves / np.linalg.norm(moves, axis=1, keepdims=True))[: crowd.n_moved]
        for number in range(crowd.size):
            own = np.random.default_rng([seed, number]) if is_within else rng
            logs = crowd.variety * own.normal(size=dim) + crowd.stretch * np.array([1, -1, 0])[:dim]
            mine = theirs * np.exp(logs) + crowd.displacement * own.normal(size=points.shape)
            frame = of_points(mine, rng, crowd.trials, crowd.noise).answers
            frames.append(frame.assign(participant=f"{'p' if is_within else name}{number:02}", group=name))
    return Study(points, pd.concat(frames).drop(columns=[] if has_groups else ["group"]))


def _of(*parts: Crowd, **options: Any) -> Kind:
    return lambda seed: crowds(seed, *parts, **options)


SAME_MAP: dict[str, Kind] = {
    "One group twice as noisy": _of(Crowd(), Crowd(noise=2 * NOISE)),
    "5 people and 19": _of(Crowd(5), Crowd(19)),
    "5 people who vary three times as much as 19": _of(Crowd(5, variety=0.45, displacement=0.15), Crowd(19)),
    "50 triplets each and 300": _of(Crowd(trials=50), Crowd(trials=300)),
    "The same people, twice as noisy the second time": _of(Crowd(), Crowd(noise=2 * NOISE), is_within=True),
}
OTHER_MAP: dict[str, Kind] = {
    "Log weights differ by ±0.2": _of(Crowd(), Crowd(stretch=0.2)),
    "Two items moved": _of(Crowd(), Crowd(n_moved=2)),
    "Two items moved, within people": _of(Crowd(), Crowd(n_moved=2), is_within=True),
    "Two items moved, on a line": _of(Crowd(), Crowd(n_moved=2), dim=1),
    "Unrelated maps": _of(Crowd(), Crowd(has_own_map=True)),
}
KINDS_OF_PEOPLE: dict[str, Kind] = {
    "One kind, with log weights of SD 0.5": _of(Crowd(20, variety=0.5), has_groups=False),
    "One kind, who displace the items by 0.3": _of(Crowd(20, displacement=0.3), has_groups=False),
    "4 of 20 guess": _of(Crowd(16), Crowd(4, noise=1e9), has_groups=False),
    "4 of 20 use another map": _of(Crowd(16), Crowd(4, has_own_map=True), has_groups=False),
    "2 of 10 use another map": _of(Crowd(8), Crowd(2, has_own_map=True), has_groups=False),
    "1 of 5 uses another map": _of(Crowd(4), Crowd(1, has_own_map=True), has_groups=False),
    "4 of 20 use another map, and 3 guess": _of(
        Crowd(13), Crowd(4, has_own_map=True), Crowd(3, noise=1e9), has_groups=False
    ),
}
# Two studies of one map, for the reliability.
TWICE: dict[str, tuple[Crowd, int]] = {
    "10 people": (Crowd(), 2),
    "10 people with 60 noisy triplets each": (Crowd(noise=0.5, trials=60), 2),
    "12 people who differ much, 3 dimensions": (Crowd(12, variety=0.4, displacement=0.4, trials=100), 3),
    "One person with 500 noisy triplets": (Crowd(1, noise=0.7, variety=0, displacement=0, trials=500), 2),
}
