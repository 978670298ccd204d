"""From a new component in a notebook to a table and figures; and runs of edited code kept apart."""

import inspect
import io
import json
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, SMALL, qoe, refusal, rows, run
from scipy.spatial.distance import pdist

import qoe_cli
from benchmarks import planted
from qoe_cli.arrays import namespace
from qoe_cli.losses.tste import Tste
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.hyperbolic import Hyperbolic
from qoe_cli.support.live_code import live_digest

[EXAMPLE] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.DOTALL)
DATA = {"dataset__n_items": 20, "dataset__n_trials": 1500, "dataset__true_rank": 2, "regularizer__strength": 0.1}
POINTS, ANSWERS = planted.plane_study(20, 1500, 0.25, seed=0)
CELL = """
from dataclasses import dataclass
from qoe_cli.losses.base import Loss
POWER = 1.0
def scaled(squared):
    return POWER * squared
@dataclass(frozen=True)
class Own(Loss):
    def transform(self, squared):
        return scaled(squared) / 2
"""
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def defined(text):
    exec(text, names := {"__name__": "__main__"})
    return names["Own"]


@pytest.mark.exhaustive
def test_the_manuals_example_goes_from_a_loss_to_a_table_and_curves():
    exec(EXAMPLE, names := {"__name__": "__main__"})
    table = Path("table.tex").read_text()
    assert len(EXAMPLE.splitlines()) < 30 and len(names["rows"]) == 20 and Path("curves.pdf").stat().st_size
    assert r"\multicolumn{2}{c}{test error}" in table and "focal & 5 &" in table and "for 4 comparisons" in table
    assert "focal" in qoe("table").out and qoe("report --where loss=focal dim=2")


def test_the_digest_follows_the_code_and_not_its_comments():
    same = CELL.replace("class Own(Loss):", 'class Own(Loss):\n    """New words."""\n    # and a comment')
    others = [CELL.replace(*edit) for edit in (("/ 2", "/ 3"), ("1.0", "2.0"), ("POWER * squared", "POWER + squared"))]
    assert len({live_digest(defined(text)) for text in (CELL, same)}) == 1
    assert len({live_digest(defined(text)) for text in (CELL, *others)}) == 4


def test_an_edited_loss_is_fitted_again_and_never_pooled():
    first = qoe_cli.sweep(loss=defined(CELL)(), repeats=3, **DATA)
    assert qoe_cli.sweep(loss=defined(CELL)(), repeats=3, resume=True, **DATA).finished_at.equals(first.finished_at)
    edited = qoe_cli.sweep(loss=defined(CELL.replace("1.0", "0.01"))(), repeats=2, resume=True, **DATA)
    assert list(edited.run_id) == list(first.run_id[:2]) and (edited.test_loss > 1.5 * first.test_loss[:2]).all()
    assert "also differ in code" in refusal("table --rows loss") and rows().code_hash.nunique() == 2
    assert sorted(pd.read_csv(io.StringIO(qoe_cli.table(format="csv"))).runs) == [1, 2]


def test_an_edited_file_is_fitted_again():
    Path("lab/loss").mkdir(parents=True)
    Path("lab/loss/own.yaml").write_text("_target_: edited_loss.Own")
    losses = []
    for text in (CELL, CELL.replace("1.0", "0.01")):
        Path("lab/edited_loss.py").write_text(text)
        losses.append(run(f"--config-dir lab {SMALL} loss=own regularizer.strength=0.1 resume=true").row["test_loss"])
    assert losses[1] > 1.5 * losses[0]


def test_a_run_of_an_older_release_is_not_pooled_with_new_ones():
    shutil.copytree(ROOT / "tests" / "stored" / "v1-sweep", "results")
    run(f"{SMALL} seed=2")
    assert "also differ in outdated" in refusal("table --rows space") and len(qoe_cli.rows()) == 3


def test_a_built_in_object_is_its_name_and_bad_objects_are_refused():
    assert qoe_cli.fit("synthetic", loss=Tste(2.0), **DATA).id == qoe_cli.fit(loss="tste", loss__alpha=2, **DATA).id
    for keys, message in [
        ({"loss": Tste}, "an instance"),
        ({"loss": Hyperbolic()}, "derives from"),
        ({"dim": [2, 3]}, "qoe_cli.sweep"),
    ]:
        with pytest.raises(qoe_cli.InputError, match=message):
            qoe_cli.fit(**keys)


def test_a_table_in_memory_is_swept_analysed_drawn_reported_and_compared():
    swept = qoe_cli.sweep(ANSWERS, dim=2, regularizer__strength=[0.1, 1.0], repeats=2)
    assert list(swept["regularizer.strength"]) == [0.1, 0.1, 1, 1] and list(swept.seed) == [0, 1, 0, 1]
    assert "differ in regularizer.strength" in refusal("neighbors 3 --where seed=1")
    assert swept.run_id[3] in qoe("neighbors 3 --where seed=1 strength=1").err
    assert len(qoe_cli.plot("learning", by="strength").axes[0].lines) == 4

    found = qoe_cli.analyze(ANSWERS, dim=2, bootstrap=0, split_halves=0, to="a.html")
    assert found.row["experiment"] == "study" and "20 items" in found._repr_html_() and Path("a.html").exists()
    assert found.plot(to="map.svg", names=[3, 4])._repr_png_() and Path("map.svg").exists()
    compared = found.compare({"truth": POINTS, "noise": np.random.default_rng(0).normal(size=(20, 9))})
    assert list(compared.models.model) == ["truth", "noise"] and "truth predicts" in repr(compared)
    assert "rank correlation" in repr(found.compare(qoe_cli.load(run=swept.run_id[0])))


def test_every_public_name_is_in_the_manual_and_documents_its_arguments():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    functions = [
        each
        for each in map(qoe_cli.__getattr__, set(qoe_cli.__all__) - {"InputError", "__version__"})
        if inspect.isfunction(each)
    ]
    functions += [getattr(qoe_cli.Run, name) for name in re.findall(r"`(\w+)\(\)`", page.partition("Of a `Run`")[2])]
    assert all(f"`{name}`" in page for name in qoe_cli.__all__) and len(functions) > 20
    for function in functions:
        assert all(name in function.__doc__ for name in inspect.signature(function).parameters if name != "self"), (
            function
        )


@dataclass(frozen=True)
class Stretched(Space):
    """The second coordinate counts for more, although the constraint keeps both in one range."""

    factor: float = 1.0

    def parameters(self):
        return {"log_factor": np.zeros(())}

    def fitted(self, params):
        return replace(self, factor=namespace(params["log_factor"]).exp(params["log_factor"]))

    def squared(self, z, pairs):
        return pairs.gap(z[:, :1]) + self.factor * pairs.gap(z[:, 1:])

    def project(self, z):
        return namespace(z).clip(z, -0.5, 0.5)


@pytest.mark.exhaustive
def test_a_spaces_parameter_is_fitted_stored_and_used():
    qoe_cli.fit(ANSWERS, space=Stretched(), dim=2, split__ratio=0, out="results", bootstrap=5)
    found = qoe_cli.load()
    factor = json.loads(found.row["fitted_space"])["factor"]
    assert factor > 2 and found.row["train_error"] == pytest.approx(1 - found.predict(ANSWERS).mean())
    np.testing.assert_allclose(
        found.distances().to_numpy()[np.triu_indices(20, 1)], pdist(found.z * [1, factor**0.5]), atol=1e-6
    )


@pytest.mark.exhaustive
def test_the_hyperbolic_space_learns_a_tree_to_be_curved_and_a_plane_to_be_flat():
    rng, curvatures = np.random.default_rng(0), []
    angle, radius = rng.uniform(0, 2 * np.pi, 30), rng.uniform(1, 3, 30)
    curved = np.sinh(radius)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    questions = planted.random_questions(30, 6000, rng)
    for space, z in ((Hyperbolic(1.0), curved), (Hyperbolic(1e-6), rng.normal(size=(30, 2)) * 2)):
        near, far = (np.sqrt(space.between(z, questions[:, 0], questions[:, end])) for end in (1, 2))
        is_kept = 3 * (far - near) > rng.logistic(size=len(near))
        frame = pd.DataFrame(np.where(is_kept[:, None], questions, questions[:, [0, 2, 1]]), columns=planted.COLUMNS)
        found = qoe_cli.fit(frame, space="hyperbolic", space__curvature="auto", dim=2, loss__scale=3, loss__lapse=0)
        curvatures.append(found.space.curvature)
    assert 0.5 < curvatures[0] < 2 and curvatures[1] < 0.05
    resampled = qoe_cli.fit(frame, space="hyperbolic", space__curvature="auto", dim=2, bootstrap=20)
    assert resampled.tables["replicates"].fitted_space.nunique() == 20


def test_triplets_are_simulated_from_a_users_vectors():
    np.save("a.npy", POINTS)
    pd.DataFrame(POINTS[::-1], [f"w{number}" for number in range(20)]).to_csv("b.csv")
    words = "dataset=embedding dataset.n_trials=1500 dataset.noise=0.2 dim=2 loss=choice loss.tail=0 repeats=2"
    assert run(f"{words} dataset.path=a.npy").row["truth_correlation"] > 0.98
    assert run(f"{words} dataset.path=b.csv").items[0] == "w0" and "also differ in data" in refusal("table --rows dim")
    np.save("c.npy", np.where(POINTS > 1, np.nan, POINTS))
    assert "has no number" in refusal(f"run {words} dataset.path=c.npy") and "dataset.path=FILE" in refusal(
        f"run {words}"
    )
