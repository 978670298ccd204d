"""qoe analyze and qoe check as whole commands, from an empty cache.

With BESIDE=COMMIT in the environment, each is also timed at that commit, in turns with this one.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import qoe_cli
from benchmarks import random_studies
from benchmarks.harness import empty_cache, job, publish, timed
from qoe_cli.support.paths import data_folder

EXAMPLE = Path("docs/example").resolve()
AS_A_STUDY = ["experiment=study", "split.final_fit=all"]


def published_file(name: str) -> Path:
    chosen = job(f"dataset={name}")
    chosen.read()  # It downloads the file if need be.
    [entry] = chosen.dataset.entries()  # type: ignore[attr-defined]
    return data_folder() / entry.name


def food_as_file(path: Path) -> Path:
    """Its own files are a survey platform's, so each screen is written as a row."""
    data = job("dataset=food").read().data
    frame = pd.DataFrame(data.pairs[:, [0, 1, 3]], columns=["anchor", "chosen", "other"]).astype(str)
    screens = frame.assign(participant=data.subject).groupby(data.answer)
    table = screens[["participant", "anchor"]].first()
    chosen, others = (screens[column].unique().map("|".join) for column in ("chosen", "other"))
    table.assign(shown=chosen + "|" + others, selected=chosen).to_csv(path, index=False)
    return path


def many_ratings(path: Path) -> Path:
    """300 people rate 400 pairs each, of 100 items."""
    levels = {"task": "ratings", "items": 100, "dim": 3, "noise": 0.15, "questions": "own", "answers": "many"}
    random_studies.drawn(0, people=300, **levels).answers.groupby("participant").head(400).to_csv(path, index=False)
    return path


def large_matrix(path: Path) -> Path:
    rng = np.random.default_rng(0)
    distances = pdist(rng.normal(size=(1000, 3)))
    np.save(path, squareform(distances * np.exp(0.1 * rng.normal(size=len(distances)))))
    return path


def measure(name: str, words: list[object], checkouts: list[Path]) -> dict[str, object]:
    """The first of the checkouts is this one."""
    costs, found = [], dict[str, object]()
    for checkout in checkouts:
        with empty_cache(), tempfile.TemporaryDirectory() as out, chdir(checkout):
            to = {"analyze": [f"out={out}", "--to", f"{out}/report.html"], "run": [f"out={out}"]}.get(str(words[0]), [])
            costs.append(timed(sys.executable, "qoe_cli", *words, *to))
            if to and not found:
                row = qoe_cli.load(out).row
                found = {key: row[key] for key in ("n_items", "n_judgments", "dim", "participants", "test_error")}
    ours, *theirs = costs
    found |= {"seconds": ours.seconds, "megabytes": ours.megabytes}
    for seconds, megabytes in theirs:
        found |= {"seconds_beside": seconds, "megabytes_beside": megabytes, "times_faster": seconds / ours.seconds}
    print(name, found, file=sys.stderr)
    return {"study": name} | found


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, checkouts = Path(name), [Path.cwd()]
        if commit := os.environ.get("BESIDE"):
            checkouts.append(folder / "beside")
            subprocess.run(["git", "clone", "-qn", ".", checkouts[1]], check=True)
            subprocess.run(["git", "-C", checkouts[1], "checkout", "-q", commit], check=True)
        commands: dict[str, list[object]] = {
            "The example": ["analyze", EXAMPLE / "answers.csv", f"dataset.item_file={EXAMPLE / 'items.csv'}"],
            "Helm": ["run", "dataset=helm", *AS_A_STUDY],
            "Morse": ["run", "dataset=morse", *AS_A_STUDY],
            "Kinship": ["run", "dataset=kinship", *AS_A_STUDY],
            "Eggs": ["analyze", published_file("eggs")],
            "Faces": ["analyze", published_file("faces")],
            "Check of ratings": ["check", many_ratings(folder / "ratings.csv")],
            "Check of a matrix": ["check", large_matrix(folder / "matrix.npy"), "dataset.values=dissimilarity"],
            "Food": ["analyze", food_as_file(folder / "food.csv")],
        }
        publish("analyze", [measure(name, words, checkouts) for name, words in commands.items()])


if __name__ == "__main__":
    main()
