"""A study from its file to a stored run: its design chooses the preset, and the map is fitted to all its trials."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from qoe_cli.catalog.registry import chosen
from qoe_cli.config import compose, settings
from qoe_cli.config.inherited import fixed_map
from qoe_cli.config.overrides import Sweep
from qoe_cli.config.settings import Settings
from qoe_cli.data import design, source
from qoe_cli.data.source import Source
from qoe_cli.results import store
from qoe_cli.results.run import StoredRun
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path
from qoe_cli.workflow.run import make_run, require_feasible


def prepare(typed: Sweep, config_dir: Path | None, held: dict[str, Any] | None = None) -> tuple[Settings, Source]:
    """Read the file and check the keys, so that bad input is refused before anything is fitted."""
    source.forget()
    is_scale = typed.get("space") == ["scale"]
    defaults: Sweep = {"experiment": ["mlds" if is_scale else "study"], "split.final_fit": ["all"]}
    config = compose.only_job(defaults | typed, config_dir)
    fixed = fixed_map(config["fixed_run"], config["out"], config_dir) if config["fixed_run"] else None
    dataset = replace(chosen(config, "dataset", config_dir), **held or {})
    # As the job will read it, so that its files are read only once. fixed_run with features is refused below.
    fits_features = not fixed and chosen(config, "embedding", config_dir).needs_features
    data = source.read(dataset, config["seed"], False, fixed, fits_features).data
    if not is_scale and (
        config["space"] == "scale" or (design.gets_a_scale(data) and not fixed and "space" not in typed)
    ):
        config = compose.only_job(defaults | {"experiment": ["mlds"]} | typed, config_dir)
    if data.is_test.any() and not data.is_test.all() and "split.by" not in typed:
        config["split.by"] = "given"

    job = settings.from_config(config, config_dir, held)
    if job.plan.repeats > 1:
        raise InputError("qoe analyze makes one run. For repeats, use qoe run experiment=study.")
    read = job.read()
    require_feasible(job, read)
    store.require_writable(user_path(job.plan.out))
    return job, read


def analyze(job: Settings, read: Source) -> StoredRun:
    """With resume=true, a finished analysis is only loaded."""
    out, run_id = user_path(job.plan.out), job.run_id(job.data_hash(read))
    if job.plan.resume and store.resumable_row(out, run_id, job.code_hash):
        return store.load(out, run_id, job.config_dir)
    # A scale shows reversed answers by its sign.
    return make_run(job, read, out, probes=not job.method.space.needs_levels)
