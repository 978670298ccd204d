"""Studies that break the model's assumptions. `make bench-truth` draws many more of them at random."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import qoe, run
from scipy.spatial.distance import pdist, squareform

import qoe_cli
from benchmarks import kinds, planted, random_studies, random_truth
from qoe_cli.report import summary

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SEED = 50
RATERS = {"task": "ratings", "items": 16, "answers": "few", "people": 16, "noise": 0.15, "questions": "shared"}


def drawn(**levels):
    return random_studies.drawn(SEED, **RATERS | levels)


def analysed(study, **keys):
    usual = {"experiment": "study", "split__ratio": 0, "split_halves": 0, "bootstrap": 30, "values": study.values}
    return qoe_cli.fit(study.answers, **usual | keys)


def told(found):
    return " ".join([summary.headline(found), *summary.findings(found), *summary.concerns(found)])


def verdicts(found):
    people = found.tables["participants"].set_index("participant")
    return people.verdict[people.verdict != ""].to_dict()


def test_a_sound_model_shows_no_misfit():
    found = analysed(study := drawn())
    assert found.row["misfit"] < 1.4 and "misses something" not in told(found) and verdicts(found) == {}
    assert (found.row["dim"], found.row["dim_high"], found.row["item_effects"]) == (2, 2, None)
    assert planted.coverage(found, study.points) > 0.8


@pytest.mark.parametrize("levels", [{"order": "shared", "drift": True}, {"effects": "of pairs"}])
def test_intervals_allow_for_an_error_that_everybody_shares(levels):
    found = analysed(study := drawn(**levels))
    assert found.row["misfit"] > 2 and found.row["misfit_p"] < 0.001 and "misses something" in told(found)
    assert found.row["dim"] == 2 and planted.coverage(found, study.points) > 0.8


@pytest.mark.exhaustive
def test_effects_of_single_items_are_fitted_and_add_no_axis():
    found = analysed(study := drawn(effects="of items"))
    assert found.row["dim"] == 2 and found.row["item_effects"] == pytest.approx(0.06, abs=0.03)
    bent = analysed(study, item_effects="none", dim=2)
    assert planted.coverage(found, study.points) > 0.7 and bent.row["misfit"] > 1.5 * found.row["misfit"]
    assert planted.correlation(found, study.points) > planted.correlation(bent, study.points)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "levels", [{"items": 10, "dim": 7, "people": 20}, {"task": "arrangements", "dim": 4, "people": 12}]
)
def test_people_who_agree_show_structure_that_no_map_predicts(levels):
    found = analysed(study := drawn(**levels), bootstrap=0)
    assert found.row["has_structure"] and "need at least" in told(found)
    assert found.row["dim_low"] <= levels["dim"] and planted.correlation(found, study.points) > 0.7


def test_predictions_include_the_effects_of_items():
    study = drawn(task="triplets", questions="own", effects="of items", noise=0.05, people=1, trials=3000)
    answers = study.answers.drop(columns="participant")
    found = analysed(study._replace(answers=answers), bootstrap=0, dim=2, optimizer__refit=False)
    plain = analysed(study._replace(answers=answers), bootstrap=0, dim=2, item_effects="none")
    errors = [1 - each.predict(answers.to_numpy().astype(str)).mean() for each in (found, plain)]
    assert errors[0] == pytest.approx(found.row["train_error"], abs=0.005) and errors[0] < 0.9 * errors[1]


def test_people_who_only_tire_alike_show_no_structure():
    assert analysed(drawn(structure=False, order="shared", drift=True), bootstrap=0).row["has_structure"] is False


def test_reversed_raters_are_named_as_such_and_do_not_bend_the_map():
    study = drawn()
    answers, turned = study.answers, ["p02", "p03", "p04"]
    is_turned = answers.participant.isin(turned)
    turned_round = answers.assign(similarity=answers.similarity.mask(is_turned, 8 - answers.similarity))
    found = analysed(study._replace(answers=turned_round), bootstrap=0)
    assert verdicts(found) == dict.fromkeys(turned, "reversed") and "left out of the map" in told(found)
    assert "guess" not in told(found) and planted.correlation(found, study.points) > 0.99


def test_a_rater_who_gives_one_value_is_flagged():
    study = drawn()
    answers = study.answers.assign(similarity=lambda rows: rows.similarity.mask(rows.participant == "p05", 4))
    found = analysed(study._replace(answers=answers), bootstrap=0)
    people = found.tables["participants"].set_index("participant")
    assert verdicts(found) == {"p05": "constant"} and people.stands_out["p05"]
    assert np.isnan(people.held_out_accuracy["p05"])


@pytest.mark.exhaustive
def test_sorters_who_make_few_piles_are_neither_flagged_nor_noisier():
    coarse, fine = (drawn(task="sortings", people=15, piles=count).answers for count in (2, 6))
    answers = pd.concat([coarse.assign(group="a"), fine.assign(group="b", participant="q" + fine.participant)])
    found = analysed(drawn()._replace(answers=answers), bootstrap=0)
    assert not found.tables["participants"].stands_out.any() and "noise" not in found.row["groups_differ_in"]


@pytest.mark.exhaustive
def test_a_difference_in_weights_between_groups_is_not_shrunk():
    study = drawn(task="triplets", questions="own", people=30, trials=60, groups="unlike")
    found = analysed(study, bootstrap=0, dim=2)
    differences = found.groups().differences()
    # Each axis has half of the difference between the two.
    largest, truth = differences.loc[differences.difference.idxmax()], np.log(random_studies.RATIO_OF_GROUPS)
    assert largest.low < truth < largest.high and largest.difference > truth / 2


@pytest.mark.exhaustive
def test_one_matrix_does_not_rule_out_an_axis_that_it_cannot_see():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        points = rng.normal(size=(16, 3)) * [1, 1, 0.5]
        distances = pdist(points) / np.sqrt(np.mean(pdist(points) ** 2)) + 0.15 * rng.normal(size=120)
        found = analysed(drawn()._replace(answers=squareform(distances + 1), values="dissimilarity"), bootstrap=0)
        assert not random_truth.is_flatly_wrong(found.row, points) and found.row["dim"] > 1


def test_sorted_rows_of_a_scale_get_no_bias_but_intervals_that_allow_for_one():
    truth, answers = planted.scaling_study(0.18, SEED, bias=1 / 3, is_sorted=True)
    found, plain = (qoe_cli.fit(answers, experiment="mlds", bootstrap=30, bias=each) for each in ("auto", "none"))
    assert found.row["response_bias"] is None and "order on the screen is unknown" in " ".join(found.row["notices"])
    np.testing.assert_allclose(found.scale().scale, plain.scale().scale, atol=0.002)
    covered = [((each.low <= truth) & (truth <= each.high)).mean() for each in (found.scale(), plain.scale())]
    assert covered[0] > 0.8 > covered[1]


def test_triplets_that_were_computed_from_a_matrix_get_no_dimension_and_no_intervals():
    matrix = squareform(np.random.default_rng(SEED).random(66))
    rows = [
        (anchor, *sorted(pair, key=matrix[anchor].take))
        for anchor in range(12)
        for pair in combinations(np.delete(np.arange(12), anchor), 2)
    ]
    found = qoe_cli.fit(pd.DataFrame(rows, columns=planted.COLUMNS), experiment="study", split__ratio=0)
    assert found.row["is_from_matrix"] and found.row["dim_low"] is None and "replicates" not in found.tables
    assert "cannot show a dimension" in told(found)


def test_own_data_gets_the_remedies_and_the_built_in_sets_keep_their_settings():
    kinds.gaussian(SEED, (1, 1, 1), count=1500).answers.to_csv("a.csv", index=False)
    found = run("dataset=file dataset.path=a.csv experiment=lore dim=2 bootstrap=3")
    assert found.row["rank"] == 3 and len(found.tables["restarts"]) > 1 and len(found.replicates) == 20
    assert "repeated with 4" in " ".join(found.row["notices"])
    built_in = run("dataset.n_items=20 dataset.n_trials=1500 dataset.true_rank=3 experiment=lore dim=2 bootstrap=3")
    assert built_in.row["dim"] == 2 and len(built_in.replicates) == 3


def test_heavy_tails_get_no_intervals():
    kinds.plane(SEED).answers.to_csv("a.csv", index=False)
    assert "No intervals are given" in qoe("run dataset=file dataset.path=a.csv loss=tste dim=2 bootstrap=20").err
    assert not Path("results/replicates").exists()
