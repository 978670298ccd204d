"""Sparse non-negative axes. `make bench-sparse` has the trial at the size of THINGS."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, qoe, run

import qoe_cli
from benchmarks import planted
from qoe_cli.results.axes import reproducibility

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
AXES, ANSWERS = planted.sparse_study(80, 5, 30_000, seed=0)


@pytest.mark.exhaustive
def test_planted_axes_are_found_counted_and_used():
    found = qoe_cli.fit(ANSWERS, experiment="spose", dim=16, restarts=2, bootstrap=2, out="results")
    z, axes = found.z, found.tables["axes"]
    assert found.row["rank"] == z.shape[1] <= 6 and reproducibility(AXES, z).min() > 0.9
    assert z.min() == 0 and (np.diff(z.sum(axis=0)) <= 0).all() and axes.reproducibility[:5].min() > 0.9
    assert axes.top_items[0].startswith(f"{z[:, 0].argmax()},")

    np.testing.assert_allclose(found.similarities(), z @ z.T, atol=1e-9)
    others = np.delete(z @ z[3], 3)
    np.testing.assert_allclose(found.neighbors("3", 4), np.sort(others)[::-1][:4])
    for line in ("export --to tables", "report", "plot", "plot tsne"):
        qoe(line)
    assert "Most similar to 3" in qoe("neighbors 3").err and "top items of each axis" in Path("report.html").read_text()
    assert len(pd.read_csv("tables/similarities.csv")) == 80 and len(pd.read_csv("tables/axes.csv")) == z.shape[1]


def test_a_strength_that_kills_every_axis_says_so():
    found = qoe_cli.fit(ANSWERS, experiment="spose", dim=16, regularizer__strength=5, out="results")
    assert found.row["rank"] == 0 and "left no structure" in " ".join(found.row["warnings"])
    qoe("report")


def test_l1_makes_exact_zeros_in_a_euclidean_space_too():
    found = run(f"{SMALL} regularizer=l1 regularizer.strength=0.03")
    assert found.row["optimizer"] == "proximal" and (found.z == 0).mean() > 0.3 and found.row["test_error"] < 0.15


@pytest.mark.real_data
def test_things():
    assert run("dataset=things experiment=spose split.ratio=0.1").row["choice_error"] < 0.435
