"""qoe never destroys a file that it did not write, and damage to one result stays with that result."""

import os
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import ROOT, SAMPLES, SMALL, qoe, refusal, rows, run, start
from PIL import Image

import qoe_cli
from qoe_cli.results import store


def test_the_inputs_of_every_stored_run_are_refused(monkeypatch):
    shutil.copy(SAMPLES / "plain_names.csv", "distances.csv")
    Image.new("RGB", (4, 4)).save("plum.png")
    names = (SAMPLES / "items.txt").read_text().split()
    Path("items.csv").write_text("name,image\n" + "".join(f"{name},plum.png\n" for name in names))
    Path("link.csv").symlink_to("distances.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run("dataset=file dataset.path=distances.csv dataset.item_file=items.csv")
    run(f"{SMALL} seed=7")
    for line in ("table --where seed=7 --to items.csv", "table --to link.csv", "plot --to plum.png", "export --to ."):
        assert "own input" in refusal(line)
    with monkeypatch.context() as patch:
        patch.chdir("results")
        assert "own input" in refusal("export --out . --to ..")
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


def test_the_inputs_of_released_runs_are_known_by_name():
    shutil.copytree(ROOT / "tests" / "stored" / "v1", "results")
    Path("answers.csv").write_text("mine")
    assert "own input" in refusal("table --to answers.csv")


def test_nothing_is_exported_among_participants_files():
    shutil.copytree(SAMPLES / "jspsych", "people")
    first = run("dataset=file dataset.path=people").id
    assert "participant's file" in refusal("export --to people/tables")
    qoe("report --to people/report.html")
    assert run("dataset=file dataset.path=people").id == first


def test_own_output_is_replaced_and_anything_else_is_kept():
    run(SMALL)
    for number, backup in enumerate(["distances.csv.bak", "distances.csv.2.bak"]):
        Path("distances.csv").write_text(f"my own, number {number}")
        assert f"kept as {Path(backup).resolve()}" in qoe("export --to .").err
        assert Path(backup).read_text() == f"my own, number {number}"
    earlier = Path("distances.csv").read_text()
    run(f"{SMALL} seed=1")
    assert "kept as" not in qoe("export --to .").err and Path("distances.csv").read_text() != earlier
    assert "not an ordinary file" in refusal("table --format csv --to results")


def test_a_damaged_row_is_skipped_with_a_warning():
    qoe(f"run {SMALL} repeats=3")
    damaged, healthy, _ = sorted(Path("results/runs").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:500])
    done = qoe("table --format csv")
    assert damaged.name in done.err and done.out.splitlines()[1].split(",")[-3] == "2"
    assert "Warning" not in qoe(f"neighbors 3 --run {healthy.stem}").err
    qoe(f"run {SMALL} repeats=3 resume=true")
    assert len(rows()) == 3


@pytest.mark.parametrize("kind", ["embeddings", "replicates"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_resume_mends_a_run_that_is_not_whole(kind, harm):
    whole = run(f"{SMALL} bootstrap=2")
    harm(store.path_of(Path("results"), kind, whole.id))
    assert "resume=true" in qoe("neighbors 3", status=2 if kind == "embeddings" else 0).err
    np.testing.assert_array_equal(run(f"{SMALL} bootstrap=2 resume=true").replicates, whole.replicates)


@pytest.mark.parametrize("kind", ["runs", "embeddings"])
def test_a_flipped_byte_is_noticed_or_harmless(kind):
    path = store.path_of(Path("results"), kind, run(SMALL).id)
    content, expected, noticed = path.read_bytes(), qoe_cli.load(), 0
    for place in np.random.default_rng(0).integers(len(content), size=150):
        path.write_bytes(content[:place] + bytes([content[place] ^ 0xFF]) + content[place + 1 :])
        try:
            found = qoe_cli.load()
        except qoe_cli.InputError:
            noticed += 1
        else:
            assert found.row == expected.row and np.array_equal(found.z, expected.z)
    assert noticed > 50


def test_a_rerun_leaves_no_stale_table_and_no_half_written_file():
    found = run(SMALL)
    stale = store.path_of(Path("results"), "thumbnails", found.id)
    left_over = Path("results/runs", f".{'a' * 32}.part")
    stale.parent.mkdir()
    stale.touch(), left_over.write_text("half")
    os.utime(left_over, (0, 0))
    run(SMALL)
    assert not stale.exists() and len(pl.read_parquet("results/runs")) == 1


@pytest.mark.exhaustive
def test_a_truncated_compiled_program_heals():
    def compiled_afresh():
        process = start(f"run {SMALL}", "import os; os.environ['QOE_CACHE'] = 'cache'")
        assert "Traceback" not in process.communicate()[1] and process.returncode == 0
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in Path("cache/programs").iterdir()}

    for path in compiled_afresh():
        path.write_bytes(path.read_bytes()[:100])
    healed = compiled_afresh()
    assert min(size for size, _ in healed.values()) > 100 and compiled_afresh() == healed
