"""Kinds of simulated study against the dimension that is found, the distance error and the coverage.

Each is fitted as qoe analyze fits its final map. No default was chosen on these seeds.
"""

import multiprocessing
import tempfile
import warnings
from typing import Any

import numpy as np
import pandas as pd

import qoe_cli
from benchmarks import kinds, planted
from benchmarks.harness import publish
from qoe_cli.fitting.runtime.parallel import usable_cores
from qoe_cli.results.run import Run

SEEDS = range(1000, 1020)
# Items, triplets and the dimension of studies that state a weakest axis, which is then planted.
WEAK_AXES = [(20, 2000, 2), (50, 5880, 3)]


def analysed(answers: pd.DataFrame | None, seed: int, **keys: Any) -> Run:
    usual: dict[str, Any] = {"experiment": "study", "split__ratio": 0, "seed": seed}
    with warnings.catch_warnings(action="ignore"):
        return qoe_cli.fit(answers, **usual | keys)


def scored(estimate: pd.Series, low: pd.Series, high: pd.Series, truth: np.ndarray) -> dict[str, float]:
    covered = (low <= truth) & (truth <= high)
    return {"error": np.sqrt(((estimate - truth) ** 2).mean()), "covered": covered.mean(), "width": (high - low).mean()}


def of_distances(run: Run, points: np.ndarray, from_item: int = 0) -> dict[str, float]:
    """Over the pairs that have an item with a number of at least `from_item`."""
    pairs = run.intervals()
    counts = (pairs.other.astype(int) >= from_item).to_numpy()
    pairs = pairs[counts]
    return scored(pairs.scaled_distance, pairs.low, pairs.high, planted.true_distances(run, points)[counts])


def of_map(name: str, seed: int) -> dict[str, Any]:
    points, answers, _ = kinds.MAPS[name](seed)
    run, dim = analysed(answers, seed), points.shape[1]
    row = run.row
    found = {"exact": row["dim"] == dim, "at_least": row["dim_high"] is None}
    found["ruled_out"] = not row["dim_low"] <= dim <= (row["dim_high"] or np.inf)
    reported = {"bias": row["response_bias"] is not None, "power": row["power"] != 1}
    return found | of_distances(run, points) | reported


def of_scale(name: str, seed: int) -> dict[str, Any]:
    truth, answers, _ = kinds.SCALES[name](seed)
    run = analysed(answers, seed, experiment="mlds")
    # The two ends are 0 and 1 by definition.
    scale = run.scale()[1:-1]
    return scored(scale.scale, scale.low, scale.high, truth[1:-1]) | {"bias": run.row["response_bias"] is not None}


def of_new_items(name: str, seed: int) -> dict[str, Any]:
    """For odd seeds, the old run has no resamples of its own."""
    points, answers, old_answers = kinds.NEW_ITEMS[name](seed)
    with tempfile.TemporaryDirectory() as out:
        old = analysed(old_answers, seed, dim=2, out=out, bootstrap=0 if seed % 2 else 200)
        run = analysed(answers, seed, fixed_run=old.id, out=out)
    return of_distances(run, points, len(old.items)) | {"off_the_map": not run.row["fits_old_space"]}


def of_weak_axis(case: tuple[int, int, int], seed: int) -> dict[str, Any]:
    n_items, count, dim = case
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n_items, dim + 1))
    stated = analysed(kinds.of_points(points[:, :dim], rng, count).answers, seed, bootstrap=0).row["weakest_axis"]
    if stated is None:
        return {}
    points[:, dim] *= stated * np.sqrt(points[:, :dim].var(axis=0).mean()) / points[:, dim].std()
    found = analysed(kinds.of_points(points, rng, count).answers, seed, bootstrap=0).row["dim"]
    return {"stated": stated, "found_when_planted": found > dim}


def main() -> None:
    rows = []
    # Processes, since threads would wait for the interpreter in studies this small.
    with multiprocessing.get_context("spawn").Pool(usable_cores()) as pool:
        for measure, names in ((of_map, kinds.MAPS), (of_new_items, kinds.NEW_ITEMS), (of_scale, kinds.SCALES)):
            for name in names:
                studies = pd.DataFrame(pool.starmap(measure, [(name, seed) for seed in SEEDS], 1))
                rows.append({"kind": name, **studies.mean(), "worst_covered": studies.covered.min()})
                print(rows[-1], flush=True)
        weak = [pd.DataFrame(pool.starmap(of_weak_axis, [(case, s) for s in SEEDS], 1)) for case in WEAK_AXES]
    publish("truth", rows, f"Means of {len(SEEDS)} studies each.")
    publish(
        "truth_weak_axes",
        [
            {"items, triplets, dimension": str(case), "studies": each.stated.count(), **each.astype(float).mean()}
            for case, each in zip(WEAK_AXES, weak, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
