"""A config, checked and built into components. What cannot go together is refused here."""

import hashlib
import json
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from qoe_cli.catalog.keys import COMPONENTS, LOGISTICS, PATHS, Config, section
from qoe_cli.catalog.registry import chosen
from qoe_cli.config.code import code_hash
from qoe_cli.config.geometries import require_meaning, rivals_of, with_geometries
from qoe_cli.config.inherited import fixed_map
from qoe_cli.data.design import levels_of
from qoe_cli.data.fixed import FixedMap
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Dataset
from qoe_cli.data.source import Source, read
from qoe_cli.data.splits import SplitOptions
from qoe_cli.embeddings.fixed import Fixed
from qoe_cli.fitting.model import Method
from qoe_cli.losses.choice import Choice
from qoe_cli.options import Auto, Dim, Seed, build, whole
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError


@dataclass(frozen=True)
class Plan:
    """The keys that belong to no group. docs/configuration.md explains each."""

    dim: Dim | Auto
    dim_max: Dim | Auto
    bias: Literal["none", "auto"]
    item_effects: Literal["none", "auto"]
    seed: Seed
    repeats: Annotated[int, whole(1, limits.RUNS)]
    restarts: Annotated[int, whole(1, limits.RESTARTS)]
    bootstrap: Annotated[int, whole(0, limits.RUNS)]
    split_halves: Annotated[int, whole(0, limits.RESTARTS)]
    resample: Literal["split", "participants"]
    device: Literal["auto", "cpu", "gpu"]
    out: str
    resume: bool
    experiment_name: str | None


@dataclass(frozen=True)
class Settings:
    """Everything that one job needs, built and checked."""

    config: Config  # what it was built from, which is stored with the run
    dataset: Dataset
    method: Method
    split: SplitOptions
    plan: Plan
    code_hash: str
    config_dir: Path | None = None  # the folder of the user's own YAML files
    fixed: FixedMap | None = None  # the map of `fixed_run`
    rivals: dict[str, Config] = field(default_factory=dict)  # the keys of each space that space=auto tries

    @property
    def is_of_own_data(self) -> bool:
        """There qoe applies the remedies that it knows. Built-in sets are fitted just as they are typed."""
        return self.config["dataset"] == "file"

    def repeats(self) -> list["Settings"]:
        return [
            replace(self, config=self.config | {"seed": seed}, plan=replace(self.plan, seed=seed, repeats=1))
            for seed in range(self.plan.seed, self.plan.seed + self.plan.repeats)
        ]

    def for_data(self, data: Judgments) -> "Settings":
        """With what the components need to know of the items."""
        space = self.method.space
        embedding = self.method.embedding.for_data(data) if data.fixed is None else Fixed(data.fixed)
        space = space.with_levels(levels_of(data)) if space.needs_levels else space
        return replace(self, method=replace(self.method, space=space, embedding=embedding))

    def data_hash(self, source: Source) -> str:
        return source.data_hash(self.method.space.needs_levels, True, self.plan.bias == "auto")

    def read(self) -> Source:
        return read(
            self.dataset, self.plan.seed, self.split.by == "given", self.fixed, self.method.embedding.needs_features
        )

    def run_id(self, data_hash: str) -> str:
        essential = {key: value for key, value in self.config.items() if key not in LOGISTICS + PATHS}
        return hashlib.sha256(json.dumps([data_hash, essential], sort_keys=True).encode()).hexdigest()[:16]


def from_config(config: Config, config_dir: Path | None = None, held: dict[str, Any] | None = None) -> Settings:
    """`held` has what Python handed over in place of the data set's files, by option."""
    parts = {group: chosen(config, group, config_dir) for group in COMPONENTS}
    split = build(SplitOptions, section(config, "split"), "split.")
    plan = build(Plan, {each.name: config[each.name] for each in fields(Plan)})
    # Built values have one spelling, so that a strength of 1 and one of 1.0 are the same run.
    built = vars(plan) | {
        f"{group}.{key}": value
        for group, part in (parts | {"split": split}).items()
        for key, value in vars(part).items()
    }
    config = {key: built.get(key, value) for key, value in config.items()}
    fixed = fixed_map(config["fixed_run"], plan.out, config_dir) if config.get("fixed_run") else None
    rivals = rivals_of(parts["space"], config_dir)
    spaces = {name: chosen(keys, "space", config_dir) for name, keys in rivals.items()}
    code, dataset = code_hash([*parts.values(), *spaces.values()]), replace(parts.pop("dataset"), **held or {})
    method = Method(**parts, allows_bias=plan.bias == "auto", allows_item_effects=plan.item_effects == "auto")
    require_meaning(method, spaces, config)
    settings = Settings(config, dataset, with_geometries(method, spaces), split, plan, code, config_dir, fixed, rivals)
    _refuse_clashes(settings)
    return settings


def _refuse_clashes(settings: Settings) -> None:
    method, plan = settings.method, settings.plan
    space, regularizer, optimizer = (f"{key}={settings.config[key]}" for key in ("space", "regularizer", "optimizer"))
    step, fixed = method.space.dim_step, method.space.fixed_dim
    if not plan.out:
        raise InputError("out needs the name of a folder.")
    if fixed and plan.dim != fixed:
        raise InputError(f"dim={plan.dim}: {space} always has dim={fixed}.")
    if plan.dim != "auto" and plan.dim % step:
        raise InputError(
            f"dim={plan.dim}: {space} needs a multiple of {step}, such as {plan.dim // step * step + step}."
        )
    if plan.dim == "auto" and plan.dim_max != "auto" and plan.dim_max < step:
        raise InputError(f"dim_max={plan.dim_max}: {space} needs at least {step}.")
    loss = method.loss
    if isinstance(loss, Choice) and loss.has_set_power and (loss.tail not in ("auto", 0) or method.space.is_similarity):
        raise InputError(f"loss.power={loss.power:g} is for plain distances, so not for a loss.tail or space=sparse.")
    if method.regularizer.finds_rank and settings.fixed:
        raise InputError(f"{regularizer} removes axes, which fixed_run keeps. Leave it out.")
    if method.regularizer.finds_rank and plan.dim == "auto":
        raise InputError(f"{regularizer} and dim=auto are two ways to find the dimension. Choose one.")
    penalty = method.regularizer.where_non_negative() if method.space.is_similarity else method.regularizer
    if not penalty.is_smooth and not method.optimizer.takes_proximal_steps:
        raise InputError(f"{regularizer} needs its own solver, which {optimizer} is not. Use optimizer=auto.")
    if method.space.has_constraint and not method.optimizer.keeps_constraints:
        raise InputError(f"{space} has a constraint, which {optimizer} does not keep. Use optimizer=auto.")
    if method.participants.stretches_axes and method.space.n_axes(step) is None:
        raise InputError(
            f"participants={settings.config['participants']} stretches separate axes, which {space} does not have"
            f"{' with this space.distance' if 'space.distance' in settings.config else ''}. Use participants=lapse."
        )
    if method.participants.stretches_axes and method.regularizer.finds_rank:
        raise InputError(f"{regularizer} removes axes, which people's weights could restore. Use dim=auto instead.")
    if method.embedding.needs_features and settings.fixed:
        raise InputError("fixed_run places new items by their judgments. To place them by features, use qoe predict.")
    if settings.split.by == "item" and not method.embedding.needs_features:
        raise InputError(
            "split.by=item holds out whole items, which only their features can place. Use embedding=linear."
        )
    if method.embedding.needs_features and not settings.split.validation:
        raise InputError("embedding=linear chooses its ridges on validation data. Use split.validation=0.1.")
    if method.regularizer.strength == "auto" and not settings.split.validation:
        raise InputError(
            "regularizer.strength=auto is chosen on validation data, and split.validation=0 leaves none. "
            "Give a strength, or regularizer=none."
        )
