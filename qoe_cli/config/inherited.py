"""What `fixed_run` takes over from the stored run: its map, and the model that gives the map its meaning."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qoe_cli.catalog.keys import TARGET, spelled
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    from qoe_cli.data.fixed import FixedMap
    from qoe_cli.results.run import StoredRun


def with_inherited_keys(typed: Mapping[str, Any], run_id: str, out: str, config_dir: Path | None) -> dict[str, Any]:
    """The space, the dimension and a pooled model are required. The loss and the penalty are only defaults."""
    run = _stored(run_id, out, config_dir)
    keys = {key: value for key, value in run.config.items() if not key.endswith(TARGET)}
    required = {key: value for key, value in run.space_keys.items() if not key.endswith(TARGET)}
    required |= {f"space.{name}": value for name, value in json.loads(run.row["fitted_space"] or "{}").items()}
    required |= {"dim": run.z.shape[1] if run.space.is_similarity else run.row["dim"], "participants": "pooled"}
    for key in (key for key in required if typed.get(key, required[key]) != required[key]):
        raise InputError(f"{key}={spelled(typed[key])}: fixed_run={run.id} needs {key}={required[key]}. Leave it out.")

    defaults: dict[str, Any] = {}
    if typed.get("loss", keys["loss"]) == keys["loss"]:
        # The map's unit of length is that of the loss as it was fitted.
        fitted = {f"loss.{name}": value for name, value in json.loads(run.row["fitted_loss"] or "{}").items()}
        # The new participants may guess more or less often than the old.
        fitted.pop("loss.lapse", None)
        defaults |= {key: fitted.get(key, value) for key, value in keys.items() if key.partition(".")[0] == "loss"}
    if "regularizer" not in typed:
        # A Gaussian prior as wide as the map. A few new answers could not choose a strength.
        defaults |= {"regularizer": "l2", "regularizer.strength": float(f"{0.5 / np.mean(run.z**2):.2g}")}
    return defaults | dict(typed) | required | {"fixed_run": run.id}


def fixed_map(run_id: str, out: str, config_dir: Path | None) -> "FixedMap":
    return _stored(run_id, out, config_dir).as_fixed_map()


def _stored(run_id: str, out: str, config_dir: Path | None) -> "StoredRun":
    from qoe_cli.results import store

    try:
        run = store.load(user_path(out), run_id, config_dir)
    except InputError as error:
        raise InputError(f"fixed_run={run_id} is looked for in out={out}. {error}") from error
    if run.row["has_structure"] is False:
        raise InputError(f"Run {run.id} found no structure, so new items cannot be placed on its map.")
    run.require_structure()
    return run
