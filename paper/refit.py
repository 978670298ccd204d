"""Refit one experiment through `qoe run`, and collect its rows. Run it again to resume."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from paper import rivals, rows
from qoe_cli.catalog.registry import choices
from qoe_cli.results import store

TINY = ["repeats=1", "dataset.sample=500", "loss=tste"]
TINY_LIMIT_SECONDS = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=choices("experiment"))
    parser.add_argument("--tiny", action="store_true", help="only show that it runs")
    arguments = parser.parse_args()
    name, started = arguments.name, time.perf_counter()
    if arguments.tiny and "PAPER" not in os.environ:
        parser.error("--tiny would replace the real rows. Name another folder in PAPER.")
    work = rows.FOLDER / "work" / (f"{name}-tiny" if arguments.tiny else name)

    words = [f"experiment={name}", f"out={work}", "resume=true"]
    if arguments.tiny:
        words += TINY
    if arguments.tiny and name.startswith("table") and not name.startswith("table5"):
        words.append("dim=4")
    # Status 1 with a summary is a fit that diverged, which the tables count.
    done = subprocess.run([sys.executable, "-m", "qoe_cli", "run", *words], stdout=subprocess.PIPE)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{name} did not finish.")
    found = store.read_rows(work)
    if name in rows.WITH_EMBEDDINGS:
        found = [rows.with_embedding(store.load(work, row["run_id"])) for row in found]
    beside = found[:1] if arguments.tiny and name != "lore_real" else found
    found += rivals.rows_beside(
        name, beside, Path(work, "cblearn"), TINY_LIMIT_SECONDS if arguments.tiny else rivals.LIMIT_SECONDS
    )
    rows.save(name, sorted(found, key=lambda row: row["config"]))
    shutil.rmtree(work)
    print(f"{name}: {len(found)} rows in {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
