"""Whether groups differ and how, kinds of people, and reliability. `make bench-truth` has the full trials."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import mostly_slow, qoe, read, run
from scipy.spatial.distance import pdist

import qoe_cli
from benchmarks import kinds, planted
from benchmarks.kinds import Crowd, crowds
from qoe_cli.inference.permutation import Sample, p_values, resampled
from qoe_cli.report import summary
from qoe_cli.report.group_words import moved_items
from qoe_cli.results.groups import Groups
from qoe_cli.scoring.overlap import share_answers
from qoe_cli.scoring.predictions import predict
from qoe_cli.spaces.euclidean import Euclidean

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SEED = 50
QUICK = {"experiment": "study", "dim": 2, "regularizer__strength": 0.05, "bootstrap": 0, "split__ratio": 0}


def analysed(answers, **keys):
    return qoe_cli.fit(answers, **QUICK | {"split_halves": 0} | keys)


def told(found):
    return " ".join([*summary.findings(found), *summary.concerns(found), *found.row["warnings"]])


def p_value(sample):
    return max(
        p_values(each[:, 0])[0] for each in resampled(sample, lambda numbers: numbers.sum(axis=1, keepdims=True))
    )


@pytest.mark.exhaustive
def test_the_test_keeps_its_level_where_a_small_group_varies_more(monkeypatch):
    monkeypatch.setattr("qoe_cli.inference.permutation.MOST_RESAMPLES", 999)
    rng, is_small = np.random.default_rng(0), np.arange(24) < 5

    def share_found(shift):
        values = rng.normal(size=(300, 24, 3)) * np.where(is_small, 3, 1)[:, None] + shift * is_small[:, None]
        return np.mean([p_value(Sample(each, np.ones(24), is_small)) < 0.05 for each in values])

    assert share_found(0) <= 0.08 and share_found(6) > 0.8


@pytest.mark.parametrize(("is_second", "smallest"), [(np.arange(6) < 3, 0.1), (None, 1 / 32)])
def test_few_people_cannot_give_a_small_p(is_second, smallest):
    apart = 9.0 * (np.ones(6) if is_second is None else is_second) + np.linspace(0, 0.1, 6)
    sample = Sample(apart[:, None], np.ones(6), is_second)
    assert sample.smallest_p == smallest == pytest.approx(p_value(sample), abs=0.015)


@pytest.mark.exhaustive
def test_a_noisier_group_has_the_same_map_and_is_called_noisier():
    found = analysed(crowds(SEED, Crowd(variety=0), Crowd(variety=0, noise=0.5)).answers)
    assert found.row["group_p"] > 0.05 and found.row["groups_differ_in"] == ["noise"]
    assert "They differ in noise, which is no difference of maps" in told(found)
    assert (found.groups().differences().eval("low * high") < 0).all() and found.tables["moved_items"].p.min() > 0.05


@pytest.mark.parametrize("keys", [{}, {"dim": 4, "participants": "weights"}], ids=str)
@pytest.mark.exhaustive
def test_items_that_swap_places_are_named_and_no_weight_is(keys):
    points, answers, _ = crowds(SEED, Crowd(), Crowd())
    a, b, c, d = np.argsort(points[:, 0])[[0, -1, 1, -2]]
    is_b = answers.group.eq("b").to_numpy()
    answers.loc[is_b, planted.COLUMNS] = answers.loc[is_b, planted.COLUMNS].replace({a: b, b: a, c: d, d: c})
    found = analysed(answers, out="results", **keys)
    assert set(moved_items(found)) == set(map(str, (a, b, c, d))) and "the weight of" not in told(found)
    first, second = found.maps_by("group").values()
    assert np.linalg.norm(second[a] - first[b]) < np.linalg.norm(second[a] - first[a]) / 3

    for line in ("report", "plot map --to map.svg", "plot groups", "export --to tables"):
        qoe(line)
    assert "arrows from group a to b" in Path("map.svg").read_text() and "Moved item" in Path("report.html").read_text()
    assert Path("tables/moved_items.csv").exists() and not Path("tables/group_differences.csv").exists()


def test_a_stretch_is_told_as_weights_with_simultaneous_intervals():
    found = analysed(crowds(SEED, Crowd(), Crowd(stretch=0.4)).answers)
    assert found.row["groups_differ_in"] == ["weights"] and "simultaneous 90% interval" in told(found)
    differences = found.groups().differences()
    assert abs(differences.difference).to_numpy() == pytest.approx([0.4, 0.4], abs=0.15)
    alone = found.groups()._differences(found.groups().features, n_features=1)
    assert (differences.low < alone.low).all()


@pytest.mark.parametrize(
    ("true_dim", "keys"),
    mostly_slow(
        [
            (1, {"dim": 1}),
            (2, {"space": "hyperbolic"}),
            (2, {"space": "quatR", "dim": 4}),
            (2, {"experiment": "lore", "dim": 8, "regularizer__strength": 0.01}),
            (2, {"loss": "tste", "participants": "pooled"}),
        ]
    ),
    ids=str,
)
@pytest.mark.parametrize("is_within", mostly_slow([False, True]))
def test_groups_are_compared_in_every_space_and_dimension(true_dim, keys, is_within):
    found = analysed(
        crowds(SEED, Crowd(), Crowd(n_moved=1), dim=true_dim, is_within=is_within).answers, out="results", **keys
    )
    assert found.row["group_p"] < 0.05 and moved_items(found)[0] == "0"
    qoe("plot groups"), qoe("plot map")


@pytest.mark.exhaustive
def test_a_group_of_one_is_named_and_two_groupings_are_two_runs():
    answers = crowds(SEED, Crowd(4), Crowd(4), Crowd(1)).answers
    found = analysed(answers, participants="pooled")
    assert "so they were not compared: c." in told(found) and list(found.tables["groups"].group) == ["a", "b"]
    assert analysed(answers.replace({"group": {"c": "b"}}), participants="pooled").id != found.id


@pytest.mark.exhaustive
def test_a_minority_with_another_map_is_a_kind_and_guessers_are_still_found():
    answers = crowds(SEED, Crowd(8), Crowd(2, has_own_map=True), Crowd(2, noise=1e9), has_groups=False).answers
    answers.to_csv("a.csv", index=False)
    done, found = qoe("analyze a.csv bootstrap=10"), qoe_cli.load()
    people = found.tables["participants"].set_index("participant")
    assert (found.row["participants"], found.row["n_kinds"], found.row["dim"]) == ("mixture", 2, 2)
    assert list(people.index[people.kind == 2]) == ["b00", "b01"] and list(people.index[people.stands_out]) == [
        "c00",
        "c01",
    ]
    assert "Kind 2 has 2 participants: b00, b01." in Path("report.html").read_text()
    assert "fall into 2 kinds" in done.out and found.row["n_resampled"] == 10
    assert people.test_error["b00"] < 0.25 and "The map of each kind" in Path("report.html").read_text()

    own = answers[answers.participant < "c"]
    assert found.predict(own, own.participant).mean() > 0.88 > found.predict(own).mean()
    second = found.distances("b00").to_numpy()[np.triu_indices(20, 1)]
    np.testing.assert_allclose(second, pdist(found.maps_by("kind")[2]), atol=1e-6)
    checked = qoe("check a.csv")
    assert "Kind 2 has 2 participants: b00, b01." in checked.out and "No better than chance: c00, c01." in checked.err


@pytest.mark.exhaustive
def test_one_person_with_a_map_of_their_own_is_no_guesser():
    answers = kinds.KINDS_OF_PEOPLE["1 of 5 uses another map"](SEED).answers
    found = analysed(answers)
    assert list(found.tables["participants"].verdict) == ["", "", "", "", "different"] and "exclude" not in told(found)
    guessing = crowds(SEED, Crowd(4), Crowd(1, noise=1e9), has_groups=False).answers
    assert "by guessing or by following another map" in told(qoe_cli.fit(guessing, dim=2))


@pytest.mark.exhaustive
def test_a_varied_population_is_one_kind():
    found = analysed(crowds(SEED, Crowd(12, variety=0.5), has_groups=False).answers, participants="mixture")
    assert found.row["n_kinds"] == 1 and set(found.tables["participants"].kind) == {1}


@pytest.mark.exhaustive
def test_people_who_press_one_key_are_no_kind():
    answers = crowds(SEED, Crowd(10), has_groups=False).answers
    shown = answers.assign(left=answers[["near", "far"]].min(axis=1), right=answers[["near", "far"]].max(axis=1))
    shown["answer"] = np.where(shown.participant < "a02", shown.left, shown.near)
    found = analysed(shown.drop(columns=["near", "far"]))
    assert found.row["n_kinds"] is None and found.tables["participants"].stands_out.sum() == 2


@pytest.mark.exhaustive
def test_a_verdict_rests_on_all_of_a_persons_trials():
    answers = crowds(SEED, Crowd(6), Crowd(6), is_within=True).answers.reset_index(drop=True)
    few = answers.index[(answers.participant == "p00") & (answers.group == "b")]
    answers.loc[few[:6], ["near", "far"]] = answers.loc[few[:6], ["far", "near"]].to_numpy()
    assert not analysed(answers.drop(few[6:])).tables["participants"].stands_out.any()


@pytest.mark.exhaustive
def test_reliability_is_the_agreement_of_two_studies_and_spare_axes_do_not_replicate():
    crowd = Crowd(noise=0.5, trials=100)
    first, second = (
        analysed(own.drop(columns="group"), dim=4, split_halves=6, regularizer__strength=1)
        for _, own in crowds(SEED, crowd, crowd).answers.groupby("group")
    )
    assert first.row["reliability"] == pytest.approx(np.corrcoef(pdist(first.z), pdist(second.z))[0, 1], abs=0.05)
    assert first.row["halved"] == "participants" and "axes, 2 replicate" in told(first)
    assert analysed(crowds(SEED, Crowd(2), has_groups=False).answers, split_halves=2).row["halved"] == "trials"


def test_sides_that_were_not_recorded_give_nobody_a_side_bias():
    answers = crowds(SEED, Crowd(4), has_groups=False).answers.rename(columns={"near": "left", "far": "right"})
    answers.assign(answer=answers.left).to_csv("a.csv", index=False)
    assert "side_bias" not in qoe("check a.csv --no-fit").out


@pytest.mark.exhaustive
def test_two_runs_share_judgments_only_if_they_have_the_same_answers():
    answers = crowds(SEED, Crowd(), has_groups=False).answers.reset_index(drop=True)
    edited = answers[:1000].sample(frac=0.9, random_state=0).drop(columns="participant")
    edited.iloc[:20, [1, 2]] = edited.iloc[:20, [2, 1]].to_numpy()
    points = crowds(SEED, Crowd()).truth
    asked_again = planted.answered(points, answers[planted.COLUMNS].to_numpy()[:1000], 0.25, np.random.default_rng(1))
    answers.assign(half=answers.index // 1000).to_csv("a.csv", index=False)
    edited.to_csv("edited.csv", index=False)
    asked_again.assign(participant=answers.participant).to_csv("again.csv", index=False)
    first = run("dataset=file dataset.path=a.csv dataset.where={half:0} dim=2").id
    for words, is_shared in {
        "a.csv dataset.where={half:1}": False,
        "again.csv": False,
        "edited.csv": True,
        "a.csv": True,
    }.items():
        done = qoe(f"compare {run(f'dataset=file dataset.path={words} dim=2').id} --run {first}")
        assert ("same judgments" in done.err) == is_shared == ("held-out comparisons" not in done.out), words


@pytest.mark.real_data
def test_the_report_on_the_faces_names_its_people():
    run("dataset=faces split.by=given dim=8 loss=choice participants=weights")
    qoe("report"), qoe("plot participants --to people.svg")
    page, names = Path("report.html").read_text(), qoe_cli.load().tables["participants"].participant
    assert all(name in Path("people.svg").read_text() for name in names)
    assert all(text in page for text in ("(10 of 53)", 'href="#people"', "Axis 8</th>", "own weights, gets"))


@pytest.mark.exhaustive
def test_unrelated_maps_are_neither_a_stretch_nor_a_few_moved_items():
    found = analysed(crowds(SEED, Crowd(5), Crowd(5, has_own_map=True)).answers)
    assert found.row["groups_differ_in"] == ["many_items"] and moved_items(found) == []


@pytest.mark.parametrize("keys", [{}, {"split__by": "row", "split__ratio": 0.2}], ids=str)
@pytest.mark.exhaustive
def test_a_few_people_with_another_map_are_not_merely_noisier(keys):
    found = analysed(crowds(1, Crowd(8), Crowd(4, has_own_map=True)).answers, **keys)
    assert found.row["group_p"] < 0.05 and found.row["groups_differ_in"] == ["many_items"] and found.row["n_kinds"] == 2


def test_a_copy_is_found_under_other_names_and_a_poor_map_finds_none():
    points, answers, _ = kinds.repeated(SEED)

    def is_shared(ours, theirs, z):
        ours.to_csv("a.csv", index=False), theirs.to_csv("b.csv", index=False)
        ours, theirs = read("a.csv"), read("b.csv")
        return share_answers(ours, theirs, np.arange(20), predict(Euclidean(), z, ours).errors > 0.5)

    some = answers[answers.participant < 8]
    assert is_shared(answers, some.assign(participant=some.participant + 50).sample(frac=1, random_state=0), points)
    assert is_shared(answers, some.drop(columns="participant"), points)
    assert not is_shared(answers[answers.participant == 0], answers[answers.participant == 1], points[:, :1])


def test_patients_before_and_after_are_compared_with_other_people_too():
    people = [(f"p{n}", group) for n in range(5) for group in ("pre", "post")] + [
        (f"c{n}", "control") for n in range(5)
    ]
    index = pd.MultiIndex.from_tuples(people, names=["participant", "group"])
    differences = Groups(pd.DataFrame(np.random.default_rng(0).normal(size=(15, 2)), index)).differences()
    assert len(differences) == 4 and (differences.low < differences.high).all()
