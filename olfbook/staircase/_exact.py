"""Exact distributions of the score, the reversals and the length, with no simulation.

Between two reversals the staircase moves one way only, so the chance of going from one reversal to
the next is a plain product. That makes the reversals a Markov chain of their own. Its states are
called turns: ``2 * position of the pen + hit``. Nothing is subtracted along the way, so even a
probability of 1e-20 keeps its digits.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from olfbook.observer import Floats, Subjects, psychometric
from olfbook.staircase._rules import Rules, moves

MAX_WORK = 2e11  # a few seconds; 60 pens with 20 reversals averaged need a quarter of it
_FLOOR_MISS = 0  # the turn at which the floor rule stops a test
_CELLS = 100_000  # thresholds are solved in batches whose arrays stay in the processor's cache


class _Legs(NamedTuple):
    """The way from each place to each reversal that can come next."""

    passed: NDArray[np.intp]  # [place, j]: the outcomes passed on the way, as turns; -1 pads
    place: NDArray[np.intp]  # for each leg: where it begins,
    length: NDArray[np.intp]  # how many steps it passes,
    turn: NDArray[np.intp]  # and the turn that ends it
    after: NDArray[np.intp]  # [turn]: the place that follows


@lru_cache(maxsize=64)
def _legs(pens: range, search_step: int) -> _Legs:
    to, reverses = (array.tolist() for array in moves(pens, search_step))
    size = len(pens)
    passed = np.full((len(to), size), -1)
    legs = []
    after = np.zeros(2 * size, np.intp)
    for origin in range(len(to)):
        place = origin
        for length in range(size):
            onward = None
            for hit in (0, 1):
                turn = 2 * (place % size) + hit
                if reverses[place][hit]:
                    legs.append((origin, length, turn))
                    after[turn] = to[place][hit]
                else:
                    passed[origin, length + 1], onward = turn, to[place][hit]
            if onward is None:
                break
            place = onward
    origins, lengths, turns = np.array(legs).T
    return _Legs(passed, origins, lengths, turns, after)


def _batches(rules: Rules, who: Subjects, thresholds: Floats, cells: int) -> Iterator[Floats]:
    """P(correct) as [threshold, pen], for a few thresholds at a time."""
    size = max(1, _CELLS // cells)
    for first in range(0, len(thresholds), size):
        batch = thresholds[first : first + size, None]
        yield psychometric(np.array(rules.pens), batch, who.slope, who.guess, who.lapse)


def _chain(rules: Rules, correct: Floats) -> tuple[Floats, Floats]:
    """The law of the first turn, [threshold, turn], and the kernel, [threshold, to, from]."""
    legs = _legs(rules.pens, rules.search_step)
    chance = np.ones((len(correct), len(legs.after) + 1))  # the last column answers the padding
    chance[:, 1:-1:2] = correct**2
    chance[:, 0:-1:2] = 1 - correct**2
    reach = chance[:, legs.passed].cumprod(axis=2)
    leads = np.zeros((len(correct), len(legs.after), len(legs.passed)))
    leads[:, legs.turn, legs.place] = reach[:, legs.place, legs.length] * chance[:, legs.turn]
    return leads[:, :, rules._first_states].mean(axis=2), leads.take(legs.after, axis=2)


def mean_of_reversals(
    rules: Rules, who: Subjects, thresholds: Floats, chosen: tuple[int, ...], last: int
) -> tuple[Floats, Floats]:
    """The values of the mean pen of the `chosen` reversals, and their chances by threshold.

    A test that the floor rule stops at or before reversal `last` counts as the lowest pen.
    """
    size = len(rules.pens)
    sums = len(chosen) * (size - 1) + 1
    if (work := len(thresholds) * (2 * size) ** 2 * sums * last) > MAX_WORK:
        raise ValueError(
            f"Solving this staircase at {len(thresholds):,} thresholds takes {work:.0e} operations "
            f"and the limit is {MAX_WORK:.0e}; use fewer pens or reversals, or simulate it."
        )
    laws = []
    for correct in _batches(rules, who, thresholds, 2 * size * max(sums, 3 * size)):
        first, kernel = _chain(rules, correct)
        mass = first[:, :, None]  # [threshold, turn, sum of the chosen positions so far]
        stopped = np.zeros(len(correct))
        for reversal in range(1, last + 1):
            if reversal > 1:
                mass = kernel @ mass
            if rules.stop_at_floor:
                stopped += mass[:, _FLOOR_MISS].sum(axis=1)
                mass[:, _FLOOR_MISS] = 0
            if reversal in chosen:
                mass = _add_position(mass)
        laws.append(mass.sum(axis=1))
        laws[-1][:, 0] += stopped
    return rules.pens[0] + np.arange(sums) / len(chosen), np.concatenate(laws)


def _add_position(mass: Floats) -> Floats:
    batch, turns, sums = mass.shape
    moved = np.zeros((batch, turns, sums + turns // 2 - 1))
    for position in range(turns // 2):
        pair = slice(2 * position, 2 * position + 2)
        moved[:, pair, position : position + sums] = mass[:, pair]
    return moved


def length(rules: Rules, who: Subjects, thresholds: Floats, by_triplet: bool) -> Floats:
    """P(the test lasts exactly t steps or triplets) as [threshold, t]."""
    table = rules._table
    # Leave out the states that no test can be in, such as a search after a reversal.
    live = rules._first_states
    while len(wider := np.union1d(live, table.to[live[live < table.end]])) > len(live):
        live = wider
    states, size = live[:-1], len(live) - 1
    miss, hit = np.searchsorted(live, table.to[states]).T
    here = np.arange(size)
    if by_triplet:  # a second copy of each state waits for its second triplet
        miss, hit = (np.where(to == size, 2 * size, to) for to in (miss, hit))
        miss, hit = np.append(miss, miss), np.append(here + size, hit)
        states = np.append(states, states)
    size = len(states)
    flows = sparse.csr_array(
        (np.ones(2 * size), (np.append(miss, hit), np.arange(2 * size))), (size + 1, 2 * size)
    )
    longest = rules.reversals * len(rules.pens) * (2 if by_triplet else 1)
    laws = []
    for correct in _batches(rules, who, thresholds, 4 * size):
        success = correct.T[table.pen[states] - rules.pens[0]] ** (1 if by_triplet else 2)
        outcomes = np.stack([1 - success, success])
        mass = np.zeros((size + 1, len(correct)))
        mass[np.searchsorted(live, rules._first_states)] = 1 / len(rules.starts)
        law = np.zeros((longest + 1, len(correct)))
        for time in range(1, longest + 1):
            mass = flows @ (outcomes * mass[:-1]).reshape(2 * size, -1)
            law[time] = mass[-1]
        laws.append(law.T)
    return np.concatenate(laws)
