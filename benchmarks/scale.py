"""50,000 items and 5 million triplets from a CSV file, and a large export."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import command, job, publish, timed, timed_run

LARGE = "dataset.n_items=50000 dataset.n_trials=5000000"
EXPORTED = "dataset.n_items=2000 dataset.n_trials=60000 dataset.true_rank=2 dim=4 regularizer.strength=1 bootstrap=50"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        triplets = job(LARGE).dataset.load().pairs[:, [0, 1, 3]]
        pd.DataFrame(triplets, columns=["anchor", "near", "far"]).to_csv(path := Path(folder, "large.csv"), index=False)
        row, cost = command(f"dataset=file dataset.path={path} dim=16")
        publish("scale", [{key: row[key] for key in ("test_error", "fit_seconds")} | cost._asdict()])
        timed_run(EXPORTED, folder)
        cost = timed(sys.executable, "qoe_cli", "export", "--out", folder, "--to", Path(folder, "tables"))
        publish("export", [cost._asdict()])


if __name__ == "__main__":
    main()
