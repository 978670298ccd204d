"""A long analysis says how far it has got, and an interruption loses only its resamples."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, qoe

import qoe_cli
from qoe_cli.support import progress
from qoe_cli.workflow import analysis

ANALYZE = "analyze answers.csv dataset.item_file=items.csv dim=2 bootstrap=20"


@pytest.fixture(autouse=True)
def example(in_empty_folder):
    shutil.copytree(ROOT / "docs" / "example", ".", dirs_exist_ok=True)


def interrupt(line, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(analysis, "resample", lambda *_: exit())
        qoe(line)


def test_progress_names_the_stage_its_count_and_the_time_left(monkeypatch):
    with progress.watching() as stages, progress.stage("Intervals", "resample", 200):
        progress.counter()(36)
        monkeypatch.setattr(progress.time, "monotonic", lambda: stages[0].started + 9)
        assert [str(each) for each in stages] == ["Intervals: resample 37 of 200, 0:41 left"]
    assert stages == []


@pytest.mark.exhaustive
def test_an_interrupted_analysis_leaves_a_usable_map_and_is_not_taken_for_finished(monkeypatch):
    interrupt(ANALYZE, monkeypatch)
    qoe("report --to partial.html")
    assert "no intervals yet" in Path("partial.html").read_text(encoding="utf-8") and qoe("neighbors apple").out
    qoe(f"{ANALYZE} resume=true")
    assert len(qoe_cli.load().replicates) == 20 and not qoe_cli.load().interruption


@pytest.mark.exhaustive
def test_an_interruption_does_not_cost_a_finished_run_its_intervals(monkeypatch):
    qoe(ANALYZE)
    interrupt(ANALYZE, monkeypatch)
    assert len(qoe_cli.load().replicates) == 20


def test_the_report_of_an_analysis_is_that_of_its_stored_run():
    qoe(f"{ANALYZE} --to first.html")
    qoe("report --to again.html")
    assert Path("first.html").read_bytes() == Path("again.html").read_bytes()
