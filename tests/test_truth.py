"""Defaults give the truth, or say no more than the data shows. `make bench-truth` has the full trial."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, SMALL, mostly_slow, qoe, read, refusal, run, settings_of

import qoe_cli
from benchmarks import kinds, planted
from qoe_cli.catalog.registry import component
from qoe_cli.data import tasks
from qoe_cli.questions.forms import TRIPLET
from qoe_cli.regularizers.l1 import LinearL1
from qoe_cli.report import summary
from qoe_cli.scoring.ceiling import noise_ceiling
from qoe_cli.scoring.predictions import predict
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.workflow import simulation

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SEED = 50


def analysed(study, **keys):
    return qoe_cli.fit(study.answers, **{"experiment": "study", "split__ratio": 0, "bootstrap": 30} | keys)


def told(found):
    return " ".join([summary.headline(found), *summary.findings(found)])


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_the_noise_law_is_found_and_adds_no_dimension(power):
    study = kinds.noise_law(SEED, power)
    found = analysed(study)
    assert found.row["dim"] == 2 and found.row["power"] == pytest.approx(power, abs=0.25)
    assert planted.coverage(found, study.truth) > 0.75 and ("Errors grow with distance" in told(found)) == (power < 1)


@pytest.mark.parametrize("power", [0, 1e-4, 0.5, 2])
def test_a_power_gives_the_margin_of_its_formula(power):
    loss, (near, far) = component("loss", "choice", power=power).at(2), np.array([1.0, 3.0])
    expected = np.log(far / near) if power < 0.01 else (far**power - near**power) / power
    assert np.diff(loss.transform(np.array([near, far]) ** 2)) == pytest.approx(expected, rel=0.02)


def test_a_response_bias_is_fitted_and_reported_only_where_there_is_one():
    keys = {"experiment": "mlds", "split__ratio": 0, "bootstrap": 0}
    truth, answers = planted.scaling_study(0.18, SEED, repeats=10, bias=1 / 3)
    biased = qoe_cli.fit(answers, **keys)
    np.testing.assert_allclose(biased.scale().scale, truth, atol=0.04)
    assert biased.row["response_bias"][0] == pytest.approx(0.13, abs=0.04)
    assert "the first option or pair is judged the more alike" in told(biased)

    answers = planted.scaling_study(0.18, SEED, repeats=10)[1]
    fair, plain = qoe_cli.fit(answers, **keys), qoe_cli.fit(answers, bias="none", **keys)
    assert fair.row["response_bias"] is None
    np.testing.assert_allclose(fair.scale().scale, plain.scale().scale, atol=0.002)


@pytest.mark.exhaustive
def test_a_side_bias_does_not_bend_a_map_whose_sides_are_not_balanced():
    study = kinds.side_bias(SEED)
    found, ignored = analysed(study, dim=2), analysed(study, dim=2, bias="none", bootstrap=0)
    assert found.row["response_bias"][0] > 0.25 and planted.coverage(found, study.truth) > 0.75
    assert 1 - planted.correlation(found, study.truth) < (1 - planted.correlation(ignored, study.truth)) / 1.5


@pytest.mark.parametrize(
    ("text", "chosen", "rival"),
    [
        ("anchor,left,right,answer\nw,x,y,y", "y", "x"),
        ("a,b,c,odd\nx,y,z,y", "y", "zx"),
        ("a,b,c,central\nx,y,z,z", "z", "yx"),
    ],
)
def test_sides_say_where_the_chosen_option_and_each_rival_stood(text, chosen, rival):
    Path("a.csv").write_text(text)
    data = read("a.csv")
    places = dict(zip("xyz", np.eye(data.sides.shape[1] + 1, dtype=int)[:, 1:], strict=False))
    assert data.sides.tolist() == [(places[chosen] - places[each]).tolist() for each in rival]
    rival_column = 1 if data.task == "odd_one_out" else 3
    assert "".join(data.items[item] for item in data.pairs[:, rival_column]) == rival


@pytest.mark.parametrize("count", mostly_slow([3, 4]))
def test_tight_clusters_give_a_lower_bound_and_intervals_that_cover(count):
    study = kinds.clusters(SEED, count)
    found = analysed(study)
    assert found.row["dim_low"] <= 2 and "need at least" in told(found) and "tight clusters" in told(found)
    assert planted.coverage(found, study.truth) > 0.8


def test_a_dimension_comes_with_an_axis_that_would_have_been_found():
    plane = analysed(kinds.gaussian(SEED, (1, 1, 0)), bootstrap=0)
    spread = plane.row["weakest_axis"]
    assert plane.row["dim"] == 2 and 0.25 < spread < 0.55 and f"at least {spread:.2f} of the others" in told(plane)
    assert analysed(kinds.gaussian(SEED, (1, 1, 1.2 * spread)), bootstrap=0).row["dim"] == 3


@pytest.mark.exhaustive
def test_peoples_own_weights_add_no_dimension():
    study = kinds.own_weights(SEED)
    found, pooled = analysed(study, bootstrap=0), analysed(study, bootstrap=0, participants="pooled", loss__power=1)
    assert (found.row["dim"], found.row["participants"], found.row["power"]) == (3, "weights", 1)
    assert planted.correlation(found, study.truth) >= planted.correlation(pooled, study.truth)


def test_answers_without_contradiction_get_intervals_that_cover():
    truth, answers, _ = kinds.SCALES["Scale: 330 quadruplets, no contradictions"](SEED)
    scale = qoe_cli.fit(answers, experiment="mlds", split__ratio=0, bootstrap=30).scale()
    assert ((scale.low <= truth) & (truth <= scale.high)).mean() > 0.8 and (scale.high - scale.low).max() < 0.2


def test_a_search_for_the_dimension_goes_on_past_its_first_range(monkeypatch):
    monkeypatch.setattr("qoe_cli.selection.moves.dimension.FIRST_DIM", 2)
    found = run(f"{SMALL} dataset.true_rank=3 dataset.noise=0.1 dim=auto")
    assert found.row["dim"] == 3 and found.tables["dimensions"].dim.max() >= 4


def test_a_path_of_strengths_goes_on_past_either_end(monkeypatch):
    assert run(f"{SMALL} dataset.noise=1 loss=choice loss.scale=4 loss.tail=0").tables["curves"].strength.max() > 10
    monkeypatch.setattr(LinearL1, "path", (0.08, 0.16))
    assert qoe_cli.fit(planted.sparse_study(30, 4, 6000, SEED)[1], experiment="spose", dim=8).row["strength"] < 0.08


def test_a_few_validation_trials_do_not_choose_a_collapsed_map():
    qoe("run dataset.n_items=12 dataset.n_trials=168 dataset.true_rank=2 dataset.noise=0.25 repeats=12")
    assert pd.read_parquet("results/runs").test_error.max() < 0.3


def test_qoe_run_gives_a_difference_scaling_file_its_scale():
    truth, answers = planted.scaling_study(0.15, SEED)
    answers.to_csv("a.csv", index=False)
    for found in (run("dataset=file dataset.path=a.csv"), qoe_cli.fit(answers, dim=1)):
        np.testing.assert_allclose(found.scale().scale, truth, atol=0.08)


def test_a_presets_options_do_not_stand_in_the_way_of_another_loss():
    assert settings_of("experiment=study loss=logistic").config["loss"] == "logistic"
    assert "is for plain distances" in refusal("run loss=choice loss.tail=0.5 loss.power=0")


def test_the_ceiling_is_of_whole_answers_and_its_range_holds_the_truth():
    """Each question has a commonest answer that is given 60% of the time, so the ceiling is an error of 40%."""
    holds = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        shown = np.arange(45).reshape(15, 3).repeat(4, axis=0)
        rows = tasks.chosen_first(shown, rng.choice(3, 60, p=[0.6, 0.25, 0.15]))
        data = tasks.judgments(list(map(str, range(45))), tasks.odd_one_out(rows))
        found = noise_ceiling(predict(Euclidean(), np.tile([9.0, 0, 1], 15)[:, None], data))
        assert found["repeated_choice_error"] == pytest.approx((rows[:, 0] % 3 > 0).mean())
        holds.append(found["ceiling_low"] <= 0.4 <= found["ceiling_high"])
    assert np.mean(holds) >= 0.9 and found["n_repeated_answers"] == 60


def test_the_ceilings_bounds_meet_where_questions_are_asked_often():
    rng = np.random.default_rng(0)
    rows = tasks.chosen_first(np.arange(90).reshape(30, 3).repeat(300, axis=0), rng.choice(3, 9000, p=[0.6, 0.3, 0.1]))
    data = tasks.judgments(list(map(str, range(90))), tasks.odd_one_out(rows))
    found = noise_ceiling(predict(Euclidean(), rng.normal(size=(90, 2)), data))
    assert 0.38 < found["ceiling_low"] < 0.4 < found["ceiling_high"] < 0.42


@pytest.mark.real_data
def test_the_ceiling_of_things_is_printed_with_the_whole_answers():
    lines = qoe("run dataset=things split.by=given regularizer.strength=1").out.splitlines()
    row, first = qoe_cli.load().row, next(number for number, line in enumerate(lines) if "of whole answers" in line)
    assert row["ceiling_low"] < 0.328 < row["ceiling_high"] < row["ceiling_low"] + 0.06
    assert "noise ceiling" in lines[first + 1] and "of comparisons" in lines[first]


def test_an_item_in_no_training_judgment_has_no_place():
    frame = kinds.plane(SEED, count=600).answers.astype(str).assign(split="train")
    pd.concat([frame, frame.head(20).assign(anchor="unseen", split="test")]).to_csv("a.csv", index=False)
    found = run("dataset=file dataset.path=a.csv split.by=given dim=2 bootstrap=3")
    assert "no training judgment" in refusal("neighbors unseen") and "unseen" not in qoe("neighbors 3 -k 20").out
    assert found.coordinates().loc["unseen"].isna().all() and found.distances()["unseen"].isna().all()
    assert len(found.intervals()) == 190
    qoe("plot map --to map.svg"), qoe("plot tsne"), qoe("report --to page.html"), qoe("export --to tables")
    assert "unseen" not in Path("map.svg").read_text() and '"unseen"]' not in Path("page.html").read_text()


def test_labels_are_scored_by_the_mean_over_classes():
    assert f"Label AUC   {run('dataset=bird dataset.n_trials=500').row['mean_label_auc']:.3f}" in (
        qoe("run dataset=bird dataset.n_trials=500 resume=true").out
    )


@pytest.mark.exhaustive
def test_four_items_have_too_few_questions_for_a_dimension():
    kinds.plane(SEED, n_items=4, count=600, noise=0.1).answers.to_csv("a.csv", index=False)
    done = qoe("analyze a.csv bootstrap=0")
    assert "too few distinct questions to choose" in done.out and "chance" not in done.err
    assert qoe_cli.load().row["test_error"] < 0.1


@pytest.mark.parametrize("n_bridges", [1, 4, 40])
def test_two_sets_need_more_than_a_few_judgments_between_them(n_bridges):
    sets = [kinds.plane(seed, n_items=8, count=300).answers + 8 * seed for seed in range(2)]
    bridges = sets[0].head(n_bridges).assign(far=sets[1].far)
    pd.concat([*sets, bridges]).to_csv("a.csv", index=False)
    done = qoe("check a.csv --no-fit", status=2 * (n_bridges < 5))
    assert (f"joined by only {n_bridges} judgment" in done.err) == (n_bridges < 5)


@pytest.mark.exhaustive
def test_answers_that_are_all_on_one_side_name_that_cause_unless_the_rows_were_sorted():
    rows = kinds.plane(SEED, n_items=12, count=600).answers.to_numpy()
    for name, questions in {
        "sorted": rows,
        "stuck": planted.random_questions(12, 600, np.random.default_rng(0)),
    }.items():
        pd.DataFrame(questions, columns=TRIPLET.headings).eval("answer = left").to_csv(f"{name}.csv", index=False)
    stuck = qoe("analyze stuck.csv bootstrap=0")
    assert "was chosen whatever it showed" in stuck.out and "would be needed" not in stuck.out
    assert "Euclidean, 2 dimensions" in qoe("analyze sorted.csv bootstrap=0").out


def test_reversed_answers_get_no_map():
    done = qoe("analyze", ROOT / "tests" / "samples" / "warn" / "near_far_swapped.csv", "dim=2")
    assert "fit far better when they are reversed" in done.out and "<h2>Map" not in Path("report.html").read_text()
    assert "reversed" in refusal("plot map") and "replicates" not in qoe_cli.load().tables


def test_the_people_of_a_plan_guess_and_differ():
    def contradicted(**people):
        world = simulation.planted(TRIPLET, 30, 3, 0, SEED, **people)
        return predict(world.space, world.z, world.random_study(20_000, np.random.default_rng(0))).error()

    assert contradicted() == 0 and contradicted(guesses=0.2) == pytest.approx(0.1, abs=0.01)
    assert 0.03 < contradicted(differences=0.2) < 0.1


def test_axes_that_hide_a_noise_law_are_not_counted():
    assert analysed(kinds.noise_law(1007, 0), bootstrap=0, seed=1007).row["dim"] == 2


def test_a_power_does_not_stand_in_for_the_second_axis_of_clusters():
    row = analysed(kinds.clusters(59, 3), bootstrap=0).row
    assert (row["dim"], row["power"]) == (2, 1)


def test_close_calls_do_not_deny_a_map_its_structure():
    points, answers, _ = kinds.plane(SEED, count=20_000)
    near, far = (np.linalg.norm(points[answers.anchor] - points[answers[end]], axis=1) for end in ("near", "far"))
    chosen = answers[300:][abs(near - far)[300:] < 0.03].assign(asked_after=300)
    assert qoe_cli.fit(pd.concat([answers[:300].assign(asked_after=0), chosen]), dim=2, split__ratio=0).row[
        "has_structure"
    ]
