"""The manual's commands and examples work, and its tables are complete."""

import re
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, answer_round, qoe, read

import qoe_cli
from qoe_cli.results.schema import SCHEMA
from qoe_cli.support import limits

PAGES = [ROOT / "README.md", ROOT / "results" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


@pytest.mark.exhaustive
def test_the_first_study_runs_as_written():
    shutil.copytree(ROOT / "docs" / "example", ".", dirs_exist_ok=True)
    for line in "".join(blocks("first-study.md", "sh")).splitlines():
        qoe(line.removeprefix("qoe "))
    exec(blocks("first-study.md", "python")[0], {})
    found = qoe_cli.load()
    people = found.tables["participants"]
    assert found.row["dim"] == 2 and list(people.participant[people.stands_out]) == ["sim8"]
    assert all(Path(name).stat().st_size for name in ("map.png", "report.html", "tables/intervals.csv", "sweep.svg"))


@pytest.mark.exhaustive
def test_the_page_on_planning_runs_as_written():
    shutil.copytree(ROOT / "docs" / "example", ".", dirs_exist_ok=True)
    Path("answers").mkdir()
    points = dict(zip(pd.read_csv("items.csv").name, np.random.default_rng(0).normal(size=(15, 2)), strict=True))
    for line in "".join(blocks("planning.md", "sh")).splitlines():
        written = qoe(line.removeprefix("qoe ")).out.strip()
        if line.startswith("qoe ask"):
            answer_round(written, points, Path("answers", written))
    found = qoe_cli.load().row
    assert (found["dim"], found["split_by"], found["n_judgments"], found["n_test"]) == (2, "given", 780, 120)
    assert Path("plan.png").exists() and "4 participants" in Path("report.html").read_text(encoding="utf-8")


def test_the_example_of_each_task_is_read_as_that_task():
    tasks = []
    for block in blocks("own-data.md", "csv"):
        Path("a.csv").write_text(block)
        tasks.append(read("a.csv").task)
    assert tasks == [*["triplet"] * 3, "odd_one_out", "most_central", "choose_k", "rank", "quadruplet"]


def test_the_example_of_reshaping_runs():
    points, questions = np.arange(6.0) ** 2, list(combinations(range(6), 3))
    odd = {
        "|".join(map(str, (a, b, c))): c if points[c] - points[b] > points[b] - points[a] else a
        for a, b, c in questions
    }
    pd.DataFrame([odd | {"participant": name} for name in "pq"]).replace(range(6), list("abcdef")).rename(
        columns=lambda name: name.translate(str.maketrans("012345", "abcdef"))
    ).to_csv("wide.csv", index=False)
    names = {}
    exec(blocks("own-data.md", "python")[0], names)
    assert names["run"].row["n_judgments"] == 40 and names["run"].row["train_error"] < 0.1


def test_every_column_and_limit_is_documented():
    assert [name for name in SCHEMA.names if f"`{name}`" not in page("results.md")] == []
    assert all(f"| {value:,} |" in page("data.md") for name, value in vars(limits).items() if name.isupper())


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\(([^)#:]+)[^):]*\)", path.read_text(encoding="utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_example_of_each_kind_of_value_is_read_as_that_kind():
    kinds = []
    for block in blocks("ratings.md", "csv"):
        Path("a.csv").write_text(block)
        kinds.append(read("a.csv").task)
    assert kinds == ["values", "sortings", "arrangements"]
