"""What follows a fit: neighbours, intervals, diagnostics, exports, plots, the page and the API."""

import re
import shutil
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, mostly_slow, qoe, refusal, run
from matplotlib.path import Path as Outline
from PIL import Image
from scipy.spatial.distance import pdist, squareform

import qoe_cli
from qoe_cli.catalog.registry import component
from qoe_cli.data.blocks import confusions, ratings
from qoe_cli.report import figures, methods, projection, references
from qoe_cli.report.names import add_names

AWKWARD = ["<script>alert(1)</script>", "=1+1", "a$b$", "50%_&", "豆腐", "<b>bold</b>"]
NAMES = [*AWKWARD, "Chocolate Cake", "Carrot Cake", *(f"dish {number}" for number in range(12))]
PLANTED = component("dataset", "synthetic", n_items=20, n_trials=1500, true_rank=2, noise=0.25, seed=0)
STUDY = "dataset=file dataset.path=study/answers.csv dataset.item_file=study/items.csv"


@pytest.fixture(scope="module")
def fitted_study(tmp_path_factory):
    """Ten participants, of whom the last answers at random. The judgments are gone once they are fitted."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("study"))
        Path("study").mkdir()
        rows = np.array(NAMES)[PLANTED.load().pairs[:, [0, 1, 3]]]
        rows[-150::2] = rows[-150::2][:, [0, 2, 1]]
        frame = pd.DataFrame(rows, columns=["anchor", "near", "far"])
        frame.assign(participant=[f"=p{row // 150}" for row in frame.index]).to_csv("study/answers.csv", index=False)
        Image.new("RGB", (300, 200), "red").save("study/red.jpg")
        items = pd.DataFrame({"name": NAMES, "label": ["_sweet", "<i>$salt$"] * 10, "image": "red.jpg"})
        items.to_csv("study/items.csv", index=False)
        qoe(f"run {STUDY} loss=logistic dim=auto dim_max=4 bootstrap=40 restarts=3")
        shutil.rmtree("study")
    return folder / "results"


@pytest.fixture
def study(fitted_study):
    shutil.copytree(fitted_study, "results")
    return qoe_cli.load()


def test_neighbors_by_part_of_a_name(study):
    expected = study.distances()["Chocolate Cake"].sort_values().index[1:4]
    assert [line.split(None, 1)[1] for line in qoe("neighbors chocolate -k 3").out.splitlines()] == list(expected)
    assert "'Carrot Cake', 'Chocolate Cake'" in refusal("neighbors cake")
    assert "Near matches: 'Carrot Cake'" in refusal("neighbors 'carot caek'")
    assert study.find("dish 1") == "dish 1" and study.find(11) == "dish 11"


def test_a_careless_participant_stands_out_and_starts_agree(study):
    people, items = study.tables["participants"], study.tables["items"]
    assert list(people.participant[people.stands_out]) == ["=p9"]
    assert people.votes.sum() == 1500 and items.votes.sum() == 3 * 1500
    assert np.average(people.test_error, weights=people.test_votes) == pytest.approx(study.row["test_error"])
    assert study.tables["restarts"].chosen.sum() == 1 and 0.9 < study.row["restart_agreement"] <= 1


def test_intervals_cover_about_their_share(study):
    truth = pdist(PLANTED.points()[[NAMES.index(name) for name in study.items]])
    truth, intervals = truth / np.sqrt((truth**2).mean()), study.intervals()
    assert 0.7 < ((intervals.low <= truth) & (truth <= intervals.high)).mean() < 0.99


@pytest.mark.exhaustive
def test_regions_hold_about_their_share_of_true_places():
    inside = []
    for seed in range(6):
        found = run(f"{SMALL} dataset.noise=0.25 dim=2 loss=logistic bootstrap=100 split.ratio=0 seed={seed}")
        truth = found.space.align(replace(PLANTED, seed=seed).points(), found.z)
        places, regions = projection.on_axes(found, truth), projection.principal_plane(found).regions
        inside += [Outline(region).contains_point(place) for region, place in zip(regions, places, strict=True)]
    assert 0.8 < np.mean(inside) < 0.97


def test_intervals_are_as_wide_without_a_path_of_strengths():
    data = f"{SMALL} dataset.noise=0.25 dim=2 loss=logistic bootstrap=20"
    widths = [run(f"{data} {words}").intervals().eval("high - low").mean() for words in ("", "regularizer=none")]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_a_loss_that_bends_distances_warns_of_its_intervals(study):
    assert not study.row["warnings"]
    assert "the bootstrap does not show that bias" in qoe(f"run {SMALL} dim=2 bootstrap=2").err


def test_lores_replicates_can_gain_rank():
    weak_axis = "dataset.true_rank=3 dataset.decay=0.4 dataset.noise=0.7"
    found = run(f"{SMALL} {weak_axis} experiment=lore bootstrap=30")
    assert found.ranks().sum() == pytest.approx(1) and found.ranks().index.max() > found.row["rank"]


def test_export(study):
    qoe("export --to tables")
    distances, embedding = (pd.read_csv(f"tables/{name}.csv", index_col=0) for name in ("distances", "embedding"))
    assert list(distances.index) == list(distances.columns) == [name.replace("=1", "'=1") for name in study.items]
    np.testing.assert_allclose(distances, squareform(pdist(embedding)), atol=1e-6)
    assert len(pd.read_csv("tables/intervals.csv")) == 190
    assert "\n'=p9," in Path("tables/participant_errors.csv").read_text()


@pytest.mark.parametrize(
    "words",
    mostly_slow(["space=quatR", "space=hyperbolic", "space=quatQ space.distance=released", "space=matrix", "dim=1"]),
)
def test_every_kind_of_space_from_stored_results(words):
    found = run(f"{SMALL} {words} bootstrap=5")
    for line in ("export --to tables", "report", "plot --to map.svg", "plot tsne", "neighbors 3"):
        qoe(line)
    assert ("Poincaré disk" in Path("map.svg").read_text()) == ("hyperbolic" in words)
    assert found.distances()["3"].drop("3").idxmin() == found.neighbors("3").index[0]
    if words == "space=quatR":
        quaternions = pd.read_csv("tables/embedding.csv", index_col=0).to_numpy().reshape(20, 2, 4)
        np.testing.assert_allclose(np.linalg.norm(quaternions, axis=-1), 1)


def test_plots_keep_names_as_text(study):
    for kind in ("spectrum", "dimension", "learning"):
        assert Path(qoe(f"plot {kind}").out.strip()).read_bytes().startswith(b"\x89PNG")
    qoe("plot map --to map.svg")
    texts = {element.text for element in ElementTree.parse("map.svg").iter()}
    assert {*AWKWARD[1:], "_sweet", "<i>$salt$"} <= texts


def test_the_options_of_a_map(study):
    qoe("plot map --images --color error --title '$5 & <up>' --size 4x3 --to map.svg")
    picture = ElementTree.parse("map.svg")
    assert (picture.getroot().get("width"), picture.getroot().get("height")) == ("288pt", "216pt")
    assert {"$5 & <up>", "error"} <= {element.text for element in picture.iter()}
    assert len(picture.findall(".//{*}image")) >= 20

    deep = run(f"{SMALL} dataset.true_rank=4 dim=4")
    pd.DataFrame({"name": deep.items, "fourth": deep.z[:, 3], "second": deep.z[:, 1]}).to_csv("f.csv", index=False)
    qoe("plot map --axes 1,4 --features f.csv --to map.svg")
    texts = [element.text for element in ElementTree.parse("map.svg").findall(".//{*}text")]
    assert "fourth" in texts and "second" not in texts and any(text.startswith("axis 4") for text in texts)
    assert "no axis 5" in refusal("plot map --axes 1,5") and "no such column" in refusal("plot map --color taste")
    assert "has no images" in refusal("plot map --images")


def test_crowded_names_cover_neither_each_other_nor_a_point():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4, 2))[np.arange(36) % 4] + 0.2 * rng.normal(size=(36, 2))
    axes = figures.canvas(7, 5.5).subplots()
    axes.scatter(*points.T)
    axes.margins(0.14)
    assert add_names(axes, [f"CFD-WF-{item:03}-N" for item in range(36)], points) == 0
    axes.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == 36 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert not any(box.count_contains(axes.transData.transform(points)) for box in boxes)


def test_the_labels_of_close_ticks_do_not_touch():
    axes = figures.canvas(4, 3).subplots()
    figures.label_ticks(axes, {count: str(count) for count in (500, 1000, 2000, 14_000)})
    axes.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in axes.get_xticklabels() if label.get_text()]
    assert len(boxes) >= 2 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_api_fits_arrays_and_frames_as_the_command_does():
    triplets = PLANTED.load().pairs[:, [0, 1, 3]]
    frame = pd.DataFrame(triplets, columns=["anchor", "near", "far"])
    frame.to_csv("a.csv", index=False)
    from_array = qoe_cli.fit(triplets, layout="anchor_near_far", dim=np.int64(2), split__ratio=0.3)
    assert not Path("results").exists()
    from_frame, from_file = qoe_cli.fit(frame, dim=2, out="kept"), run("dataset=file dataset.path=a.csv dim=2")
    for other in (from_frame, from_file, qoe_cli.load("kept")):
        pd.testing.assert_frame_equal(other.coordinates(), from_array.coordinates())

    d = from_array.distances().to_numpy()
    expected = d[triplets[:, 0], triplets[:, 1]] < d[triplets[:, 0], triplets[:, 2]]
    assert (from_array.predict(triplets) == expected).all() and (from_array.predict(triplets * 1.0) == expected).all()
    assert (from_array.predict(frame[["near", "far", "anchor"]]) == expected).all()
    with pytest.raises(qoe_cli.InputError, match="no item 99"):
        from_array.predict([[0, 1, 99]])
    with pytest.raises(qoe_cli.InputError, match="unnamed columns"):
        qoe_cli.fit(triplets)
    assert all(hasattr(qoe_cli, name) for name in qoe_cli.__all__)


def test_every_work_that_the_methods_cite_is_in_the_references():
    source = re.sub(r'"\s+f?"', "", Path(methods.__file__).read_text(encoding="utf-8"))
    text = " ".join([source, ratings.Ratings.model, confusions.Confusions.model])
    assert set(re.findall(r'[("]((?:van der )?[A-Z][A-Za-z .]+, \d{4})[)"]', text)) == set(references.REFERENCES)
