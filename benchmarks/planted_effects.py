"""Simulated studies that test a hypothesis: a trait that stretches an axis, a boundary that widens, or two groups.

Noise is Gaussian on each distance, in standard deviations of the distances, as `qoe plan --noise` takes it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from benchmarks.planted import random_questions
from benchmarks.planted_values import Rng, cloud

N_ITEMS, NOISE, DIFFERENCES = 16, 0.5, 0.2
# Over the two axes, the log weights part by this much with each year of age.
PER_YEAR = 0.015


class WithTraits(NamedTuple):
    points: np.ndarray
    answers: pd.DataFrame
    people: pd.DataFrame


class WithLabels(NamedTuple):
    separations: dict[str, float]
    answers: pd.DataFrame
    items: pd.DataFrame


def answers_of(points: np.ndarray, task: str, trials: int, noise: float, rng: Rng, guesses: float = 0) -> pd.DataFrame:
    """One person's, who sees the items at these points."""
    distances, shown = squareform(pdist(points)), random_questions(len(points), trials, rng)
    seen = distances[shown[:, :1], shown[:, 1:]] + noise * pdist(points).std() / 2**0.5 * rng.normal(size=(trials, 2))
    is_guess = rng.random(trials) < guesses
    if task == "triplets":
        is_left = np.where(is_guess, rng.random(trials) < 0.5, seen[:, 0] < seen[:, 1])
        return pd.DataFrame(np.where(is_left[:, None], shown, shown[:, [0, 2, 1]]), columns=["anchor", "near", "far"])
    standard = (seen[:, 0] - seen.mean()) / seen.std() * np.exp(rng.normal(0, 0.2)) + rng.normal(0, 0.3)
    rating = np.where(is_guess, rng.integers(1, 8, trials), (4 - 1.5 * standard).round().clip(1, 7))
    return pd.DataFrame({"item1": shown[:, 0], "item2": shown[:, 1], "similarity": rating})


def with_traits(
    seed: int, task: str, trials: int, per_year: float = PER_YEAR, is_noisier: bool = False, n_people: int = 30
) -> WithTraits:
    """Age may stretch the first axis, or double the noise from the youngest to the oldest. The score does nothing."""
    rng = np.random.default_rng(seed)
    points, age = cloud(N_ITEMS, 2, rng), rng.uniform(20, 70, n_people).round()
    logs = DIFFERENCES * rng.normal(size=(n_people, 2)) + per_year * np.outer(age - 45, [0.5, -0.5])
    noise, names = NOISE * 2 ** ((age - 45) / 50 * is_noisier), [f"sim{number:02}" for number in range(n_people)]
    frames = [answers_of(points * np.exp(own), task, trials, each, rng) for own, each in zip(logs, noise, strict=True)]
    people = pd.DataFrame({"participant": names, "age": age, "score": rng.exponential(10, n_people).round()})
    return WithTraits(points, pd.concat(frames, keys=names, names=["participant"]).reset_index(0), people)


def with_labels(
    seed: int, task: str, trials: int, widening: float = 0.6, is_within: bool = True, dim: int = 2, n_people: int = 16
) -> WithLabels:
    """Two labels part the first axis at its median. After training, each side moves outwards."""
    rng, frames, separations = np.random.default_rng(seed), [], {}
    points = rng.normal(size=(N_ITEMS, dim))
    side = np.where(points[:, 0] > np.median(points[:, 0]), 1, -1)
    is_between, logs = pdist(side[:, None]) > 0, DIFFERENCES / 2 * rng.normal(size=(2 * n_people, dim))
    for place, group in enumerate(["before", "after"]):
        own = points + place * widening / 2 * np.outer(side, np.eye(dim)[0])
        separations[group] = pdist(own)[is_between].mean() / pdist(own)[~is_between].mean()
        for number in np.arange(n_people) + place * n_people * (not is_within):
            frame = answers_of(own * np.exp(logs[number]), task, trials, NOISE, rng)
            frames.append(frame.assign(participant=f"sim{number:02}", group=group))
    items = pd.DataFrame({"item": range(N_ITEMS), "label": np.where(side > 0, "large", "small")})
    return WithLabels(separations, pd.concat(frames), items)


def two_groups(seed: int, task: str, people: int, trials: int, effect: float, guesses: float = 0.05) -> pd.DataFrame:
    """What `qoe plan --items 16 --dim 2 --noise 0.5` describes, simulated without its code."""
    rng, frames = np.random.default_rng(seed), []
    points = rng.normal(size=(N_ITEMS, 2))
    for number in range(2 * people):
        logs = DIFFERENCES * rng.normal(size=2) + np.log([effect, 1]) * (number % 2 - 0.5)
        frame = answers_of(points * np.exp(logs), task, trials, NOISE, rng, guesses * rng.exponential())
        frames.append(frame.assign(participant=f"sim{number:02}", group="ab"[number % 2]))
    return pd.concat(frames)
