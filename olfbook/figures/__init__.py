"""Everything that draws: one style, the plots that chapters share, and the widgets."""

from olfbook.figures._explore import explore
from olfbook.figures._staircase import curve, distribution, track
from olfbook.figures._style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE,
    PURPLE,
    RED,
    SKY,
    label,
    panels,
    reference,
    simulated,
    use_style,
)
from olfbook.figures._subject import BeTheSubject

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PALE",
    "PURPLE",
    "RED",
    "SKY",
    "BeTheSubject",
    "curve",
    "distribution",
    "explore",
    "label",
    "panels",
    "reference",
    "simulated",
    "track",
    "use_style",
]
