"""The look of the book's figures, and the marks that they share."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython import get_ipython
from matplotlib.axes import Axes
from matplotlib_inline.backend_inline import set_matplotlib_formats

# Okabe and Ito's colour-blind-safe hues, the lighter ones darkened so that labels stay legible.
BLUE, RED, GREEN, PURPLE, ORANGE, SKY = (
    "#0072B2",
    "#D55E00",
    "#008561",
    "#A8508A",
    "#B87A00",
    "#56B4E9",
)
INK, GREY, PALE = "#222222", "#707070", "#D5D9DD"
WIDTH = 6.8  # inches: the text column


def use_style() -> None:
    """Give all later matplotlib figures the book's style, and show numbers to five digits."""
    if (shell := get_ipython()) is not None:
        shell.run_line_magic("precision", "%.5g")
        set_matplotlib_formats("retina")
    plt.style.use(Path(__file__).with_name("book.mplstyle"))


def panels(columns: int = 1, rows: int = 1, *, height: float = 3.4, **options: Any) -> Any:
    """The axes of a new figure as wide as the text. `options` go to ``plt.subplots``."""
    return plt.subplots(rows, columns, figsize=(WIDTH, height), **options)[1]


def label(ax: Axes, x: float, y: float, text: str, color: str = INK, side: str = "right") -> None:
    """Write `text` beside a point: to its ``"right"``, ``"left"``, ``"above"`` or ``"below"``.

    Sides combine, as in ``"above right"``.
    """
    dx = ("right" in side) - ("left" in side)
    dy = ("above" in side) - ("below" in side)
    ax.annotate(
        text,
        (x, y),
        (5 * dx, 4 * dy),
        textcoords="offset points",
        ha=("center", "left", "right")[dx],
        va=("center", "bottom", "top")[dy],
        color=color,
        fontsize=9.5,
        annotation_clip=False,
    )


def reference(ax: Axes, *, x: float | None = None, y: float | None = None, text: str = "") -> None:
    """Draw a thin dashed line at `x` or `y`, with `text` at its far end."""
    line: dict[str, Any] = {"color": GREY, "lw": 0.9, "ls": (0, (4, 3)), "zorder": 1}
    words: dict[str, Any] = {"color": GREY, "fontsize": 9, "textcoords": "offset points"}
    if x is not None:
        ax.axvline(x, **line)
        ax.annotate(text, (x, 1), (4, 0), ("data", "axes fraction"), va="top", **words)
    if y is not None:
        ax.axhline(y, **line)
        ax.annotate(text, (1, y), (0, 3), ("axes fraction", "data"), ha="right", **words)


def simulated_table(table: pd.DataFrame, digits: int = 3, text: str = "Simulated cohort") -> Any:
    """`table` for Jupyter, rounded, with a caption that says that its data are simulated."""
    return table.style.format(precision=digits, na_rep="", escape="html").set_caption(text)


def simulated(ax: Axes, text: str = "Simulated data") -> None:
    """Say under the figure that its data are simulated, so that a copy of it says so too."""
    ax.figure.supxlabel(text, x=0.995, ha="right", fontsize=8.5, style="italic", color=GREY)
