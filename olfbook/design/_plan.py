"""Which pen to present after every record of answers.

A plan is a list with an array for each triplet, which holds the position of the pen for each record
so far. `furthest` gives, for each pen, the weakest that may follow it.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from olfbook.design._design import branch, explained
from olfbook.observer import Floats

Positions = NDArray[np.intp]
#: From [record, node] joint chances, [pen, node] curves and z, the worth of each [record, pen].
Worth = Callable[[Floats, Floats, Floats], Floats]

_MOST_VALUES = 60_000_000  # about two seconds and 500 MB


def variance_explained(joint: Floats, right: Floats, z: Floats) -> Floats:
    """The reliability that each record would contribute after one more triplet of each pen."""
    chance, moment = right @ joint.T, (right * z) @ joint.T
    worth = explained(chance, moment)
    np.subtract(joint @ np.ones(len(z)), chance, out=chance)
    np.subtract(joint @ z, moment, out=moment)
    worth += explained(chance, moment)
    return worth.T


def information(joint: Floats, right: Floats, z: Floats) -> Floats:
    """The expected fall in the posterior's entropy, which QUEST+ maximises."""
    belief = joint / (joint.sum(axis=1, keepdims=True) + 1e-300)
    p = (belief @ right.T).clip(0, 1)
    return entr(p) + entr(1 - p) - belief @ (entr(right) + entr(1 - right)).T


def greedy(
    worth: Worth, right: Floats, weights: Floats, z: Floats, triplets: int, furthest: Positions
) -> list[Positions]:
    """Choose each pen as if it were the last."""
    joint = weights[None]
    plan: list[Positions] = []
    while True:
        plan.append(_best(worth(joint, right, z), plan, furthest))
        if len(plan) == triplets:
            return plan
        joint = branch(joint, right[plan[-1]])


def can_optimise(pens: int, triplets: int) -> bool:
    """Whether `optimal` is quick."""
    return math.comb(2 * pens + triplets - 2, triplets - 1) * pens <= _MOST_VALUES


def optimal(
    right: Floats, weights: Floats, z: Floats, triplets: int, furthest: Positions
) -> list[Positions]:
    """The best plan, by dynamic programming backward from the last triplet.

    The order of the answers does not affect the posterior, so a state is a multiset of cells
    (``2 * pen + correct``). States are listed by their highest cell. Those whose highest is c are
    then a leading stretch of the states one shorter, with c added, and all the tables below are
    built from such stretches.
    """
    cells = branch(np.ones_like(right), right)
    every = np.arange(len(cells))
    joint = weights[None]
    # ends[d][c] counts the states of d answers with no cell above c.
    ends = [np.ones(len(cells), np.intp)]
    after = [every[None]]  # after[d][state, cell] is the state that follows
    for depth in range(1, triplets - 1):
        joint = np.concatenate(
            [joint[:end] * cell for end, cell in zip(ends[-1], cells, strict=True)]
        )
        ends.append(ends[-1].cumsum())
        firsts = ends[depth].cumsum() - ends[depth]
        table = np.arange(len(joint))[:, None] + firsts
        for c, (stop, size) in enumerate(zip(ends[depth], ends[depth - 1], strict=True)):
            table[stop - size : stop, :c] = firsts[c] + after[-1][:size, :c]
        after.append(table)

    # worth[d][state, pen] is the reliability to come, if that pen is next and the rest are best.
    last = np.empty((len(right), ends[-1].sum())).T
    filled = 0
    for end, cell in zip(ends[-1], cells, strict=True):
        for some in np.split(joint[:end], range(1024, end, 1024)):
            last[filled : filled + len(some)] = variance_explained(some * cell, right, z)
            filled += len(some)
    worth = [last]
    for table in reversed(after):
        best, values = np.full(len(worth[0]), -np.inf), np.empty((len(right), len(table))).T
        for limit in range(len(right)):
            np.maximum(best, worth[0][:, limit], out=best)
            for pen in np.flatnonzero(furthest == limit):
                values[:, pen] = best[table[:, 2 * pen]] + best[table[:, 2 * pen + 1]]
        worth.insert(0, values)

    states = np.zeros(1, np.intp)
    plan: list[Positions] = []
    for values, table in zip(worth, [*after, None], strict=True):
        plan.append(_best(values[states], plan, furthest))
        if table is not None:
            states = table[states[:, None], 2 * plan[-1][:, None] + np.arange(2)].ravel()
    return plan


def _best(worth: Floats, plan: list[Positions], furthest: Positions) -> Positions:
    if plan:
        allowed = np.arange(len(furthest)) <= furthest[plan[-1]].repeat(2)[:, None]
        worth = np.where(allowed, worth, -np.inf)
    return worth.argmax(axis=1)
