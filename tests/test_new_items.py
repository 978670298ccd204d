"""fixed_run: new items on a map that stays where it is."""

import numpy as np
import pandas as pd
import pytest
from helpers import answer_round, mostly_slow, qoe, refusal, run

import qoe_cli
from benchmarks import ask, kinds, planted
from qoe_cli.report import summary

NEW = ["20", "21", "22"]


@pytest.fixture(autouse=True)
def points():
    """old.csv has 20 items, and all.csv three more."""
    points, frame = planted.plane_study(23, 2400, 0.25, seed=0)
    frame.to_csv("all.csv", index=False)
    frame[(frame < 20).all(axis=1)].to_csv("old.csv", index=False)
    return points


@pytest.mark.parametrize(
    "words",
    mostly_slow(
        [
            "dim=2 loss=choice",
            "dim=2 space=hyperbolic",
            "dim=8 space=quatR",
            "experiment=lore",
            "experiment=spose dim=8",
            "dim=2 optimizer=adam",
        ]
    ),
)
def test_old_items_stay_exactly_and_new_ones_are_placed(words):
    old = run(f"dataset=file dataset.path=old.csv {words}")
    new = run(f"dataset=file dataset.path=all.csv fixed_run={old.id[:6]} restarts=2 bootstrap=3")
    assert new.items == [*old.items, *NEW] and np.array_equal(new.z[:20], old.z)
    assert new.row["test_error"] < old.row["test_error"] + 0.08 and new.config["fixed_run"] == old.id
    assert "without a new item" in " ".join(new.row["notices"])
    for line in ("report", "plot map", "export --to tables", "ask -n 20 --to next.csv"):
        qoe(line)


def test_new_items_land_near_their_true_places():
    assert np.median(ask.new_item_misses(seed=0, n_old=20, n_new=5)) < 0.1


@pytest.mark.exhaustive
def test_a_round_asks_about_unseen_items_first_and_analyze_places_them(points):
    old = run("dataset=file dataset.path=old.csv dim=2 loss=choice loss.tail=0")
    pd.DataFrame({"name": range(23)}).to_csv("items.csv", index=False)
    qoe("ask -n 1000 --items items.csv --out results --test 0 --to round.csv")
    shows_new = pd.read_csv("round.csv", dtype=str)[["anchor", "left", "right"]].isin(NEW).any(axis=1)
    assert shows_new[:300].all() and shows_new.is_monotonic_decreasing and not shows_new.all()

    answer_round("round.csv", {str(item): point for item, point in enumerate(points)}, "answers.csv")
    assert "in place, and placed 3 more" in qoe(f"analyze answers.csv fixed_run={old.id} bootstrap=5").out
    new = qoe_cli.load()
    assert np.array_equal(new.z[:20], old.z) and planted.correlation(new, points) > 0.99
    qoe("ask -n 10 --to later.csv")
    assert pd.read_csv("later.csv").asked_after[0] > pd.read_csv("round.csv").asked_after[0]
    assert f"--run {old.id}" in refusal("plan")


def test_refusals():
    old = run("dataset=file dataset.path=old.csv dim=2")
    placing = f"run dataset=file fixed_run={old.id} dataset.path"
    assert "none to place" in refusal(f"{placing}=old.csv")
    assert "needs dim=2" in refusal(f"{placing}=all.csv dim=3")
    assert "needs space=euclidean" in refusal(f"{placing}=all.csv space=hyperbolic")
    assert "is looked for in out=elsewhere" in refusal(f"{placing}=all.csv out=elsewhere")
    (pd.read_csv("all.csv") + 100).to_csv("other.csv", index=False)
    assert "name no item of run" in refusal(f"{placing}=other.csv")


def test_a_new_level_on_a_scale_has_an_interval_and_the_noise_has_none():
    truth, frame = planted.scaling_study(sigma=0.1, seed=0)
    old = qoe_cli.fit(frame[(frame.iloc[:, :4] != 6).all(axis=1)], out="results", experiment="mlds", bootstrap=0)
    new = qoe_cli.fit(frame, out="results", fixed_run=old.id, bootstrap=20)
    placed = new.scale().loc["6"]
    assert placed.low < placed.scale < placed.high and placed.scale == pytest.approx(truth[5], abs=0.04)
    assert new.row["sigma"] == pytest.approx(old.row["sigma"]) and new.row["sigma_low"] is None


@pytest.mark.parametrize(("height", "bootstrap"), [(0, 0), (0, 30), (1.5, 30)])
@pytest.mark.exhaustive
def test_intervals_carry_the_old_maps_uncertainty_and_a_further_axis_is_noticed(height, bootstrap):
    study = kinds.new_items(seed=50, height=height)
    old = qoe_cli.fit(study.old_answers, out="results", dim=2, split__ratio=0, bootstrap=bootstrap)
    new = qoe_cli.fit(study.answers, out="results", fixed_run=old.id, split__ratio=0, bootstrap=30)
    assert np.array_equal(new.z[:20], old.z) and new.row["fits_old_space"] == (not height)
    assert planted.coverage(new, study.truth) > 0.8 and (new.replicates[:, :20].std(axis=0) > 0).all()
    assert ("do not fit" in summary.headline(new)) == bool(height)


def test_the_share_of_guesses_is_that_of_the_new_answers():
    frame = pd.read_csv("old.csv")
    frame.iloc[::5] = frame.iloc[::5, [0, 2, 1]].to_numpy()
    old = qoe_cli.fit(frame, out="results", dim=2)
    assert old.row["lapse"] > 0.3 and run(f"dataset=file dataset.path=all.csv fixed_run={old.id}").row["lapse"] < 0.1


def test_new_answers_are_checked_against_the_old_map():
    frame = pd.read_csv("all.csv").map("item{}".format)
    is_new = frame.isin([f"item{each}" for each in NEW])
    placing = f"dataset=file fixed_run={qoe_cli.fit(frame[~is_new.any(axis=1)], out='results', dim=2).id} dataset.path"

    frame.rename(columns={"near": "far", "far": "near"}).to_csv("reversed.csv", index=False)
    assert "when they are reversed" in qoe(f"run {placing}=reversed.csv bootstrap=5").out
    assert "reversed reading" in qoe(f"check reversed.csv {placing.split()[1]}").err

    frame.replace("item3", "Item3").to_csv("case.csv", index=False)
    found = run(f"{placing}=case.csv")
    assert len(found.items) == 23 and "'Item3' as 'item3'" in " ".join(found.row["notices"])

    apart = planted.plane_study(5, 100, 0.25, 0)[1].map("new{}".format)
    pd.concat([frame, apart]).to_csv("apart.csv", index=False)
    assert "never compared with an item of run" in refusal(f"run {placing}=apart.csv")
