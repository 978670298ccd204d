"""Typed KEY=VALUE words, read with Hydra's grammar."""

import re
import warnings
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob
from hydra.errors import HydraException

from qoe_cli.catalog.keys import GROUPS, PATHS, advice
from qoe_cli.catalog.registry import choices
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path

# Hydra's own keys that change how a launcher runs the jobs. qoe does the rest of Hydra's work itself.
HONOURED = re.compile(
    r"hydra(/launcher|\.launcher\..+|/(job|hydra)_logging|\.verbose|\.job\.(name|chdir|env_copy|env_set(\..+)?))"
)
# Keys whose values hold the user's own names for columns, cells or people, in a dictionary or a list.
NAMING = tuple(f"dataset.{key}" for key in ("columns", "where", "design_columns", "exclude", "swapped", "missing"))
ONE_NAME = ("dataset.variable", "dataset.item_variable", "dataset.design_key", "dataset.encoding", "dataset.reference")
# Hydra reads such a list of answer codes itself, so that 1 and true keep their types.
PLAIN_LIST = re.compile(r"[][\w, -]*", re.ASCII)

# The values that each key runs through.
Sweep = dict[str, list[Any]]


def apart_from_hydra(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """qoe's own words, and those for Hydra's launcher."""
    for_hydra = [word for word in words if word.lstrip("+~").startswith(("hydra/", "hydra."))]
    for word in for_hydra:
        key = word.lstrip("+~").partition("=")[0]
        # Like -m, this one says no more than a comma list does.
        if not HONOURED.fullmatch(key) and word != "hydra.mode=MULTIRUN":
            raise InputError(
                f"qoe does not honour {key}. Results go to out=FOLDER, a comma list sweeps a key, "
                "and hydra/launcher chooses where the jobs run."
            )
    return [word for word in words if word not in for_hydra], for_hydra


def parse(words: Sequence[str], config_dir: Path | None = None) -> Sweep:
    sweep: Sweep = {}
    for word in words:
        key, equals, text = word.lstrip("+").partition("=")
        if not equals:
            as_path = f"Use dataset=file {advice('dataset.path', word)}"
            remedy = as_path if _exists(word) else "Quote a value that holds spaces."
            raise InputError(f"'{word}' is not KEY=VALUE. {remedy}")
        if whole := next((each for each in NAMING if key.startswith(each + ".")), None):
            key, values = whole, [{key.removeprefix(whole + "."): _unquoted(text)}]
        else:
            values = _values(key, text, config_dir)
        # A shell turns an unquoted {a:x,b:y} into one word for each entry.
        if key in NAMING and all(isinstance(each, dict) for each in values + sweep.get(key, [None])):
            values = [sweep[key][0] | values[0]]
        sweep[key] = values
    return sweep


def _values(key: str, text: str, config_dir: Path | None) -> list[Any]:
    if key == "fixed_run":
        return [None if text == "null" else _unquoted(text)]  # An id may look like a number.
    is_list = key == "dataset.variable" and text.startswith("[")
    if (key in PATHS or key in ONE_NAME) and not is_list:
        return _literal(key, _unquoted(text))
    if (key in NAMING and text != "null") or is_list:
        quoted, names = _with_quoted_names(text)
        values = _by_hydra(key, text, quoted, config_dir)
        return [{names.get(k, k): each[k] for k in each} if isinstance(each, dict) else each for each in values]
    if key == "dataset.answer" and text.startswith("[") and not PLAIN_LIST.fullmatch(text):
        return _by_hydra(key, text, _with_quoted_names(text)[0], config_dir)
    return _by_hydra(key, text, text, config_dir)


def _by_hydra(key: str, text: str, quoted: str, config_dir: Path | None) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):
            [override] = OverridesParser.create().parse_overrides([f"key={quoted}"])
        if not override.is_sweep_override():
            values: list[Any] = [override.value()]
        elif isinstance(pattern := override.value(), Glob):
            values = pattern.filter(choices(key, config_dir)) if key in GROUPS else []
        else:
            values = list(islice(override.sweep_iterator(), limits.RUNS + 1))
    # Hydra lets through what Python raises, as for a range in steps of 0.
    except (HydraException, ArithmeticError, ValueError, TypeError, RecursionError) as error:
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


def _with_quoted_names(text: str) -> tuple[str, dict[str, str]]:
    """Names hold spaces and accents, which Hydra takes only in quotes, and as keys of a dictionary not at all.

    So each key is replaced by a stand-in. The second result says what those stand for.
    """
    names: dict[str, str] = {}
    if not text.startswith(("{", "[")):
        text = f"{{{text}}}" if ":" in text else f"[{text}]"

    def quoted(match: re.Match[str]) -> str:
        name = match[0].strip()
        if text[match.end() : match.end() + 1] == ":":
            names[stand_in := f"key{len(names)}"] = re.sub(r"""\\(['"])""", r"\1", _unquoted(name))
            return stand_in
        return name if not name or name[0] in "'\"" else "'" + name.replace("'", r"\'") + "'"

    return re.sub(r"""\s*'(?:\\'|[^'])*'|\s*"(?:\\"|[^"])*"|[^{}\[\],:]+""", quoted, text), names


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
