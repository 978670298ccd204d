"""A command keeps its run_id, so stored sweeps resume. stored/release-0.1.0.json has the ids of format 1."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, SAMPLES, SMALL, qoe, refusal, rows, run

import qoe_cli
from qoe_cli.results import store
from qoe_cli.results.schema import SCHEMA_VERSION

RELEASED = json.loads((ROOT / "tests" / "stored" / "release-0.1.0.json").read_bytes())


@pytest.mark.parametrize("line", RELEASED["commands"])
def test_a_released_command_keeps_its_id_and_its_error(line):
    # For a user's own data, the changelog says how to get the earlier default.
    words = [word.replace("SAMPLES", str(SAMPLES)) for word in line.split()] + ["loss=tste"] * ("dataset=file" in line)
    found, then = run("", *words), RELEASED["commands"][line]
    assert found.id == then["run_id"]
    assert found.row["test_error"] == pytest.approx(then["test_error"], abs=0.02)


def test_a_released_call_keeps_its_id():
    frame = pd.read_csv(SAMPLES / "plain_names.csv")
    assert qoe_cli.fit(frame, loss="tste", dim=8, split__ratio=0.2).id == RELEASED["fit"]["frame"]
    assert qoe_cli.fit(frame.to_numpy(), layout="anchor_near_far", loss="soe").id == RELEASED["fit"]["array"]


def test_old_and_new_rows_share_a_folder():
    shutil.copytree(ROOT / "tests" / "stored" / "v1-sweep", "results")
    before = rows().set_index("run_id").finished_at
    qoe(f"run {SMALL} repeats=3 resume=true")
    after = rows().set_index("run_id")
    assert sorted(after.schema_version) == [1, 1, SCHEMA_VERSION] and after.finished_at[before.index].equals(before)
    [cell] = pd.read_csv(io.StringIO(qoe("table --rows space --format csv").out)).itertuples()
    assert cell.runs == 3 and cell.mean == pytest.approx(after.test_error.mean())


def test_a_dimension_found_by_the_old_search_is_not_averaged_with_new_ones():
    shutil.copytree(ROOT / "tests" / "stored" / "v1", "results")
    old = qoe_cli.load(run="97f1f8")
    config = json.dumps(old.config | {"seed": 1})
    store.save(
        qoe_cli.Run(old.row | {"run_id": "new", "config": config, "qoe_version": qoe_cli.__version__}, {}),
        Path("results"),
    )
    assert "also differ in outdated" in refusal("table --rows space --where dim=auto")
