"""qoe analyze as a whole command, from an empty cache: on the example and on three real studies."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import qoe_cli
from benchmarks.harness import empty_cache, job, publish, timed
from qoe_cli.support.paths import data_folder

EXAMPLE = Path("docs/example").resolve()
# Short commands are timed several times, and the median is given.
CALLS = {"The example": 5, "Eggs": 3, "Faces": 1, "Food": 1}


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


def measure(name: str, *words: object) -> dict[str, object]:
    costs = []
    for _ in range(CALLS[name]):
        with empty_cache(), tempfile.TemporaryDirectory() as out:
            costs.append(
                timed(sys.executable, "qoe_cli", "analyze", *words, f"out={out}", "--to", f"{out}/report.html")
            )
            row = qoe_cli.load(out).row
    seconds, megabytes = np.median(costs, axis=0)
    found = {key: row[key] for key in ("n_items", "n_judgments", "dim", "participants", "test_error")}
    return {"study": name, **found, "seconds": seconds, "megabytes": megabytes}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            measure("The example", EXAMPLE / "answers.csv", f"dataset.item_file={EXAMPLE / 'items.csv'}"),
            measure("Eggs", published_file("eggs")),
            measure("Faces", published_file("faces")),
            measure("Food", food_as_file(Path(folder, "food.csv"))),
        ]
    publish("analyze", rows)


if __name__ == "__main__":
    main()
