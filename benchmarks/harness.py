"""What the benchmarks share: timed processes, cblearn on qoe's own splits, and where results go."""

import compileall
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from qoe_cli.config import compose, overrides, settings
from qoe_cli.data import source
from qoe_cli.data.splits import Split, split
from qoe_cli.fitting.runtime.devices import share_the_machine
from qoe_cli.fitting.runtime.parallel import usable_cores
from qoe_cli.report.formats import markdown
from qoe_cli.results import store
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.predictions import Predictions, predict
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.support.paths import PACKAGE, data_folder
from qoe_cli.workflow.run import make_run
from qoe_cli.workflow.sweep import check, run_all

share_the_machine()  # As the command does.
# pip does this for an installed package, such as cblearn.
compileall.compile_dir(PACKAGE, quiet=1)

RESULTS = Path("results/benchmarks")
# It runs the command, and then reports its own peak memory. What the system reports of a child process
# includes the size of the parent that started it.
WITH_PEAK = """import runpy, sys
del sys.argv[0]
try:
    runpy.run_module(sys.argv[0], run_name="__main__")
finally:
    print(*[line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")], file=sys.stderr)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Rival(NamedTuple):
    z: np.ndarray
    test: Predictions
    fit_seconds: float
    cost: Cost


def jobs(words: str) -> list[settings.Settings]:
    return [settings.from_config(each) for each in compose.expand(overrides.parse(words.split()))]


def job(words: str) -> settings.Settings:
    [one] = jobs(words)
    return one


def read(chosen: settings.Settings) -> source.Source:
    return chosen.read()


def parts(chosen: settings.Settings) -> Split:
    return split(read(chosen).data, chosen.split, chosen.plan.seed)


def fitted(words: str) -> StoredRun:
    """One run, in this process."""
    chosen = job(words)
    return make_run(chosen, read(chosen))


def sweep(words: str) -> pd.DataFrame:
    """The rows of a sweep in this process, in the order of its keys."""
    with tempfile.TemporaryDirectory() as out:
        source.forget()
        planned = jobs(f"{words} out={out}")
        return pd.DataFrame(run_all(planned, check(planned, warn=lambda warning: None)))


def timed(python: str, module: str, *arguments: object, limit: float | None = None) -> Cost:
    started = time.perf_counter()
    done = subprocess.run(
        [python, "-c", WITH_PEAK, module, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=limit,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(time.perf_counter() - started, int(done.stderr.split()[-1]) / 1000)


def timed_run(words: str, out: str) -> Cost:
    return timed(sys.executable, "qoe_cli", "run", *words.split(), f"out={out}")


def command(words: str) -> tuple[dict[str, Any], Cost]:
    """One `qoe run` in a process of its own, and its last row."""
    with tempfile.TemporaryDirectory() as out:
        cost = timed_run(words, out)
        return store.read_rows(Path(out))[-1], cost


def cblearn(method: str, dim: int, chosen: settings.Settings, limit: float | None = None) -> Rival:
    """cblearn on the training share of a qoe run, a row a vote, scored by qoe's metrics on the same test data."""
    sides = parts(chosen)
    triplets = sides.training.data.one_vote_each().pairs[:, [0, 1, 3]]
    # cblearn counts items up to the highest id that it sees, so those that it never sees stay at the origin.
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "triplets.npy"), Path(folder, "result.npz")
        np.save(given, triplets)
        python = os.environ.get("CBLEARN_PYTHON", ".venv-cblearn/bin/python")
        cost = timed(python, "benchmarks.cblearn_fit", method, dim, chosen.plan.seed, given, result, limit=limit)
        with np.load(result) as arrays:
            z, seconds = arrays["z"].astype(float), float(arrays["seconds"])
    z = np.pad(z, [(0, sides.test.n_items - len(z)), (0, 0)])
    return Rival(z, predict(Euclidean(), z, sides.test), seconds, cost)


@contextmanager
def empty_cache() -> Iterator[None]:
    """For commands whose first call must compile. The data stays where it is."""
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, QOE_DATA=str(data_folder()), QOE_CACHE=cache):
        yield


def publish(name: str, rows: Sequence[dict[str, Any]] | pd.DataFrame, *notes: str) -> None:
    frame = pd.DataFrame(rows)
    RESULTS.mkdir(parents=True, exist_ok=True)
    frame.assign(hardware=hardware()).to_parquet(RESULTS / f"{name}.parquet")
    cells = frame.map(lambda value: f"{value:.4g}" if isinstance(value, float) else str(value))
    text = "\n".join([markdown([list(frame.columns), *cells.to_numpy().tolist()]), *notes, hardware(), ""])
    (RESULTS / f"{name}.md").write_text(text, encoding="utf-8")
    print(text, flush=True)


def hardware() -> str:
    import jax

    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    return f"{usable_cores()} cores of {cpu}, Python {platform.python_version()}, JAX {jax.__version__}"
