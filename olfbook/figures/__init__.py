"""Everything that draws: one style, the plots that chapters share, and the widgets."""

from olfbook.figures._explore import explore
from olfbook.figures._irt import bland_altman, goodness, recovery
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
    "bland_altman",
    "curve",
    "distribution",
    "explore",
    "goodness",
    "label",
    "panels",
    "recovery",
    "reference",
    "simulated",
    "track",
    "use_style",
]
