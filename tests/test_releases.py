"""A released command still gives its result, and a folder may hold the runs of several releases."""

import json
import shutil

import pytest
from helpers import ROOT, SAMPLES, SMALL, mostly_slow, qoe, rows, run

from qoe_cli.results.schema import SCHEMA_VERSION

RELEASED = json.loads((ROOT / "tests" / "stored" / "release-0.1.0.json").read_bytes())


@pytest.mark.parametrize("line", mostly_slow(RELEASED["commands"], 3))
def test_a_released_command_keeps_its_error(line):
    # For a user's own data, the changelog says how to get the earlier default.
    words = [word.replace("SAMPLES", str(SAMPLES)) for word in line.split()] + ["loss=tste"] * ("dataset=file" in line)
    assert run("", *words).row["test_error"] == pytest.approx(RELEASED["commands"][line]["test_error"], abs=0.02)


def test_an_earlier_releases_runs_are_fitted_again_and_kept():
    shutil.copytree(ROOT / "tests" / "stored" / "v1-sweep", "results")
    before = rows().set_index("run_id").finished_at
    qoe(f"run {SMALL} repeats=2 resume=true")
    after = rows().set_index("run_id")
    assert sorted(after.schema_version) == [1, 1, SCHEMA_VERSION, SCHEMA_VERSION]
    assert after.finished_at[before.index].equals(before)
    assert "0.1.0" in qoe("table").out
