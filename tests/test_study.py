"""On a lab's own study the map is right, or the run says that it cannot be had. The benchmarks have the full trials."""

import json
import shutil
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import LOSSES, ROOT, SAMPLES, SMALL, qoe, refusal, rows, run, settings_of

import qoe_cli
from benchmarks import planted
from qoe_cli.data import design, tasks
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.spaces.base import principal_axes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"experiment": "study", "dim": 2, "bootstrap": 40, "split__ratio": 0}


def said(found):
    return " ".join(found.row["warnings"])


@pytest.mark.parametrize("task", ["odd_one_out", "most_central", "rank"])
def test_the_probabilities_of_all_answers_to_a_question_sum_to_one(task):
    if task == "rank":
        shown = np.array([(4, *order) for order in permutations(range(4)) if order[2] < order[3]])
        implied = tasks.choices(shown, np.full(12, 2), np.ones(12, bool))
    else:
        implied = getattr(tasks, task)(np.array([[0, 1, 2], [1, 0, 2], [2, 0, 1]]))
    data, z = tasks.judgments(list("abcde"), implied), np.random.default_rng(0).normal(size=(5, 2))
    near, far = (((z[data.pairs[:, end]] - z[data.pairs[:, end + 1]]) ** 2).sum(axis=1) for end in (0, 2))
    losses = Predictions(data, near, far).losses(LOSSES["choice"])
    assert np.exp(-np.bincount(data.answer, losses)).sum() == pytest.approx(1)


def test_choice_finds_the_true_order_the_lapse_and_calibrated_probabilities():
    data = "dataset.n_items=40 dataset.n_trials=3000 dataset.true_rank=2 dataset.noise=0.25 dataset.flip=0.1"
    found, dataset = run(f"{data} dim=2 loss=choice split.ratio=0"), settings_of(data).dataset.seeded(0)
    assert planted.order_error(found, dataset.points()) < 0.052 and 0.12 < found.row["lapse"] < 0.25
    fresh = settings_of(f"{data} dataset.n_trials=20000").dataset.seeded(0).load().pairs[:, [0, 1, 3]]
    probability = found.probabilities(fresh)
    assert np.maximum(probability, 1 - probability).mean() == pytest.approx((probability > 0.5).mean(), abs=0.03)
    np.testing.assert_allclose(probability + found.probabilities(fresh[:, [0, 2, 1]]), 1)


def test_choice_gives_a_bounded_space_a_larger_scale():
    assert json.loads(run(f"{SMALL} space=quatR loss=choice").row["fitted_loss"])["scale"] >= 2


def test_a_users_file_gets_plain_distances_and_a_typed_loss_that_bends_gets_a_warning():
    file = f"dataset=file dataset.path={SAMPLES}/plain_names.csv"
    assert "bend distances" in said(run(f"{file} loss=tste dim=2")) and "bend" not in said(run(f"{file} loss=tste"))
    straight = run(f"{file} dim=2 split.ratio=0")
    assert (straight.row["loss"], straight.loss.tail, straight.row["power"]) == ("choice", 0, 1)
    assert "bend" not in said(straight) and straight.row["train_error"] < 0.015


@pytest.mark.parametrize(
    ("rank", "keys"), [(2, {"experiment": "study", "dim_max": 5, "bootstrap": 0}), (2, {"loss": "soe", "dim": 2})]
)
@pytest.mark.exhaustive
def test_questions_about_neighbours_give_the_whole_map(rank, keys):
    points, answers = planted.neighbour_study(rank, seed=0)
    found = qoe_cli.fit(answers, split__ratio=0, **keys)
    assert found.row["dim"] == rank and planted.correlation(found, points) > 0.98


@pytest.mark.exhaustive
def test_scarce_data_gives_a_lower_bound_and_the_judgments_needed():
    scarce = "dataset.n_items=60 dataset.true_rank=5 dataset.noise=0.7 dataset.n_trials=1000"
    qoe(f"run {scarce} loss=logistic dim=auto split.ratio=0 repeats=3")
    assert (rows().dim <= 5).all() and rows().dim_high.isna().all() and (rows().judgments_needed >= 1500).all()
    assert "Euclidean, at least" in qoe(f"run {scarce} loss=logistic dim=auto split.ratio=0 resume=true").out
    qoe("plot dimension")


@pytest.mark.parametrize("copies", [2, 8])
def test_copied_coin_flips_have_no_structure(copies):
    coins = pd.concat([pd.read_csv(SAMPLES / "warn" / "coin_flips.csv")] * copies)
    searched, fixed = qoe_cli.fit(coins, dim="auto"), qoe_cli.fit(coins, loss="tste")
    assert searched.row["dim"] == 0 and "repeats itself" in said(searched)
    assert fixed.row["test_error"] < 0.45 and fixed.row["has_structure"] is False


def test_questions_that_everybody_answers_still_show_their_structure():
    rng = np.random.default_rng(0)
    questions = np.tile(planted.random_questions(15, 200, rng), (20, 1))
    found = qoe_cli.fit(planted.answered(rng.normal(size=(15, 2)), questions, 0.5, rng))
    assert found.row["has_structure"] and "repeats itself" not in said(found)


@pytest.mark.parametrize("dim", ["auto", 8])
@pytest.mark.exhaustive
def test_a_few_questions_with_many_votes_do_not_hide_the_structure(dim):
    _, answers = planted.plane_study(20, 1205, 0.1, seed=0)
    found = qoe_cli.fit(answers.assign(votes=[200] * 5 + [1] * 1200), dim=dim)
    assert found.row["has_structure"] and found.row["dim"] in (2, 8)


def test_a_question_is_the_same_whatever_its_answer():
    odd = tasks.judgments(list("abcd"), tasks.odd_one_out(np.array([[0, 1, 2], [2, 1, 0], [0, 1, 3]])))
    triplets = tasks.judgments(list("abc"), tasks.triplets(np.array([[0, 1, 2], [0, 2, 1], [1, 0, 2]])))
    assert list(design.question_numbers(odd)) == [0, 0, 0, 0, 1, 1]
    assert list(design.question_numbers(triplets)) == [0, 0, 1]


@pytest.mark.exhaustive
def test_intervals_cover_with_few_participants():
    studies = [planted.plane_study(20, 2100, 0.25, seed, people=3) for seed in range(4)]
    coverage = np.mean([planted.coverage(qoe_cli.fit(answers, **QUICK), points) for points, answers in studies])
    assert 0.8 < coverage < 0.98


@pytest.mark.parametrize("n_shown", [3, 4])
def test_analyze_gives_a_difference_scaling_file_its_scale(n_shown):
    truth, answers = planted.scaling_study(0.15, seed=0, n_shown=n_shown)
    answers.to_csv("answers.csv", index=False)
    done, found = qoe("analyze answers.csv"), qoe_cli.load()
    scale = found.scale()
    np.testing.assert_allclose(scale.scale, truth, atol=0.06)
    assert found.row["sigma_low"] < 0.15 < found.row["sigma_high"] and f"σ = {found.row['sigma']:.3f}" in done.out
    assert 0.03 < (scale.high - scale.low)[1:-1].mean() < 0.15 and "<h2>Scale</h2>" in Path("report.html").read_text()
    qoe("plot --to scale.svg"), qoe("export --to tables")
    assert "stimulus number" in Path("scale.svg").read_text() and len(pd.read_csv("tables/scale.csv")) == 11


def test_a_scale_takes_its_order_from_levels_and_says_what_is_wrong():
    truth, answers = planted.scaling_study(0.15, seed=0)
    names = list("kcafjbhdgie")
    named = answers.assign(**{column: np.array(names)[answers[column] - 1] for column in answers if column != "resp"})
    keys = {"experiment": "mlds", "bootstrap": 0, "split__ratio": 0}
    with pytest.raises(qoe_cli.InputError, match="needs the order of the items"):
        qoe_cli.fit(named, **keys)
    pd.DataFrame({"name": names, "level": np.arange(11) / 2}).to_csv("items.csv", index=False)
    found = qoe_cli.fit(named, dataset__item_file="items.csv", **keys)
    assert list(found.scale().index) == names and np.abs(found.scale().scale - truth).max() < 0.06
    pd.DataFrame({"name": names, "level": np.arange(11)}).to_csv("items.csv", index=False)
    assert qoe_cli.fit(named, dataset__item_file="items.csv", **keys).id != found.id

    assert "may be folded" in said(qoe_cli.fit(answers, dim=1, space="euclidean"))
    assert "only when reversed" in said(qoe_cli.fit(answers.assign(resp=1 - answers.resp), **keys))


@pytest.mark.real_data
def test_the_published_scale_of_scatterplots():
    found = run("dataset=scatterplots experiment=mlds split.ratio=0")
    published = np.array([0, -0.0454, 0.0439, -0.0863, 0.5682, 1.4234, 2.0695, 2.6661, 3.5527, 4.4297, 5.5739])
    np.testing.assert_allclose(found.scale().scale, published / published[-1], atol=0.005)
    assert found.row["sigma"] == pytest.approx(0.179, abs=0.0005)


def test_axes_keep_their_signs_where_the_items_are_symmetric():
    angles = np.linspace(0.7, 0.7 + 2 * np.pi, 12, endpoint=False)
    ring, rng = np.column_stack([2 * np.cos(angles), np.sin(angles)]), np.random.default_rng(0)
    copies = [(ring + rng.normal(scale=0.02, size=ring.shape)) * rng.choice([-1, 1], 2) for _ in range(20)]
    assert np.ptp([z @ principal_axes(z) for z in copies], axis=0).max() < 0.3


def test_a_runaway_fit_gets_a_word():
    assert "run off" in said(run("dataset=bird space=hyperbolic dim=2 regularizer=none split.validation=0"))


@pytest.mark.exhaustive
def test_analyze_maps_all_trials_and_quotes_a_held_out_error():
    shutil.copy(ROOT / "docs" / "example" / "answers.csv", ".")
    done, found = qoe("analyze answers.csv bootstrap=20 --to page.html"), qoe_cli.load()
    assert f"{found.row['test_error']:.1%} (chance 50%)" in done.out and Path("page.html").exists()
    same = "dataset=file dataset.path=answers.csv experiment=study bootstrap=0"
    np.testing.assert_array_equal(found.z, run(f"{same} split.ratio=0").z)
    assert found.row["test_error"] == run(same).row["test_error"]
    assert qoe(found.row["command"].removeprefix("qoe ")) and len(rows()) == 3
    assert "no comma lists" in refusal("analyze answers.csv dim=2,3")


def test_analyze_warns_of_reversed_answers_and_stores_the_warning():
    done = qoe("analyze", SAMPLES / "warn" / "near_far_swapped.csv", "bootstrap=0", "dim=2")
    assert "reversed reading fits far better" in done.err and "reversed reading" in Path("report.html").read_text()


@pytest.mark.parametrize("name", ["coin_flips.csv", "too_few.csv"])
def test_analyze_reports_no_map_where_there_is_none(name):
    assert "no structure was found" in qoe("analyze", SAMPLES / "warn" / name).out
    assert "<h2>Map" not in Path("report.html").read_text()


def test_one_observers_few_triads_are_enough_for_a_scale_and_coin_flips_are_not():
    _, answers = planted.scaling_study(0.15, seed=0, n_shown=3)
    answers, keys = answers[answers.S3 <= 8], {"experiment": "mlds", "bootstrap": 0}
    assert qoe_cli.fit(answers, **keys).row["has_structure"]
    coins = answers.assign(resp=np.random.default_rng(0).integers(2, size=len(answers)))
    assert "Found no structure" in said(qoe_cli.fit(coins, **keys))


def test_a_few_held_out_questions_cannot_deny_structure():
    coins = pd.read_csv(SAMPLES / "warn" / "coin_flips.csv").head(100)
    found = qoe_cli.fit(coins)
    assert found.row["has_structure"] is None and "too few distinct questions" in said(found)


def test_choice_finds_a_scale_at_which_hyperbolic_space_is_nearly_flat():
    points, answers = planted.plane_study(20, 1500, 0.1, seed=0)
    found = qoe_cli.fit(answers, space="hyperbolic", loss="choice", loss__tail=0, dim=2)
    assert planted.order_error(found, points) < 0.035
