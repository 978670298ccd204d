"""Hand a sweep's jobs to one of Hydra's launchers."""

import uuid
from functools import partial
from typing import Any

import hydra
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import HydraContext, RunMode
from omegaconf.errors import OmegaConfBaseException

from qoe_cli import sweep
from qoe_cli.errors import InputError
from qoe_cli.experiment import Row
from qoe_cli.paths import CONF, user_path
from qoe_cli.settings import Settings

QUIET = [
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
    "hydra.output_subdir=null",
    "hydra.job.name=qoe",
]


def launch(jobs: list[Settings], overrides: list[str]) -> list[Row]:
    # The jobs are composed and checked already, so the launcher is given just their numbers.
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        loader = GlobalHydra.instance().config_loader()
        try:
            config = loader.load_configuration("config", QUIET + overrides, RunMode.MULTIRUN)
        except MissingConfigException as error:
            raise InputError(
                "No such launcher is installed. In qoe's folder, pip install '.[joblib]' gives "
                "hydra/launcher=joblib, and '.[slurm]' gives submitit_slurm and submitit_local."
            ) from error
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(str(error).splitlines()[0]) from error
        logs = user_path(jobs[0].plan.out).resolve() / "launches" / uuid.uuid4().hex[:8]
        config.hydra.sweep.dir = str(logs).replace("${", r"\${")
        HydraConfig.instance().set_config(config)
        context = HydraContext(config_loader=loader, callbacks=Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(context, partial(_work, jobs), config)
        try:
            returns = launcher.launch([[f"+job={number}"] for number in range(len(jobs))], initial_job_idx=0)
        except RuntimeError as error:
            raise InputError(f"The launcher failed: {str(error).splitlines()[0]} Its logs are in {logs}") from error
    return [row for each in returns for row in each.return_value]


def _work(jobs: list[Settings], config: Any) -> list[Row]:
    # The launcher has shared out the cores, so a job's repeats run in turn.
    return [row for repeat in jobs[config.job].repeats() for row in sweep.run_all([repeat], 1)]
