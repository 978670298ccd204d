"""From typed values to the flat config of each job. Hydra composes the YAML files."""

import shlex
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import yaml
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from qoe_cli.catalog import registry
from qoe_cli.catalog.keys import COMPONENTS, GROUPS, LOGISTICS, TARGET, Config, Given, flatten, spelled
from qoe_cli.config.hydra_internals import ConfigLoaderImpl, create_config_search_path
from qoe_cli.config.inherited import with_inherited_keys
from qoe_cli.config.overrides import Sweep, parse
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, suggestion
from qoe_cli.support.paths import CONF

# Not "config", which a user's folder may well have for a program of their own.
PRIMARY = "qoe"
# Where nothing chooses a loss for a user's own data. The papers' t-STE would bend its map.
FOR_OWN_DATA: Config = {"loss": "choice", "loss.tail": 0.0, "bias": "auto"}
# And there, where a penalty finds the rank, since that can depend on the start.
STARTS_FOR_A_RANK = 4

# Hydra's plugins and parsers are shared by the whole process.
_hydra_lock = threading.RLock()


def expand(typed: Sweep, config_dir: Path | None = None) -> list[Config]:
    """A config for each combination of values. An option applies to the choices that have it."""
    sweeps = [
        parse(" ".join(words).split(), config_dir) | typed | {"experiment": [experiment]}
        for experiment in typed.get("experiment", [None])
        for words in product(
            *(_composed({"experiment": experiment}, config_dir)["sweep"] if experiment else {}).values()
        )
    ]
    limits.enforce(sum(prod(map(len, sweep.values())) for sweep in sweeps), limits.RUNS, "runs")
    jobs = [
        _job(dict(zip(sweep, values, strict=True)), config_dir)
        for sweep in sweeps
        for values in product(*sweep.values())
    ]
    known = list(dict.fromkeys([*GROUPS, *(key for job in jobs for key in job if not key.endswith(TARGET))]))
    for key in (key for sweep in sweeps for key in sweep if key not in known):
        raise _unknown_key(key, known, jobs[0])
    return list({repr(job): job for job in jobs}.values())


def of_file(file: str) -> Sweep:
    """Or of the built-in set of that name, unless there is such a file or a folder of judgments."""
    from qoe_cli.data.files.formats.containers import holds_results

    if file in set(registry.choices("dataset")) - {"file"} and (not Path(file).exists() or holds_results(Path(file))):
        return {"dataset": [file]}
    if "=" in file and not Path(file).exists():
        raise InputError(f"{file} is a key. Give the file, or the name of a built-in data set, before any keys.")
    return {"dataset": ["file"], "dataset.path": [file]}


def only_job(typed: Sweep, config_dir: Path | None = None) -> Config:
    """The config of a command that reads one data set."""
    config, *others = expand(typed, config_dir)
    if others:
        raise InputError("This command reads a file one way, so it takes no comma lists. Use qoe run for a sweep.")
    return config


def command(config: Config, config_dir: Path | None = None) -> str:
    """The shell command that makes this one run."""
    usual = flatten(_primary())
    for group in COMPONENTS:
        if f"{group}.{TARGET}" not in config and config[group] in registry.choices(group) and not config_dir:
            usual |= flatten({group: registry.defaults(group, config[group])})
    usual |= {"participants": "pooled", "embedding": "free"}
    always: tuple[str, ...] = ("restarts",) * (
        config["dataset"] == "file" and config["regularizer"] in ("lore", "nuclear")
    )
    always += ("dataset", "space", "loss", "regularizer", "optimizer", "dim", "seed")
    keys = [key for key in config if key in always or key not in usual or config[key] != usual[key]]
    words = [f"{key}={spelled(config[key])}" for key in keys if key not in LOGISTICS and not key.endswith(TARGET)]
    return shlex.join(["qoe", "run", *(["--config-dir", str(config_dir)] if config_dir else []), *words])


@contextmanager
def config_loader(config_dir: Path | None) -> Iterator[ConfigLoaderImpl]:
    """A loader of qoe's own. Hydra's global one may belong to the program that called qoe."""
    with _hydra_lock:
        search_path = create_config_search_path(f"file://{CONF}")
        if config_dir:
            # First, so that a user's file keeps its meaning when a later qoe gains a choice of the same name.
            search_path.prepend("command-line", f"file://{config_dir}")
        yield ConfigLoaderImpl(search_path)


def _job(values: Mapping[str, Any], config_dir: Path | None) -> Config:
    config = _with_groups(values, config_dir)
    if run_id := values.get("fixed_run", config["fixed_run"]):
        values = with_inherited_keys(values, str(run_id), values.get("out", config["out"]), config_dir)
    is_like_own = registry.chosen(config, "dataset", config_dir).keeps_proportions
    if is_like_own and "loss" not in values and not _chooses_loss(values.get("experiment"), config_dir):
        values = FOR_OWN_DATA | dict(values)
    config = _with_groups(values, config_dir)
    del config["sweep"]
    if (
        config["dataset"] == "file"
        and config["restarts"] == 1
        and registry.chosen(config, "regularizer", config_dir).finds_rank
    ):
        config["restarts"] = STARTS_FOR_A_RANK
    if "loss" in values and f"loss.{TARGET}" not in config:
        # A preset's options are for its own loss, and another may have been typed.
        lacking = registry.defaults("loss", "choice").keys() - registry.defaults("loss", config["loss"]).keys()
        config = {key: value for key, value in config.items() if key not in [f"loss.{name}" for name in lacking]}
    if (
        config["space"] == "auto"
        and not any(key.startswith("space") for key in values)
        and _asks_for_a_map(config | dict(values))
    ):
        return _job({"space": "euclidean"} | dict(values), config_dir)
    config["dim"] = registry.chosen(config, "space", config_dir).fixed_dim or config["dim"]
    return config | {
        key: value for key, value in values.items() if key in config and key not in GROUPS and not key.endswith(TARGET)
    }


def keys_of(group: str, name: str, config_dir: Path | None) -> Config:
    """Those of one component, as its YAML file has them."""
    if not config_dir:
        # Hydra would take a tenth of a second.
        return flatten({group: {key: each for key, each in registry.defaults(group, name).items() if key != TARGET}})
    return {key: value for key, value in _composed({group: name}, config_dir).items() if key.partition(".")[0] == group}


def _asks_for_a_map(keys: Mapping[str, Any]) -> bool:
    """A preset's space=auto gives way to these. Another geometry would beat a map that was kept too small."""
    is_smooth = keys["regularizer"] in ("l2", "none") and keys["embedding"] == "free"
    return keys["dim"] != "auto" or not is_smooth or bool(keys["fixed_run"])


def _with_groups(values: Mapping[str, Any], config_dir: Path | None) -> Config:
    """A component that was given as an object takes the place of the usual one and all its options."""
    given = {group: value for group, value in values.items() if isinstance(value, Given)}
    config: Config = {}
    names = {group: values[group] for group in GROUPS if group in values and group not in given}
    for key, value in _composed(names, config_dir).items():
        config |= given[group].keys if (group := key.partition(".")[0]) in given else {key: value}
    return config


def _chooses_loss(experiment: str | None, config_dir: Path | None) -> bool:
    if experiment in (None, "none"):
        return False
    with config_loader(config_dir) as loader:
        defaults = loader.compute_defaults_list(PRIMARY, [f"experiment={experiment}"], RunMode.RUN)
    return "loss" in defaults.overrides.override_choices


def _composed(chosen: Mapping[str, Any], config_dir: Path | None) -> Config:
    names = {group: name for group, name in chosen.items() if group != "experiment" or name not in (None, "none")}
    for group, name in names.items():
        registry.require_choice(group, name, config_dir)
    # A user may edit their files between two calls from one notebook.
    edits = tuple(path.stat().st_mtime_ns for path in config_dir.glob("*/**/*.yaml")) if config_dir else ()
    return dict(_load(tuple(f"{group}={name}" for group, name in names.items()), config_dir, edits))


@lru_cache(1024)
def _load(words: tuple[str, ...], config_dir: Path | None, edits: tuple[int, ...]) -> Config:
    try:
        with config_loader(config_dir) as loader:
            composed = loader.load_configuration(PRIMARY, list(words), RunMode.RUN, from_shell=False)
            if config_dir:
                _refuse_hydra_settings(composed.hydra, loader.load_configuration(PRIMARY, [], RunMode.RUN).hydra)
        keys = [str(key) for key in composed if key != "hydra"]
        tree: Any = OmegaConf.to_container(OmegaConf.masked_copy(composed, keys), resolve=True, throw_on_missing=False)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise InputError(f"Cannot compose {' '.join(words)}: {' '.join(str(error).split()[:40])}") from error

    names = composed.hydra.runtime.choices
    _refuse_malformed(tree, f"The YAML of {' '.join(words)}")
    for group in COMPONENTS:
        tree[group]["name"] = names[group]
        if TARGET not in tree[group]:
            raise InputError(f"{group}/{names[group]}.yaml must name its class, as {TARGET}: module.Class")
        if tree[group][TARGET] == registry.own_target(group, names[group]):
            del tree[group][TARGET]
    tree["experiment_name"] = tree["experiment_name"] or names["experiment"]
    return flatten(tree)


def _refuse_malformed(tree: dict[str, Any], where: str) -> None:
    """Only a user's own files can fail here."""
    if "experiment" in tree:
        raise InputError(f"{where} must begin with the line: # @package _global_")
    known = [*_primary(), *COMPONENTS]
    for key in (key for key in tree if key not in known):
        raise InputError(f"{where} has the unknown key {key}. {suggestion(key, known)}")
    for key in (key for key in (*COMPONENTS, "split", "sweep") if not isinstance(tree.get(key), dict)):
        advice = f" To choose one, put '- override /{key}: NAME' under defaults." if key in COMPONENTS else ""
        raise InputError(f"{where} must have options under {key}, not one value.{advice}")
    for name, words in tree["sweep"].items():
        if not (isinstance(words, list) and words and all(isinstance(word, str) for word in words)):
            raise InputError(f'{where}: sweep.{name} must be a list of words as they are typed, such as ["dim=2,4"].')


def _refuse_hydra_settings(composed: Any, usual: Any) -> None:
    ours, theirs = (dict(_leaves(OmegaConf.to_container(node), "hydra")) for node in (usual, composed))
    about_this_call = ("hydra.runtime", "hydra.overrides", "hydra.job.override_dirname")
    for key in (key for key in theirs if theirs[key] != ours.get(key) and not key.startswith(about_this_call)):
        raise InputError(
            f"qoe does not honour {key} in a YAML file. Use the keys out and sweep there, "
            "and type hydra/launcher on the command line."
        )


def _leaves(node: Any, key: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(node, dict):
        yield key, node
        return
    for name, value in node.items():
        yield from _leaves(value, f"{key}.{name}")


def _unknown_key(key: str, known: list[str], job: Config) -> InputError:
    group = key.partition(".")[0]
    siblings = [name for name in known if name.startswith(group + ".")]
    advice = suggestion(key, siblings or known)
    if group not in COMPONENTS:
        return InputError(f"Unknown key {key}. {advice}")
    option = key.partition(".")[2]
    having = [name for name in registry.choices(group) if option in registry.defaults(group, name)]
    if having and option not in ("name", TARGET):
        advice = f"It needs {' or '.join(f'{group}={name}' for name in having)}."
    elif not siblings:
        advice = "It has no options."
    return InputError(f"Unknown key {key} for {group}={job[group]}. {advice}")


@lru_cache
def _primary() -> dict[str, Any]:
    """The keys that belong to no group."""
    tree = yaml.safe_load((CONF / f"{PRIMARY}.yaml").read_bytes())
    return {key: value for key, value in tree.items() if key != "defaults"}
