"""Import paths of earlier releases, which keep working. New code imports from the present ones."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A released module, and the modules that now hold its names.
MOVED = {
    "atomic": ["support.atomic"],
    "cli.launch": ["pipeline.launch"],
    "config": ["config.overrides", "config.compose"],
    "diagnostics": ["pipeline.tables"],
    "experiment": ["pipeline.execute", "pipeline.training", "pipeline.scoring", "pipeline.doubts"],
    "fitting.adam": ["fitting.solvers.adam"],
    "fitting.bootstrap": ["inference.bootstrap"],
    "fitting.compiled": ["fitting.runtime.compiled"],
    "fitting.devices": ["fitting.runtime.devices"],
    "fitting.dimension": ["inference.dimension"],
    "fitting.engines": ["fitting.packing"],
    "fitting.lbfgs": ["fitting.solvers.lbfgs"],
    "fitting.optimizers": ["fitting.solvers.auto"],
    "fitting.parallel": ["fitting.runtime.parallel"],
    "fitting.probe": ["inference.probe"],
    "fitting.proximal": ["fitting.solvers.proximal"],
    "keys": ["config.flat", "config.registry", "config.compose"],
    "metrics": ["results.metrics"],
    "options": ["config.registry"],
    "paths": ["support.paths"],
    "randomness": ["support.randomness"],
    "run": ["results.run"],
    "schema": ["results.schema"],
    "settings": ["config.settings"],
    "source": ["data.source"],
    "store": ["results.store"],
    "sweep": ["pipeline.sweep"],
    "uncertainty": ["results.uncertainty"],
}
RENAMED = {"AdamOptions": "Adam", "AutoOptions": "Automatic", "LbfgsOptions": "Lbfgs"}


def names_moved_from(module: str) -> Callable[[str], Any]:
    """A module-level __getattr__ that finds a name where it is now."""

    def find(name: str) -> Any:
        is_submodule = f"{module}.{name}".removeprefix("qoe_cli.") in {new for each in MOVED.values() for new in each}
        if not name.startswith("__") and not is_submodule:
            for new in MOVED[module.removeprefix("qoe_cli.")]:
                names = vars(import_module(f"qoe_cli.{new}"))
                if RENAMED.get(name, name) in names:
                    return names[RENAMED.get(name, name)]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


class _MovedModules(MetaPathFinder, Loader):
    """Python asks it last, so it sees only the modules that no longer have a file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        return ModuleSpec(name, self) if package == "qoe_cli" and rest in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = names_moved_from(module.__name__)


sys.meta_path.append(_MovedModules())
