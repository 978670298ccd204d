"""What all figures share: colours that the colour-blind can tell apart, fonts, and saving."""

import io
import sys
import warnings
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

# Okabe and Ito's palette, with Tol's wine. Shapes differ too, so that no series is told by colour alone.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#882255", "#999999")
MARKERS = "osD^v<>PX"
FORMATS = ("png", "svg", "pdf")
# Tried for each character that the first lacks.
FONTS = (
    "DejaVu Sans",
    "Noto Sans CJK JP",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Arial Unicode MS",
    "WenQuanYi Zen Hei",
)


def style() -> Any:
    installed = font_manager.get_font_names()
    return matplotlib.rc_context(
        {
            "font.family": [font for font in FONTS if font in installed],
            "text.parse_math": False,
            "text.usetex": False,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "svg.fonttype": "none",
            "svg.hashsalt": "qoe",
        }
    )


def look(series: int) -> dict[str, Any]:
    return {"color": COLOURS[series % len(COLOURS)], "marker": MARKERS[series % len(MARKERS)]}


def canvas(width: float = 6.4, height: float = 4.2) -> Figure:
    return Figure((width, height), dpi=150, layout="constrained")


def rendered(figure: Figure, kind: str) -> bytes:
    """Without a date, so that the same figure is the same file."""
    file = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        figure.savefig(file, format=kind, metadata={"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind))
    if kind != "svg" and any("missing from font" in str(warning.message) for warning in caught):
        print(
            "Warning: No installed font has all of these names' characters. SVG keeps them as text.",
            file=sys.stderr,
        )
    return file.getvalue()
