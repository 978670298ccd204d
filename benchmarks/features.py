"""What the items' features add: unseen items and fewer answers on THINGS, and the cost of a large set.

The features of THINGS are a sentence model's, and the trials those of its first file. Name some of TABLES to run only
those.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import empty_cache, job, publish, timed, timed_run
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.splits import split
from qoe_cli.results import store
from qoe_cli.scoring.predictions import Predictions, predict
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.support.paths import data_folder
from qoe_cli.workflow.run import make_run

Rows = list[dict[str, Any]]
SEEDS = (2000, 2001, 2002)


def _right(predictions: Predictions) -> float:
    return 1 - predictions.choice_errors()["choice_error"]


def _on_things(words: str) -> tuple[np.ndarray, Judgments, Judgments]:
    """A run's map, and its training and test trials."""
    chosen = job(f"dataset=things dim=24 {words}")
    parts = split(chosen.read().data, chosen.split, chosen.plan.seed)
    return make_run(chosen, chosen.read()).z, parts.training.data, parts.test


def unseen() -> Rows:
    """The share of whole answers that are right, on trials with two or more of the fifth of the items held out."""
    path, rows = data_folder() / "things" / "minilm.npy", []
    for seed in SEEDS:
        z, train, test = _on_things(
            f"embedding=linear dataset.features={path} split.by=item split.ratio=0.2 seed={seed}"
        )
        test = test.take(test.trials_with(~train.is_judged) > 1)
        maps = {"linear": z, "raw_features": np.load(path).astype(float)}
        rows.append({"seed": seed} | {name: _right(predict(Euclidean(), each, test)) for name, each in maps.items()})
    return rows


def fewer() -> Rows:
    """The same share after 10,000 training trials, on all the others. The useless features are shuffled."""
    path, rows = data_folder() / "things" / "minilm.npy", []
    ratio = 1 - 10_000 / job("dataset=things").read().data.n_trials
    with tempfile.TemporaryDirectory() as folder:
        for seed in SEEDS:
            np.save(useless := Path(folder, f"{seed}.npy"), np.random.default_rng(seed).permutation(np.load(path)))
            models = {"free": "", "linear": f"embedding=linear dataset.features={path}"}
            models["useless"] = f"embedding=linear dataset.features={useless}"
            fits = {name: _on_things(f"{keys} split.ratio={ratio} seed={seed}") for name, keys in models.items()}
            rows.append(
                {"seed": seed} | {name: _right(predict(Euclidean(), z, test)) for name, (z, _, test) in fits.items()}
            )
    return rows


def large() -> Rows:
    """5,000 items with 2,048 features and 250,000 triplets, as whole commands with an empty cache."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(5000, 200)) / np.sqrt(np.arange(1, 201))
    features = (latent @ rng.normal(size=(200, 2048)) + rng.normal(size=(5000, 2048))).astype(np.float32)
    points = latent @ rng.normal(size=(200, 8)) + rng.normal(size=(5000, 8))
    triplets = rng.integers(5000, size=(250_000, 3))
    triplets = triplets[(triplets != np.roll(triplets, 1, axis=1)).all(axis=1)]
    near, far = (np.linalg.norm(points[triplets[:, 0]] - points[triplets[:, end]], axis=1) for end in (1, 2))
    is_kept = near + rng.normal(size=len(near)) < far
    frame = pd.DataFrame(
        np.where(is_kept[:, None], triplets, triplets[:, [0, 2, 1]]), columns=["anchor", "near", "far"]
    )
    with tempfile.TemporaryDirectory() as folder, empty_cache():
        frame.to_csv(answers := Path(folder, "answers.csv"), index=False)
        np.save(path := Path(folder, "features.npy"), features)
        out, words = (
            f"{folder}/results",
            f"dataset=file dataset.path={answers} embedding=linear dataset.features={path}",
        )
        costs = {"run": timed_run(words, out)}
        costs["compare"] = timed(sys.executable, "qoe_cli", "compare", path, "--out", out)
        costs["predict"] = timed(sys.executable, "qoe_cli", "predict", path, "--out", out, "--to", f"{folder}/new.csv")
        error = store.read_rows(Path(out))[-1]["test_error"]
    return [{"command": name, **cost._asdict(), "test_error": error} for name, cost in costs.items()]


TABLES: dict[str, Callable[[], Rows]] = {each.__name__: each for each in (unseen, fewer, large)}

if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        publish(f"features_{table}", TABLES[table](), " ".join((TABLES[table].__doc__ or "").split()))
