"""The whole Sniffin' Sticks battery: threshold (T), discrimination (D) and identification (I)."""

from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from olfbook._arguments import number
from olfbook.distribution import Distribution
from olfbook.observer import GUESSER
from olfbook.staircase import Staircase

#: D and I each have this many items.
ITEMS = 16
#: The number of answers to choose from in an item of D and of I.
ALTERNATIVES = {"D": 3, "I": 4}
COMBINATIONS = ("T", "D", "I", "TD", "TI", "DI", "TDI")
#: The highest TDI that is called anosmia, and hyposmia (as given by Lötsch et al. 2023).
ANOSMIA, HYPOSMIA = 16.0, 30.5

_STANDARD = Staircase()


def chance(subtests: str = "TDI", staircase: Staircase = _STANDARD) -> Distribution:
    """The exact distribution of a pure guesser's total over some of the subtests.

    Parameters
    ----------
    subtests
        Any of the letters T, D and I, such as ``"TDI"`` or ``"DI"``.
    staircase
        How T is measured.
    """
    letters = subtests.upper() if isinstance(subtests, str) else ""
    if not letters or len(set(letters) & set("TDI")) < len(letters):
        raise ValueError(f"subtests={subtests!r} is unknown; use one of {', '.join(COMBINATIONS)}.")
    if not isinstance(staircase, Staircase):
        raise ValueError(
            f"staircase={staircase!r} must be a Staircase, such as Staircase(start=8)."
        )
    parts = (staircase.exact(GUESSER) if name == "T" else _guessed(name) for name in letters)
    return reduce(add, parts)


def cutoffs(
    levels: Iterable[float] = (0.9, 0.95, 0.99), staircase: Staircase = _STANDARD
) -> pd.DataFrame:
    """The lowest total that at least a given share of guessers do not exceed.

    The table has a row per combination of subtests and a column per level.
    """
    shares = [number("levels", level, 0, 1) for level in levels]
    return pd.DataFrame(
        [chance(subtests, staircase).ppf(shares) for subtests in COMBINATIONS],
        pd.Index(COMBINATIONS, name="subtests"),
        shares,
    )


def diagnosis(tdi: ArrayLike) -> Any:
    """``"anosmia"`` up to a TDI of 16, ``"hyposmia"`` up to 30.5, and ``"normosmia"`` above."""
    total = np.asarray(tdi, float)
    possible = (total >= 1) & (total <= 3 * ITEMS)
    if not possible.all():
        raise ValueError(f"tdi={total[~possible][0]} is impossible; a TDI is from 1 to 48.")
    names = np.array(["anosmia", "hyposmia", "normosmia"], object)
    return names[np.searchsorted([ANOSMIA, HYPOSMIA], total)]


def _guessed(subtest: str) -> Distribution:
    right = np.arange(ITEMS + 1.0)
    return Distribution(right, stats.binom.pmf(right, ITEMS, 1 / ALTERNATIVES[subtest]))
