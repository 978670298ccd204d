"""A sweep whose jobs run elsewhere. They are composed and checked already, so a launcher gets just their numbers."""

import json
import uuid
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from itertools import islice
from pathlib import Path

from qoe_cli.config.launcher import Launcher
from qoe_cli.config.settings import Settings, from_config
from qoe_cli.fitting.runtime.devices import share_the_machine
from qoe_cli.results.schema import Row
from qoe_cli.support.paths import user_path
from qoe_cli.workflow import sweep

JOBS = "jobs.jsonl"


def launch(jobs: list[Settings], overrides: list[str], warn: Callable[[str], None]) -> list[Row]:
    rows: dict[int, list[Row]] = {}
    for device in dict.fromkeys(job.plan.device for job in jobs):
        numbers = [number for number, job in enumerate(jobs) if job.plan.device == device]
        rows |= zip(numbers, _launch([jobs[number] for number in numbers], device, overrides, warn), strict=True)
    return [row for number in sorted(rows) for row in rows[number]]


def _launch(jobs: list[Settings], device: str, overrides: list[str], warn: Callable[[str], None]) -> list[list[Row]]:
    logs, config_dir = user_path(jobs[0].plan.out).resolve() / "launches" / uuid.uuid4().hex[:8], jobs[0].config_dir
    launcher = Launcher(overrides, logs, config_dir)
    if launcher.asks_for_card and device == "auto":
        device = "gpu"  # A job that holds a card uses it, or says why it cannot.
    elif launcher.allots_cards and device == "auto":
        warn("These jobs ask for no GPU, so they run on the CPU. For a card, add device=gpu.")
    elif launcher.allots_cards and device == "gpu" and not launcher.asks_for_card:
        launcher.ask_for_card()
    # A file, since every task would otherwise carry the configs of all. Configs and not settings, since a worker
    # can rebuild a user's class only once it knows where to find it.
    logs.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(job.config | {"device": device}) + "\n" for job in jobs)
    (logs / JOBS).write_text("".join(lines), encoding="utf-8")
    return launcher.run(partial(_work, logs / JOBS, Path.cwd(), config_dir), range(len(jobs)))


def _work(jobs: Path, folder: Path, config_dir: Path | None, number: int) -> list[Row]:
    share_the_machine()
    with jobs.open(encoding="utf-8") as lines:
        config = json.loads(next(islice(lines, number, None)))
    # Typed paths are relative to where the command was given, whatever hydra.job.chdir says.
    with chdir(folder):
        job = from_config(config, config_dir)
        return sweep.run_all([job], len(job.read().data))
