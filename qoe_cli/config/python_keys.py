"""The keyword arguments of the Python API, as the keys that `qoe run` would be given."""

import json
import os
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from qoe_cli.catalog import registry
from qoe_cli.catalog.keys import COMPONENTS, TARGET, Config, Given
from qoe_cli.config.overrides import NAMING, Sweep
from qoe_cli.support.errors import InputError

# One value of these is itself a list, so only a list of lists sweeps them.
TAKE_LISTS = (*NAMING, "dataset.answer", "space.among")


def as_sweep(keys: Mapping[str, Any], sweeps: bool) -> Sweep:
    """With `sweeps`, a list holds the values that a key runs through."""
    typed: Sweep = {}
    for name, given in keys.items():
        key, value = name.replace("__", "."), _plain(given)
        is_list = isinstance(value, list) and (
            key not in TAKE_LISTS or any(isinstance(each, list | dict) for each in value)
        )
        if is_list and not (sweeps and value):
            raise InputError(
                f"{name} has no values." if sweeps else f"{name} takes one value here. For several, use qoe_cli.sweep."
            )
        values = value if is_list else [value]
        typed[key] = [each if key not in COMPONENTS or isinstance(each, str) else _given(key, each) for each in values]
        kinds = {type(each) for each in values if key in COMPONENTS and not isinstance(each, str)}
        if len({kind.__name__.lower() for kind in kinds}) < len(kinds):
            raise InputError(f"{name} has two classes of one name, whose runs could not be told apart. Rename one.")
    return typed


def _given(group: str, component: Any) -> Given:
    if isinstance(component, type):
        raise InputError(f"{group} needs an instance, such as {component.__name__}(), and not the class.")
    if not is_dataclass(component):
        raise InputError(f"{group}: expected a name, or a dataclass that derives from {registry.BASES[group]}.")
    kind = type(component)
    target = f"{kind.__module__}.{kind.__qualname__}"
    options: Config = {each.name: _plain(getattr(component, each.name)) for each in fields(component) if each.init}
    if own := [name for name in registry.choices(group) if registry.own_target(group, name) == target]:
        name = max(
            own, key=lambda name: sum(options.get(key) == each for key, each in registry.defaults(group, name).items())
        )
        options = {key: value for key, value in options.items() if key in registry.defaults(group, name)}
    else:
        registry.remember(group, target, kind)
        name, options = kind.__name__.lower(), {TARGET: target} | options
    try:
        json.dumps(options)
    except TypeError as error:
        raise InputError(
            f"The fields of {kind.__name__} are stored with the run, so they must be numbers, text or lists."
        ) from error
    return Given({group: name} | {f"{group}.{key}": value for key, value in options.items()})


def _plain(value: Any) -> Any:
    """A value as it would come from YAML."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, tuple | list | range):
        return [_plain(each) for each in value]
    return value
