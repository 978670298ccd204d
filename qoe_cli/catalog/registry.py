"""The components that can be chosen: qoe's own in conf/, and a user's in the folder of `--config-dir`."""

import sys
import threading
from dataclasses import is_dataclass
from functools import cache
from importlib import import_module, invalidate_caches, reload
from pathlib import Path
from typing import Any

import yaml

from qoe_cli.catalog.keys import TARGET, Config, section
from qoe_cli.options import build
from qoe_cli.support.errors import InputError, suggestion
from qoe_cli.support.paths import CONF, user_path

BASES = {
    "dataset": "qoe_cli.data.sets.base.Dataset",
    "space": "qoe_cli.spaces.base.Space",
    "loss": "qoe_cli.losses.base.Loss",
    "regularizer": "qoe_cli.regularizers.base.Regularizer",
    "optimizer": "qoe_cli.fitting.solvers.base.Solver",
    "participants": "qoe_cli.participants.base.Participants",
    "embedding": "qoe_cli.embeddings.base.Embedding",
}

_importing = threading.RLock()
# The classes that this process was handed as objects, by group and target.
_given: dict[tuple[str, str], type] = {}
# When the file of each module of a user's was last changed, as it was imported.
_edits: dict[str, int] = {}


class NeedsConfigDirError(InputError):
    """A stored run names a class that no YAML file at hand names."""


def config_folder(typed: Any) -> Path | None:
    """What was given as `--config-dir`, checked and made absolute."""
    if typed is None:
        return None
    if not user_path(typed).is_dir():
        raise InputError(f"--config-dir {typed} is not a folder.")
    return user_path(typed).resolve()


def choices(group: str, config_dir: Path | None = None) -> list[str]:
    return sorted({path.stem for path in _files(group, config_dir)})


def require_choice(group: str, name: Any, config_dir: Path | None = None) -> None:
    if name not in choices(group, config_dir):
        raise InputError(f"Unknown {group} {name}. {suggestion(str(name), choices(group, config_dir))}")


@cache
def defaults(group: str, name: str) -> dict[str, Any]:
    """The contents of qoe's own conf/<group>/<name>.yaml."""
    require_choice(group, name)
    return dict(yaml.safe_load((CONF / group / f"{name}.yaml").read_bytes()))


def own_target(group: str, name: str) -> str | None:
    """The class of qoe's own choice with this name, if there is one."""
    return defaults(group, name)[TARGET] if name in choices(group) else None


def component(group: str, name: str, **options: Any) -> Any:
    """One of qoe's own components, with its defaults for the options that are not given."""
    values = {key: value for key, value in (defaults(group, name) | options).items() if key not in ("name", TARGET)}
    return build(_imported(defaults(group, name)[TARGET]), values, f"{group}.")


def chosen(config: Config, group: str, config_dir: Path | None = None) -> Any:
    """The component that a config chooses. The config must have been composed here, not read from a result."""
    options = section(config, group)
    if TARGET not in options:
        return component(group, config[group], **options)
    return build(_users_class(group, options.pop(TARGET), config_dir), options, f"{group}.")


def remember(group: str, target: str, kind: type) -> None:
    """A class that no import could find, such as a notebook's. It takes the place of an earlier one of its name."""
    _given[group, target] = _checked(group, target, kind)


def has_given_class(config: Config) -> bool:
    return any((group, config.get(f"{group}.{TARGET}")) in _given for group in BASES)


def stored_component(config: Config, group: str, config_dir: Path | None = None) -> Any:
    """The component of a stored run. Its class is imported only if a YAML file at hand names it too.

    So a result outlives a move of qoe's code, and cannot make qoe import anything.
    """
    target = config.get(f"{group}.{TARGET}")
    is_known = config[group] in choices(group) if target is None else target in _targets(group, config_dir)
    if not is_known and (group, target) not in _given:
        raise NeedsConfigDirError(
            f"This needs {group}={config[group]}, which is not part of qoe. Name the folder of its YAML file "
            "with --config-dir, or in Python with load(config_dir=...)."
        )
    return chosen(config, group, config_dir)


def _files(group: str, config_dir: Path | None) -> list[Path]:
    return [path for folder in (CONF, config_dir) if folder for path in (folder / group).glob("*.yaml")]


def _targets(group: str, config_dir: Path | None) -> list[Any]:
    targets = []
    for path in _files(group, config_dir):
        try:
            content = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not valid YAML.") from error
        if isinstance(content, dict):
            targets.append(content.get(TARGET))
    return targets


def _users_class(group: str, target: Any, config_dir: Path | None) -> type:
    """Its module may be installed, or lie in the config folder, beside it, or in the working folder."""
    if (group, target) in _given:
        return _given[group, target]
    places = [str(folder) for folder in (config_dir, config_dir.parent, Path.cwd())] if config_dir else []
    with _importing:
        added = [place for place in dict.fromkeys(places) if place not in sys.path]
        sys.path.extend(added)
        try:
            invalidate_caches()
            _reload_if_edited(str(target).rpartition(".")[0])
            kind = _imported(str(target))
        except (ImportError, AttributeError, SyntaxError, ValueError) as error:
            raise InputError(f"Cannot import the {group} {target}: {error}.") from error
        finally:
            for place in added:
                sys.path.remove(place)
    return _checked(group, target, kind)


def _reload_if_edited(name: str) -> None:
    """A notebook would otherwise go on fitting the code from before an edit."""
    module = import_module(name)
    if name != "__main__" and (path := Path(module.__file__ or "")).is_file():
        edited = path.stat().st_mtime_ns
        if _edits.setdefault(str(path), edited) != edited:
            reload(module)
            _edits[str(path)] = edited


def _checked(group: str, target: Any, kind: Any) -> type:
    if not (isinstance(kind, type) and issubclass(kind, _imported(BASES[group])) and is_dataclass(kind)):
        raise InputError(f"The {group} {target} must be a dataclass that derives from {BASES[group]}.")
    if missing := sorted(getattr(kind, "__abstractmethods__", ())):
        raise InputError(f"The {group} {target} must define {' and '.join(missing)}.")
    return kind


def _imported(target: str) -> type:
    module, _, name = target.rpartition(".")
    return getattr(import_module(module), name)
