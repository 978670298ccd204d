"""Hand a sweep's jobs to one of Hydra's launchers."""

import json
import uuid
from contextlib import chdir
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import HydraContext, RunMode
from omegaconf.errors import OmegaConfBaseException

from qoe_cli.config.compose import PRIMARY, config_loader
from qoe_cli.config.settings import Settings, from_config
from qoe_cli.errors import InputError
from qoe_cli.fitting.runtime.devices import share_the_machine
from qoe_cli.pipeline import sweep
from qoe_cli.results.schema import Row
from qoe_cli.support.paths import user_path

JOBS = "jobs.jsonl"
# Slurm's MaxArraySize is 1,001 unless a site has raised it.
LONGEST_ARRAY = 1000
QUIET = [
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
    "hydra.output_subdir=null",
    "hydra.job.name=qoe",
    "hydra.job.chdir=false",
]


def launch(jobs: list[Settings], overrides: list[str]) -> list[Row]:
    """The jobs are composed and checked already, so the launcher is given just their numbers."""
    logs = user_path(jobs[0].plan.out).resolve() / "launches" / uuid.uuid4().hex[:8]
    folder = QuotedString(str(logs).replace("${", r"\${"), Quote.single).with_quotes()
    with config_loader(jobs[0].config_dir) as loader:
        try:
            config = loader.load_configuration(
                PRIMARY, [*QUIET, f"hydra.sweep.dir={folder}", *overrides], RunMode.MULTIRUN
            )
        except MissingConfigException as error:
            raise InputError(
                "No such launcher is installed. In qoe's folder, pip install '.[joblib]' gives "
                "hydra/launcher=joblib, and '.[slurm]' gives submitit_slurm and submitit_local."
            ) from error
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(str(error).splitlines()[0]) from error
    HydraConfig.instance().set_config(config)
    context = HydraContext(config_loader=loader, callbacks=Callbacks(config))
    # A file, since every task would otherwise carry the configs of all. Configs and not settings, since a worker
    # can rebuild a user's class only once it knows where to find it.
    logs.mkdir(parents=True, exist_ok=True)
    (logs / JOBS).write_text("".join(json.dumps(job.config) + "\n" for job in jobs), encoding="utf-8")
    work = partial(_work, logs / JOBS, Path.cwd(), jobs[0].config_dir)
    launcher = Plugins.instance().instantiate_launcher(context, work, config)
    rows = []
    try:
        for first in range(0, len(jobs), LONGEST_ARRAY):
            numbers = range(first, min(first + LONGEST_ARRAY, len(jobs)))
            returns = launcher.launch([[f"+job={number}"] for number in numbers], initial_job_idx=first)
            rows += [row for each in returns for row in each.return_value]
    except InputError:
        raise
    except Exception as error:  # Each launcher has errors of its own for a job that was killed or ran out of time.
        cause = " ".join(str(error).split("\n")[0].split())
        raise InputError(
            f"A job did not finish: {cause} Its logs are in {logs}. Finished runs are stored, so add resume=true to "
            "go on. If a submitit job ran out of time, raise hydra.launcher.timeout_min, which is 60 by default."
        ) from error
    return rows


def _work(jobs: Path, folder: Path, config_dir: Path | None, launched: Any) -> list[Row]:
    share_the_machine()
    with jobs.open(encoding="utf-8") as lines:
        config = json.loads(next(islice(lines, launched.job, None)))
    # Typed paths are relative to where the command was given, whatever hydra.job.chdir says.
    with chdir(folder):
        # The launcher has shared out the cores, so a job's repeats run in turn.
        return [row for repeat in from_config(config, config_dir).repeats() for row in sweep.run_all([repeat], 1)]
