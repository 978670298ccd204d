"""Whole commands on a small study, compilation included: beside a cblearn script, and beside release 0.1.0."""

import compileall
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import RELEASE, cblearn, command, empty_cache, job, publish, timed

EXAMPLE = Path("docs/example").resolve()
FILE = f"dataset=file dataset.path={EXAMPLE / 'answers.csv'}"
ITEMS = f"dataset.item_file={EXAMPLE / 'items.csv'}"
RELEASED_FIRST_STUDY = f"run {FILE} {ITEMS} loss=logistic dim=auto restarts=3 bootstrap=200"
CALLS = 5


def qoe(words: str, folder: Path | None = None) -> float:
    return timed(sys.executable, "qoe_cli", *words.split(), folder=folder).seconds


def one_round() -> dict[str, tuple[float, float]]:
    """For each case, the seconds of qoe and of what it is compared with."""
    script = cblearn("SOE", 2, job(f"{FILE} dim=2")).cost.seconds
    with empty_cache():
        first, later = (command(f"{FILE} dim=2")[1].seconds for _ in range(2))
    with empty_cache():
        search, released_search = (command(f"{FILE} dim=auto", folder)[1].seconds for folder in (None, RELEASE))
    with empty_cache(), tempfile.TemporaryDirectory() as out:
        analysis = qoe(f"analyze {EXAMPLE / 'answers.csv'} {ITEMS} out={out}/new --to {out}/new.html")
        released = qoe(f"{RELEASED_FIRST_STUDY} out={out}", RELEASE) + qoe(
            f"report --out {out} --to {out}/a.html", RELEASE
        )
    return {
        "dim=2, first run, against cblearn's SOE": (first, script),
        "dim=2, later runs, against the same": (later, script),
        "dim=auto, first run, against 0.1.0": (search, released_search),
        "qoe analyze, first run, against run and report of 0.1.0": (analysis, released),
    }


def main() -> None:
    # pip does this for an installed package, such as cblearn. Both versions of qoe run from their source here.
    for source in (Path(), RELEASE):
        compileall.compile_dir(source / "qoe_cli", quiet=1)
    rounds, rows = [one_round() for _ in range(CALLS)], []
    for case in rounds[0]:
        ours, theirs = np.median([each[case] for each in rounds], axis=0)
        rows.append({"case": case, "qoe_s": ours, "other_s": theirs, "ratio": ours / theirs})
    publish("small", rows, f"Medians of {CALLS} rounds.")


if __name__ == "__main__":
    main()
