"""50,000 items and 5 million triplets from a CSV file, and a large export, beside release 0.1.0."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import RELEASE, command, job, publish, timed, timed_run

LARGE = "dataset.n_items=50000 dataset.n_trials=5000000"
EXPORTED = "dataset.n_items=2000 dataset.n_trials=60000 dataset.true_rank=2 dim=4 regularizer.strength=1 bootstrap=50"
VERSIONS = {"now": None, "0.1.0": RELEASE}


def main() -> None:
    fits, exports = [], []
    with tempfile.TemporaryDirectory() as folder:
        triplets = job(LARGE).dataset.load().pairs[:, [0, 1, 3]]
        pd.DataFrame(triplets, columns=["anchor", "near", "far"]).to_csv(path := Path(folder, "large.csv"), index=False)
        for version, source in VERSIONS.items():
            row, cost = command(f"dataset=file dataset.path={path} dim=16", source)
            fits.append(
                {"version": version, **{key: row[key] for key in ("test_error", "fit_seconds")}, **cost._asdict()}
            )
        # The older format, which both versions read.
        timed_run(EXPORTED, folder, RELEASE)
        for version, source in VERSIONS.items():
            cost = timed(
                sys.executable, "qoe_cli", "export", "--out", folder, "--to", Path(folder, version), folder=source
            )
            exports.append({"version": version, **cost._asdict()})
    publish("scale", fits)
    publish("export", exports)


if __name__ == "__main__":
    main()
