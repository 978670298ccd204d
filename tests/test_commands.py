import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SMALL, qoe, refusal, rows, run

from qoe_cli.catalog.keys import COMPONENTS
from qoe_cli.catalog.registry import choices
from qoe_cli.cli import progress
from qoe_cli.cli.main import main
from qoe_cli.config import compose, overrides, settings


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("dimm=4", "Unknown key dimm. Did you mean dim?"),
        ("loss.alpa=1", "Did you mean loss.alpha?"),
        ("loss.alpha=abc", "loss.alpha=abc: expected a number above 0 or auto"),
        ("loss._target_=os.system", "Unknown key loss._target_"),
        ("space=quatr", "Did you mean quatR?"),
        ("space.curvature=1", "for space=euclidean. It needs space=hyperbolic"),
        ("space.size=1", "for space=euclidean. It has no options"),
        ("dataset.path=a.csv", "It needs dataset=embedding or dataset=file"),
        ("a_file", "Use dataset=file dataset.path=a_file"),
        ("space=quatR dim=4,6", "dim=6: space=quatR needs a multiple of 4"),
        ("space=matrix dim=8", "always has dim=9"),
        ("split.ratio=1.5", "split.ratio=1.5: expected a share"),
        ("split.ratio=nan", "expected a share"),
        ("split.by=trial,subject", "needs data that names its participants"),
        ("split.by=given", "needs data with its own"),
        ("split.validation=0", "leaves none"),
        ("dim=0", "expected a whole number"),
        ("dim=true", "expected a whole number"),
        ("dim=99999", "to 1,024"),
        ("dim=[", "Cannot read the value"),
        ("seed=range(1000) dim=range(1,1000)", "runs is past the limit"),
        ("dataset.n_items=1000000000", "to 1,000,000"),
        ("dataset.sample=999999", "more than the data's"),
        ("experiment=lore dim=auto", "two ways to find the dimension"),
        ("regularizer=lore optimizer=adam", "its own solver"),
        ("dataset=file", "needs dataset.path"),
        ("dataset=file dataset.path=nowhere.csv", "Cannot read nowhere.csv"),
        ("dataset=file dataset.path=~nowhere.csv", "Cannot read ~nowhere.csv"),
        ("experiment=[table1,table2]", "Unknown experiment"),
        ("food", "not KEY=VALUE"),
        ("out=a_file/results", "cannot be written"),
        ("out=", "out needs"),
        ("hydra/launcher=nothing", "No such launcher"),
        ("hydra.run.dir=elsewhere", "does not honour hydra.run.dir"),
        ("hydra/sweeper=optuna", "does not honour hydra/sweeper"),
        ("--config-dir nowhere", "nowhere is not a folder"),
        ("'loss=glob(x*)'", "holds no values"),
    ],
)
def test_bad_input_gets_one_message_before_any_training(words, message):
    Path("a_file").touch()
    error = refusal(f"run {words}")
    assert message in error and error.count("\n") == 1
    assert not list(Path().rglob("*.parquet"))


def test_a_single_run_ends_in_plain_lines():
    out, row = qoe(f"run {SMALL}").out, rows().iloc[0]
    assert "Read synthetic: 20 items, 1,500 triplet trials" in out
    assert f"Test error  {row.test_error:.1%} (chance 50%), AUC {row.auc:.3f}" in out
    assert "Euclidean, 8 dimensions as set" in out and f"results/runs/{row.run_id}.parquet" in out


def test_a_sweep_ends_in_a_table_of_means():
    done = qoe(f"run {SMALL} dim=2,8 -m dataset.noise=0,0.5 repeats=2")
    errors = rows().query("dim == 2 and config.str.contains('noise\": 0.5')").test_error
    assert len(rows()) == 8 and "\r" not in done.err
    assert f"{errors.mean():.4f} ± {errors.std():.4f}" in done.out


def test_overlapping_repeats_count_once():
    assert qoe(f"run {SMALL} seed=0,1 repeats=2").out.splitlines()[2].split("|")[-3].strip() == "3"


def test_a_long_run_shows_its_stage(monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES_OF_A_LOG", 0.001)
    log = qoe(f"run {SMALL} bootstrap=50").err
    assert re.search(r"Intervals: resample \d+ of 50, 0:\d\d left\n", log) and "\r" not in log


@pytest.mark.exhaustive
def test_no_choice_changes_anothers_default():
    [usual] = compose.expand({})
    for group in COMPONENTS:
        for job in compose.expand({"loss": ["tste"], group: choices(group)}):
            changed = {key for key in job if not key.startswith(group) and job[key] != usual[key]}
            assert changed == ({"dim"} if job["space"] in ("matrix", "scale") else set())


def test_help_lists_every_choice(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    listed = capsys.readouterr().out
    assert all(name in listed for group in COMPONENTS for name in choices(group))


def test_an_option_applies_to_the_choices_that_have_it():
    jobs = compose.expand(overrides.parse(["space=euclidean,quatR", "space.distance=chordal,flat"]))
    assert [job.get("space.distance") for job in jobs] == [None, "chordal", "flat"]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.exhaustive] if name[-1].isdigit() or "_" in name else [])
        for name in choices("experiment")
    ],
)
def test_every_experiment_composes(name):
    jobs = [settings.from_config(job) for job in compose.expand({"experiment": [name]})]
    assert jobs and {job.plan.experiment_name for job in jobs} == {name}


def test_the_stored_command_makes_the_same_run():
    lines = [f"{x},{y},{z}" for x in "abcde" for y in "abcde" for z in "abcde" if x != y < z != x]
    Path("it's; $HOME.csv").write_text("\n".join(["Ziel,it's near,far (cm)", *lines]))
    columns = "dataset.columns={anchor:Ziel,near:it's near,far:far (cm)}"
    first = run("dataset=file experiment=lore dim=3 seed=4 repeats=2", "dataset.path=it's; $HOME.csv", columns)
    qoe("", *shlex.split(first.row["command"])[1:], "out=again")
    assert list(rows("again").run_id) == [first.id]


def test_help_and_reading_results_never_import_jax():
    run(f"{SMALL} bootstrap=3")
    lines = ["run --help", "datasets", "table", "plot", "plot --x dim", "neighbors 3", "export --to tables", "report"]
    script = f"""
import sys
from qoe_cli.cli.main import main
for line in ["--help", *{lines}]:
    try:
        assert main(line.split()) == 0, line
    except SystemExit as stop:
        assert stop.code == 0
    assert "jax" not in sys.modules, line
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
