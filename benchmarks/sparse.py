"""Sparse axes at the size of THINGS: a planted truth, and the real sample."""

import tempfile
from pathlib import Path

import numpy as np

import qoe_cli
from benchmarks import planted
from benchmarks.harness import fitted, job, parts, publish, timed_run
from qoe_cli.results.axes import reproducibility

ITEMS, AXES, TRIALS = 1854, 42, 1_460_000
# The last axis has this share of the items that the first has, since real axes are very unequal.
WEAKEST = 0.05


def main() -> None:
    axes, answers = planted.sparse_study(ITEMS, AXES, TRIALS, seed=0, weakest=WEAKEST)
    with tempfile.TemporaryDirectory() as folder:
        answers.to_parquet(path := Path(folder, "answers.parquet"))
        data = f"dataset=file dataset.path={path}"
        cost, run = timed_run(f"{data} experiment=spose", folder), qoe_cli.load(folder)
        # The first comparison of an answer has the two similar items, and last the odd one.
        shown = np.array(run.items, int)[parts(job(data)).test.pairs[::2][:, [3, 0, 1]]]
    similarity = planted.similarity_of_the_others(axes, shown)
    is_best = similarity == similarity.max(axis=1, keepdims=True)
    row = {
        "accuracy": 1 - run.row["choice_error"],
        "of_the_truth": (is_best[:, 0] / is_best.sum(axis=1)).mean(),
        "strength": run.row["strength"],
        "axes": run.row["rank"],
        "recovered": int((reproducibility(axes[np.array(run.items, int)], run.z) > 0.8).sum()),
        "fit_s": run.row["fit_seconds"],
        "megabytes": cost.megabytes,
    }
    things = fitted("dataset=things experiment=spose split.ratio=0.1").row
    publish("sparse", [row], f"THINGS: {1 - things['choice_error']:.1%} with {things['rank']} axes.")


if __name__ == "__main__":
    main()
