"""Maps from values of pairs: the likelihoods, what is held out, and the whole analysis."""

import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import MAIN_SPACES, SAMPLES, loaded, qoe, refusal, rows, run
from scipy.spatial.distance import pdist, squareform
from scipy.stats import kendalltau
from test_misread import keys
from test_value_files import FOLDER, READINGS

import qoe_cli
from benchmarks import planted_values, values
from qoe_cli.catalog.registry import component
from qoe_cli.data.splits import SplitOptions, split
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.runtime.devices import current_device
from qoe_cli.fitting.runtime.parallel import working_on
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.losses.likelihood import Likelihood, Perceived, observed
from qoe_cli.scoring.predictions import predict
from qoe_cli.selection.likelihood import likelihood_model
from qoe_cli.spaces.euclidean import Euclidean

TRUTH = pd.read_csv(SAMPLES / "truth" / "items.csv").set_index("name")[["x", "y"]]
QUICK = "dim=2 regularizer.strength=0.05"
EACH_KIND = ["ratings_long.csv", "matrix_named.csv", "confusions.csv", "card_sort.csv", "arrangements.csv"]


def sample(name):
    return loaded(FOLDER / name, *keys(READINGS[name][0]))


def fitted(name, words):
    return run(f"dataset=file {words}", f"dataset.path={FOLDER / name}", *keys(READINGS[name][0]))


def agreement(found):
    points = TRUTH.loc[found.items] if found.items[0] in TRUTH.index else TRUTH
    return np.corrcoef(pdist(points), squareform(found.distances(), checks=False))[0, 1]


def quietly(answers, **options):
    with warnings.catch_warnings(action="ignore"):
        return qoe_cli.fit(answers, **options)


@pytest.fixture
def mixed():
    Path("study").mkdir()
    for name in ("ratings_long.csv", "matrix_named.csv", "card_sort.csv"):
        shutil.copy(FOLDER / name, "study")
    pd.read_csv(FOLDER / "arrangements.csv").drop(columns="Trial").rename(columns={"Block": "screen"}).to_csv(
        "study/screens.csv"
    )
    shutil.copy(SAMPLES / "things_trials.csv", "odd.csv")
    names = dict(enumerate(TRUTH.index, 1))
    odd = pd.read_csv("odd.csv", sep=None, engine="python")
    odd.assign(**{key: odd[key].map(names) for key in ("image1", "image2", "image3")}).to_csv(
        "study/odd.csv", index=False
    )
    shutil.copy(FOLDER / "confusions.csv", "study")
    return loaded("study", "dataset.values=confusion")


@pytest.mark.parametrize("in_batches", [False, True])
@pytest.mark.exhaustive
def test_the_compiled_loss_of_every_kind_is_the_reported_one(mixed, in_batches):
    assert {block.name for block in mixed.blocks} == {"ratings", "values", "confusions", "sortings", "arrangements"}
    observations, held_out = Observations(mixed), mixed.unit % 3 == 0
    model = likelihood_model(observations, Euclidean(), 2)
    start = model.params_at(mixed, TRUTH.loc[mixed.items].to_numpy())
    with working_on(current_device(), in_batches):
        [solution] = solved(observations, model, [Fit(start, observations.weigh(held_out=held_out), Stopping(8))])
    side = solution.fitted.predict(mixed.take(held_out))
    expected = side.mean(side.losses(solution.fitted.loss))
    assert solution.score.validation_loss == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", ["ratings_long.csv", "matrix_named.csv", "card_sort.csv"])
def test_the_categories_probabilities_add_up_to_one(name):
    data, rng = sample(name), np.random.default_rng(0)
    params = {key: rng.normal(size=value.shape) for key, value in Likelihood.of(data).parameters(data).items()}
    rows, distance = observed(data), rng.uniform(0, 4, len(data))

    def at(level):
        """A sorter's coarseness is read from the chance of the level that was given."""
        return rows._replace(
            level=0 * rows.level + level, chance=np.where(rows.level == level, rows.chance, 1 - rows.chance)
        )

    loss, seen = component("loss", "logistic"), Perceived(distance, distance, distance, 0.0, None)
    total = sum(
        np.exp(-Likelihood.of(data).losses(loss, seen, None, at(level), params))
        for level in range(rows.level.max() + 1)
    )
    np.testing.assert_allclose(total, 1, atol=1e-6)


def test_the_error_of_values_is_that_of_kendalls_tau():
    data = sample("matrix_named.csv")
    found = predict(Euclidean(), TRUTH.loc[data.items].to_numpy(), data)
    assert found.error() == pytest.approx((1 - kendalltau(data.values.value, found.near)[0]) / 2, abs=1e-3)


def test_a_split_keeps_pairs_people_and_screens_whole():
    def sides(data, key):
        parts = split(data, SplitOptions(0.3, 0.1, "trial"), 0)
        return [set(map(tuple, key(side))) for side in (parts.training.data, parts.test)]

    np.save("people.npy", planted_values.planted("matrices", 0).answers)
    for data, key in [
        (loaded("people.npy", "dataset.values=dissimilarity"), lambda side: np.sort(side.pairs[:, :2])),
        (sample("card_sort.csv"), lambda side: side.subject[:, None]),
        (sample("arrangements.csv"), lambda side: side.values.context[:, None]),
    ]:
        training, test = sides(data, key)
        assert training and test and training.isdisjoint(test)


@pytest.mark.exhaustive
def test_a_matrix_gives_its_plane_whatever_its_monotone_transform():
    matrix = pd.read_csv(FOLDER / "matrix_named.csv", index_col=0)
    first, second = (
        quietly(each, dim=2, regularizer__strength=0.05, split__ratio=0) for each in (matrix, np.exp(-3 * matrix))
    )
    assert agreement(first) > 0.99 and np.array_equal(first.z, second.z)
    own = squareform(matrix.loc[first.items, first.items])
    assert first.row["stress"] == pytest.approx(values.stress(own, first.z), abs=1e-6)
    assert first.row["stress"] < values.stress(own, values.scikit_learn(own, 2)) + 0.005


def test_a_matrix_is_analysed_to_a_report():
    done = qoe("analyze", FOLDER / "matrix_named.csv", "bootstrap=20", "dim_max=4")
    assert "Euclidean, 2 dimensions" in done.out and "Stress-1" in done.out
    assert "The Shepard diagram" in Path("report.html").read_text()
    qoe("plot shepard --to a.svg"), qoe("export --all --to tables")
    assert len(pd.read_csv("tables/shepard.csv")) == 105 and "dissimilarity" in Path("a.svg").read_text()
    assert "alone get 0.0% wrong" in qoe("compare", FOLDER / "matrix_named.csv").out
    assert "has only values" in refusal("ask -n 9 --to round.csv")


@pytest.mark.exhaustive
def test_a_random_matrix_has_no_structure():
    assert fitted("matrix_random.csv", "dim=auto dim_max=4").row["dim"] == 0
    assert fitted("matrix_random.csv", QUICK).row["has_structure"] is False


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", [name for name in READINGS if "random" not in name])
def test_every_sample_gives_the_plane(name):
    found = fitted(name, "experiment=study bootstrap=0 split_halves=0 split.ratio=0")
    assert found.row["dim"] == 2 and agreement(found) > (0.87 if name == "card_sort.csv" else 0.99)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", EACH_KIND)
def test_lore_finds_the_plane_of_every_kind(name):
    assert fitted(name, "experiment=lore split.ratio=0").row["rank"] == 2


@pytest.mark.exhaustive
@pytest.mark.parametrize("space", [*MAIN_SPACES, "matrix", "sparse"])
def test_every_space_fits_ratings(space):
    assert fitted("ratings_long.csv", f"space={space}").row["test_error"] < 0.15


@pytest.mark.exhaustive
def test_several_kinds_make_one_map(mixed):
    qoe("analyze study dataset.values=confusion dim=2 bootstrap=20")
    found = qoe_cli.load()
    assert agreement(found) > 0.99 and Path("report.html").read_text().count("that the fit had not seen") == 6
    assert (found.tables["blocks"].test_error < 0.3).all()


@pytest.mark.exhaustive
def test_values_that_were_read_the_wrong_way_round_get_no_map():
    assert "high and low are reversed" in qoe("analyze", FOLDER / "matrix_named.csv", "dataset.values=similarity").out


@pytest.mark.exhaustive
def test_triplets_that_were_expanded_from_a_matrix_are_told_from_answers():
    matrix, rng = pd.read_csv(FOLDER / "matrix_random.csv", index_col=0), np.random.default_rng(0)
    rows = [
        (x, *sorted((a, b), key=matrix[x].get)) for x, a, b in (rng.choice(list(matrix), 3, False) for _ in range(1500))
    ]
    found = quietly(np.array(rows), layout="anchor_near_far", dim="auto")
    assert any("computed from a matrix" in warning for warning in found.row["warnings"])


@pytest.mark.exhaustive
def test_guessers_and_groups_among_raters():
    rng = np.random.default_rng(0)
    points = planted_values.cloud(20, 2, rng)
    usual, alike, stretched = (
        planted_values.ratings(each, rng, 12, 100, 1).answers for each in (points, points, points * [1.3, 0.6])
    )
    for other, differs in ((alike, False), (stretched, True)):
        answers = pd.concat([usual.assign(group="a"), other.assign(group="b", participant=other.participant + 12)])
        found = quietly(answers, dim=2, participants="auto")
        people = found.tables["participants"]
        assert (found.row["group_p"] < 0.05) == differs and set(people.participant[people.stands_out]) == {"0", "12"}
    assert found.row["groups_differ_in"] == ["weights"]


@pytest.mark.exhaustive
def test_new_items_are_placed_from_their_ratings():
    ratings = pd.read_csv(FOLDER / "ratings_long.csv")
    is_new = (ratings[["item1", "item2"]] == "fig").any(axis=1)
    old = quietly(ratings[~is_new], dim=2, out="results")
    assert agreement(quietly(ratings[is_new], fixed_run=old.id, out="results", split__ratio=0)) > 0.98


def study(name, words=""):
    return run(f"dataset={name} experiment=study bootstrap=0 split_halves=0 split.ratio=0 {words}")


@pytest.mark.real_data
def test_the_sizes_of_the_published_sets():
    sets = [component("dataset", name).load() for name in ("ekman", "helm", "morse", "kinship", "animals")]
    assert [(data.n_items, len(data)) for data in sets] == [
        (14, 91),
        (10, 720),
        (36, 1260),
        (15, 85 * 105),
        (120, 7140),
    ]


@pytest.mark.real_data
@pytest.mark.exhaustive
def test_ekmans_colours_lie_on_a_circle_in_the_order_of_wavelength():
    found = study("ekman")
    turns = np.diff(np.unwrap(np.arctan2(*found.z.T)))
    assert found.row["dim"] == 2 and abs(np.sign(turns).sum()) == 13


@pytest.mark.real_data
@pytest.mark.exhaustive
def test_helms_deficient_observers_weigh_one_axis_less():
    found = study("helm")
    assert found.row["group_p"] < 0.01 and "weights" in found.row["groups_differ_in"]
    differences = found.groups().differences()
    assert (differences.low * differences.high > 0).any()


@pytest.mark.real_data
@pytest.mark.exhaustive
def test_kinship_terms_separate_by_generation():
    z = study("kinship").coordinates()
    # Terms two generations away lie apart from all the others.
    is_grand = z.index.str.startswith("grand")
    distances = squareform(pdist(z))
    assert distances[is_grand][:, is_grand].max() < distances[is_grand][:, ~is_grand].min()


@pytest.mark.real_data
@pytest.mark.exhaustive
def test_a_low_power_does_not_leave_the_animals_in_a_local_minimum():
    qoe("run dataset=animals loss=choice loss.tail=0 loss.power=0,1 dim=4")
    found = rows().sort_values("power")
    assert found.test_error.iloc[0] < found.test_error.iloc[1] + 0.005
