"""loss=choice against a planted truth, and beside t-STE and the logistic loss on real data."""

import json

import numpy as np

from benchmarks import planted
from benchmarks.harness import fitted, job, parts, publish, sweep
from qoe_cli.data.sets.synthetic import Synthetic
from qoe_cli.fitting.runtime.parallel import side_by_side

SEEDS = range(10)
REPEATS = 5
REAL = ("music", "food", "materials", "cars", "eggs", "things")
# In these, an answer is one triplet, whose probability `Run.probabilities` gives.
TRIPLETS = ("music", "materials", "eggs")
BINS = 5


def planted_error(words: str) -> float:
    dataset = job(words).dataset
    assert isinstance(dataset, Synthetic)
    return planted.order_error(fitted(words), dataset.points())


def calibration_error(words: str) -> float:
    """The mean gap between the confidence of a prediction and how often it is right, over bins of confidence."""
    run, test = fitted(words), parts(job(words)).test
    probability = run.probabilities(np.array(test.items, object)[test.pairs[:, [0, 1, 3]]])
    confidence = np.maximum(probability, 1 - probability)
    bins = np.minimum((2 * confidence - 1) * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, test.votes * (confidence - (probability > 0.5)))).sum() / test.n_votes)


def main() -> None:
    rows = []
    for rank, noise, flip in [(2, 0.1, 0), (3, 0.1, 0), (2, 0.25, 0.1), (3, 0.25, 0.1)]:
        data = f"dataset.n_items=40 dataset.n_trials=3000 dataset.true_rank={rank} dataset.noise={noise}"
        case = f"{data} dataset.flip={flip} dim={rank} split.ratio=0"
        errors = {
            loss: np.mean(
                side_by_side(planted_error, [f"{case} loss={loss} seed={s} dataset.seed={s}" for s in SEEDS], 1)
            )
            for loss in ("choice", "logistic", "tste")
        }
        rows.append({"rank": rank, "noise": noise, "flipped": flip, **errors})
    publish("choice_planted", rows, f"Error against the true order, the mean of {len(SEEDS)} seeds.")

    found = sweep(f"dataset={','.join(REAL)} dim=2,16 loss=choice,tste,logistic repeats={REPEATS}")
    found["heavy_tail"] = [json.loads(options).get("tail", 0) > 0 for options in found.fitted_loss]
    means = found.pivot_table("test_error", ["dataset", "dim"], "loss")
    means["heavy_tail_chosen"] = found[found.loss == "choice"].groupby(["dataset", "dim"]).heavy_tail.mean()
    rotations = sweep(f"dataset=food space=quatR dim=4 loss=choice repeats={REPEATS}").test_error.mean()
    gaps = {
        f"{name} at D={dim}": np.mean(
            side_by_side(
                calibration_error, [f"dataset={name} dim={dim} loss=choice seed={s}" for s in range(REPEATS)], 1
            )
        )
        for name in TRIPLETS
        for dim in (2, 16)
    }
    publish(
        "choice_real",
        means.reset_index(),
        f"quatR at D=4 on Food: {rotations:.4f}.",
        "Calibration error: " + ", ".join(f"{name} {gap:.3f}" for name, gap in gaps.items()),
    )


if __name__ == "__main__":
    main()
