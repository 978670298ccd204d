"""embedding=linear, qoe predict, files of features, and qoe compare on several models."""

import re
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, qoe, refusal, rows, run, settings_of
from scipy.io import savemat
from scipy.spatial.distance import pdist
from sklearn.linear_model import Ridge
from test_values import TRUTH

import qoe_cli
from benchmarks import planted_features, truth
from qoe_cli.config import overrides
from qoe_cli.data import tasks
from qoe_cli.data.files.names.matching import counterparts
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles.features import read_features
from qoe_cli.data.splits import SplitOptions, split
from qoe_cli.embeddings.base import Prior
from qoe_cli.embeddings.regression import Components
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.runtime.devices import find_device
from qoe_cli.fitting.runtime.parallel import working_on
from qoe_cli.fitting.solve import Fit, solve
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.results import models
from qoe_cli.workflow.analyze import prepare

POINTS, FEATURES, ANSWERS = planted_features.with_features(0, n_items=40, width=4, count=1500, unexplained=0.2)
NAMES = np.array([f"cat{number}" for number in range(len(POINTS))])
TABLE = pd.DataFrame(FEATURES * [1, 1000, 1, 0.01], pd.Index(NAMES, name="name"), ["size", "hue", "gloss", "tilt"])
KEYS = "dataset=file dataset.path=answers.csv dim=2 dataset.features=features.csv embedding=linear"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    ANSWERS.map(NAMES.item).to_csv(folder / "answers.csv", index=False)
    TABLE[:40].to_csv(folder / "features.csv")
    TABLE[40:].to_csv(folder / "new.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run(f"{KEYS} split.by=item split.ratio=0.2")
    return folder


@pytest.fixture
def study(folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    return qoe_cli.load()


def agreement(positions, points):
    return np.corrcoef(pdist(positions), pdist(points))[0, 1]


def test_the_prior_is_the_least_sum_of_the_two_ridges():
    components, z = Components.of(TABLE[:40]), np.random.default_rng(0).normal(size=(40, 2))
    x = np.column_stack([components.coding.rows(TABLE[:40]), np.ones(40)])
    ridge = Ridge(0.2 / 0.8, fit_intercept=False).fit(x, z)
    expected = ((z - ridge.predict(x)) ** 2).sum() / 0.2 + (ridge.coef_**2).sum() / 0.8
    assert np.vdot(z, Prior(3.0, 0.8).precision_times(z, components.basis)) == pytest.approx(3 * expected, rel=1e-4)


def test_a_split_by_item_keeps_every_trial_of_a_held_out_item_from_the_fit():
    data = tasks.judgments(list(NAMES[:40]), tasks.triplets(ANSWERS.to_numpy()))
    parts = split(data, SplitOptions(0.25, 0.1, "item"), 0)
    training, is_validation = parts.training.data, parts.training.is_validation
    assert training.is_judged.sum() == 30 and training.take(~is_validation).is_judged.sum() == 27
    assert parts.test.trials_with(~training.is_judged).all() and len(training) + len(parts.test) == len(data)


def test_unseen_items_are_placed_from_the_stored_run_alone(study):
    Path("answers.csv").unlink()
    Path("features.csv").unlink()
    done = qoe("predict new.csv --to positions.csv")
    found = pd.read_csv("positions.csv")
    assert list(found)[:3] == ["item", "x0", "x1"] and list(found.item) == list(NAMES[40:])
    assert agreement(found[["x0", "x1"]], POINTS[40:]) > 0.9 and found.is_outside.mean() < 0.05
    assert f"{study.row['unseen_error']:.1%}" in done.out and study.row["unseen_high"] < 0.3
    # The held-out items were scored at these very places.
    own = study.transform(TABLE.loc[study.items])[["x0", "x1"]].to_numpy()
    np.testing.assert_allclose(own[~study.is_judged], study.z[~study.is_judged], atol=1e-4)


def test_columns_are_found_by_name_and_a_far_item_is_flagged(study):
    new = TABLE[40:43].copy()
    new.iloc[1] *= 30
    new.iloc[2, 0] = np.nan
    notes = []
    found = study.transform(new.iloc[:, ::-1].reset_index(), warn=notes.append)
    assert list(found.is_outside) == [False, True, False] and "cat41" in notes[1] and "1 gap, in size" in notes[0]
    assert (found.x0_high - found.x0_low).idxmin() == "cat40"
    pd.testing.assert_frame_equal(study.transform(TABLE[40:41]), found[:1], rtol=1e-4)
    np.testing.assert_allclose(study.transform(TABLE[40:41].to_numpy()).x0, found.x0[:1], rtol=1e-4)
    TABLE[40:].drop(columns="hue").to_csv("a.csv")
    np.save("a.npy", FEATURES[:, :3])
    assert "lacks these features of the run: hue" in qoe("predict a.csv", status=2).err
    assert "3 columns" in qoe("predict a.npy", status=2).err
    assert "own input" in qoe("predict new.csv --to features.csv", status=2).err


def test_accuracy_is_quoted_only_from_held_out_items_and_features_enter_the_id(study):
    by_trial = run(KEYS)
    assert "is unknown" in qoe("predict new.csv").out and by_trial.row["unseen_error"] is None
    TABLE[:40].assign(size=np.arange(40.0)).to_csv("features.csv")
    assert run(KEYS).id != by_trial.id
    plain = "dataset=file dataset.path=answers.csv dim=2 dataset.item_file=features.csv"
    first = run(plain)
    assert "without features" in qoe("predict new.csv", status=2).err
    TABLE[:40].to_csv("features.csv")
    assert run(plain).id != first.id and len(rows()) == 5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("embedding=linear", "dataset.features=FILE"),
        ("split.by=item", "Use embedding=linear"),
        ("embedding=linear dataset.features=a.npy", "its rows have no names"),
        ("embedding=linear dataset.features=none.csv", "Cannot read"),
    ],
)
def test_refusals(study, words, message):
    np.save("a.npy", FEATURES)
    assert message in refusal(f"run dataset=file dataset.path=answers.csv {words}")


def test_every_kind_of_file_gives_the_same_features():
    items, order = list(NAMES[:40]), np.random.default_rng(0).permutation(50)
    names, x = NAMES[order], FEATURES[order]
    frame = pd.DataFrame(x, [f"images/{name}.jpg" for name in names]).add_prefix("unit")
    frame.to_csv("a.csv")
    frame.to_csv("b.csv", sep=";", decimal=",")
    frame.to_parquet("c.parquet")
    pd.DataFrame({"file": names, "embedding": list(x)}).to_parquet("d.parquet")
    np.savez("e.npz", names=[f"{name}.PNG" for name in names], features=x)
    np.savez("f.npz", **dict(zip(names, x, strict=True)))
    savemat("g.mat", {"stimuli": names.astype(object), "fc7": x.T})
    np.save("h.npy", x)
    Path("items.txt").write_text("\n".join(names))
    for path in sorted(Path().glob("?.*")):
        found = read_features(path, items, Reading(item_file="items.txt"))
        np.testing.assert_allclose(found.table, FEATURES[:40], err_msg=path.name)
        assert "not in the run" in found.notes[0] and not found.is_matrix


def test_file_names_match_only_where_that_is_unambiguous():
    names = ["images/cat.jpg", "a/dog.jpg", "b/dog.jpg", "owl", "owl.png", "St. Louis.png", "x/1.png", "y/1.png"]
    found = counterparts(["cat", "dog", "owl", "St. Louis", "y/1"], names)
    assert found == ["images/cat.jpg", None, "owl", "St. Louis.png", "y/1.png"]


def test_constant_columns_gaps_and_unmatched_items_are_named():
    table = pd.DataFrame(FEATURES[:39], NAMES[:39]).add_prefix("x").assign(x4=1.0)
    table.iloc[3, 1] = np.nan
    notes = " ".join(read_features(table, list(NAMES[:40]), Reading()).notes)
    assert "of the run: cat39" in notes and "say nothing: x4" in notes and "1 gap, in x1, for cat3" in notes


def test_left_out_distances_are_those_of_refitted_ridges(monkeypatch):
    monkeypatch.setattr(models, "RIDGES", [0.5])
    table, pairs = pd.DataFrame(FEATURES[:12]).add_prefix("x"), np.array([[0, 1, 0, 2], [3, 4, 5, 6], [7, 8, 9, 8]])
    x, expected = Components.of(table).scores, []
    for row in pairs:
        z = Ridge(0.5).fit(np.delete(x, row, axis=0), np.delete(POINTS[:12], row, axis=0)).predict(x[row])
        expected.append(((z[::2] - z[1::2]) ** 2).sum(axis=1))
    found = models._left_out_distances(table, POINTS[:12], pairs)
    np.testing.assert_allclose(found, np.transpose(expected) / np.mean(expected), atol=1e-3)


def test_models_are_ranked_and_many_random_features_score_chance(study):
    np.savez("random.npz", names=NAMES[:40], features=np.random.default_rng(0).normal(size=(40, 2048)))
    pd.DataFrame(POINTS, NAMES).add_prefix("x").to_csv("truth.csv")
    done = qoe("compare random.npz features.csv truth.csv --to found.csv --to found.svg")
    found = pd.read_csv("found.csv", index_col=0)
    assert list(found.index) == ["truth", "features", "random"] and "truth predicts the judgments better" in done.out
    assert found.mapped_low.random < 0.5 < found.mapped_high.random and abs(found.raw_error.random - 0.5) < 0.05
    assert (
        found.mapped_error.features < found.raw_error.features - 0.05
        and "after a linear map" in Path("found.svg").read_text()
    )
    shutil.copy("truth.csv", "copy.csv")
    assert "cannot tell it from" in qoe("compare truth.csv copy.csv").out and list(Path("results/plots").iterdir())
    alone = qoe("compare random.npz").out
    assert "R²" not in alone and 40 < float(re.search(r"they get ([\d.]+)% wrong", alone)[1]) < 60


def test_the_estimator_places_unseen_items():
    model = qoe_cli.OrdinalEmbedding(random_state=0).fit(ANSWERS.to_numpy(), features=FEATURES[:50])
    assert (
        agreement(model.transform(FEATURES[50:]), POINTS[50:]) > 0.9 and agreement(model.embedding_, POINTS[:50]) > 0.9
    )
    assert not hasattr(qoe_cli.OrdinalEmbedding(), "transform")


@pytest.mark.exhaustive
def test_a_batch_gives_the_fit_of_the_threads(study):
    chosen = settings_of(f"{KEYS} embedding.share=0.9")
    data = chosen.read().data
    observations, model = Observations(data), chosen.for_data(data).method.first_model(data, 2).at_strength(3.0)
    fit = Fit(model.params_at(data, study.z), observations.weigh(), Stopping(max_steps=10))
    found = []
    for in_batches in (False, True):
        with working_on(find_device("cpu"), in_batches):
            found.append(solve(observations, model, [fit])[0].z)
    np.testing.assert_allclose(*found, atol=1e-2)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "words",
    [
        "space=hyperbolic",
        "space=quatR dim=4",
        "space=sparse dim=6",
        "regularizer=lore dim=6",
        "regularizer=none",
    ],
)
def test_it_works_in_every_space_and_under_every_penalty(study, words):
    keys = KEYS.replace("dim=2", "") if "dim=" in words else KEYS
    found = run(f"{keys} split.by=item split.ratio=0.2 {words}")
    # Dot products only approximate a plane.
    assert (
        found.row["unseen_error"] < (0.35 if "sparse" in words else 0.27)
        and np.isfinite(found.transform(TABLE[40:]).to_numpy(float)).all()
    )


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["ratings_long.csv", "matrix_named.csv", "card_sort.csv", "arrangements.csv"])
def test_it_works_on_every_kind_of_value(name):
    TRUTH.to_csv(known := "truth.csv")
    keys = f"dataset.features={known} embedding=linear dim=2 split.by=item"
    keys += " dataset.columns={item:Item,x:X,y:Y,trial:Block}" * (name == "arrangements.csv")
    found = run(f"dataset=file dataset.path={SAMPLES / 'pairs' / name} {keys}")
    assert found.row["unseen_error"] < 0.3
    qoe("report")
    assert f"had not seen, {found.row['unseen_error']:.1%} of comparisons" in Path("report.html").read_text()
    shutil.copy(known, "other.csv")
    assert "the order of" in qoe(f"compare {known} other.csv").out


@pytest.mark.exhaustive
def test_a_whole_analysis_with_few_answers(study):
    ANSWERS[:200].map(NAMES.item).to_csv("few.csv", index=False)
    done = qoe("analyze few.csv dataset.features=features.csv embedding=linear bootstrap=30")
    found = qoe_cli.load()
    assert (
        found.row["dim"] == 2
        and "linear function of" in done.out
        and "linear function of 4" in Path("report.html").read_text()
    )
    assert agreement(found.z, POINTS[[int(item[3:]) for item in found.items]]) > 0.9


@pytest.mark.exhaustive
def test_intervals_of_unseen_items_cover():
    assert np.mean([truth.of_unseen_items("60 items, 6 features", seed)["covered"] for seed in range(4)]) >= 0.85


def test_rows_without_names_follow_the_ids_and_no_feature_is_taken_for_them():
    items, x = [str(number) for number in range(1, 41)], pd.DataFrame(FEATURES[:40]).add_prefix("x")
    x["x4"] = np.random.default_rng(0).permutation(40) + 1.0
    x.to_csv("a.csv")
    x.to_csv("b.csv", index=False)
    x.set_axis(items).to_csv("c.csv")
    np.savetxt("d.txt", x)
    np.savetxt("e.csv", x, delimiter=",", header=",".join(x))
    for path in sorted(Path().iterdir()):
        np.testing.assert_allclose(read_features(path, items, Reading()).table, x, err_msg=path.name)


def test_new_items_keep_their_names_and_numbered_columns_their_numbers(study):
    expected = study.transform(TABLE[40:45])
    TABLE[40:45].reset_index(names="sound").to_csv("a.csv")
    TABLE[40:45].rename_axis(None).assign(rt=1.5).to_parquet("b.parquet")
    for path in ("a.csv", "b.parquet"):
        pd.testing.assert_frame_equal(study.transform(path), expected)
    np.testing.assert_allclose(study.transform(TABLE.to_numpy()[40]).x0, expected.x0[:1], rtol=1e-4)

    model = qoe_cli.OrdinalEmbedding(random_state=0, embedding="linear", dataset__features=pd.DataFrame(FEATURES)[::-1])
    assert agreement(model.fit(ANSWERS.to_numpy()).embedding_, POINTS) > 0.9
    pd.DataFrame(FEATURES, NAMES).add_prefix("unit").iloc[40:, ::-1].to_csv("c.csv")
    found = model.run_.transform("c.csv")
    np.testing.assert_allclose(found[["x0", "x1"]], model.embedding_[40:], atol=1e-4)
    assert list(found.index) == list(NAMES[40:])


def test_an_analysis_reads_its_features_once(study, monkeypatch):
    reads = Mock(wraps=read_features)
    monkeypatch.setattr("qoe_cli.data.features.read_features", reads)
    _, read = prepare(overrides.parse(KEYS.split()), None)
    assert reads.call_count == 1 and read.data.predictors.shape == (40, 4)
