"""A config is flat, under the keys that users type: {"space": "quatR", "space.distance": "chordal", ...}."""

import re
import shlex
from typing import Any, NamedTuple, TypeAlias

Config: TypeAlias = dict[str, Any]

# The groups of conf/ whose choices are classes. An experiment is a group too, but only sets other keys.
COMPONENTS = ("dataset", "space", "loss", "regularizer", "optimizer", "participants", "embedding")
GROUPS = (*COMPONENTS, "experiment")
INPUT_PATHS = (
    "dataset.path",
    "dataset.item_file",
    "dataset.design",
    "dataset.words",
    "dataset.features",
    "dataset.people_file",
)
PATHS = (*INPUT_PATHS, "out")
# How runs were made, which changes no result.
LOGISTICS = ("repeats", "out", "resume", "device")
# The option that names a component's class. A config has it only where that is not qoe's own class for the name.
TARGET = "_target_"


class Given(NamedTuple):
    """A component that Python handed over as an object: the keys that its YAML file would have set."""

    keys: Config


def flatten(tree: Any) -> Config:
    """A tree's components come first, each as its name and then its options."""
    config: Config = {}
    for key, value in sorted(tree.items(), key=lambda entry: entry[0] not in COMPONENTS):
        if key in COMPONENTS:
            config[key] = value["name"]
        if key in (*COMPONENTS, "split"):
            config |= {f"{key}.{name}": each for name, each in value.items() if name != "name"}
        else:
            config[key] = value
    return config


def section(config: Config, group: str) -> dict[str, Any]:
    """The options of one group, without its prefix."""
    return {key.removeprefix(f"{group}."): value for key, value in config.items() if key.startswith(f"{group}.")}


def spelled(value: Any, nested: bool = False) -> str:
    """A value as it is typed."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{spelled(str(key), True)}:{spelled(each, True)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(spelled(each, True) for each in value) + "]"
    if isinstance(value, str):
        return "'" + value.replace("'", r"\'") + "'" if nested and not value.isidentifier() else value
    return "null" if value is None else str(value).lower()


def advice(key: str, value: Any) -> str:
    """KEY=VALUE for a message, as a shell must get it. The value may hold the user's own names."""

    def nested(part: Any) -> str:
        if isinstance(part, dict):
            return "{" + ",".join(f"{nested(name)}:{nested(each)}" for name, each in part.items()) + "}"
        if isinstance(part, list):
            return "[" + ",".join(map(nested, part)) + "]"
        return '"' + str(part).replace('"', r"\"") + '"' if re.search(r"""[][{},:'"]|^$""", str(part)) else str(part)

    return shlex.quote(f"{key}={nested(value) if isinstance(value, dict | list) else value}")
