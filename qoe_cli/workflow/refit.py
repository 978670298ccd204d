"""A running study's map so far, and the questions that it makes the most informative."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qoe_cli.config.compose import of_file
from qoe_cli.config.overrides import Sweep
from qoe_cli.data.log.reading import latest_design, listed_items, reading
from qoe_cli.fitting.runtime.devices import share_the_machine
from qoe_cli.questions import forms, rounds
from qoe_cli.questions.balanced import with_even_sides
from qoe_cli.support.errors import InputError
from qoe_cli.support.randomness import stream
from qoe_cli.workflow.analyze import prepare
from qoe_cli.workflow.run import make_run

# One fit that never sees the test questions both gives their error and chooses the next ones.
QUICK: Sweep = {"bootstrap": [0], "split_halves": [0], "participants": ["pooled"], "split.final_fit": ["training"]}


class Refit(NamedTuple):
    n_answers: int
    dim: int
    test_error: float | None
    questions: list[list[str]]


def refit(folder: Path, count: int) -> Refit:
    """As qoe analyze and then qoe ask would do it. Nothing is stored."""
    share_the_machine()
    with reading(folder) as log:
        design, items = latest_design(log), listed_items(log, folder)
    form = forms.named(design["task"])
    model: Sweep = {"space": ["scale"]} if form.ranks else {"dim": [design["settings"]["dim"]]}
    with tempfile.TemporaryDirectory() as out:
        settings, read = prepare(of_file(str(folder)) | QUICK | model | {"out": [out]}, None)
    run, data = make_run(settings, read), read.data
    if run.row["status"] != "ok":
        raise InputError(run.row["message"])
    questions = []
    if count and form.is_choice and rounds.has_map(run):
        rng, names = stream(data.n_answers, "refit"), rounds.names_for(form, items)
        chosen = rounds.next_round(form, run, data, names, count, rng)
        questions = np.array(names, object)[with_even_sides(form, chosen.rows, rng)].tolist()
    return Refit(data.n_answers, run.row["dim"], run.row["test_error"], questions)
