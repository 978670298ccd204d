"""A config, checked and built into components. What cannot go together is refused here."""

import hashlib
import json
from dataclasses import dataclass, fields, replace
from typing import Annotated, Literal

from qoe_cli import limits
from qoe_cli.data.sets.base import Dataset
from qoe_cli.data.splits import SplitOptions
from qoe_cli.errors import InputError
from qoe_cli.fitting.optimizers import AutoOptions
from qoe_cli.fitting.trainer import Method
from qoe_cli.keys import COMPONENTS, LOGISTICS, PATHS, Config, chosen, section
from qoe_cli.options import Auto, Dim, Seed, build, whole
from qoe_cli.regularizers.schatten import Schatten


@dataclass(frozen=True)
class Plan:
    dim: Dim | Auto
    dim_max: Dim
    seed: Seed
    repeats: Annotated[int, whole(1, limits.RUNS)]
    restarts: Annotated[int, whole(1, limits.RESTARTS)]
    bootstrap: Annotated[int, whole(0, limits.RUNS)]
    device: Literal["auto", "cpu", "gpu"]
    out: str
    resume: bool
    experiment_name: str | None


@dataclass(frozen=True)
class Settings:
    config: Config
    dataset: Dataset
    method: Method
    split: SplitOptions
    plan: Plan

    def repeats(self) -> list["Settings"]:
        return [
            replace(self, config=self.config | {"seed": seed}, plan=replace(self.plan, seed=seed, repeats=1))
            for seed in range(self.plan.seed, self.plan.seed + self.plan.repeats)
        ]

    def run_id(self, data_hash: str) -> str:
        essential = {key: value for key, value in self.config.items() if key not in LOGISTICS + PATHS}
        return hashlib.sha256(json.dumps([data_hash, essential], sort_keys=True).encode()).hexdigest()[:16]


def from_config(config: Config) -> Settings:
    parts = {group: chosen(config, group) for group in COMPONENTS}
    split = build(SplitOptions, section(config, "split"), "split.")
    plan = build(Plan, {field.name: config[field.name] for field in fields(Plan)})
    # Built values have one spelling, so that a strength of 1 and one of 1.0 are the same run.
    built = vars(plan) | {
        f"{group}.{key}": value
        for group, part in (parts | {"split": split}).items()
        for key, value in vars(part).items()
    }
    config = {key: built.get(key, value) for key, value in config.items()}
    settings = Settings(config, parts.pop("dataset"), Method(**parts), split, plan)
    _refuse_clashes(settings)
    return settings


def _refuse_clashes(settings: Settings) -> None:
    method, plan = settings.method, settings.plan
    space, regularizer = (f"{group}={settings.config[group]}" for group in ("space", "regularizer"))
    step, fixed = method.space.dim_step, method.space.fixed_dim
    if not plan.out:
        raise InputError("out needs the name of a folder.")
    if fixed and plan.dim != fixed:
        raise InputError(f"dim={plan.dim}: {space} always has dim={fixed}.")
    if plan.dim != "auto" and plan.dim % step:
        raise InputError(
            f"dim={plan.dim}: {space} needs a multiple of {step}, such as {plan.dim // step * step + step}."
        )
    if plan.dim == "auto" and plan.dim_max < step:
        raise InputError(f"dim_max={plan.dim_max}: {space} needs at least {step}.")
    if isinstance(method.regularizer, Schatten):
        if plan.dim == "auto":
            raise InputError(f"{regularizer} and dim=auto are two ways to find the dimension. Choose one.")
        if not isinstance(method.optimizer, AutoOptions):
            raise InputError(f"{regularizer} has its own solver, so it takes only optimizer=auto.")
    if method.regularizer.strength == "auto" and not settings.split.validation:
        raise InputError(
            "regularizer.strength=auto is chosen on validation data, and split.validation=0 leaves none. "
            "Give a strength, or regularizer=none."
        )
