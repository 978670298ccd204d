"""Compiled programs are never stale, and each fit gets the device that it should."""

import shutil
import tomllib
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest
from helpers import ROOT, SMALL, qoe, rows, start
from packaging.requirements import Requirement

from qoe_cli.config.launcher import Launcher
from qoe_cli.fitting.runtime import devices, programs
from qoe_cli.fitting.runtime.compiled import compiled
from qoe_cli.participants import lapse

ANSWERS = ROOT / "docs" / "example" / "answers.csv"


def test_a_changed_constant_gives_a_new_program(monkeypatch):
    def prior(log_odds):
        return log_odds - lapse.TYPICAL_LOG_ODDS

    assert compiled(prior)(np.float32(0)) == 3
    monkeypatch.setattr(lapse, "TYPICAL_LOG_ODDS", -1.0)
    assert compiled(prior)(np.float32(0)) == 1


@pytest.mark.exhaustive
def test_the_command_runs_edited_source():
    for folder in ("qoe_cli", "conf"):
        shutil.copytree(ROOT / folder, folder)

    def fitted_lapse():
        line = f"run dataset=file dataset.path={ANSWERS} participants=lapse participants.spread=0.2"
        process = start(line, "import os; os.environ['QOE_CACHE'] = 'cache'")
        assert "Stored" in process.communicate()[0]
        return rows().lapse.item()

    before, source = fitted_lapse(), Path("qoe_cli/participants/lapse.py")
    source.write_text(source.read_text().replace("= -3.0, 1.5", "= 0.0, 0.01"))
    assert before < 0.3 < fitted_lapse()


def test_an_option_that_the_compiler_lacks_leaves_the_others():
    options = {"xla_no_such_option": False, "xla_backend_optimization_level": 0}
    lowered, tried = jax.jit(lambda x: x + 1).lower(1.0), []
    spy = SimpleNamespace(compile=lambda options: tried.append(list(options)) or lowered.compile(options))
    assert programs._compile(spy, options)(1.0) == 2
    assert tried == [list(options), ["xla_backend_optimization_level"]]


def test_auto_keeps_small_work_on_the_cpu_and_respects_the_caller(monkeypatch):
    cpu = jax.devices("cpu")[0]
    monkeypatch.setattr(jax, "devices", lambda platform=None: [cpu] if platform == "cpu" else ["card"])
    assert [devices.find_device("auto", work) for work in (1e5, 1e9)] == [cpu, "card"]
    with jax.default_device(cpu):
        assert devices.find_device("auto", 1e9) == cpu


def test_jax_platforms_may_leave_the_cpu_out(monkeypatch):
    def only_a_card(platform=None):
        assert platform != "cpu", "Unknown backend cpu"
        return ["card"]

    config = SimpleNamespace(jax_platforms="cuda", jax_default_device=None)
    monkeypatch.setattr(devices, "jax", SimpleNamespace(config=config, devices=only_a_card))
    assert devices.current_device() == devices.find_device("auto", 1e5) == "card"


@pytest.mark.exhaustive
def test_check_does_not_reserve_a_cards_memory():
    name = "XLA_PYTHON_CLIENT_PREALLOCATE"
    first = f"import atexit, os; os.environ.pop('{name}', 0); atexit.register(lambda: print(os.environ['{name}']))"
    assert start(f"check {ANSWERS}", first).communicate()[0].endswith("false\n")


@pytest.mark.parametrize(
    ("words", "cards", "device"),
    [
        ("device=gpu", 1, "gpu"),
        ("device=gpu hydra.launcher.gpus_per_node=2", 2, "gpu"),
        ("hydra.launcher.gres=gpu", None, "gpu"),
        ("", None, "auto"),
    ],
)
def test_a_job_asks_for_the_card_that_it_will_use(words, cards, device, monkeypatch):
    asked = []

    def run(launcher, work, numbers):
        asked.append(launcher.options.gpus_per_node)
        raise OSError("Nothing is submitted.")

    monkeypatch.setattr(Launcher, "run", run)
    error = qoe(f"run {SMALL} hydra/launcher=submitit_slurm {words}", status=2).err
    assert asked == [cards] and f'"device": "{device}"' in next(Path().rglob("jobs.jsonl")).read_text()
    assert ("ask for no GPU" in error) == (device == "auto")


def test_local_jobs_start_a_few_at_a_time(monkeypatch):
    launcher, sizes = Launcher(["hydra/launcher=submitit_local"], Path("logs"), None), []
    stand_in = SimpleNamespace(launch=lambda jobs, initial_job_idx: sizes.append(len(jobs)) or [])
    monkeypatch.setattr("hydra.core.plugins.Plugins.instantiate_launcher", lambda *_: stand_in)
    monkeypatch.setattr("qoe_cli.config.launcher.usable_cores", lambda: 4)
    launcher.run(print, range(10))
    assert sizes == [4, 4, 2]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.14"])
def test_the_cuda_extra_can_be_installed_with_the_pins(python):
    extra = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["cuda"]
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines() if line.startswith("jax")]
    environment = {"python_version": python, "python_full_version": f"{python}.0"}
    for wanted in map(Requirement, extra):
        [pin] = [each for each in pins if each.name == wanted.name and each.marker.evaluate(environment)]
        assert list((wanted.specifier & pin.specifier).filter(each.version for each in pin.specifier))
