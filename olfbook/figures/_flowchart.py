"""A flowchart as a tree of pens."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from olfbook.design import Flowchart
from olfbook.figures._style import BLUE, INK, RED, panels


def flowchart(chart: Flowchart, ax: Axes | None = None) -> Axes:
    """Plot every path through a flowchart, from its first pen to its estimates.

    Right answers are solid and wrong ones dashed. A line is thicker if more people take it.
    """
    ax = ax or panels(height=3.8)
    stops, chance = [*chart._pens, chart.table.threshold.to_numpy()], chart.table.chance.to_numpy()
    for x, (before, after) in enumerate(pairwise(stops), 1):
        share = chance.reshape(len(after), -1).sum(axis=1)
        for answer, color in enumerate((RED, BLUE)):
            moves, which = np.unique(
                np.column_stack([before, after[answer::2]]), axis=0, return_inverse=True
            )
            widths = 0.3 + 5 * np.sqrt(np.bincount(which, share[answer::2]))
            lines = [[(x, start), (x + 1, end)] for start, end in moves]
            style = "solid" if answer else (0, (2.5, 0.8))
            ax.add_collection(LineCollection(lines, colors=color, lw=widths, ls=style, alpha=0.8))
        ax.plot([x] * len(set(before)), list(set(before)), "o", color=INK, ms=4)
    ax.set_xticks(range(1, len(stops) + 1), [*map(str, range(1, len(stops))), "estimate"])
    ax.set(xlabel="Triplet", ylabel="Pen (higher is weaker)")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return ax
