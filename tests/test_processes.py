"""Nothing is lost: real processes that are killed, interrupted, run together or out of space."""

import signal
import time
from pathlib import Path

import pandas as pd
import pytest
from helpers import SMALL, qoe, rows, start

import qoe_cli
from qoe_cli.results import store

SWEEP = f"run {SMALL} dataset.noise=0,0.2 repeats=2"


def wait_for_rows(process, count):
    deadline = time.monotonic() + 300
    while len(list(Path("results/runs").glob("[!.]*"))) < count:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


def essentials(out):
    return rows(out).set_index("run_id").sort_index()[["status", "seed", "test_error", "auc", "rank", "strength"]]


def test_a_killed_sweep_leaves_whole_runs_and_resumes():
    with start(f"run {SMALL} repeats=5000") as process:
        wait_for_rows(process, 4)
        process.kill()
    before = rows().set_index("run_id")
    assert all(len(qoe_cli.load(run=run_id).tables["items"]) == 20 for run_id in before.index)
    count = before.seed.max() + 3
    qoe(f"run {SMALL} repeats={count} resume=true")
    after = rows().set_index("run_id")
    assert len(after) == count and after.finished_at[before.index].equals(before.finished_at)


@pytest.mark.parametrize("change", [{"status": "failed"}, {"qoe_version": "0.0.1"}])
def test_resume_refits_what_failed_or_came_from_another_version(change):
    qoe(f"run {SMALL} repeats=2")
    stale = qoe_cli.load()
    store.save(qoe_cli.Run(stale.row | change, {}), Path("results"))
    before = rows().set_index("run_id").finished_at
    qoe(f"run {SMALL} repeats=2 resume=true")
    assert list(before.index[rows().set_index("run_id").finished_at != before]) == [stale.id]


def test_ctrl_c_says_how_to_resume():
    # A test that runs in the background would pass on its deafness to Ctrl-C.
    listening = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with start(f"run {SMALL} repeats=50000", listening) as process:
        wait_for_rows(process, 2)
        process.send_signal(signal.SIGINT)
        _, error = process.communicate(timeout=120)
    assert process.returncode == 130 and "resume=true" in error and "Traceback" not in error
    assert (rows().status == "ok").all()


def test_two_sweeps_share_one_folder():
    processes = [start(f"run {SMALL} seed={seed} repeats=6") for seed in (0, 3)]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    assert sorted(rows().seed) == list(range(9))


def test_no_room_to_write_gets_a_message_and_leaves_no_half_file():
    qoe(f"run {SMALL}")
    before = sorted(Path("results").rglob("*.*"))
    # A cap on file size makes a write fail part-way, as a full disk does.
    cap = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))"
    process = start(f"run {SMALL} seed=1 bootstrap=200", f"import os; os.environ['QOE_CACHE'] = 'cache'; {cap}")
    _, error = process.communicate()
    assert process.returncode == 2 and "Could not store a run in results" in error and "Traceback" not in error
    assert sorted(Path("results").rglob("*.*")) == before


@pytest.mark.parametrize("launcher", ["joblib hydra.launcher.n_jobs=2", "submitit_local"])
def test_launchers_give_the_rows_of_a_plain_sweep(launcher):
    qoe(f"{SWEEP} out=plain")
    process = start(f"{SWEEP} -m hydra/launcher={launcher} 'out=far away, é'")
    out, error = process.communicate()
    assert process.returncode == 0 and "±" in out, error
    pd.testing.assert_frame_equal(essentials("far away, é"), essentials("plain"), atol=1e-3)
