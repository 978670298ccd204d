"""One of Hydra's launchers, which runs numbered jobs in other processes or on a cluster."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import HydraContext, RunMode
from omegaconf import read_write
from omegaconf.errors import OmegaConfBaseException

from qoe_cli.config.compose import PRIMARY, config_loader
from qoe_cli.config.hydra_internals import Callbacks
from qoe_cli.fitting.runtime.parallel import usable_cores
from qoe_cli.support.errors import InputError

# Slurm's MaxArraySize is 1,001 unless a site has raised it.
LONGEST_ARRAY = 1000
QUIET = [
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
    "hydra.output_subdir=null",
    "hydra.job.name=qoe",
    "hydra.job.chdir=false",
]


class Launcher:
    def __init__(self, overrides: list[str], logs: Path, config_dir: Path | None) -> None:
        """`overrides` are the words that were typed for Hydra."""
        self.logs = logs
        folder = QuotedString(str(logs).replace("${", r"\${"), Quote.single).with_quotes()
        with config_loader(config_dir) as loader:
            try:
                words = [*QUIET, f"hydra.sweep.dir={folder}", *overrides]
                self.config = loader.load_configuration(PRIMARY, words, RunMode.MULTIRUN)
            except MissingConfigException as error:
                raise InputError(
                    "No such launcher is installed. In qoe's folder, pip install '.[joblib]' gives "
                    "hydra/launcher=joblib, and '.[slurm]' gives submitit_slurm and submitit_local."
                ) from error
            except (HydraException, OmegaConfBaseException) as error:
                raise InputError(str(error).splitlines()[0]) from error
            except KeyError as error:
                raise InputError(f"hydra.job.env_copy names {error}, which is not set in the environment.") from error
        self.context = HydraContext(config_loader=loader, callbacks=Callbacks(self.config))
        self.options = self.config.hydra.launcher

    @property
    def allots_cards(self) -> bool:
        """Whether a job sees only the cards that it has asked for."""
        return "gpus_per_node" in self.options

    @property
    def asks_for_card(self) -> bool:
        if self.options.get("gpus_per_node") or self.options.get("gpus_per_task"):
            return True
        return "gpu" in f"{self.options.get('gres')} {self.options.get('additional_parameters')}"

    def ask_for_card(self) -> None:
        with read_write(self.options):
            self.options.gpus_per_node = 1

    def run(self, work: Callable[[int], Any], numbers: Sequence[int]) -> list[Any]:
        """What `work` returns for each number."""
        HydraConfig.instance().set_config(self.config)
        launcher = Plugins.instance().instantiate_launcher(self.context, partial(_by_number, work), self.config)
        # submitit_local starts a process for every job that it is given, all at once.
        at_once = usable_cores() if self.options._target_.endswith(".LocalLauncher") else LONGEST_ARRAY
        results = []
        try:
            for first in range(0, len(numbers), at_once):
                words = [[f"+job={number}"] for number in numbers[first : first + at_once]]
                results += [each.return_value for each in launcher.launch(words, initial_job_idx=first)]
        except InputError:
            raise
        except Exception as error:  # Each launcher has errors of its own for a job that was killed or ran out of time.
            cause = " ".join(str(error).split("\n")[0].split())
            raise InputError(
                f"A job did not finish: {cause} Its logs are in {self.logs}. Finished runs are stored, so add "
                "resume=true to go on. If a submitit job ran out of time, raise hydra.launcher.timeout_min, which is "
                "60 by default."
            ) from error
        return results


def _by_number(work: Callable[[int], Any], launched: Any) -> Any:
    return work(launched.job)
