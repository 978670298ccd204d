import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, SAMPLES, SMALL, qoe, read, refusal, rows, run

import qoe_cli
from qoe_cli.data.splits import SplitOptions, split
from qoe_cli.participants.base import People
from qoe_cli.report.records import from_rows, where
from qoe_cli.report.tables import tabulate
from qoe_cli.results import store
from qoe_cli.results.schema import SCHEMA, SCHEMA_VERSION
from qoe_cli.scoring.predictions import predict

PROMISED = """run_id status message warnings finished_at experiment dataset space space_distance loss regularizer
strength optimizer dim split_ratio split_by seed dim_auto dim_low dim_high test_error validation_error train_error
test_loss validation_loss majority_error choice_error choice_chance_error noise_error_low noise_error_high
repeated_error auc label_auc rank spectrum n_items n_params n_train n_test n_train_trials n_test_trials steps
stop_reason fit_seconds compile_seconds"""


def test_every_file_has_the_whole_schema():
    qoe(
        f"run {SMALL} split.ratio=0,0.3 loss=ste regularizer=none optimizer=adam optimizer.learning_rate=1e30,0.1",
        status=1,
    )
    assert [pq.read_schema(path) for path in Path("results/runs").iterdir()] == [SCHEMA] * 4
    assert set(PROMISED.split()) <= set(rows())


def test_run_id_follows_the_data_and_the_settings_only():
    shutil.copy(SAMPLES / "plain_names.csv", "a.csv")
    shutil.copy("a.csv", "b.csv")
    words = "dataset=file dim=3 regularizer.strength=1"
    first = run(f"{words} dataset.path=a.csv").id
    assert run(f"{words}.0 dataset.path=b.csv device=cpu resume=true").id == first
    assert run(f"{words} dataset.path=a.csv seed=1").id != first
    Path("a.csv").write_text(Path("a.csv").read_text() + "plum,mango,kale\n")
    assert run(f"{words} dataset.path=a.csv").id != first


@pytest.mark.parametrize("version", range(1, SCHEMA_VERSION + 1))
def test_results_of_every_format_version_open_whole(version):
    shutil.copytree(ROOT / "tests" / "stored" / f"v{version}", "results")
    test = split(read(SAMPLES / "grid_8_choose_2.csv"), SplitOptions(0.3, 0.1, "trial"), 0).test
    kinds = set()
    for run_id in rows().query("status == 'ok'").run_id:
        stored = qoe_cli.load(run=run_id)
        weights = stored.tables["participants"].filter(regex=r"^w\d").to_numpy()
        people = People(weights if weights.size else None)
        assert predict(stored.space, stored.z, test, people).error() == pytest.approx(stored.row["test_error"])
        kinds |= set(stored.tables)
        for line in ("report", "export --to tables", "neighbors kale"):
            qoe(f"{line} --run {run_id}")
    assert kinds == {folder.name for folder in Path("results").iterdir()} - {"runs"} and len(kinds) >= 8
    assert "1 failed" in qoe("table").out
    for field in pq.read_schema(next(Path("results/runs").iterdir())):
        assert SCHEMA.field(field.name).type == field.type


def test_groups_and_kinds_of_format_3_open_whole():
    shutil.copytree(ROOT / "tests" / "stored" / "v3_people", "results")
    stored = qoe_cli.load()
    assert list(stored.maps_by("group")) == ["a", "b"] and list(stored.maps_by("kind")) == [1, 2]
    qoe("report")
    assert "These items moved" in Path("report.html").read_text() and not stored.distances("a00").equals(
        stored.distances("b00")
    )


def test_ratings_and_features_of_format_3_open_whole():
    shutil.copytree(ROOT / "tests" / "stored" / "v3_features", "results")
    stored = qoe_cli.load()
    assert set(stored.tables) == {folder.name for folder in Path("results").iterdir()} - {"runs"}
    for line in ("report", "export --to tables", "plot shepard --to shepard.png"):
        qoe(line)
    qoe(f"predict {ROOT / 'tests' / 'samples' / 'truth' / 'items.csv'} --to placed.csv")
    walnut = pd.read_csv("placed.csv", index_col="item").loc["walnut"]
    assert list(walnut[["x0", "x1", "x0_low", "x0_high"]]) == pytest.approx([4.283, -1.312, 3.401, 5.166], abs=1e-3)


def test_misfit_and_weights_of_format_4_open_whole():
    shutil.copytree(ROOT / "tests" / "stored" / "v4_people", "results")
    stored = qoe_cli.load()
    assert set(stored.tables) == {folder.name for folder in Path("results").iterdir()} - {"runs"} >= {"own_weights"}
    assert "effect" in stored.tables["embeddings"] and (stored.groups().differences().low > 0).any()
    qoe("report")
    assert f"{stored.row['widening']:.1f} times as wide" in Path("report.html").read_text()


def test_a_tree_traits_and_separations_of_format_4_open_whole():
    shutil.copytree(ROOT / "tests" / "stored" / "v4_tree", "results")
    stored = qoe_cli.load()
    assert set(stored.tables) == {folder.name for folder in Path("results").iterdir()} - {"runs"}
    assert stored.tree().newick().startswith("(((((i:0.760937,c:0.304601)95:0.769719,b:2.34874)100:")
    assert stored.traits().slope[0] == pytest.approx(-0.00058, abs=1e-5)
    assert stored.groups().separation().separation[0] == pytest.approx(0.9446, abs=1e-4)
    qoe("report"), qoe("export --to tables")
    assert all(Path("tables", name).exists() for name in ("tree.nwk", "traits.csv", "separation.csv"))


def test_results_that_cannot_be_read_get_a_message():
    assert "no results in results" in refusal("table")
    stored = run(SMALL)
    assert "No runs in results begin with zz" in refusal("neighbors 3 --run zz")
    store.save(qoe_cli.Run(stored.row | {"schema_version": SCHEMA_VERSION + 1}, {}), Path("results"))
    assert "later version" in refusal("table")
    path = store.path_of(Path("results"), "runs", stored.id)
    pd.DataFrame({"mine": [1]}).to_parquet(path)
    assert "not a result of qoe" in refusal("table")
    path.write_text("damaged")
    assert f"Cannot read {path}" in refusal("table")


def test_a_column_added_to_an_earlier_format_may_have_a_name_that_was_taken_since():
    stored = pq.read_table(ROOT / "tests" / "stored" / "v2" / "runs" / "ac2790925db1c4f5.parquet")
    pq.write_table(stored.append_column("embedding", [[[0.5, 1.5]]]), "own.parquet")
    [row] = store.read_rows(Path("own.parquet"))
    assert row["embedding"] == "free" and row["test_error"] == stored["test_error"][0].as_py()


def test_the_papers_rows_open_and_one_release_pools_with_itself():
    folder = ROOT / "results" / "paper" / "rows"
    assert len(store.read_rows(folder / "figure4.parquet")[0]["points"]) == 100
    records = from_rows(store.read_rows(folder / "table1.parquet"))
    assert len(tabulate(where(records, ["space=euclidean"]), ["dim"], "test_error", best_of="loss")) == 3
