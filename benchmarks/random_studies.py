"""Studies drawn at random from a seed, each with a truth, a task, a design and people of its own.

No answer follows one of qoe's likelihoods. Noise is Gaussian on each distance, ratings are rounded and clipped, sorters
cluster what they see, and a screen shows a plane. The truth has a root mean square distance of 1.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform

from benchmarks.planted_geometries import GEOMETRIES, Truth
from benchmarks.planted_values import Rng, cloud

# Each factor's levels. One that is listed twice is drawn twice as often.
FACTORS: dict[str, list[Any]] = {
    "task": ["triplets", "triplets", "odd one out", "ratings", "ratings", "one matrix", "sortings", "arrangements"],
    "structure": [True] * 7 + [False],
    "dim": [1, 2, 2, 2, 3, 3, 5],
    "axes": ["even", "uneven"],
    "cloud": ["smooth", "smooth", "smooth", "clusters"],
    "effects": ["none", "none", "of items", "of pairs"],
    "items": [10, 16, 24],
    "answers": ["few", "many"],
    "questions": ["own", "shared"],
    "order": ["own", "shared"],
    "noise": [0.1, 0.15, 0.25],
    "scale use": ["alike", "varied"],
    "drift": [False, False, True],
    "guessers": [False, False, True],
    "reversers": [False, False, False, True],
    "weights": [False, False, True],
    "groups": ["none", "none", "alike", "unlike"],
    "geometry": ["euclidean"] * 8 + ["cityblock", "sphere", "tree", "clusters"],
    "noise law": ["constant", "constant", "constant", "on ratios"],
}
OF_PEOPLE = ("guessers", "reversers", "weights", "groups")
OF_RATERS = ("order", "scale use", "drift")
OF_THE_TRUTH = ("dim", "axes", "cloud", "effects", "weights", "geometry")
SPREAD_OF_EFFECTS, SPREAD_OF_LOG_WEIGHTS, RATIO_OF_GROUPS = 0.06, 0.2, 1.35


class Drawn(NamedTuple):
    levels: dict[str, Any]  # without the factors that mean nothing for this study
    truth: Truth
    answers: Any
    values: str | None
    dishonest: list[str]  # the names of those who guess or reverse

    @property
    def points(self) -> np.ndarray:
        return self.truth.points


class _Person(NamedTuple):
    points: np.ndarray  # under their weights
    distances: np.ndarray  # a square matrix, with the effects of single items or pairs
    guesses: bool
    reverses: bool


def levels_of(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng([seed, 0])
    levels = {name: each[rng.integers(len(each))] for name, each in FACTORS.items()}
    task, idle = levels["task"], set()
    if task == "one matrix":
        idle |= {*OF_PEOPLE, "questions", "answers"}
    if task in ("sortings", "arrangements"):
        idle |= {"reversers", "questions"}
    if task == "arrangements":
        idle.add("effects")
    if task != "ratings" or levels["questions"] == "own":
        idle |= set(OF_RATERS if task != "ratings" else ["order"])
    if task in ("sortings", "arrangements"):
        # They are simulated from points in a flat space.
        levels["geometry"], idle = "euclidean", idle | {"noise law"}
    if levels["geometry"] != "euclidean":
        levels["dim"] = {"cityblock": max(2, min(levels["dim"], 3)), "sphere": min(levels["dim"], 2)}.get(
            levels["geometry"], 1
        )
        idle |= {"cloud", "axes"} | (set() if levels["geometry"] == "cityblock" else {"weights"})
    if levels["geometry"] == "clusters" and levels["effects"] == "of items":
        # Those would lengthen the twigs unequally, which makes a tree.
        idle.add("effects")
    if levels["dim"] == 1:
        idle |= {"axes", "weights"}
    if not levels["structure"]:
        idle |= {*OF_THE_TRUTH, "reversers", "guessers"}
    if levels["groups"] == "unlike" and ("weights" in idle or not levels["structure"]):
        levels["groups"] = "alike"
    return {name: level for name, level in levels.items() if name not in idle}


def drawn(seed: int, **fixed: Any) -> Drawn:
    """`fixed` sets all the levels instead."""
    levels, rng = fixed or levels_of(seed), np.random.default_rng([seed, 1])
    truth, n_items = _truth(levels, rng), levels["items"]
    effects = np.zeros((n_items, n_items))
    if levels.get("effects") == "of items":
        own = rng.normal(0, SPREAD_OF_EFFECTS, n_items)
        effects = own[:, None] + own
    elif levels.get("effects") == "of pairs":
        effects = squareform(rng.normal(0, SPREAD_OF_EFFECTS, n_items * (n_items - 1) // 2))

    task = levels["task"]
    n_people = 1 if task == "one matrix" else {"few": 12, "many": 24}[levels["answers"]] * (1 + (task == "sortings"))
    people = [_person(number, levels, truth, effects, rng) for number in range(levels.get("people", n_people))]
    if task == "one matrix":
        seen = squareform(people[0].distances, checks=False)
        return Drawn(
            levels, truth, np.exp(-2 * (seen + levels["noise"] / 2 * rng.normal(size=len(seen)))), "similarity", []
        )
    shared = np.random.default_rng([seed, 2]).integers(2**32)
    frames = [
        ANSWERED[task](person, levels, np.random.default_rng(shared), rng).assign(participant=f"p{number:02}")
        for number, person in enumerate(people)
    ]
    if levels.get("groups", "none") != "none":
        frames = [frame.assign(group="ab"[number % 2]) for number, frame in enumerate(frames)]
    dishonest = [f"p{number:02}" for number, person in enumerate(people) if person.guesses or person.reverses]
    return Drawn(levels, truth, pd.concat(frames), None, dishonest)


def _truth(levels: dict[str, Any], rng: Rng) -> Truth:
    n_items, dim = levels["items"], levels.get("dim", 2)
    if levels.get("geometry", "euclidean") != "euclidean":
        return GEOMETRIES[levels["geometry"]](n_items, dim, rng)
    points = cloud(n_items, dim, rng)
    if levels.get("cloud") == "clusters":
        count = max(4, dim + 1)
        points = cloud(count, dim, rng)[np.arange(n_items) % count] + 0.2 * points
    if levels.get("axes") == "uneven":
        points = points * np.geomspace(1, 0.5, dim)
    return Truth.of(points, pdist)


def _person(number: int, levels: dict[str, Any], truth: Truth, effects: np.ndarray, rng: Rng) -> _Person:
    """Without structure, everybody guesses."""
    logs = SPREAD_OF_LOG_WEIGHTS * rng.normal(size=truth.points.shape[1]) * levels.get("weights", False)
    if levels.get("groups") == "unlike":
        logs[:2] += (number % 2 - 0.5) * np.log(RATIO_OF_GROUPS) * np.array([1, -1])
    guesses = (levels.get("guessers") and number < 2) or not levels.get("structure", True)
    own = truth.points * np.exp(logs)
    distances = squareform(truth.measure(own)) + effects
    if guesses:
        own, distances = rng.permutation(own), squareform(rng.permutation(truth.measure(own)))
    return _Person(own, distances, bool(guesses), bool(levels.get("reversers")) and number in (2, 3))


def _seen(person: _Person, first: np.ndarray, second: np.ndarray, levels: dict[str, Any], rng: Rng) -> np.ndarray:
    distances = person.distances[first, second]
    if person.guesses:
        distances = rng.choice(squareform(person.distances, checks=False), distances.shape)
    noise = levels["noise"] * rng.normal(size=distances.shape)
    seen = distances * np.exp(noise) if levels.get("noise law") == "on ratios" else distances + noise
    return 2 - seen if person.reverses else seen


def _triples(levels: dict[str, Any], shared: Rng, rng: Rng) -> np.ndarray:
    count, source = levels.get("trials", 5 * levels["items"]), shared if levels["questions"] == "shared" else rng
    # One list for everybody must be longer, or most pairs would be in no question.
    count *= 2 if source is shared else 1
    return source.random((count, levels["items"])).argsort(axis=1)[:, :3]


def _triplets(person: _Person, levels: dict[str, Any], shared: Rng, rng: Rng) -> pd.DataFrame:
    anchor, left, right = _triples(levels, shared, rng).T
    is_left = _seen(person, anchor, left, levels, rng) < _seen(person, anchor, right, levels, rng)
    return pd.DataFrame(
        {"anchor": anchor, "near": np.where(is_left, left, right), "far": np.where(is_left, right, left)}
    )


def _odd_ones(person: _Person, levels: dict[str, Any], shared: Rng, rng: Rng) -> pd.DataFrame:
    shown = _triples(levels, shared, rng)
    odd = _seen(person, shown[:, [1, 0, 0]], shown[:, [2, 2, 1]], levels, rng).argmin(axis=1)
    return pd.DataFrame(np.take_along_axis(shown, (odd[:, None] + np.arange(3)) % 3, 1), columns=["odd", "a", "b"])


def _ratings(person: _Person, levels: dict[str, Any], shared: Rng, rng: Rng) -> pd.DataFrame:
    """On seven points. Shared questions are all the pairs, and own ones half. Under drift they rise by two points."""
    pairs = np.array(list(combinations(range(levels["items"]), 2)))
    pairs = (shared if levels.get("order") == "shared" else rng).permutation(pairs)
    first, second = pairs[: levels.get("trials", len(pairs) // (1 if levels["questions"] == "shared" else 2))].T
    offset, spread = (
        (rng.normal(0, 0.6), np.exp(rng.normal(0, 0.25))) if levels.get("scale use") == "varied" else (0, 1)
    )
    drift = np.linspace(-1, 1, len(first)) * levels.get("drift", False)
    rating = 4 + offset + drift - 3.5 * spread * (_seen(person, first, second, levels, rng) - 0.92)
    return pd.DataFrame({"item1": first, "item2": second, "similarity": rating.round().clip(1, 7)})


def _sorting(person: _Person, levels: dict[str, Any], shared: Rng, rng: Rng) -> pd.DataFrame:
    """Half the sorters cut their view at its gaps, and half put each item with the nearest of a few picked ones."""
    items, n_piles = np.arange(levels["items"]), levels.get("piles") or rng.integers(2, levels["items"] // 3 + 3)
    noise = levels["noise"] * rng.normal(size=person.points.shape) / person.points.shape[1] ** 0.5
    view = cdist(*[person.points + noise] * 2) + (person.distances - cdist(person.points, person.points)) * (
        not person.guesses
    )
    if rng.random() < 0.5:
        piles = fcluster(linkage(squareform(view, checks=False).clip(0), "complete"), n_piles, "maxclust")
    else:
        piles = (view - np.eye(len(view)))[:, rng.permutation(items)[:n_piles]].argmin(axis=1)
    return pd.DataFrame({"item": items, "pile": piles})


def _arrangement(person: _Person, levels: dict[str, Any], shared: Rng, rng: Rng) -> pd.DataFrame:
    """One screen, which shows two of the axes."""
    points = np.pad(person.points, [(0, 0), (0, max(0, 2 - person.points.shape[1]))])
    screen = points[:, rng.permutation(points.shape[1])[:2]] + levels["noise"] / 2 * rng.normal(size=(len(points), 2))
    x, y = 900 * (screen / np.ptp(screen)).T
    return pd.DataFrame({"item": np.arange(len(points)), "x": x, "y": y})


ANSWERED = {
    "triplets": _triplets,
    "odd one out": _odd_ones,
    "ratings": _ratings,
    "sortings": _sorting,
    "arrangements": _arrangement,
}
