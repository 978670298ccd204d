"""From typed KEY=VALUE words to the config of each job. Hydra parses the values and composes the groups."""

import re
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import Any

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf

from qoe_cli import limits
from qoe_cli.errors import InputError, suggestion
from qoe_cli.keys import COMPONENTS, PATHS, Config, flatten
from qoe_cli.options import choices, component, defaults
from qoe_cli.paths import CONF, user_path

GROUPS = (*COMPONENTS, "experiment")
COLUMNS = "dataset.columns"

# The values that each key runs through.
Sweep = dict[str, list[Any]]


def parse(words: Sequence[str]) -> Sweep:
    sweep: Sweep = {}
    for word in words:
        key, equals, text = word.lstrip("+").partition("=")
        if not equals:
            advice = f"Use dataset=file dataset.path={word}" if _exists(word) else "Quote a value that holds spaces."
            raise InputError(f"'{word}' is not KEY=VALUE. {advice}")
        if key.startswith(COLUMNS + "."):
            key, values = COLUMNS, [{key.removeprefix(COLUMNS + "."): _unquoted(text)}]
        else:
            values = _values(key, text)
        # A shell turns an unquoted {a:x,b:y} into one word for each role.
        if key == COLUMNS and all(isinstance(each, dict) for each in values + sweep.get(key, [None])):
            values = [sweep[key][0] | values[0]]
        sweep[key] = values
    return sweep


def expand(typed: Sweep) -> list[Config]:
    """A config for each combination of values. An option applies to the choices that have it."""
    sweeps = [
        parse(" ".join(words).split()) | typed | {"experiment": [experiment]}
        for experiment in typed.get("experiment", [None])
        for words in product(*_composed(experiment=_name("experiment", experiment))["sweep"].values())
    ]
    limits.enforce(sum(prod(map(len, sweep.values())) for sweep in sweeps), limits.RUNS, "runs")
    jobs = [_job(dict(zip(sweep, values, strict=True))) for sweep in sweeps for values in product(*sweep.values())]
    known = dict.fromkeys([*GROUPS, *(key for job in jobs for key in job)])
    for key in (key for sweep in sweeps for key in sweep if key not in known):
        group = key.partition(".")[0]
        owner = f" for {group}={jobs[0][group]}" if group in COMPONENTS else ""
        siblings = [name for name in known if name.startswith(group + ".")]
        advice = "It has no options." if owner and not siblings else suggestion(key, siblings or known)
        if having := [
            name for name in (choices(group) if owner else []) if key in flatten({group: defaults(group, name)})
        ]:
            advice = f"It needs {' or '.join(f'{group}={name}' for name in having)}."
        raise InputError(f"Unknown key {key}{owner}. {advice}")
    return list({repr(job): job for job in jobs}.values())


def _job(values: Mapping[str, Any]) -> Config:
    config = dict(_composed(**{group: _name(group, values[group]) for group in GROUPS if group in values}))
    del config["sweep"]
    config["dim"] = component("space", config["space"]).fixed_dim or config["dim"]
    return config | {key: value for key, value in values.items() if key in config and key not in GROUPS}


@cache
def _composed(**chosen: str | None) -> Config:
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        words = [f"{group}={name}" for group, name in chosen.items() if _name(group, name)]
        return flatten(OmegaConf.to_container(hydra.compose("config", words), resolve=True))


def _name(group: str, value: Any) -> str | None:
    if group == "experiment" and value in (None, "none"):
        return None
    if value not in choices(group):
        raise InputError(f"Unknown {group} {value}. {suggestion(str(value), choices(group))}")
    return str(value)


def _values(key: str, text: str) -> list[Any]:
    if key in PATHS or key == "dataset.variable":
        return _literal(key, _unquoted(text))
    if key == COLUMNS and text != "null":
        text = _with_quoted_names(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            [override] = OverridesParser.create().parse_overrides([f"key={text}"])
        if not override.is_sweep_override():
            return [override.value()]
        values = [value for value, _ in zip(override.sweep_iterator(), range(limits.RUNS + 1), strict=False)]
    except HydraException as error:
        raise InputError(f"Cannot read the value in {key}={text}") from error
    if not values:
        raise InputError(f"{key}={text} holds no values.")
    return [getattr(value, "text", value) for value in values]


def _literal(key: str, text: str) -> list[str | None]:
    """Paths never meet Hydra's grammar. A comma sweeps only between files that exist."""
    parts: list[Any] = text.split(",")
    if key != "out" and all(part and _exists(part) for part in parts) and not _exists(text):
        return parts
    return [None if text == "null" and key != "out" else text]


def _exists(text: str) -> bool:
    try:
        return user_path(text).exists()
    except OSError:
        return False


def _with_quoted_names(text: str) -> str:
    """Column names hold spaces and accents, which Hydra takes only in quotes."""
    if not text.startswith(("{", "[")):
        text = f"{{{text}}}" if ":" in text else f"[{text}]"

    def quoted(match: re.Match[str]) -> str:
        name = match[0].strip()
        is_role = text[match.end() : match.end() + 1] == ":"
        return name if is_role or not name or name[0] in "'\"" else "'" + name.replace("'", r"\'") + "'"

    return re.sub(r"""\s*'(?:\\'|[^'])*'|\s*"[^"]*"|[^{}\[\],:]+""", quoted, text)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
