"""qoe beside cblearn 0.4.0, in one run and on the same splits. docs/speed.md has the method."""

import numpy as np
import pandas as pd

from benchmarks.harness import cblearn, command, empty_cache, job, publish

DATASETS = {
    "Food": "dataset=food split.by=triplet",
    "Music": "dataset=music",
    "Materials": "dataset=materials split.by=given",
}
# On the two small test sets, one start or split moves the error by more than the tools differ.
SEEDS = {"Food": 1, "Music": 3, "Materials": 3}
LOSSES = {"TSTE": "tste", "SOE": "soe", "CKL": "ckl"}
METHODS = [(name, dim, f"loss={loss} regularizer=none") for name, loss in LOSSES.items() for dim in (4, 16)]
METHODS.append(("LORE", 15, "experiment=lore"))
WHOLE_COMMAND = "dataset=food space=quatR loss=tste"
# A fit of some milliseconds is easily disturbed, so qoe's is the median of several calls.
CALLS = 3


def ours(words: str) -> dict[str, float]:
    calls = [command(words) for _ in range(CALLS)]
    fit, seconds, megabytes = np.median([(row["fit_seconds"], *cost) for row, cost in calls], axis=0)
    return {"qoe_error": calls[0][0]["test_error"], "qoe_fit_s": fit, "qoe_command_s": seconds, "qoe_mb": megabytes}


def both(method: str, dim: int, words: str) -> dict[str, float]:
    rival = cblearn(method, dim, job(words))
    theirs = {
        "error": rival.test.error() or 0,
        "fit_s": rival.fit_seconds,
        "command_s": rival.cost.seconds,
        "mb": rival.cost.megabytes,
    }
    return ours(words) | {f"cblearn_{name}": value for name, value in theirs.items()}


def main() -> None:
    rows = []
    with empty_cache():
        for dataset, data_words in DATASETS.items():
            for method, dim, method_words in METHODS:
                words = f"{data_words} {method_words} dim={dim}"
                compile_seconds = command(words)[0]["compile_seconds"]
                seeds = range(SEEDS[dataset])
                means = pd.DataFrame([both(method, dim, f"{words} seed={seed}") for seed in seeds]).mean()
                rows.append({"data": dataset, "method": method, "dim": dim, **means, "qoe_compile_s": compile_seconds})
                print(rows[-1], flush=True)
        command(WHOLE_COMMAND)
        whole = ours(WHOLE_COMMAND)["qoe_command_s"]

    frame = pd.DataFrame(rows)
    frame = frame.assign(
        times_faster=frame.cblearn_fit_s / frame.qoe_fit_s, error_change=frame.qoe_error - frame.cblearn_error
    )
    script = frame.query("data == 'Food' and method == 'TSTE' and dim == 16").cblearn_command_s.item()
    publish(
        "rival",
        frame,
        f"Fit time: {np.exp(np.log(frame.times_faster).mean()):.0f} times faster, by the geometric mean.",
        f"qoe run {WHOLE_COMMAND}: {whole:.2f} s, against {script:.2f} s for cblearn's t-STE at D=16.",
    )


if __name__ == "__main__":
    main()
