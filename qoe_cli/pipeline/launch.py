"""Hand a sweep's jobs to one of Hydra's launchers."""

import uuid
from functools import partial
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
from qoe_cli.config.flat import Config
from qoe_cli.config.settings import Settings, from_config
from qoe_cli.errors import InputError
from qoe_cli.fitting.runtime.devices import let_threads_share_the_cpu
from qoe_cli.pipeline import sweep
from qoe_cli.results.schema import Row
from qoe_cli.support.paths import user_path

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
    # Configs and not settings, since a worker can unpickle a user's class only once it knows where to find it.
    work = partial(_work, [job.config for job in jobs], jobs[0].config_dir)
    launcher = Plugins.instance().instantiate_launcher(context, work, config)
    try:
        returns = launcher.launch([[f"+job={number}"] for number in range(len(jobs))], initial_job_idx=0)
    except RuntimeError as error:
        raise InputError(f"The launcher failed: {str(error).splitlines()[0]} Its logs are in {logs}") from error
    return [row for each in returns for row in each.return_value]


def _work(configs: list[Config], config_dir: Path | None, launched: Any) -> list[Row]:
    let_threads_share_the_cpu()
    # The launcher has shared out the cores, so a job's repeats run in turn.
    repeats = from_config(configs[launched.job], config_dir).repeats()
    return [row for repeat in repeats for row in sweep.run_all([repeat], 1)]
