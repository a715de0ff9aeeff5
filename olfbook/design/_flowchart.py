"""Adaptive tests that are worked out in advance."""

import math
from collections.abc import Iterable
from string import ascii_uppercase

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from olfbook._arguments import levels, number, tidy, whole
from olfbook.design import _plan
from olfbook.design._design import Design, search_grid
from olfbook.design._fixed import MAX_PENS
from olfbook.observer import Floats, Population

MAX_TRIPLETS = 16


class Flowchart(Design):
    """A pen for every record of answers so far, from `best_flowchart` or `quest_plus`.

    Attributes
    ----------
    method
        ``"dynamic programming"``, which is optimal, ``"greedy search"`` or ``"QUEST+"``.
    """

    def __init__(self, pens: list[np.ndarray], people: Population, method: str) -> None:
        self._pens, self.people, self.triplets, self.method = pens, people, len(pens), method

    @property
    def boxes(self) -> pd.DataFrame:
        """Each box's ``pen``, and where to go ``if_right`` and ``if_wrong``.

        Box A1 comes first, then the B boxes, and so on. The last boxes lead to rows of `table`.
        """
        names = [
            [f"{letter}{number + 1}" for number in range(len(pens))]
            for letter, pens in zip(ascii_uppercase, self._pens, strict=False)
        ]
        onward = [name for some in [*names[1:], self.table.index[::-1]] for name in some]
        columns = {
            "pen": np.concatenate([pens[::-1] for pens in self._pens]),
            "if_right": onward[0::2],
            "if_wrong": onward[1::2],
        }
        return pd.DataFrame(columns, pd.Index(np.concatenate(names), name="box"))

    def _pens_after(self, given: int, records: NDArray[np.intp] | int) -> np.ndarray:
        return self._pens[given][records]

    def _used(self) -> Floats:
        return np.unique(np.concatenate(self._pens))

    def _rows(self) -> dict[str, object]:
        rows = {"triplets": self.triplets, "first pen": self.next_pen(), "found by": self.method}
        return rows | super()._rows()


def best_flowchart(
    people: Population,
    triplets: int = 6,
    pens: Iterable[float] = range(1, 17),
    *,
    max_jump: float = math.inf,
    greedy: bool = False,
) -> Flowchart:
    """The most reliable adaptive test of up to 16 `triplets`, chosen from up to 100 `pens`.

    It is optimal for up to six triplets of up to 23 pens, and for fewer triplets of more pens.
    Beyond that each pen is chosen as if it were the last. The result's `method` says which.

    Parameters
    ----------
    max_jump
        How many pens weaker than the one before a pen may be, since a strong odour dulls the nose.
    greedy
        Choose each pen as if it were the last even where the optimum is within reach.
    """
    choices, triplets, furthest = _checked(pens, triplets, max_jump)
    grid = search_grid(people, choices, triplets)
    if not greedy and 1 < triplets <= 6 and _plan.can_optimise(len(choices), triplets):
        method, plan = "dynamic programming", _plan.optimal(*grid, triplets, furthest)
    else:
        method = "greedy search"
        plan = _plan.greedy(_plan.variance_explained, *grid, triplets, furthest)
    return Flowchart([tidy(choices)[positions] for positions in plan], people, method)


def quest_plus(
    people: Population,
    triplets: int = 6,
    pens: Iterable[float] = range(1, 17),
    *,
    max_jump: float = math.inf,
) -> Flowchart:
    """QUEST+ with a known slope, unrolled into a flowchart. The arguments are `best_flowchart`'s.

    Each pen is the one that is expected to leave the posterior with the least entropy.
    """
    choices, triplets, furthest = _checked(pens, triplets, max_jump)
    plan = _plan.greedy(
        _plan.information, *search_grid(people, choices, triplets), triplets, furthest
    )
    return Flowchart([tidy(choices)[positions] for positions in plan], people, "QUEST+")


def _checked(
    pens: Iterable[float], triplets: int, max_jump: float
) -> tuple[Floats, int, _plan.Positions]:
    choices = np.unique(levels("pens", pens, MAX_PENS))
    if whole("triplets", triplets, 1) > MAX_TRIPLETS:
        raise ValueError(
            f"triplets={triplets} is past the limit of {MAX_TRIPLETS}, and each one more doubles "
            "the chart. For a longer adaptive test, use a Staircase and score it with irt.score."
        )
    reach = choices + number("max_jump", max_jump, 0) + 1e-9
    return choices, int(triplets), np.searchsorted(choices, reach, "right") - 1
