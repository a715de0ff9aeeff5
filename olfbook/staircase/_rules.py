"""The one statement of the staircase's rules, and the transition table compiled from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from olfbook._arguments import whole
from olfbook._display import Tabular

MAX_PENS = 100
MAX_REVERSALS = 50

#: What came before a step: only misses so far (the search), a miss, or a hit.
SEARCH, AFTER_MISS, AFTER_HIT = PHASES = range(3)


def step(pens: range, search_step: int, phase: int, pen: int, hit: bool) -> tuple[int, int, bool]:
    """The next phase, the next pen, and whether this step is a reversal."""
    if phase == SEARCH and not hit and pen > pens[0]:
        return SEARCH, max(pen - search_step, pens[0]), False
    new_phase = AFTER_HIT if hit else AFTER_MISS
    wanted = pen + 1 if hit else pen - 1
    if wanted not in pens:
        return new_phase, pen, True
    return new_phase, wanted, new_phase != phase


class Moves(NamedTuple):
    """`step` as arrays. A place is ``phase * len(pens) + position of the pen``."""

    to: NDArray[np.intp]  # [place, hit]
    reverses: NDArray[np.bool_]  # [place, hit]


@lru_cache(maxsize=64)
def moves(pens: range, search_step: int) -> Moves:
    """Tabulate `step` for every place and outcome."""
    steps = [
        [step(pens, search_step, phase, pen, hit) for hit in (False, True)]
        for phase in PHASES
        for pen in pens
    ]
    phase, pen, reverses = np.moveaxis(np.array(steps, np.intp), 2, 0)
    return Moves(phase * len(pens) + pen - pens[0], reverses.astype(bool))


class Table(NamedTuple):
    """A whole test as a machine. A state is ``reversals so far * places + place``."""

    pen: NDArray[np.intp]  # [state]
    # The rest are indexed by [state, hit].
    to: NDArray[np.intp]  # the next state, or `end`
    reversal: NDArray[np.intp]  # the reversal's number from 1, or 0
    averaged: NDArray[np.bool_]  # the pen counts toward the score
    stops: NDArray[np.bool_]  # the floor rule ends the test
    at_floor: NDArray[np.bool_]
    at_ceiling: NDArray[np.bool_]

    @property
    def end(self) -> int:
        """The state of a finished test."""
        return len(self.pen)


@dataclass(frozen=True)
class Rules(Tabular):
    """A staircase's settings; `Staircase` documents them and adds what can be done with them."""

    start: int | tuple[int, ...] = 16
    search_step: int = 2
    reversals: int = 7
    averaged: int | tuple[int, ...] = 4
    pens: range = range(1, 17)
    stop_at_floor: bool = False

    def __post_init__(self) -> None:
        pens = _consecutive(self.pens)
        reversals = whole("reversals", self.reversals, 1, MAX_REVERSALS)
        if self.stop_at_floor not in (True, False):
            raise ValueError(f"stop_at_floor={self.stop_at_floor!r} must be True or False.")
        checked = {
            "pens": pens,
            "reversals": reversals,
            "start": _one_or_several("start", self.start, pens, "pens"),
            "search_step": whole("search_step", self.search_step, 1, MAX_PENS),
            "averaged": _one_or_several(
                "averaged", self.averaged, range(1, reversals + 1), "reversals"
            ),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def starts(self) -> tuple[int, ...]:
        """The pens at which the test may begin, each as likely as the others."""
        return self.start if isinstance(self.start, tuple) else (self.start,)

    @property
    def averaged_reversals(self) -> tuple[int, ...]:
        """The numbers, from 1, of the reversals whose pens make the score."""
        if isinstance(self.averaged, tuple):
            return self.averaged
        return tuple(range(self.reversals - self.averaged + 1, self.reversals + 1))

    @cached_property
    def _first_states(self) -> NDArray[np.intp]:
        return SEARCH * len(self.pens) + np.array(self.starts) - self.pens[0]

    @cached_property
    def _table(self) -> Table:
        to, reverses = moves(self.pens, self.search_step)
        places = len(to)
        so_far, place = np.divmod(np.arange(self.reversals * places), places)
        pen = self.pens[0] + place % len(self.pens)
        count = so_far[:, None] + reverses[place]
        reversal = count * reverses[place]
        floor = np.outer(pen == self.pens[0], [True, False])
        ceiling = np.outer(pen == self.pens[-1], [False, True])
        stops = floor & self.stop_at_floor
        ends = stops | (count == self.reversals)
        averaged = np.isin(reversal, self.averaged_reversals)
        return Table(
            pen=pen,
            to=np.where(ends, len(pen), count * places + to[place]),
            reversal=reversal,
            averaged=averaged,
            stops=stops,
            at_floor=floor & (averaged | ends),
            at_ceiling=ceiling & (averaged | ends),
        )


def _consecutive(pens: Any) -> range:
    several = hasattr(pens, "__len__")
    if not several or not 2 <= len(pens) <= MAX_PENS:
        given = f"has {len(pens):,} levels" if several else f"={pens!r} is not a range"
        raise ValueError(f"pens {given}; give 2 to {MAX_PENS} levels, such as range(1, 17).")
    levels = [whole("pens", pen, -10_000, 10_000) for pen in pens]
    scale = range(levels[0], levels[0] + len(levels))
    if levels != list(scale):
        raise ValueError(
            f"pens={pens!r} must rise in steps of 1; number the levels from strongest to weakest."
        )
    return scale


def _one_or_several(name: str, value: Any, allowed: range, of: str) -> int | tuple[int, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    given = sorted(whole(name, item) for item in (value if several else [value]))
    if not given or len(set(given)) < len(given):
        raise ValueError(f"{name}={value!r} must name at least one of the {of}, and none twice.")
    if given[0] < allowed[0] or given[-1] > allowed[-1]:
        raise ValueError(
            f"{name}={value!r} does not fit the {of}, which run from {allowed[0]} to "
            f"{allowed[-1]}; change {name} or {of}."
        )
    return tuple(given) if several else given[0]
