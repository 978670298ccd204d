"""What release 0.1.0 (commit 28267dc) offered still works. stored/release-0.1.0.json holds what it gave."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, SAMPLES, SMALL, qoe, refusal, rows, run

import qoe_cli
from qoe_cli.moved import MOVED
from qoe_cli.results import store

RELEASED = json.loads((ROOT / "tests" / "stored" / "release-0.1.0.json").read_bytes())
IMPORTS = """
from qoe_cli import InputError, Run, __version__, fit, load
from qoe_cli import config, experiment, limits, options, settings, source, store
from qoe_cli.arrays import Array, namespace, root, signed_log1p, signed_root, softplus
from qoe_cli.config import expand, parse
from qoe_cli.experiment import Outcome, require_feasible, run
from qoe_cli.fitting.engines import PairTable, whole
from qoe_cli.fitting.optimizers import AdamOptions
from qoe_cli.keys import COMPONENTS, chosen, command
from qoe_cli.losses.base import Loss
from qoe_cli.metrics import predict
from qoe_cli.options import Auto, Count, Positive, choices, component
from qoe_cli.regularizers.schatten import Schatten
from qoe_cli.run import Run as StoredRun
from qoe_cli.schema import SCHEMA
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import AllPairs, Pairs
"""


@pytest.mark.parametrize("line", RELEASED["commands"])
def test_a_released_command_keeps_its_id_and_its_error(line):
    found, then = run("", *(word.replace("SAMPLES", str(SAMPLES)) for word in line.split())), RELEASED["commands"][line]
    assert found.id == then["run_id"]
    assert found.row["test_error"] == pytest.approx(then["test_error"], abs=0.02)


def test_a_released_call_keeps_its_id():
    frame = pd.read_csv(SAMPLES / "plain_names.csv")
    assert qoe_cli.fit(frame, dim=8, split__ratio=0.2).id == RELEASED["fit"]["frame"]
    assert qoe_cli.fit(frame.to_numpy(), layout="anchor_near_far", loss="soe").id == RELEASED["fit"]["array"]


def test_released_imports_work():
    names = {}
    exec(IMPORTS + "\n".join(f"import qoe_cli.{module}" for module in MOVED), names)
    assert names["StoredRun"] is qoe_cli.Run
    assert names["settings"].from_config(*names["expand"](names["parse"](["dim=3"]))).plan.dim == 3
    with pytest.raises(ImportError):
        exec("from qoe_cli.run import nothing")


def test_old_and_new_rows_share_a_folder():
    shutil.copytree(ROOT / "tests" / "stored" / "v1-sweep", "results")
    before = rows().set_index("run_id").finished_at
    qoe(f"run {SMALL} repeats=3 resume=true")
    after = rows().set_index("run_id")
    assert sorted(after.schema_version) == [1, 1, 2] and after.finished_at[before.index].equals(before)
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
