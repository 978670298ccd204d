"""Traits, conditions, separations and power. `make bench-truth` has the full trials."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import qoe, refusal
from scipy import stats

import qoe_cli
from benchmarks import effect_truth, planted_effects, truth
from qoe_cli.data import tasks
from qoe_cli.data.people_file import read_people, with_people
from qoe_cli.inference.permutation import Slope, p_values, resampled
from qoe_cli.report import glance, methods
from qoe_cli.results.groups import regress
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import data_folder

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SEED = 1
QUICK = {"experiment": "study", "dim": 2, "regularizer__strength": 0.05, "split__ratio": 0}
QUICK |= {"bootstrap": 0, "split_halves": 0, "out": "results"}
PEOPLE = "participant,group,age,hand\n" + "".join(
    f"{n + 1},{'old' if n % 2 == 0 else 'new'},{20 + n * n}.5,{'left' if n % 3 else 'right'}\n" for n in range(8)
)


def told(text):
    Path("people.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    data = tasks.judgments(list("abc"), tasks.triplets(np.tile([0, 1, 2], (8, 1))), subject=np.arange(8))
    return with_people(replace(data, subjects=list("12345678")), read_people(Path("people.csv"), None))


@pytest.mark.parametrize(
    "saved",
    [
        PEOPLE.encode("utf-8-sig"),
        PEOPLE.encode("utf-16"),
        PEOPLE.replace("\n", "\r\n") + ",,,\r\n",
        PEOPLE.replace(",", ";").replace(".5", ",5"),
        PEOPLE.replace(",", " , ").replace("participant", "Subject ID").replace("group", "Group"),
        re.sub(r"(?m)^(\d),", r"\1.0,", PEOPLE),
    ],
)
def test_a_people_file_as_people_save_it_reads_like_a_clean_one(saved):
    clean, found = told(PEOPLE), told(saved)
    assert list(clean.traits) == ["age", "hand = left"] and clean.reference == found.reference == "old"
    assert found.traits.equals(clean.traits) and list(found.group) == list(clean.group)


def test_somebody_who_is_missing_from_the_people_file_is_named():
    assert told(PEOPLE.replace("\n3,", "\n33,")).warnings[0].endswith("says nothing of them: 3.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PEOPLE + "1,old,99,left\n", "several different rows for 1"),
        (PEOPLE.replace("participant", "code"), "no column participant"),
        (re.sub(r"(?m)^(\d),", r"x\1y,", PEOPLE), "names none of the participants"),
        (re.sub(r"(?m)^\d,", ",", PEOPLE), "its column participant is empty"),
        ("participant,age\n", "a row for each participant"),
    ],
)
def test_a_people_file_that_cannot_be_used_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        told(text)


def test_the_regression_of_two_groups_is_welchs():
    rng, is_second = np.random.default_rng(0), np.arange(20) < 6
    values = rng.normal(size=20) * (1 + 2 * is_second)
    found = regress(pd.DataFrame(values), is_second, np.ones(20))
    assert (found.estimate / found.error).item() == pytest.approx(
        stats.ttest_ind(values[is_second], values[~is_second], equal_var=False).statistic
    )


def test_a_slopes_test_keeps_its_level_where_the_trait_only_adds_noise():
    rng, age = np.random.default_rng(0), np.linspace(-1, 1, 30)

    def share_found(slope):
        values = rng.normal(size=(200, 30, 1)) * np.exp(age)[:, None] + slope * age[:, None]
        ways = (resampled(Slope(each, np.ones(30), age, np.zeros((30, 0))), lambda x: x, 299) for each in values)
        return np.mean([max(p_values(way[:, 0])[0] for way in each) < 0.05 for each in ways])

    assert share_found(0) <= 0.07 and share_found(2) > 0.8


def test_a_trait_is_found_with_its_slope_on_a_named_axis():
    study = planted_effects.with_traits(SEED, "triplets", 100, per_year=0.03)
    features = pd.DataFrame({"item": range(16), "size": study.points[:, 0]})
    found = qoe_cli.fit(study.answers, people_file=study.people, features=features, **QUICK)
    table = found.traits()
    assert list(table) == ["trait", "axis", "slope", "low", "high", "p"] and table.equals(qoe_cli.load().traits())
    assert abs(table.slope[0]) == pytest.approx(0.015, rel=0.3) and table.p[0] < 0.05 < table.p[2]
    assert re.match(r"Traits +the map changes with age .* size \(axis \d\) weighs", glance.glance(found))
    wider = found.at_level(0.95).traits()
    assert (wider.high > table.high).all() and wider.slope.equals(table.slope)
    qoe("plot traits --to a.svg"), qoe("export --to tables"), qoe("report --level 95")
    assert "age" in Path("a.svg").read_text() and len(pd.read_csv("tables/traits.csv")) == 4
    assert "95% interval" in Path("report.html").read_text()


@pytest.mark.exhaustive
def test_a_slope_on_a_spare_axis_has_a_wide_interval():
    """In this study, the map has each true axis twice."""
    study = planted_effects.with_traits(220, "triplets", 60)
    found = truth.analysed(study.answers, 220, people_file=study.people, **truth.ONLY_THE_MAP)
    assert effect_truth.of_slope(study, found)["covered"]


@pytest.mark.exhaustive
def test_groups_that_differ_only_by_age_do_not_differ_with_age_held_equal():
    verdicts = []
    for seed in range(4):
        study = planted_effects.with_traits(seed, "triplets", 100, per_year=0.04, n_people=40)
        is_older = study.people.age + np.random.default_rng(0).normal(0, 10, 40) > 45
        people = study.people.assign(group=np.where(is_older, "patients", "controls"))
        alone, held = (
            qoe_cli.fit(study.answers, people_file=people[["participant", "group", *more]], **QUICK)
            for more in ([], ["age"])
        )
        assert alone.row["group_p"] < 0.05 and "held equal: age" in glance.glance(held)
        verdicts.append([held.row["group_p"] < 0.05, not held.groups().differences().eval("low < 0 < high").all()])
    assert np.sum(verdicts, axis=0).max() <= 1


@pytest.mark.exhaustive
@pytest.mark.parametrize(("task", "dim"), [("triplets", 2), ("ratings", 1)])
def test_a_boundary_that_widens_is_a_separation_and_no_dimension(task, dim):
    study = planted_effects.with_labels(SEED, task, 200, widening=1.2, dim=dim)
    study.answers.to_csv("answers.csv", index=False), study.items.to_csv("items.csv", index=False)
    out = qoe("analyze answers.csv dataset.item_file=items.csv bootstrap=0 split_halves=0 split.ratio=0").out
    found = qoe_cli.load()
    assert found.row["dim"] == dim and found.groups().names == ["before", "after"]
    assert abs(effect_truth.of_separation(study, found)["bias_of_difference"]) < 0.2
    assert "compared with themselves" in out and "compared with themselves" in " ".join(methods.paragraphs(found))
    assert found.groups().separation().p[1] < 0.001


@pytest.mark.exhaustive
def test_the_reference_can_be_named_and_turns_the_difference_round():
    answers = planted_effects.two_groups(SEED, "triplets", 10, 100, 1.8)
    first, other = (qoe_cli.fit(answers, reference=name, **QUICK).groups().differences() for name in (None, "B"))
    assert (first.reference[0], other.reference[0]) == ("a", "b")
    assert first.difference.to_numpy() == pytest.approx(-other.difference, abs=0.01)
    qoe("plot weights --to a.svg"), qoe("plot groups --axes 2,1 --to b.svg")
    with pytest.raises(InputError, match="reference='c': there is no such group"):
        qoe_cli.fit(answers, reference="c", **QUICK)


@pytest.mark.real_data
@pytest.mark.exhaustive
def test_helms_deficient_observers_give_less_weight_to_one_of_two_axes():
    names = [f"N{each}" for each in (1, 2, 3, 4, 5, "6a", "6b", 7, 8, 9, 10)] + ["CD1", "CD2a", "CD2b", "CD3", "CD4"]
    people = pd.DataFrame({"participant": names, "group": ["normal"] * 11 + ["deficient"] * 5})
    file = data_folder() / "helm" / "helm.rda"
    found = qoe_cli.fit(file, values="dissimilarity", people_file=people, experiment="study", bootstrap=0)
    largest = found.groups().differences().sort_values("difference").iloc[-1]
    # INDSCAL gives 0.21 if the values are taken as ratios, and 0.42 if as intervals.
    assert found.row["dim"] == 2 and 0 < largest.low < 0.21 < largest.difference < 0.5


@pytest.mark.exhaustive
@pytest.mark.parametrize("task", ["triplet", "ratings"])
def test_power_rises_with_the_people_and_the_command_to_preregister_runs(task):
    line = f"plan --items 12 --dim 2 --noise 0.5 --task {task} --people 4,24 --trials 60 --repeats 20 --to power.csv"
    out = qoe(line, "--effect", 1.6).out
    table = pd.read_csv("power.csv")
    assert list(table.people) == [4, 24] and table.power[0] < 0.7 < 0.8 < table.power[1] and Path("power.png").exists()
    qoe(line, "--effect", 1)
    assert pd.read_csv("power.csv").power.max() <= 0.15
    planted_effects.two_groups(SEED, "triplets", 10, 100, 2).to_csv("answers.csv", index=False)
    assert "Groups       differ" in qoe(re.search(r"^qoe (analyze .*)", out, re.M)[1], "bootstrap=0").out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--dim 2 --people 10 --effect 1.3", "both --people and --trials"),
        ("--dim 2 --people 10 --trials 100", "Give the effect"),
        ("--dim 1 --people 10 --trials 100 --effect 1.3", "one axis beside others"),
        ("--dim 2 --people 1 --trials 100 --effect 1.3", "at least 2"),
    ],
)
def test_a_plan_that_cannot_be_made_is_refused(words, cause):
    assert cause in refusal(f"plan --items 12 --noise 0.5 {words}")
