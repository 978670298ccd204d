"""qoe compare: a map against features, a matrix or another run."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import qoe, refusal, run
from scipy.spatial.distance import pdist, squareform
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import qoe_cli
from benchmarks import planted
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles.features import read_features
from qoe_cli.results import comparison, features

POINTS, ANSWERS = planted.plane_study(20, 1500, 0.25, seed=0)
NAMES = np.array([f"Dish {number}" for number in range(20)])
RATINGS = pd.DataFrame(
    {
        "name": NAMES,
        "sweet": POINTS[:, 0].round(2),
        "crisp": (100 * POINTS[:, 1]).round(),
        "price": np.random.default_rng(1).random(20).round(2),
        "side": np.where(POINTS[:, 0] > np.median(POINTS[:, 0]), "right", "left"),
    }
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    ANSWERS.map(NAMES.item).to_csv(folder / "answers.csv", index=False)
    RATINGS.to_csv(folder / "items.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        qoe("analyze answers.csv dataset.item_file=items.csv dim=2 bootstrap=0")
    return folder


@pytest.fixture
def study(folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    return qoe_cli.load()


def rho(text):
    return float(re.search(r"is (-?[\d.]+) \(90% interval", text)[1])


def agreement(points, table):
    distances = squareform(pdist(points))
    return comparison.agreement(lambda a, b: distances[a, b], features.from_table(pd.DataFrame(table).add_prefix("x")))


@pytest.mark.parametrize("distance", ["euclidean", "correlation"])
def test_the_correlation_is_rsatoolboxs(study, distance):
    import rsatoolbox

    table = RATINGS[["sweet", "crisp", "price"]] / [1, 100, 1]
    table.set_index(NAMES).sample(frac=1, random_state=0).to_csv("a.csv")
    theirs = rsatoolbox.rdm.calc_rdm(rsatoolbox.data.Dataset(table.to_numpy()), distance)
    ours = rsatoolbox.rdm.RDMs(study.distances().to_numpy()[None])
    expected = rsatoolbox.rdm.compare(ours, theirs, "spearman").item()
    assert rho(qoe(f"compare a.csv --distance {distance}").out) == pytest.approx(expected, abs=6e-4)


def test_each_feature_has_its_left_out_r2_and_its_direction(study):
    qoe("compare items.csv --to found.csv")
    found = pd.read_csv("found.csv", index_col=0)
    assert list(found.index[found.p < 0.05].sort_values()) == ["crisp", "side = right", "sweet"]
    for name in ("sweet", "crisp", "price"):
        values = RATINGS[name]
        predicted = cross_val_predict(LinearRegression(), study.z, values, cv=LeaveOneOut())
        assert found.r2[name] == pytest.approx(1 - ((values - predicted) ** 2).mean() / values.var(ddof=0), abs=1e-4)
    assert np.corrcoef(study.z @ found.loc["sweet", ["axis_1", "axis_2"]], RATINGS.sweet)[0, 1] > 0.98


def test_the_true_features_predict_as_well_as_the_map_and_the_report_says_the_same(study):
    pd.DataFrame(POINTS, NAMES).add_prefix("x").to_csv("truth.csv")
    theirs, ours = re.search(r"alone get ([\d.]+)% wrong, and the map ([\d.]+)%", qoe("compare truth.csv").out).groups()
    assert ours == f"{100 * study.row['test_error']:.1f}" and float(theirs) == pytest.approx(float(ours), abs=2)

    qoe("report --to report.html")
    sentences = qoe("compare items.csv").out.partition("\n\n")[0].splitlines()[:-1]
    page = Path("report.html").read_text().replace("&#39;", "'")
    assert len(sentences) == 4 and all(sentence in page for sentence in sentences)

    Path("answers.csv").unlink()
    done = qoe("compare truth.csv")
    assert "held-out judgments are left out" in done.err and rho(done.out) > 0.95


@pytest.mark.exhaustive
def test_five_hundred_random_columns_do_not_look_significant():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(20):
        points, table = rng.normal(size=(36, 4)), rng.normal(size=(36, 500))
        alarms.append([agreement(points, table).p, comparison.directions(points, pd.DataFrame(table)).p.min()])
    assert (np.array(alarms) < 0.05).sum(axis=0).max() <= 3


def test_the_interval_holds_the_correlation_of_all_items():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1500, 3))
    table = points + 0.7 * rng.normal(size=points.shape)
    truth = pd.Series(pdist(points)).corr(pd.Series(pdist(table)), "spearman")
    found = [agreement(points[some], table[some]) for some in np.split(np.arange(1500), 50)]
    assert 0.8 <= np.mean([each.low <= truth <= each.high for each in found]) < 1


def test_a_matrix_reads_the_same_whole_as_a_triangle_and_as_similarities(study):
    whole = pd.DataFrame(squareform(pdist(POINTS)), NAMES, NAMES)
    shapes = [whole, whole.where(np.tri(20, dtype=bool)), 9 - whole, whole.iloc[::-1]]
    shapes += [whole.rename(columns=str.upper), pd.concat([whole, whole.sum().to_frame("Total").T])]
    answers = set()
    for shape in shapes:
        shape.to_csv("matrix.csv")
        answers.add(qoe("compare matrix.csv").out)
    (9 - whole).where(np.tri(20, k=-1, dtype=bool)).to_csv("matrix.csv")
    unsure = qoe("compare matrix.csv")
    assert "add --similarity" in unsure.err and "the reverse of agreement" in unsure.out
    answers.add(qoe("compare matrix.csv --similarity").out)
    assert len(answers) == 1 and rho(answers.pop()) > 0.95


def test_an_embedding_with_numbered_columns_is_no_matrix_of_numbered_items():
    pd.DataFrame(np.random.default_rng(0).normal(size=(20, 50))).to_csv("a.csv")
    found = read_features(Path("a.csv"), [str(item) for item in range(20)], Reading())
    assert not found.is_matrix and found.table.shape == (20, 50)


def test_a_table_reads_the_same_however_it_was_saved(study):
    expected = qoe("compare items.csv").out
    RATINGS.to_csv("a.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    RATINGS.assign(name=[f" {name.lower()}" for name in NAMES]).to_csv("b.tsv", sep="\t", encoding="utf-16")
    RATINGS.iloc[::-1, [1, 2, 3, 4, 0]].to_excel("c.xlsx", index=False)
    assert [qoe(f"compare {name}").out for name in ("a.csv", "b.tsv", "c.xlsx")] == [expected] * 3


def test_it_names_what_it_could_not_match_and_refuses_what_it_cannot_use(study):
    RATINGS.replace({"Dish 3": "Dsih 3"}).to_csv("a.csv", index=False)
    done = qoe("compare a.csv")
    assert "1 item of the run: Dish 3" in done.err and "not in the run: Dsih 3" in done.err and "19 items" in done.out
    assert "own input" in qoe("compare a.csv --to a.csv", status=2).err
    for table, message in [
        (RATINGS.head(4), "Only 4 names match"),
        (RATINGS.drop(columns="name"), "its rows have no names"),
        (pd.concat([RATINGS, RATINGS.head(1)]), "'Dish 0' has more than one row"),
        (RATINGS[["name"]].assign(constant=1), "no column of numbers or categories"),
    ]:
        table.to_csv("a.csv", index=False)
        assert message in refusal("compare a.csv")
    assert "no such file" in refusal("compare missing.csv")


def test_another_run(study, folder):
    other = run("dataset=file dataset.path=answers.csv dim=2 loss=logistic")
    done = qoe(f"compare {study.id}")
    expected = pd.Series(pdist(study.z)).corr(pd.Series(pdist(other.z)), "spearman")
    assert rho(done.out) == pytest.approx(expected, abs=6e-4) and "the same judgments" in done.err
    assert "held-out" not in done.out
    for name, rows in (("answers.csv", ANSWERS.head(750)), ("fresh.csv", planted.plane_study(20, 1500, 0.5, 0)[1])):
        rows.map(NAMES.item).to_csv(name, index=False)
        qoe(f"run dataset=file dataset.path={name} dim=2 loss=logistic out=pilot")
        shutil.copy(folder / "answers.csv", ".")
        assert ("alone get" in qoe(f"compare pilot --run {study.id}").out) == (name == "fresh.csv")
    assert "Both sides are run" in refusal(f"compare {other.id}")
