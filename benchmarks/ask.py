"""Chosen against random questions, new items on a fixed map, and the forecast from a pilot."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import qoe_cli
from benchmarks import harness, planted
from qoe_cli.data import source
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.splits import sample
from qoe_cli.questions import rounds
from qoe_cli.questions.balanced import balanced
from qoe_cli.questions.forms import TRIPLET
from qoe_cli.questions.informative import CANDIDATES, Candidates, most_informative
from qoe_cli.questions.uncertainty import covariance_of
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.predictions import predict
from qoe_cli.spaces.base import rotated_onto
from qoe_cli.workflow import simulation
from qoe_cli.workflow.run import make_run

SEEDS = range(5)
ROUNDS = 6  # of which the first is random
MULTIPLES = (1, 1.5, 2, 3, 4.5)  # the sizes of the random studies, beside that of the chosen one
MODEL = "loss=choice loss.tail=0 split.ratio=0"


def fitted(data: Judgments, dim: int, seed: int) -> StoredRun:
    return make_run(harness.job(f"{MODEL} dim={dim} seed={seed}"), source.Source(data, data.digest))


def error(run: StoredRun, test: Judgments) -> float:
    return predict(run.space, run.z, test).error() or 0.0


def planted_errors(noise: float, size: int, seed: int) -> list[float]:
    """The error of the chosen study, and then of each random one."""
    world, rng = simulation.planted(TRIPLET, 60, 3, noise, seed), np.random.default_rng(seed)
    test, rows = world.random_study(100_000, rng), balanced(TRIPLET, 60, size, rng)
    perceived, n_random = world.answers(rows, rng), round(rounds.TEST_SHARE * size)
    starts = [size * number for number in range(ROUNDS)]
    for _ in range(ROUNDS - 1):
        data = world.in_rounds(rows, perceived, starts)
        chosen = rounds.chosen_questions(TRIPLET, fitted(data, 3, seed), data, size - n_random, rng)
        more = np.concatenate([chosen, balanced(TRIPLET, 60, n_random, rng)])
        rows, perceived = np.concatenate([rows, more]), np.concatenate([perceived, world.answers(more, rng)])
    studies = [world.in_rounds(rows, perceived, starts)]
    studies += [world.random_study(round(len(rows) * n), rng) for n in MULTIPLES]
    return [error(fitted(study, 3, seed), test) for study in studies]


def single_votes(dataset: str, seed: int) -> tuple[Judgments, Judgments]:
    """The training votes as triplets of one vote each, in random order, and the test data."""
    sides = harness.parts(harness.job(f"dataset={dataset} seed={seed}"))
    votes = sides.training.data.one_vote_each()
    votes = votes.take(np.random.default_rng(seed).permutation(len(votes)))
    each = np.arange(len(votes), dtype=np.int32)
    return replace(votes, task="triplet", answer=each, trial=each, chance=np.full(len(votes), 0.5)), sides.test


def replayed_errors(dataset: str, dim: int, size: int, seed: int) -> list[float]:
    """The chooser sees the question of each recorded vote, with its options sorted so that they hide the answer."""
    (votes, test), rng = single_votes(dataset, seed), np.random.default_rng(seed)
    questions, n_random = TRIPLET.standard(votes.pairs[:, [0, 1, 3]]), round(rounds.TEST_SHARE * size)
    is_asked, asked_after = np.arange(len(votes)) < size, np.zeros(len(votes))
    in_rounds = replace(votes, asked_after=asked_after)
    for _ in range(ROUNDS - 1):
        data, left = in_rounds.take(is_asked), rng.permutation(np.flatnonzero(~is_asked))
        model, offered = rounds.model_of(fitted(data, dim, seed), data), left[n_random : n_random + CANDIDATES]
        candidates = Candidates(TRIPLET, questions[offered], model)
        is_asked[offered[most_informative(candidates, covariance_of(model, data, rng), size - n_random)]] = True
        is_asked[left[:n_random]] = True
        asked_after[left] = len(data)
    studies = [in_rounds.take(is_asked), *(votes.take(np.arange(round(ROUNDS * size * n))) for n in MULTIPLES)]
    return [error(fitted(study, dim, seed), test) for study in studies]


def saving(case: str, errors_of: Callable[[int], list[float]]) -> dict[str, object]:
    """Where the mean error of the random studies, as a curve over the log of their size, meets that of the chosen."""
    chosen, *random = np.mean([errors_of(seed) for seed in SEEDS], axis=0)
    times = np.exp(np.interp(-chosen, -np.minimum.accumulate(random), np.log(MULTIPLES)))
    return {"case": case, "error, chosen": chosen, "error, random": random[0], "random answers to match": times}


def new_item_misses(seed: int, n_old: int = 50, n_new: int = 10) -> np.ndarray:
    """As a share of the root mean square distance, after the old items have been aligned with their true places."""
    points, frame = planted.plane_study(n_old, 6000, 0.25, seed)
    rng = np.random.default_rng([seed, 1])
    points = np.vstack([points, rng.normal(size=(n_new, 2))])
    questions = planted.random_questions(n_old, 100 * n_new, rng)
    role = rng.integers(3, size=len(questions))
    questions[np.arange(len(questions)), role] = np.arange(n_old, len(points)).repeat(100)
    with tempfile.TemporaryDirectory() as out:
        old = qoe_cli.fit(frame, out=out, loss="choice", loss__tail=0, dim=2, split__ratio=0)
        z = qoe_cli.fit(planted.answered(points, questions, 0.25, rng), out=out, fixed_run=old.id, split__ratio=0).z
    truth = points - points[:n_old].mean(axis=0)
    aligned = rotated_onto(z, truth * (np.arange(len(z)) < n_old)[:, None])
    aligned *= np.linalg.norm(truth[:n_old]) / np.linalg.norm(aligned[:n_old])
    return np.linalg.norm(aligned - truth, axis=1)[n_old:] / np.sqrt(2 * truth[:n_old].var(axis=0).sum())


def forecast_of_materials(seed: int) -> dict[str, float]:
    sides, study = harness.parts(harness.job(f"dataset=materials seed={seed}")), harness.job(f"{MODEL} dim=auto")
    pilot, large = (sample(sides.training.data, size, seed) for size in (3000, 16_000))
    run, later = (make_run(study, source.Source(data, data.digest)) for data in (pilot, large))
    found = simulation.simulate(simulation.from_pilot(TRIPLET, TRIPLET, run, pilot, seed), [16_000], seed)
    return {"seed": seed, "forecast": found.test_error.iloc[0], "real": error(later, sides.test)}


def cost(n_items: int, n_trials: int) -> dict[str, float]:
    """The second call of each command, so that the compiled program is cached."""
    with tempfile.TemporaryDirectory() as out:
        words = f"dataset.n_items={n_items} dataset.n_trials={n_trials}"
        run = [harness.timed_run(words, out) for _ in range(2)][-1]
        ask = harness.timed(sys.executable, "qoe_cli", "ask", "-n", 1000, "--out", out, "--to", Path(out, "next.csv"))
    return {"items": n_items, "run s": run.seconds, "ask s": ask.seconds, "ask MB": ask.megabytes}


def main() -> None:
    harness.publish("ask-cost", [cost(100, 20_000), cost(2000, 400_000)])
    cases = {
        "planted, noise 0.25": lambda seed: planted_errors(0.25, 500, seed),
        "planted, noise 0.7": lambda seed: planted_errors(0.7, 500, seed),
        "Food, D = 5": lambda seed: replayed_errors("food", 5, 1000, seed),
        "Materials, D = 4": lambda seed: replayed_errors("materials", 4, 1000, seed),
    }
    misses = np.median([new_item_misses(seed) for seed in SEEDS])
    harness.publish("ask", [saving(*case) for case in cases.items()], f"New items miss by a median of {misses:.3f}.")
    harness.publish("ask-forecast", pd.DataFrame(map(forecast_of_materials, SEEDS)))


if __name__ == "__main__":
    main()
