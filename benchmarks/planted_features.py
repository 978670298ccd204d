"""Simulated studies in which features explain part of the map."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import planted

N_UNSEEN = 200


class Study(NamedTuple):
    points: np.ndarray  # the judged items first
    features: np.ndarray
    answers: pd.DataFrame


def with_features(
    seed: int,
    n_items: int = 60,
    width: int = 6,
    count: int = 3000,
    unexplained: float = 0.4,
    bend: float = 0.0,
    clusters: int = 0,
    flipped: float = 0.0,
) -> Study:
    """A plane that is linear in the features, but for a residual of this size and a term in their squares."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n_items + N_UNSEEN, min(width, 10)))
    if clusters:
        latent = 0.3 * latent + rng.normal(size=(clusters, latent.shape[1]))[rng.integers(clusters, size=len(latent))]
    axes = latent @ np.linalg.qr(rng.normal(size=(latent.shape[1], 2)))[0]
    points = axes + bend * (axes[:, ::-1] ** 2 - 1) + unexplained * rng.normal(size=axes.shape)
    features = latent
    if width > latent.shape[1]:
        features = latent @ rng.normal(size=(latent.shape[1], width)) + 2 * rng.normal(size=(len(latent), width))
    answers = planted.answered(points, planted.random_questions(n_items, count, rng), 0.25, rng)
    is_flipped = rng.random(count) < flipped
    answers.loc[is_flipped, ["near", "far"]] = answers.loc[is_flipped, ["far", "near"]].to_numpy()
    return Study(points, features, answers)


UNSEEN_ITEMS: dict[str, Callable[[int], Study]] = {
    "60 items, 6 features": with_features,
    "Nearly all explained": partial(with_features, unexplained=0.05),
    "20 items": partial(with_features, n_items=20, width=3, count=1000),
    "512 features": partial(with_features, width=512),
    "Scarce: 6 triplets per item": partial(with_features, n_items=100, count=600),
    "Not linear": partial(with_features, bend=0.5),
    "Clustered": partial(with_features, clusters=4, unexplained=0.2),
    "A fifth of the answers are guesses": partial(with_features, flipped=0.1),
}


def two_models(
    seed: int, n_items: int = 40, n_people: int = 10, leaning: float = 0.0, worse: float = 1.0
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """Two noisy views of a space of four dimensions, of which the second has `worse` times the noise.

    With `leaning`, each model sees two of the axes, and each person weighs one model's axes more than the other's.
    """
    rng = np.random.default_rng(seed)
    points, frames = rng.normal(size=(n_items, 4)), []
    for person in range(n_people):
        seen = points * np.exp(leaning * rng.normal() * np.array([1, 1, -1, -1]))
        frames.append(
            planted.answered(seen, planted.random_questions(n_items, 400, rng), 0.3, rng).assign(participant=person)
        )
    views = (points[:, :2], points[:, 2:]) if leaning else (points, points)
    return pd.concat(frames), [
        view + 0.5 * noise * rng.normal(size=view.shape) for view, noise in zip(views, (1, worse), strict=True)
    ]


def two_models_of_values(seed: int, n_people: int, noise: float = 0.5) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The same two views of 24 items. One person gives a matrix, and several each rate every pair."""
    rng = np.random.default_rng(seed)
    points, (first, second) = rng.normal(size=(24, 4)), np.triu_indices(24, 1)
    seen = np.linalg.norm(points[first] - points[second], axis=1) + 0.4 * rng.normal(size=(n_people, len(first)))
    values = seen if n_people == 1 else (1.5 * seen).round().clip(1, 7)
    frames = [
        pd.DataFrame({"participant": person, "item1": first, "item2": second, "dissimilarity": own})
        for person, own in enumerate(values)
    ]
    return pd.concat(frames), [points + noise * rng.normal(size=points.shape) for _ in range(2)]


TWO_MODELS: dict[str, Callable[[int], tuple[pd.DataFrame, list[np.ndarray]]]] = {
    "Equally good": two_models,
    "Equally good, 15 items": partial(two_models, n_items=15),
    "Equally good, and 6 people lean to either": partial(two_models, n_items=100, n_people=6, leaning=0.4),
    "Equally good, on ratings": partial(two_models_of_values, n_people=8),
    "Equally good, on a matrix": partial(two_models_of_values, n_people=1),
    "Both useless, on ratings": partial(two_models_of_values, n_people=8, noise=100),
    "One has twice the noise": partial(two_models, worse=2.0),
}
