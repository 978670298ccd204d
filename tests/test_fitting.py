import itertools
import re
import sys

import numpy as np
import pytest
from helpers import LOSSES, SMALL, SPACES, mostly_slow, qoe, rows, run, settings_of, start
from scipy.spatial.distance import pdist

import qoe_cli
from qoe_cli.catalog.registry import choices
from qoe_cli.data import source
from qoe_cli.data.splits import split
from qoe_cli.fitting.runtime.devices import find_device
from qoe_cli.scoring.predictions import predict
from qoe_cli.support.errors import InputError
from qoe_cli.workflow.run import make_run

# The L2 beside l1 is meant for many trials. On so few, it would outweigh them in a bounded space.
LIGHT_L2 = "regularizer.l2=0.1"
SOLVERS = [
    "regularizer=l2",
    "optimizer=adam regularizer=none",
    "regularizer=lore",
    "regularizer=nuclear",
    "optimizer=adam",
    "regularizer=none",
]


def space_words(name):
    space, _, distance = name.partition("-")
    return f"space={space}" + f" space.distance={distance}" * bool(distance)


# The planted items have no order, which a scale needs, and no sparse axes.
UNORDERED = [name for name, space in SPACES.items() if not (space.needs_levels or space.is_similarity)]
WITH_RANK = [name for name in UNORDERED if SPACES[name].has_rank]
# Each loss in the plainest setting, and then each space under another loss and solver.
PAPERS_LOSSES = ["ckl", "gnmds1", "gnmds2", "logistic", "soe", "ste", "tste"]
CASES = [("euclidean", loss, SOLVERS[0]) for loss in LOSSES if loss not in PAPERS_LOSSES]
CASES += zip(WITH_RANK, itertools.cycle(PAPERS_LOSSES), itertools.cycle(SOLVERS))
CASES += itertools.product(sorted(set(UNORDERED) - set(WITH_RANK)), ["soe", "tste"], SOLVERS[:2])


@pytest.mark.parametrize(("space", "loss", "solver"), mostly_slow(CASES, 5))
def test_every_space_trains_and_reloads_to_its_stored_error(space, loss, solver):
    words = f"{SMALL} {space_words(space)} loss={loss} {solver}"
    stored, chosen = run(words), settings_of(words)
    assert stored.row["test_error"] < 0.2
    test = split(chosen.dataset.seeded(0).load(), chosen.split, 0).test
    assert predict(stored.space, stored.z, test).error() == stored.row["test_error"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("space", WITH_RANK)
def test_every_combination_trains(space):
    losses = ",".join(LOSSES)
    qoe(f"run {SMALL} {space_words(space)} loss={losses} regularizer={','.join(choices('regularizer'))} {LIGHT_L2}")
    qoe(f"run {SMALL} {space_words(space)} loss={losses} regularizer=none,l2 optimizer=adam")
    assert len(rows()) == (len(choices("regularizer")) + 2) * len(LOSSES)
    assert (rows().status == "ok").all()
    # Under Eq. 5 to the letter, quatQ's imaginary parts push like items apart, so it fits a plane badly.
    assert rows().test_error.max() < (0.45 if space == "quatQ-printed" else 0.3)


@pytest.mark.parametrize("regularizer", ["l2", "none"])
def test_a_planted_embedding_is_recovered(regularizer):
    found = run(f"{SMALL} dim=2 loss=logistic regularizer={regularizer}")
    truth = settings_of(SMALL).dataset.seeded(0).points()
    assert np.corrcoef(pdist(found.z), pdist(truth))[0, 1] > 0.99


@pytest.mark.parametrize("strength", ["auto", 0.1])
def test_a_scale_is_not_left_folded(strength):
    scale = "dataset.true_rank=1 dataset.noise=0.1 dim=1 loss=logistic"
    qoe(f"run {SMALL} {scale} regularizer.strength={strength} repeats=12")
    assert rows().test_error.max() < 0.08


def test_euclidean_result_is_centred_on_principal_axes_whatever_the_start():
    first, second = (run(f"{SMALL} dim=2 dataset.seed=0 seed={seed}").z for seed in (0, 1))
    np.testing.assert_allclose(first.mean(axis=0), 0, atol=1e-9)
    assert abs(first[:, 0] @ first[:, 1]) < 1e-6 and first[:, 0].std() > first[:, 1].std()
    assert min(np.corrcoef(first[:, axis], second[:, axis])[0, 1] for axis in (0, 1)) > 0.9


@pytest.mark.parametrize(
    "words", ["", "dim=auto dim_max=4", "restarts=2", "experiment=lore regularizer.strength=auto", "optimizer=adam"]
)
def test_test_data_chooses_nothing(words):
    chosen = settings_of(f"{SMALL} dataset.noise=0.3 {words}")
    data = chosen.dataset.seeded(0).load()
    is_test = np.isin(data.trial, split(data, chosen.split, 0).test.trial)
    reversed_test = data.take(np.arange(len(data)))
    reversed_test.pairs[is_test] = data.swapped().pairs[is_test]
    honest, turned = (make_run(chosen, source.checked(each)) for each in (data, reversed_test))
    np.testing.assert_array_equal(honest.z, turned.z)
    assert turned.row["test_error"] == pytest.approx(1 - honest.row["test_error"])


def test_early_stopping_keeps_the_best_step():
    found = run(f"{SMALL} dataset.noise=1 optimizer=adam regularizer=none optimizer.refit=false optimizer.patience=4")
    curve = found.tables["curves"]
    assert found.row["stop_reason"] == "early_stop"
    assert found.row["validation_error"] == pytest.approx(curve.validation_error.min(), abs=1e-6)
    assert curve.validation_error.iloc[-4:].min() > curve.validation_error.min()


def test_jobs_of_one_shape_share_a_compilation():
    run(SMALL)
    assert run(f"{SMALL} seed=5 loss.alpha=2 regularizer.strength=0.2").row["compile_seconds"] == 0


def test_a_repeat_is_the_run_with_the_next_seed():
    qoe(f"run {SMALL} repeats=3 out=together")
    single = run(f"{SMALL} seed=2")
    np.testing.assert_allclose(qoe_cli.load("together", single.id).z, single.z, atol=1e-5)


def test_a_diverged_fit_is_stored_as_failed_and_the_sweep_goes_on():
    done = qoe(f"run {SMALL} loss=ste regularizer=none optimizer=adam optimizer.learning_rate=1e30,0.05", status=1)
    stored = rows().set_index("status")
    assert "diverged" in stored.message["failed"] and np.isnan(stored.test_error["failed"])
    assert stored.test_error["ok"] < 0.2
    assert "diverged" in done.err and "nan" not in done.out


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
@pytest.mark.parametrize("words", ["", "regularizer=lore"])
@pytest.mark.exhaustive
def test_many_items_build_nothing_of_their_size_squared(words):
    # A table of 70,000 squared would take 20 GB, or 5 GB at a byte a cell.
    large = "dataset.n_items=70000 dataset.n_trials=450000 dataset.true_rank=1 dim=4 regularizer.strength=0.1"
    report_peak = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    process = start(f"run {large} {words}", report_peak)
    out, error = process.communicate()
    assert process.returncode == 0, error
    assert int(re.search(r"VmHWM:\s*(\d+) kB", out)[1]) < 1_000_000


def test_gpu_gives_the_cpus_result():
    try:
        find_device("gpu")
    except InputError:
        assert "finds no GPU" in qoe(f"run {SMALL} device=gpu", status=2).err
        pytest.skip("needs a GPU")
    for words in ("", "space=quatR", "experiment=lore", "optimizer=adam"):
        cpu, gpu = (run(f"{words} device={device}").row for device in ("cpu", "gpu"))
        assert gpu["device"] == "gpu"
        assert gpu["test_error"] == pytest.approx(cpu["test_error"], abs=0.01)
