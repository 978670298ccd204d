"""From a file of judgments to a report: check it, find the dimension, fit, resample and store.

  qoe analyze answers.csv --to report.html
  qoe analyze answers.csv dataset.item_file=items.csv dim=2

It takes the keys of qoe run, and uses experiment=study, or experiment=mlds for a difference-scaling design.
The map is fitted on all the trials. The error is that of the same analysis on trials that were held out from it.
"""

import argparse
import threading
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from qoe_cli.cli import stored
from qoe_cli.cli.arguments import add_config_dir, add_file, config_of_file
from qoe_cli.cli.progress import Progress
from qoe_cli.cli.writing import write
from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    from qoe_cli.config.settings import Settings
    from qoe_cli.data.source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "--to", type=user_path, default=Path("report.html"), metavar="FILE", help="default: report.html"
    )
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> int:
    from qoe_cli.fitting.runtime.devices import share_the_machine
    from qoe_cli.pipeline import execute, sweep
    from qoe_cli.results import store

    stored.ending(arguments.to, ["html", "htm"])
    share_the_machine()
    settings, read = _settings(arguments)
    progress = Progress(1)
    execute.require_feasible(settings, read)
    store.require_writable(user_path(settings.plan.out))
    for warning in read.warnings:
        progress.warn(warning)
    print(f"Read {Path(arguments.file).name}: {read.description[0]} {read.description[1]}", flush=True)
    # The plotting library loads while the fit compiles, which leaves the interpreter idle.
    threading.Thread(target=import_module, args=["matplotlib.figure"]).start()
    with progress.start():
        row = sweep.run_one(settings, _with_probe(settings, read), progress.watch)
        progress.done(row)
    if row["status"] != "ok":
        return 1
    from qoe_cli.report import page, summary

    run = store.load(user_path(settings.plan.out), row["run_id"], settings.config_dir)
    print(*row["notices"], summary.headline(row), *summary.findings(run), *summary.concerns(run), sep="\n")
    print(f"Run {run.id} is stored in {settings.plan.out}. The report is:")
    write({arguments.to: page.render(run).encode()}, user_path(settings.plan.out))
    return 0


def _settings(arguments: argparse.Namespace) -> "tuple[Settings, Source]":
    from qoe_cli.config import registry, settings
    from qoe_cli.config.inherited import fixed_map
    from qoe_cli.data import design, source
    from qoe_cli.errors import InputError

    source.forget()
    as_typed = config_of_file(arguments)
    fixed = fixed_map(as_typed["fixed_run"], as_typed["out"], arguments.config_dir) if as_typed["fixed_run"] else None
    read = source.read(registry.chosen(as_typed, "dataset", arguments.config_dir), as_typed["seed"], False, fixed)
    is_scaling = design.is_difference_scaling(read.data) and design.has_levels(read.data)
    chooses_space = fixed or any(word.lstrip("+").startswith("space=") for word in arguments.overrides)
    defaults = {
        "experiment": "mlds" if as_typed["space"] == "scale" or (is_scaling and not chooses_space) else "study",
        "split.final_fit": "all",
    }
    if read.data.is_test.any() and not read.data.is_test.all():
        defaults["split.by"] = "given"
    chosen = settings.from_config(config_of_file(arguments, defaults), arguments.config_dir)
    if chosen.plan.repeats > 1:
        raise InputError("qoe analyze makes one run. For repeats, use qoe run experiment=study.")
    return chosen, chosen.read()


def _with_probe(settings: "Settings", read: "Source") -> "Source":
    """The warning of reversed answers goes with the data, so that it is stored and reported."""
    from qoe_cli.inference.probe import probe

    # A scale shows reversed answers by its sign, and a fixed map by predicting none of them.
    if settings.method.space.needs_levels or settings.fixed or not (found := probe(read.data)).is_reversed:
        return read
    return replace(read, data=replace(read.data, warnings=(*found.warnings, *read.data.warnings)))
