import io
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import qoe_cli
from qoe_cli.catalog.registry import choices, chosen, component
from qoe_cli.cli.main import main
from qoe_cli.config import compose, overrides, settings

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "samples"
# One small shape for most fits, so that they share a compilation.
SMALL = "dataset.n_items=20 dataset.n_trials=1500 dataset.true_rank=2"
MAIN_SPACES = ["euclidean", "hyperbolic", "quatQ", "quatR"]
DISTANCES = {"quatQ": ["chordal", "printed", "released", "flat"], "matrix": ["flat", "released"]}
DISTANCES["quatR"] = DISTANCES["quatQ"]
SPACES = {
    f"{name}-{distance}" if distance else name: component("space", name, **({"distance": distance} if distance else {}))
    for name in choices("space")
    for distance in DISTANCES.get(name, [None])
    # These have no formula over coordinates, and test_geometries.py tests them.
    if name not in ("auto", "tree", "clusters")
}
LOSSES = {name: component("loss", name).at(8) for name in choices("loss")}


class Done(NamedTuple):
    status: int
    out: str
    err: str


def qoe(line, *words, status=0):
    """A command in this process. `words` are passed on unsplit."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([*shlex.split(line), *map(str, words)])
    assert code == status, err.getvalue()
    return Done(code, out.getvalue(), err.getvalue())


def refusal(line, *words):
    done = qoe(line, *words, status=2)
    assert done.out == ""
    return done.err


def start(line, first=""):
    """A command in a process of its own, after the Python code `first`."""
    script = f"{first}\nimport qoe_cli.__main__"
    words = [sys.executable, "-c", script, *shlex.split(line)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def run(line, *words):
    qoe(f"run {line}", *words)
    return qoe_cli.load()


def settings_of(words):
    return settings.from_config(compose.expand(overrides.parse(words.split()))[0])


def rows(out="results"):
    return pd.read_parquet(f"{out}/runs")


def read(path, **options):
    return component("dataset", "file", path=str(path), **options).load()


def loaded(path, *words):
    """With keys as they are typed."""
    [job] = compose.expand(overrides.parse(["dataset=file", f"dataset.path={path}", *words]))
    return chosen(job, "dataset").load()


def named(data):
    """The comparisons as a sorted list of ((near pair), (far pair)) by name, one for each vote."""
    names = np.array(data.items, object)[data.one_vote_each().pairs].tolist()
    return sorted((tuple(sorted(row[:2])), tuple(sorted(row[2:]))) for row in names)


def triplets_as_named(triplets):
    return sorted((tuple(sorted([anchor, near])), tuple(sorted([anchor, far]))) for anchor, near, far in triplets)


def answer_round(source, points, target, noise=0.2):
    """Add the column `answer` to a file of qoe ask, as people would who see the items at these points."""
    frame, rng = pd.read_csv(source, dtype=str, keep_default_na=False), np.random.default_rng(0)

    def perceived(one, other):
        return np.linalg.norm(points[one.lstrip("'")] - points[other.lstrip("'")]) + noise * rng.normal()

    def answer(row):
        if "odd_one_out" in row:
            return [row.a, row.b, row.c][
                np.argmin([perceived(row.b, row.c), perceived(row.a, row.c), perceived(row.a, row.b)])
            ]
        if "d" in row:
            return 1 if perceived(row.a, row.b) < perceived(row.c, row.d) else 2
        options = sorted(row.filter(regex="^(left|right|shown)"), key=lambda option: perceived(row.anchor, option))
        return "|".join(options[: int(row.get("choose", 1))])

    frame.assign(answer=frame.apply(answer, axis=1)).to_csv(target, index=False)


def mostly_slow(cases, quick=1):
    """Cases that each compile programs of their own. All but the first `quick` are left to the exhaustive tests."""
    rows = [case if isinstance(case, tuple) else (case,) for case in cases]
    return [pytest.param(*row, marks=[pytest.mark.exhaustive] * (place >= quick)) for place, row in enumerate(rows)]
