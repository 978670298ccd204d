"""The questions of a study's first round, or of the round that follows a run."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from qoe_cli.data.files.names.items import Item, read_item_file
from qoe_cli.questions import forms, rounds
from qoe_cli.questions.rounds import Round
from qoe_cli.results.run import StoredRun
from qoe_cli.support.errors import InputError
from qoe_cli.workflow.reread import judgments_of, with_recorded_paths


def first_round(items: list[Item], task: str | None, count: int, rng: np.random.Generator) -> Round:
    form = forms.named(task or "triplet")
    return replace(rounds.first_round(form, rounds.names_for(form, items), count, rng), images=_images(items))


def next_round(
    run: StoredRun,
    out: Path,
    listed: list[Item],
    task: str | None,
    count: int,
    rng: np.random.Generator,
    warn: Callable[[str], None],
) -> Round:
    """`listed` may name items that the run does not have. Without a `task`, it is that of the run's judgments."""
    data = judgments_of(run, out)
    form = forms.for_run(task, data, is_scale=run.space.needs_levels)
    known = set(run.items)
    if listed and known.isdisjoint(item.name for item in listed) and not known.isdisjoint(each.id for each in listed):
        raise InputError(f"Run {run.id} knows these items by their ids. Analyse it again with dataset.item_file.")
    everything = [Item(name, level=level) for name, level in zip(run.items, data.levels or run.items, strict=True)]
    everything += [item for item in listed if item.name not in known]
    if not rounds.has_map(run):
        warn("Without a map no question is more informative than another, so this round is random.")
    item_file = with_recorded_paths(run, out).get("dataset.item_file")
    images = _images([*(read_item_file(Path(item_file))[0] if item_file else []), *listed])
    return replace(rounds.next_round(form, run, data, rounds.names_for(form, everything), count, rng), images=images)


def _images(items: list[Item]) -> dict[str, str]:
    return {item.name: item.typed_image for item in items if item.typed_image}
