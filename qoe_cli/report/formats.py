"""Tables as Markdown, LaTeX and CSV. In each, users' text stays text."""

import re

import pandas as pd

# Rows of cells, the header first.
Grid = list[list[str]]

LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", "\n": " "},
}
MARKDOWN_MARKS = re.compile(r"[\\`*<|$&~]|\](?=\()|(?<![^\W_])_|_(?![^\W_])")
# What a spreadsheet would take for a formula. A signed number is only a number.
FORMULA = re.compile(r"[=@\t\r]|[+-](?!\d+\.?\d*$)")


class Best(str):
    """A cell to be marked."""


def markdown(grid: Grid) -> str:
    def written(cell: str) -> str:
        text = MARKDOWN_MARKS.sub(r"\\\g<0>", " ".join(cell.split()))
        return f"**{text}**" if isinstance(cell, Best) else text

    header, *body = [[written(cell) for cell in row] for row in grid]
    widths = [max(3, *map(len, column)) for column in zip(header, *body, strict=True)]
    rows = [header, ["-" * width for width in widths], *body]
    return "".join("| " + " | ".join(map(str.ljust, row, widths)) + " |\n" for row in rows)


def latex(grid: Grid) -> str:
    def written(cell: str) -> str:
        text = cell.translate(str.maketrans(LATEX))
        return rf"\textbf{{{text}}}" if isinstance(cell, Best) else text

    header, *body = [" & ".join(map(written, row)) + r" \\" for row in grid]
    begin = rf"\begin{{tabular}}{{{'l' * len(grid[0])}}}"
    return "\n".join([begin, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def csv(frame: pd.DataFrame) -> str:
    frame = frame.rename(columns=_inert).apply(
        lambda column: column if column.dtype.kind != "O" else column.map(_inert)
    )
    return frame.to_csv(index=False, lineterminator="\n")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
