"""50,000 items and 5 million triplets: time, memory and error."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import command, job, publish, timed

LARGE = "dataset.n_items=50000 dim=16"
ONE_PASS = "optimizer=adam optimizer.batch_size=65536 optimizer.epochs=10 regularizer=none split.validation=0"


def main() -> None:
    rows = []
    for words in ("", "experiment=lore"):
        row, cost = command(f"{LARGE} dataset.n_trials=5000000 {words}")
        rows.append(
            {
                "keys": words or "defaults",
                **{key: row[key] for key in ("test_error", "rank", "steps", "fit_seconds")},
                **cost._asdict(),
            }
        )

    small, large = (command(f"{LARGE} dataset.n_trials={count} {ONE_PASS}")[0] for count in (500_000, 5_000_000))
    epochs = [row["fit_seconds"] / row["steps"] for row in (small, large)]
    with tempfile.TemporaryDirectory() as folder:
        triplets = job(f"{LARGE} dataset.n_trials=5000000").dataset.load().pairs[:, [0, 1, 3]]
        pd.DataFrame(triplets, columns=["anchor", "near", "far"]).to_csv(Path(folder, "large.csv"), index=False)
        reading = timed(sys.executable, "qoe_cli", "check", Path(folder, "large.csv"), "--no-fit")
    publish(
        "scale",
        rows,
        f"An epoch: {epochs[0]:.3f} s, "
        f"and {epochs[1]:.3f} s with ten times the triplets ({epochs[1] / epochs[0]:.1f} times).",
        f"qoe check --no-fit on a CSV of 5 million rows: {reading.seconds:.1f} s and {reading.megabytes:.0f} MB.",
    )


if __name__ == "__main__":
    main()
