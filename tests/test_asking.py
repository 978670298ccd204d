"""qoe ask and qoe plan: balanced rounds, chosen rounds, and the forecast."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, answer_round, mostly_slow, qoe, read, refusal, run

import qoe_cli
from benchmarks import ask, planted
from qoe_cli.catalog.registry import component
from qoe_cli.data.splits import SplitOptions, split
from qoe_cli.questions import balanced, forms, uncertainty
from qoe_cli.questions.informative import Candidates, most_informative
from qoe_cli.questions.rounds import model_of
from qoe_cli.workflow import simulation

NAMES = ["=1+1", "豆腐", "a, b", *(f"item {number}" for number in range(17))]
POINTS = dict(zip(NAMES, np.random.default_rng(0).normal(size=(20, 2)), strict=True))
FIT = "dataset=file loss=choice loss.tail=0 dim=2"
TASKS = {
    "triplet": "triplet",
    "odd-one-out": "odd_one_out",
    "choose-2-of-5": "choose_k",
    "mlds-triads": "triplet",
    "mlds-quadruplets": "quadruplet",
}


@pytest.fixture(autouse=True)
def items():
    pd.DataFrame({"name": NAMES, "level": range(20)}).to_csv("items.csv", index=False)


def asked(words, to="round.csv"):
    qoe(f"ask {words} --to {to}")
    return pd.read_csv(to, dtype=str, keep_default_na=False)


def questions(frame):
    return [(row.anchor, frozenset([row.left, row.right])) for row in frame.itertuples()]


def test_a_first_round_is_balanced_and_seeded():
    words = "--items items.csv -n 1000 --participants 7 --catch 0.05 --repeat 0.1"
    frame = asked(words)
    assert list(frame.columns[:5]) == ["participant", "anchor", "left", "right", "catch"] and len(frame) == 1000
    assert np.ptp(frame.participant.value_counts()) == 1 and frame.participant.nunique() == 7
    catch, real = frame[frame.catch == "true"], frame[frame.catch == "false"]
    assert len(catch) == 50 and ((catch.anchor == catch.left) ^ (catch.anchor == catch.right)).all()
    assert 20 <= (catch.anchor == catch.left).sum() <= 30
    assert Counter(Counter(questions(real)).values()) == {1: 750, 2: 100}
    assert np.ptp(real[["anchor", "left", "right"]].stack().value_counts()) <= 3
    assert (real.left.value_counts() - real.right.value_counts()).abs().max() <= 4
    assert frame.equals(asked(words)) and not frame.equals(asked(f"{words} --seed 1"))
    assert frame.equals(pd.read_csv("round.csv.bak", dtype=str, keep_default_na=False))


@pytest.mark.parametrize("task", TASKS)
def test_any_design_shows_items_evenly_and_repeats_nothing_needlessly(task):
    form, rng = forms.named(task), np.random.default_rng(0)
    for n_items, count in rng.integers([form.size, 1], [25, 400], size=(25, 2)).tolist():
        rows = balanced.balanced(form, n_items, count, rng)
        assert rows.shape == (count, form.size) and all(len(set(row)) == form.size for row in rows)
        assert len(np.unique(rows, axis=0)) >= 0.98 * min(count, form.count(n_items))
        assert np.ptp(np.bincount(rows.ravel(), minlength=n_items)) <= 2


@pytest.mark.parametrize(("task", "read_as"), mostly_slow(TASKS.items(), 2))
def test_an_answered_round_is_read_with_no_option_and_gives_the_next(task, read_as):
    points = {name: np.array([level**0.5]) for level, name in enumerate(NAMES)} if "mlds" in task else POINTS
    first = asked(f"--items items.csv -n 600 --task {task} --participants ann,bo --catch 0.05")
    answer_round("round.csv", points, "answers.csv", noise=0.05)
    data = read("answers.csv")
    assert (data.task, data.n_trials, sorted(data.items)) == (read_as, 570, sorted(NAMES))
    model = "dataset=file experiment=mlds bootstrap=0" if "mlds" in task else FIT
    found = run(f"{model} dataset.path=answers.csv dataset.item_file=items.csv")
    assert found.row["test_error"] < 0.15 and found.tables["participants"].catch_accuracy.min() > 0.8
    second = asked("-n 50")
    assert list(second.columns.drop(["split", "asked_after"])) == list(first.columns)
    assert set(second.participant) == {"ann", "bo"}


def saved_rounds(names, resave):
    """Two answered rounds in a folder, of which the second has been through a spreadsheet."""
    Path("rounds").mkdir()
    pd.DataFrame({"name": names}).to_csv("items.csv", index=False)
    for number in (1, 2):
        frame = asked(f"--items items.csv -n 200 --participants 01,02 --catch 0.05 --seed {number}")
        frame.assign(answer="left").to_csv(f"rounds/{number}.csv", index=False)
    clean = read("rounds")
    resave(frame.assign(answer="left")).to_csv("rounds/2.csv", sep=";", encoding="utf-8-sig", index=False)
    return clean


def without_zeros(frame):
    return frame.replace("^0+", "", regex=True)


def test_a_round_that_a_spreadsheet_saved_reads_the_same():
    clean = saved_rounds(NAMES, lambda frame: frame.replace({"true": "TRUE", "false": "FALSE", "'=1+1": "=1+1"}))
    assert read("rounds").digest == clean.digest
    assert "leading zeros" not in qoe("check rounds --no-fit").err


@pytest.mark.parametrize("names", [[f"{n:02}" for n in range(8, 28)], [f"{n:03}" for n in range(1, 21)]])
def test_ids_that_lost_their_leading_zeros_in_one_round_are_the_same_ids(names):
    saved_rounds(names, without_zeros)
    data = read("rounds")
    assert (data.items, data.subjects) == (names, ["01", "02"])
    assert sum("leading zeros" in note for note in data.notes) == 2


@pytest.mark.exhaustive
def test_a_folder_of_rounds_is_one_study_that_is_scored_on_the_random_questions():
    Path("rounds").mkdir()
    asked("--items items.csv -n 600 --participants 3")
    answer_round("round.csv", POINTS, "rounds/1.csv")
    first = run(f"{FIT} dataset.path=rounds")
    frame = asked("-n 300")
    assert frame.split.value_counts().to_dict() == {"train": 270, "test": 30} and len(set(questions(frame))) == 300
    rows = frame[["anchor", "left", "right"]].replace("'=1+1", "=1+1").to_numpy()
    doubt = pd.Series(0.5 - abs(first.probabilities(rows) - 0.5)).groupby(frame.split).mean()
    assert doubt["train"] > 2 * doubt["test"]

    answer_round("round.csv", POINTS, "rounds/2.csv")
    assert "have changed since" in refusal("ask -n 10 --to next.csv")
    qoe("analyze rounds dim=2 bootstrap=0")
    both = qoe_cli.load()
    assert (both.row["split_by"], both.row["n_test"], both.row["n_judgments"]) == ("given", 30, 900)
    assert dict(both.tables["participants"][["participant", "trials"]].to_numpy()) == {"p1": 300, "p2": 300, "p3": 300}
    training = split(read("rounds"), SplitOptions(0.3, 0.1, "given"), seed=0).training
    assert list(training.data.asked_after[training.is_validation]) == [600] * 87
    greedy = split(read("rounds"), SplitOptions(0.3, 0.5, "given"), seed=0).training
    assert np.count_nonzero(greedy.data.asked_after[~greedy.is_validation]) > 30


@pytest.mark.parametrize(
    "words",
    mostly_slow(
        [
            "space=hyperbolic",
            "space=quatQ",
            "space=quatR",
            "space=matrix",
            "space=quatQ space.distance=released",
            "experiment=lore",
            "experiment=spose dim=8",
        ]
    ),
)
def test_every_space_chooses_close_calls(words):
    found = run(f"{SMALL} {words}")
    frame, distances = asked("-n 100 --test 0.5"), found.distances()
    gaps = [abs(distances[row.anchor][row.left] - distances[row.anchor][row.right]) for row in frame.itertuples()]
    typical = pd.Series(gaps).groupby(frame.split).median()
    assert len(set(questions(frame))) == 100 and typical["train"] < 0.6 * typical["test"]


@pytest.mark.parametrize("most_in_full", [2000, 0])
def test_a_batch_goes_to_the_uncertain_item_and_then_spreads(most_in_full, monkeypatch):
    monkeypatch.setattr(uncertainty, "MOST_COORDINATES_IN_FULL", most_in_full)
    world, rng = simulation.planted(forms.TRIPLET, 20, 2, 0.5, 0), np.random.default_rng(0)
    data = world.random_study(2000, rng)
    model = model_of(ask.fitted(data, 2, 0), data)
    covariance = uncertainty.covariance_of(model, data.take((data.pairs != 7).all(axis=1)), rng)
    candidates = Candidates(forms.TRIPLET, balanced.at_random(forms.TRIPLET, 20, 4000, rng), model)
    shows_it = (candidates.rows[most_informative(candidates, covariance, 300)] == 7).any(axis=1)
    assert shows_it[:10].all() and shows_it[-100:].mean() < 0.4


@pytest.mark.exhaustive
def test_chosen_questions_beat_half_as_many_random_ones_again():
    chosen, _, half_as_many_again, *_ = ask.planted_errors(0.25, 500, seed=0)
    assert chosen < half_as_many_again


def test_without_a_map_the_round_is_random_and_says_so():
    run(f"{SMALL} dataset.flip=0.5 dim=2")
    assert "so this round is random" in qoe("ask -n 40 --to round.csv").err
    assert "A pilot needs a map" in refusal("plan")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("ask --items items.csv -n 5 --to a.csv", "cannot join 20 items"),
        ("ask --items items.csv -n 100 --to items.csv", "own input"),
        ("ask --items items.csv -n 100 --catch 0.6 --repeat 0.3 --to a.csv", "leave none"),
        ("ask --items items.csv -n 100 --task choose-5-of-5 --to a.csv", "more options than picks"),
        ("ask --items items.csv -n 100 --task pairs --to a.csv", "expected triplet"),
        ("ask --items items.csv -n 100 --participants 101 --to a.csv", "each gets a question"),
        ("ask --items items.csv -n 2000000 --to a.csv", "past the limit"),
        ("ask -n 100 --to a.csv", "results"),
        ("plan --items 20", "all of --items, --dim and --noise"),
        ("plan --items 20 --dim 2 --noise nan", "expected a number"),
        ("plan --items 20 --dim 2 --noise 1 --budgets 5", "at least as many answers"),
        ("plan --items 20 --dim 2 --noise 1 --budgets 1000000", "past the limit"),
    ],
)
def test_refusals_write_nothing(words, message):
    assert message in refusal(words) and [path.name for path in Path().iterdir()] == ["items.csv"]


def planned(words):
    lines = [line.strip("| ").split("|") for line in qoe(f"plan {words}").out.splitlines() if line.startswith("|")]
    table = pd.DataFrame([map(str.strip, line) for line in lines[2:]], columns=[each.strip() for each in lines[0]])
    return table.set_index(["questions", "answers"])[["truth_correlation", "test_error", "dim"]].astype(float)


@pytest.mark.exhaustive
def test_a_plan_improves_with_the_budget():
    table = planned("--items 20 --dim 2 --noise 0.5 --budgets 150,1500 --repeats 1")
    for kind in ("random", "chosen"):
        small, large = (table.loc[kind, budget] for budget in ("150", "1500"))
        assert small.truth_correlation < 0.97 < large.truth_correlation and large.dim == 2
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.exhaustive
def test_a_scale_is_planned_with_the_model_of_difference_scaling():
    table = planned("--items 11 --noise 0.5 --task mlds-quadruplets --budgets 200 --repeats 3")
    assert table.truth_correlation.min() > 0.93


@pytest.mark.exhaustive
def test_a_pilot_forecasts_the_error_of_a_larger_study():
    planted.plane_study(20, 600, 0.7, seed=0)[1].to_csv("pilot.csv", index=False)
    real = qoe_cli.fit(planted.plane_study(20, 10_000, 0.7, seed=0)[1], loss="choice", dim=2).row["test_error"]
    run(f"{FIT} dataset.path=pilot.csv")
    assert planned("--budgets 7000 --repeats 1").test_error.iloc[0] == pytest.approx(real, abs=0.03)


def test_generated_data_is_scored_against_its_truth():
    found = run(f"{SMALL} dataset.seed=0 dim=1")
    points = component("dataset", "synthetic", n_items=20, true_rank=2, seed=0).points()
    assert found.row["truth_correlation"] == pytest.approx(planted.correlation(found, points), abs=1e-6)
    assert qoe_cli.fit(planted.plane_study(20, 1500, 0.25, 0)[1], dim=1).row["truth_correlation"] is None


@pytest.mark.parametrize(
    "text",
    [
        "name\nfish; chips\na, b\nfig\n",
        'Stimulus\nfish; chips\n"a, b"\nfig\n',
        'name,label\nfish; chips\n"a, b",x\nfig\n',
    ],
)
def test_a_list_of_items_keeps_its_names_whole(text):
    Path("list.csv").write_text(text)
    assert set(asked("--items list.csv -n 9").anchor) == {"fish; chips", "a, b", "fig"}


def test_a_round_that_would_be_wrong_or_unreadable_is_refused():
    Path("list.csv").write_text("food\nfig\nkale\nplum\n")
    assert "If 'food' is a heading" in refusal("ask --items list.csv -n 9 --to round.csv")
    Path("list.txt").write_text("a|b\nfig\nkale\nplum\n")
    assert "Rename a|b" in refusal("ask --items list.txt -n 9 --task choose-2-of-3 --to round.csv")
    assert "names a more than once" in refusal("ask --items list.txt -n 9 --participants a,a,b --to round.csv")
    for task in ("triplet", "choose-1-of-3"):
        asked(f"--items list.txt -n 12 --task {task}")
        answer_round("round.csv", dict(zip(["a|b", "fig", "kale", "plum"], np.eye(4), strict=True)), "a.csv")
        assert read("a.csv").items == ["a|b", "fig", "kale", "plum"]


def test_a_changed_label_does_not_stop_the_next_round():
    asked("--items items.csv -n 600")
    answer_round("round.csv", POINTS, "a.csv")
    run(f"{FIT} dataset.path=a.csv dataset.item_file=items.csv")
    pd.DataFrame({"name": NAMES, "label": ["x", "y"] * 10}).to_csv("items.csv", index=False)
    assert len(asked("-n 20", "next.csv")) == 20
