import numpy as np
import pytest
from helpers import MAIN_SPACES, SAMPLES, SMALL, mostly_slow, qoe, rows, run

import qoe_cli
from qoe_cli.catalog.registry import component

PLANTED = "dataset.n_items=50 dataset.n_trials=5880 dataset.noise=0.1"
COINS = f"{SMALL} dataset.flip=0.5"


@pytest.mark.parametrize("space", mostly_slow(MAIN_SPACES))
def test_lore_recovers_rank_2_planted_in_the_space_itself(space):
    rng, geometry = np.random.default_rng(0), component("space", space)
    z = rng.normal(scale=0.5, size=(40, 2)) @ np.linalg.qr(rng.normal(size=(geometry.width(16), 2)))[0].T
    triplets = np.array([rng.choice(40, 3, replace=False) for _ in range(4000)])
    first, second = (geometry.between(z, triplets[:, 0], triplets[:, option]) for option in (1, 2))
    triplets = np.where((first < second)[:, None], triplets, triplets[:, [0, 2, 1]])
    found = qoe_cli.fit(triplets, layout="anchor_near_far", experiment="lore", space=space)
    assert found.row["rank"] == np.linalg.matrix_rank(found.z) == 2
    assert found.row["test_error"] < 0.1


@pytest.mark.parametrize("space", ["quatQ", "quatR"])
@pytest.mark.exhaustive
def test_lore_does_not_collapse_quaternions_before_they_unfold(space):
    qoe(f"run {SMALL} space={space} regularizer=lore repeats=4")
    assert rows()["rank"].min() >= 2 and rows().test_error.max() < 0.2


def test_lore_leaves_exact_zeros_and_a_path_chooses_a_strength():
    found = run(f"{PLANTED} dataset.true_rank=3 experiment=lore regularizer.strength=auto")
    assert found.row["rank"] == 3 and not found.z[:, 3:].any()
    assert found.tables["curves"].strength.nunique() > 3


def test_the_papers_plain_steps_can_be_chosen():
    found = run(f"{PLANTED} dataset.true_rank=2 experiment=lore regularizer.solver=plain")
    assert 500 < found.row["steps"] <= 1000 and found.row["test_error"] < 0.1


@pytest.mark.parametrize("rank", mostly_slow([3, 1, 5]))
def test_auto_finds_the_planted_rank_and_stores_its_evidence(rank):
    found = run(f"{PLANTED} dataset.true_rank={rank} dim=auto")
    row, curve = found.row, found.tables["dimensions"]
    assert row["dim"] == rank == found.z.shape[1] and row["dim_auto"] and not row["warnings"]
    assert row["dim_low"] <= rank <= row["dim_high"]
    assert {0, rank, rank + 1} <= set(curve.dim) and (curve.loss_se[1:] > 0).all() and curve.error[0] == 0.5


@pytest.mark.exhaustive
def test_flipped_answers_add_no_dimension():
    qoe(f"run {PLANTED} dataset.true_rank=1 dataset.noise=0 dataset.flip=0.1 dim=auto split.ratio=0 seed=103,104")
    assert list(rows().dim) == [1, 1]


@pytest.mark.exhaustive
def test_auto_says_when_the_range_is_too_short():
    assert "may be higher. Try dim_max=8" in qoe(f"run {PLANTED} dataset.true_rank=8 dim=auto dim_max=4").err


@pytest.mark.exhaustive
def test_quaternions_step_by_four():
    assert list(run(f"{SMALL} space=quatR dim=auto dim_max=9").tables["dimensions"].dim) == [0, 4, 8]


def test_coin_flips_have_no_dimension():
    done = qoe(f"run {COINS} dim=auto repeats=4")
    assert "no structure" in done.err
    assert (rows()[["dim", "rank", "test_error"]] == [0, 0, 0.5]).all(axis=None)
    qoe("report"), qoe("export --to tables"), qoe("plot dimension")
    assert "rank 0" in qoe("neighbors 3", status=2).err


@pytest.mark.parametrize("ratio", [0, 0.3])
def test_lore_on_coin_flips_says_that_its_rank_means_nothing(ratio):
    assert "rank means nothing" in qoe(f"run {COINS} experiment=lore split.ratio={ratio}").err


def test_too_few_judgments_get_no_dimension():
    found = run("dataset=file dim=auto", f"dataset.path={SAMPLES}/warn/too_few.csv")
    assert found.row["dim"] == 0 and "too few" in found.row["warnings"][-1]


@pytest.mark.model
def test_semantic_perception_comes_from_the_real_model(tmp_path):
    assert run("dataset=semantic dataset.true_rank=3 dim=auto").row["dim"] == 3
    (tmp_path / "words.txt").write_text("cat\nkitten\ncar\ntruck\npiano\nviolin\n")
    found = run("dataset=semantic dataset.words=words.txt dataset.true_rank=3 dataset.n_trials=500 dim=3")
    assert [found.neighbors(word, 1).index[0] for word in ("cat", "car", "piano")] == ["kitten", "truck", "violin"]
