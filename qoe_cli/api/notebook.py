"""The run that the Python API returns: a stored one that can also plot, report and compare."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from qoe_cli.api.advice import advising, in_python
from qoe_cli.results.run import StoredRun
from qoe_cli.results.writing import ending, write
from qoe_cli.support.errors import InputError, suggestion
from qoe_cli.support.paths import user_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from qoe_cli.report.drawing import Options

PathName = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `Run.compare` found. It prints as `qoe compare` does."""

    text: str
    models: pd.DataFrame  # each one's error, raw and after a linear map
    differences: pd.DataFrame  # between several
    features: pd.DataFrame  # for one table: each feature's R² and direction
    figure: "Figure | None"

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False, repr=False)
class Run(StoredRun):
    """One finished run. `row` has its figures, and `tables` its embedding, curves and diagnostics."""

    out: Path = Path("results")

    @classmethod
    def of(cls, run: StoredRun, out: Path) -> "Run":
        return cls(**{each.name: getattr(run, each.name) for each in fields(StoredRun)}, out=out)

    @advising
    def plot(self, kind: str = "map", *, to: PathName | None = None, **options: Any) -> "Figure":
        """Draw this run, as `qoe plot` does.

        Args:
            kind: "map", "tree", "scale", "tsne", "geometries", "dimension", "spectrum", "shepard", "asymmetry",
                "learning", "participants", "weights", "traits", "groups" or "kinds".
            to: a PNG, SVG or PDF file to write it to.
            **options: `title`, `level`, and `size` in inches. For a map also `axes`, which count from 1, `color`,
                `images`, `names` ("all", "none" or a list), `features` (a file, a table, or True for the run's
                own), `against`, `turn` and `regions`. For a tree, `clusters`.

        Returns:
            A Matplotlib figure.
        """
        from qoe_cli.report import drawing

        if (asked := figure_options(kind, options)).is_of_several:
            raise InputError("x, by, metric and best_of are for several runs. Use qoe_cli.plot.")
        return saved_figure(drawing.of_one(self, asked, warnings.warn), to, self.out, self.input_paths)

    @advising
    def report(self, to: PathName = "report.html") -> Path:
        """Write the report to the HTML file `to`, as `qoe report` does, and return its path."""
        from qoe_cli.report import page

        ending(user_path(to), ["html", "htm"])
        saved(page.render(self), to, self.out, self.input_paths)
        return user_path(to)

    @advising
    def compare(self, *others: Any, distance: str | None = None, similarity: bool = False) -> Comparison:
        """Set the map against features, matrices or another run, as `qoe compare` does.

        Args:
            *others: files, tables or arrays; one dictionary of those by name; or one other run.
            distance: between rows: "standardized", "euclidean", "cosine" or "correlation".
            similarity: whether the matrices hold similarities, and not distances.
        """
        from qoe_cli.data.files.options import Reading
        from qoe_cli.report import figures, models
        from qoe_cli.results.features import DISTANCES
        from qoe_cli.workflow import compare

        if not others or distance not in (None, *DISTANCES):
            raise InputError(f"compare() needs something to compare with, and a distance among {', '.join(DISTANCES)}.")
        self.require_structure()
        if len(others) == 1 and isinstance(others[0], Run):
            found = compare.with_run(self, self.out, others[0], others[0].out, warnings.warn)
        else:
            named = (
                dict(others[0]) if isinstance(others[0], Mapping) else compare.named([_source(each) for each in others])
            )
            files = compare.Files(
                {name: _source(each) for name, each in named.items()}, Reading(), distance, similarity
            )
            found = compare.with_files(self, self.out, files, warnings.warn)
        with figures.style():
            figure = found.ranking and models.figure(found.ranking)
        tables = found.ranking[:2] if found.ranking else (pd.DataFrame(), pd.DataFrame())
        return Comparison(found.text(), *tables, found.one.directions if found.one else pd.DataFrame(), figure)

    def _repr_html_(self) -> str:
        from qoe_cli.report import glance, summary

        paragraphs = [*map(in_python, self.row["warnings"]), repr(self).strip("<>")]
        head = f"<h4>{escape(summary.headline(self))}</h4><pre>{escape(glance.glance(self))}</pre>"
        return head + "".join(f"<p>{escape(each)}</p>" for each in paragraphs)


for _name in ("intervals", "item_intervals", "ranks", "scale", "groups", "traits", "tree", "transform", "at_level"):
    setattr(Run, _name, advising(getattr(StoredRun, _name)))


def as_list(names: Any) -> list[str]:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)


def figure_options(kind: str | None, options: dict[str, Any]) -> "Options":
    from qoe_cli.report.drawing import Options

    for key in (key for key in options if key not in Options._fields):
        raise InputError(f"Unknown option {key}. {suggestion(key, Options._fields)}")
    lists = {key: list(map(str, as_list(options[key]))) for key in ("by", "names") if options.get(key) is not None}
    features = {"features": _source(options["features"])} if "features" in options else {}
    given: dict[str, Any] = options | lists | features
    return Options(kind, **given)


def saved(text: str, to: PathName | None, out: Path, also_read: tuple[Path, ...] = ()) -> str:
    if to is not None:
        write({user_path(to): text.encode()}, out, also_read, tell=lambda path: None)
    return text


def saved_figure(figure: "Figure", to: PathName | None, out: Path, also_read: tuple[Path, ...] = ()) -> "Figure":
    from qoe_cli.report import figures

    if to is not None:
        with figures.style():
            content = figures.rendered(figure, ending(user_path(to), figures.FORMATS))
        write({user_path(to): content}, out, also_read, tell=lambda path: None)
    return figure


def _source(given: Any) -> Any:
    return user_path(given) if isinstance(given, str | os.PathLike) else given
