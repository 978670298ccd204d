import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from qoe_cli.data import tasks
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.data.sets.base import Published


class Food(Published):
    size = "100 dishes, 15,320 screens, 250,320 triplets"
    credit = "Wilber, Kwak and Belongie, HCOMP 2014 (fair-use statement)"
    files = ("food/",)

    def parse(self, folder: Path) -> Judgments:
        grids = [folder / entry.name for entry in self.entries() if "raw-json" in entry.name]
        hits = [hit for path in grids for hit in json.loads(path.read_bytes())]
        shown = [screen | {"worker": hit["worker_id"]} for hit in hits for screen in hit["HIT_screens"]]
        screens = [screen for screen in shown if not screen["is_catchtrial"]]
        images = sorted({image for screen in screens for image in [screen["probe"], *screen["images"]]})
        index = {image: number for number, image in enumerate(images)}

        rows = np.full((len(screens), 1 + max(len(screen["images"]) for screen in screens)), -1)
        for row, screen in zip(rows, screens, strict=True):
            others = [image for image in screen["images"] if image not in screen["near_answer"]]
            ordered = [screen["probe"], *screen["near_answer"], *others]
            row[: len(ordered)] = [index[image] for image in ordered]
        n_chosen = np.array([len(screen["near_answer"]) for screen in screens])
        data = tasks.judgments(
            _dish_names(images, json.loads((folder / "food/ingredients.json").read_bytes())),
            tasks.choices(rows, n_chosen, ranked=np.zeros(len(rows), bool)),
            subject=np.array([screen["worker"] for screen in screens]),
        )
        return replace(data, notes=(Notice(f"Set aside {len(shown) - len(screens):,} catch trials."),))


def _dish_names(images: list[str], recipes: dict[str, dict]) -> list[str]:
    """A dish without a name, or with another's, gets the start of its image's name too."""
    files = [Path(image).name for image in images]
    names = [(recipes.get(file) or {}).get("name", "Unnamed dish").strip() for file in files]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} ({file[:6]})" for name, file in zip(names, files, strict=True)]
