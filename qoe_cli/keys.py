"""A config is flat, under the keys that users type: {"space": "quatR", "space.distance": "chordal", ...}."""

import shlex
from typing import Any, TypeAlias

import yaml

from qoe_cli.options import component, defaults
from qoe_cli.paths import CONF

Config: TypeAlias = dict[str, Any]

COMPONENTS = ("dataset", "space", "loss", "regularizer", "optimizer")
PATHS = ("dataset.path", "dataset.item_file", "dataset.words", "out")
# How runs were made, which changes no result.
LOGISTICS = ("repeats", "out", "resume", "device")


def flatten(tree: Any) -> Config:
    config: Config = {}
    for key, value in sorted(tree.items(), key=lambda entry: entry[0] not in COMPONENTS):
        if key in (*COMPONENTS, "split"):
            options = {f"{key}.{name}": each for name, each in value.items() if name not in ("name", "_target_")}
            config |= ({key: value["name"]} if key in COMPONENTS else {}) | options
        else:
            config[key] = value
    return config


def section(config: Config, group: str) -> dict[str, Any]:
    return {key.removeprefix(f"{group}."): value for key, value in config.items() if key.startswith(f"{group}.")}


def chosen(config: Config, group: str) -> Any:
    return component(group, config[group], **section(config, group))


def command(config: Config) -> str:
    """The shell command that makes this one run."""
    tree = yaml.safe_load((CONF / "config.yaml").read_bytes())
    usual = flatten(tree | {group: defaults(group, config[group]) for group in COMPONENTS})
    keys = [key for key in config if key in (*COMPONENTS, "dim", "seed") or config[key] != usual[key]]
    return shlex.join(["qoe", "run", *(f"{key}={spelled(config[key])}" for key in keys if key not in LOGISTICS)])


def spelled(value: Any, nested: bool = False) -> str:
    """A value as it is typed."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spelled(each, True)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(spelled(each, True) for each in value) + "]"
    if isinstance(value, str):
        return "'" + value.replace("'", r"\'") + "'" if nested and not value.isidentifier() else value
    return "null" if value is None else str(value).lower()
