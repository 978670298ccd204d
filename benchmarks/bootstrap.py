"""How often 90% intervals cover a planted truth, and what resamples cost."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

import qoe_cli
from benchmarks import planted
from benchmarks.harness import fitted, publish

SEEDS = range(10)
# Items, triplets and noise, and what else `plane_study` takes.
STUDIES: dict[str, tuple[tuple[int, int, float], dict[str, Any]]] = {
    "20 items, 2,000 triplets, noise 0.25": ((20, 2000, 0.25), {}),
    "30 items, 3,000 triplets, noise 0.5": ((30, 3000, 0.5), {}),
    "50 items, 5,880 triplets, noise 0.25": ((50, 5880, 0.25), {}),
    "30 items, 600 triplets, noise 0.25": ((30, 600, 0.25), {}),
    "3 participants": ((20, 2100, 0.25), {"people": 3}),
    "5 participants who differ": ((20, 2000, 0.25), {"people": 5, "differences": 0.15}),
    "20 participants who differ": ((20, 2000, 0.25), {"people": 20, "differences": 0.15}),
    "clusters of spread 0.1": ((20, 2000, 0.25), {"clusters": 0.1}),
    "clusters of spread 0.02": ((20, 2000, 0.25), {"clusters": 0.02}),
}
# The noise, how often each question is asked, and the stimuli in a question.
SCALES = {"990 quadruplets, σ = 0.18": (0.18, 3, 4), "165 triads, σ = 0.1": (0.1, 1, 3)}
SCALE_SEEDS = range(40)


def study(name: str, seed: int, **keys: Any) -> dict[str, float]:
    sizes, options = STUDIES[name]
    points, answers = planted.plane_study(*sizes, seed, **options)
    run = qoe_cli.fit(answers, split__ratio=0, seed=seed, **keys)
    warns = any("tight clusters" in warning for warning in run.row["warnings"])
    return {"covered": planted.coverage(run, points), "warns_of_clusters": float(warns)}


def scale_coverage(name: str, seed: int) -> float:
    sigma, repeats, n_shown = SCALES[name]
    truth, answers = planted.scaling_study(sigma, seed, repeats, n_shown)
    scale = qoe_cli.fit(answers, experiment="mlds", split__ratio=0, seed=seed).scale()
    # The two ends are 0 and 1 by definition.
    return float(((scale.low <= truth) & (truth <= scale.high))[1:-1].mean())


def seconds(words: str) -> float:
    return float(np.median([fitted(words).row["fit_seconds"] for _ in range(5)]))


def main() -> None:
    warnings.simplefilter("ignore")
    rows = [
        {"case": name, **pd.DataFrame([study(name, seed, experiment="study") for seed in SEEDS]).mean()}
        for name in STUDIES
    ]
    rows += [{"case": name, "covered": np.mean([scale_coverage(name, s) for s in SCALE_SEEDS])} for name in SCALES]
    first = next(iter(STUDIES))
    bent = np.mean([study(first, seed, dim=2, bootstrap=200)["covered"] for seed in SEEDS])
    publish("bootstrap_coverage", rows, f"With the default t-STE, the first case covers {bent:.2f}.")

    costs = []
    for words in ("dataset=cars", "dataset=cars dim=2", "dataset=cars experiment=lore"):
        one, many = seconds(words), seconds(f"{words} bootstrap=200")
        costs.append({"keys": words, "one_fit_s": one, "with_200_resamples_s": many, "ratio": many / one})
    publish("bootstrap_cost", costs)


if __name__ == "__main__":
    main()
