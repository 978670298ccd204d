"""Which of several models of the items predicts the judgments best, as it is and after a linear map."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.data.judgments import Judgments
from qoe_cli.embeddings.regression import Components
from qoe_cli.results.features import Reference, products
from qoe_cli.scoring.ceiling import noise_ceiling
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.scoring.sampling import Estimate, over_items_and_people
from qoe_cli.scoring.uncertainty import LEVEL, SIGNIFICANT
from qoe_cli.support.errors import InputError
from qoe_cli.support.randomness import stream

SCORES = ("raw", "mapped")
RIDGES = 10 ** np.arange(-2, 4.1, 0.5)
MOST_COMPARISONS, COMPARISONS_AT_ONCE = 500_000, 20_000
FEWEST_ITEMS = 8


class Ranking(NamedTuple):
    models: pd.DataFrame  # best first: each score's error with its 90% interval
    differences: pd.DataFrame  # for each pair of models and each score, with intervals that all hold together
    about: dict[str, Any]  # the judgments' number, their chance level and their noise ceiling


def rank_models(
    references: dict[str, Reference], points: np.ndarray, is_placed: np.ndarray, data: Judgments
) -> Ranking:
    """On the same judgments for all: those whose items every model has. `points` are the map of the judgments."""
    is_used = np.all([is_placed, *(each.is_known for each in references.values())], axis=0)
    if is_used.sum() < FEWEST_ITEMS:
        raise InputError(f"It takes {FEWEST_ITEMS} items that every model has, and there are {is_used.sum()}.")
    is_sampled = stream(0, "models").random(data.trial.max() + 1) < MOST_COMPARISONS / len(data)
    data = data.take(is_sampled[data.trial] & (data.trials_with(~is_used) == 0))
    raw = {name: _distances(each, data) for name, each in references.items()}
    rows = ~np.isin(data.trial, data.trial[np.isnan(list(raw.values())).any(axis=(0, 1))])
    if not len(data := data.take(rows)):
        raise InputError("No judgment has only items that every model has.")

    found, records = {}, []
    for name, reference in references.items():
        mapped = _left_out_distances(reference.table[is_used], points[is_used], (is_used.cumsum() - 1)[data.pairs])
        record = {"model": name, "features": reference.n_features}
        for score, distances in zip(SCORES, (raw[name][:, rows], mapped), strict=True):
            predictions = Predictions(data, *distances)
            found[name, score], weights, chance = _errors(predictions)
            error = over_items_and_people(data, found[name, score], weights)
            low, high = np.clip(error.interval(LEVEL), 0, 1)
            ceiling = {} if data.blocks else noise_ceiling(predictions)
            record |= {f"{score}_error": error.mean, f"{score}_low": low, f"{score}_high": high}
            record[f"{score}_repeated_error"] = ceiling.get("repeated_choice_error") or np.nan
        records.append(record)
    models = pd.DataFrame(records).sort_values("mapped_error", ignore_index=True)
    estimates = {
        (score, first, second): over_items_and_people(data, found[first, score] - found[second, score], weights)
        for score in SCORES
        for first, second in combinations(models.sort_values(f"{score}_error").model, 2)
    }
    about = {
        "n_answers": data.n_answers,
        "n_items": int(is_used.sum()),
        "chance": chance,
        "of_values": bool(data.blocks),
    }
    return Ranking(models, _differences(estimates), about | ceiling)


def _differences(estimates: dict[tuple[str, str, str], Estimate]) -> pd.DataFrame:
    """With Bonferroni's correction for all the pairs and both scores."""
    rows = [
        (*key, each.mean, *each.interval(1 - SIGNIFICANT / len(estimates)), min(1.0, each.p * len(estimates)))
        for key, each in estimates.items()
    ]
    return pd.DataFrame(rows, columns=["score", "model", "other", "difference", "low", "high", "p"])


def _distances(reference: Reference, data: Judgments) -> np.ndarray:
    return np.array([reference.between(*data.pairs[:, end : end + 2].T) for end in (0, 2)])


def _errors(predictions: Predictions) -> tuple[np.ndarray, np.ndarray, float]:
    """Each row's error and weight, and the error of guessing. The rows of a whole answer share its error."""
    data = predictions.data
    if data.blocks or data.is_one_comparison_per_answer:
        return predictions.errors, data.votes, 0.5
    missed, by_guessing, votes = predictions.missed_answers()
    _, answer, size = np.unique(data.answer, return_inverse=True, return_counts=True)
    return missed[answer], (votes / size)[answer], float(np.average(by_guessing, weights=votes))


def _left_out_distances(table: pd.DataFrame, points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Each comparison's two distances, under a ridge regression of `points` that has seen none of its items.

    If only one item were left out at a time, each prediction would hold the other items' true positions.
    With M = I - H for the hat matrix H, a set S that is left out has the residuals (M_SS)⁻¹ (M points)_S.
    """
    components, y = Components.of(table, most=None), points - points.mean(axis=0)
    directions = np.column_stack([components.scores / np.sqrt(components.squares), np.full(len(y), len(y) ** -0.5)])
    along, leverage = directions.T @ y, directions**2

    def kept(ridge: float) -> np.ndarray:
        return np.append(components.squares / (components.squares + ridge), 1)

    def residuals(ridge: float) -> np.ndarray:
        return y - directions @ (kept(ridge)[:, None] * along)

    ridge = min(RIDGES, key=lambda ridge: ((residuals(ridge) / (1 - leverage @ kept(ridge))[:, None]) ** 2).sum())
    of_all, hat = residuals(ridge), products(directions * np.sqrt(kept(ridge)))
    found = []
    for sets in np.array_split(pairs, -(-len(pairs) // COMPARISONS_AT_ONCE)):
        # An anchor is in both pairs, and is left out only once.
        first = (sets[:, :, None] == sets[:, None]).argmax(axis=2)
        is_new = first == np.arange(4)
        blocks = hat(sets.repeat(4, axis=1).ravel(), np.tile(sets, 4).ravel()).reshape(-1, 4, 4)
        missed = np.linalg.solve(np.eye(4) - blocks * is_new[:, None] * is_new[:, :, None], of_all[sets])
        predicted = np.take_along_axis(y[sets] - missed, first[:, :, None], axis=1)
        found.append(((predicted[:, ::2] - predicted[:, 1::2]) ** 2).sum(axis=2))
    squares = np.vstack(found).T
    # Items with the same features must tie, whatever the rounding.
    return (squares / (squares.mean() or 1)).round(5)
