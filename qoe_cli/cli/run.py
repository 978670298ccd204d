"""Fit one embedding, or a sweep of them. A comma list sweeps a key.

  qoe run dataset=food space=quatR loss=tste
  qoe run dataset=file dataset.path=answers.csv dim=auto
  qoe run dim=4,8,16 space=euclidean,quatR repeats=5

keys, with their defaults:
  dim=8            any count, or auto (up to dim_max, if you give one)
  split.ratio=0.3  the test share; split.by is trial, subject, item, given, triplet or row
  experiment       a preset (study, mlds, lore), or a table of the papers
  seed=0 repeats=1 restarts=1 bootstrap=0 device=auto out=results resume=false

Add --cfg job to see every key of a choice, and --config-dir DIR for YAML files of your own.
"""

import argparse
from pathlib import Path
from typing import Any

from qoe_cli.catalog.keys import COMPONENTS, spelled
from qoe_cli.catalog.registry import choices
from qoe_cli.cli.arguments import add_config_dir
from qoe_cli.cli.progress import Progress
from qoe_cli.support.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "choices:" + "".join(f"\n  {group:<13} {', '.join(choices(group))}" for group in COMPONENTS)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("-m", "--multirun", action="store_true", help="accepted, though a comma list is enough")
    parser.add_argument("--cfg", choices=["job"], help="print each job's keys, and fit nothing")
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> int:
    from qoe_cli.config import compose, overrides

    words, launching = overrides.apart_from_hydra(arguments.overrides)
    typed = overrides.parse(words, arguments.config_dir)
    configs = compose.expand(typed, arguments.config_dir)
    if arguments.cfg:
        print("\n\n".join("\n".join(f"{key}={spelled(job[key])}" for key in job) for job in configs))
        return 0

    from qoe_cli.fitting.runtime.devices import share_the_machine
    from qoe_cli.workflow import sweep

    share_the_machine()
    jobs = sweep.jobs_of(typed, configs, arguments.config_dir)
    total = sum(job.plan.repeats for job in jobs)
    progress = Progress(total)
    largest = sweep.check(jobs, progress.warn, runs_here=not launching)
    if launching:
        from qoe_cli.workflow.launch import launch

        rows = launch(jobs, launching, progress.warn)
        for row in rows:
            progress.tell(row)
    else:
        with progress.shown():
            rows = sweep.run_all(jobs, largest, progress.done)
    print(_summary(rows, Path(jobs[0].plan.out), arguments.config_dir))
    return int(any(row["status"] != "ok" for row in rows))


def _summary(rows: list[dict[str, Any]], out: Path, config_dir: Path | None) -> str:
    from qoe_cli.report import glance, words
    from qoe_cli.results import store

    if len(rows) > 1:
        from qoe_cli.report.formats import markdown
        from qoe_cli.report.tables import overview

        # Repeats of neighbouring seeds overlap, and a run counts once.
        distinct = list({row["run_id"]: row for row in rows}.values())
        return f"{markdown(overview(distinct))}\nThe rows are in {out / 'runs'}"
    [row] = rows
    kinds = ["runs", "embeddings"] if row["status"] == "ok" else ["runs"]
    files = " and ".join(str(store.path_of(out, kind, row["run_id"])) for kind in kinds)
    found = f"Failed: {row['message']}"
    if row["status"] == "ok":
        found = glance.glance(store.load(user_path(out), row["run_id"], config_dir), tells_of_the_fit=True)
    read = f"Read {words.data_name(row)}: {row['data_check'][0]}"
    return "\n".join([read, *row["notices"], "", found, "", f"Stored in {files}"])
