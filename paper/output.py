"""Where tables and figures go, and the published figures that stand beside ours."""

from functools import cache
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from paper.rows import FOLDER
from qoe_cli.report.figures import rendered
from qoe_cli.report.formats import Grid, latex, markdown
from qoe_cli.support.atomic import replacing


def published(table: str, method: str, column: str) -> str:
    return _published().get((table, method, column), "")


def write_tables(name: str, title: str, sections: list[tuple[str, Grid]], note: str = "") -> None:
    """Each section is a caption and its table. The note stands under the last."""
    pages = {
        "md": f"# {title}\n" + "".join(f"\n{caption}\n\n{markdown(grid)}" for caption, grid in sections),
        "tex": f"% {title}\n" + "".join(f"\n% {caption}\n{latex(grid)}" for caption, grid in sections),
    }
    if note:
        pages = {"md": f"{pages['md']}\n{note}\n", "tex": f"{pages['tex']}\n% {note}\n"}
    for ending, text in pages.items():
        _write(FOLDER / "tables" / f"{name}.{ending}", text.encode())


def write_figure(name: str, figure: Figure) -> None:
    figure.set_dpi(110)
    _write(FOLDER / "figures" / f"{name}.png", rendered(figure, "png"))


def share_legend(figure: Figure) -> None:
    """One legend for all panels."""
    legends = [legend for axes in figure.axes if (legend := axes.get_legend())]
    fullest = max(legends, key=lambda legend: len(legend.texts))
    handles = [handle for handle in fullest.legend_handles if handle]
    figure.legend(handles, [text.get_text() for text in fullest.texts], loc="outside right center")
    for legend in legends:
        legend.remove()


@cache
def _published() -> dict[tuple[str, str, str], str]:
    rows = pd.read_csv(Path(__file__).with_name("published.csv"), dtype=str, keep_default_na=False)
    return {
        (row.table, row.method, row.column): " ± ".join(filter(None, [row.value, row.sd])) for row in rows.itertuples()
    }


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
    print(path)
