"""How often bootstrap intervals cover a planted truth, and what resamples cost."""

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks.harness import fitted, job, publish
from qoe_cli.data.sets.synthetic import Synthetic

PLANTED = "dataset.true_rank=2 dim=2 split.ratio=0 bootstrap=200"
SEEDS = range(10)


def coverage(words: str) -> float:
    dataset = job(words).dataset
    assert isinstance(dataset, Synthetic)
    truth, intervals = pdist(dataset.points()), fitted(words).intervals()
    truth /= np.sqrt((truth**2).mean())
    return float(((intervals.low <= truth) & (truth <= intervals.high)).mean())


def seconds(words: str) -> float:
    return float(np.median([fitted(words).row["fit_seconds"] for _ in range(5)]))


def main() -> None:
    rows = []
    for items, triplets, noise in [(20, 2000, 0.25), (30, 3000, 0.5), (50, 5880, 0.25)]:
        data = f"dataset.n_items={items} dataset.n_trials={triplets} dataset.noise={noise}"
        covered = {
            loss: np.mean([coverage(f"{PLANTED} {data} loss={loss} dataset.seed={seed} seed={seed}") for seed in SEEDS])
            for loss in ("logistic", "tste")
        }
        rows.append({"items": items, "triplets": triplets, "noise": noise, **covered})
    publish(
        "bootstrap_coverage", rows, f"The share of 90% intervals that hold the true distance, over {len(SEEDS)} seeds."
    )

    costs = []
    for words in ("dataset=cars", "dataset=cars dim=2", "dataset=cars experiment=lore"):
        one, many = seconds(words), seconds(f"{words} bootstrap=200")
        costs.append({"keys": words, "one_fit_s": one, "with_200_resamples_s": many, "ratio": many / one})
    publish("bootstrap_cost", costs)


if __name__ == "__main__":
    main()
