"""Batches of fits on the GPU, beside threads on the CPU. With --tiny, small batches run on the CPU instead."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import job, publish, sweep
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.runtime.devices import find_device
from qoe_cli.fitting.runtime.parallel import working_on
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.support.errors import InputError
from qoe_cli.support.randomness import stream

STUDY = "experiment=study split.final_fit=all"
CASES = {
    "Food, 200 resamples": "dataset=food dim=16 bootstrap=200",
    "Food, a sweep of 64 repeats": "dataset=food dim=16 repeats=64",
    "The faces, as in qoe analyze": f"dataset=faces split.by=given {STUDY}",
    "2,000 items, 1.5 million triplets": "dataset.n_items=2000 dataset.n_trials=1500000 dim=64",
    "50,000 items, 5 million triplets": "dataset.n_items=50000 dataset.n_trials=5000000 dim=16",
}
FITS, TINY_FITS, FITS_SCORED = 1024, 20, 8
MOST_DIFFERENCE = 0.02
TINY = "dataset.sample=1500"
# So small a sample has many local minima in few dimensions, and rounding could choose between them.
# A search over models of people is dozens of small batches, each of which takes a CPU several seconds.
TINY_STUDY = f"{STUDY} dim=8 participants=pooled item_effects=none"
TINY_SYNTHETIC = "dataset.n_items=100 dataset.n_trials=3000 dim=4"


def own_splits(words: str, count: int) -> dict[str, float]:
    """Fits from a random start, each with its own test and validation trials, and stopped early on the latter."""
    chosen = job(f"dataset=food dim=16 loss=tste regularizer=none {words}")
    data, rng = chosen.read().data, stream(0, "splits")
    observations, model = Observations(data), chosen.method.first_model(data, 16)
    test_share, stopping = chosen.split.ratio, model.solver.stopping(to_convergence=False)
    held_share = test_share + (1 - test_share) * chosen.split.validation

    def fit_all() -> tuple[np.ndarray, list[Any]]:
        draws = rng.random((count, observations.n_trials), np.float32)
        sides = (
            (draws >= held_share).astype(np.float32),
            ((draws >= test_share) & (draws < held_share)).astype(np.float32),
        )
        starts = (model.params_at(data, model.space.start(rng, data.n_items, 16)) for _ in range(count))
        weights = map(observations.weigh_trials, *sides)
        fits = [Fit(*each, stopping) for each in zip(starts, weights, strict=True)]
        return draws < test_share, solved(observations, model, fits)

    fit_all()  # This call compiles.
    started = time.perf_counter()
    is_test, solutions = fit_all()
    seconds = time.perf_counter() - started
    errors = [solutions[n].fitted.predict(data.take(is_test[n][data.trial])).error() for n in range(FITS_SCORED)]
    return {"seconds": seconds, "test_error": float(np.mean(np.array(errors)))}


def whole_runs(words: str) -> dict[str, float]:
    sweep(words)  # This call compiles.
    started = time.perf_counter()
    error = sweep(words).test_error.mean()
    return {"seconds": time.perf_counter() - started, "test_error": error}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only show that it runs, and that both ways agree")
    is_tiny = parser.parse_args().tiny
    try:
        card = find_device("cpu" if is_tiny else "gpu")
    except InputError as error:
        print(f"Skipped. {error}")
        return

    count = TINY_FITS if is_tiny else FITS
    cases: dict[str, Callable[[], dict[str, float]]] = {
        f"Food, {count:,} fits with their own splits": partial(own_splits, TINY if is_tiny else "", count)
    }
    for name, words in CASES.items():
        if is_tiny:
            words = words.replace("repeats=64", "repeats=4").replace(STUDY, TINY_STUDY)
            words += f" {TINY} bootstrap=4" if "dataset=" in words else f" {TINY_SYNTHETIC}"
        cases[name] = partial(whole_runs, words)

    rows = []
    for name, measure in cases.items():
        row: dict[str, Any] = {"case": name}
        for way, device in {"threads": find_device("cpu"), "batches": card}.items():
            with working_on(device, in_batches=way == "batches"):
                row |= {f"{way}_{key}": value for key, value in measure().items()}
        rows.append(row | {"times_faster": row["threads_seconds"] / row["batches_seconds"]})
    rates = [count / rows[0][f"{way}_seconds"] for way in ("batches", "threads")]
    note = "Food fits a second: {:,.0f} in batches, and {:,.0f} on threads.".format(*rates)
    publish("gpu_tiny" if is_tiny else "gpu", rows, note, f"The batches ran on: {card.device_kind}.")
    if any(abs(row["threads_test_error"] - row["batches_test_error"]) > MOST_DIFFERENCE for row in rows):
        raise SystemExit(f"The two ways differ in test error by more than {MOST_DIFFERENCE}.")


if __name__ == "__main__":
    main()
