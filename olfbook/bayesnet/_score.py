"""What each change of one arc would add to the BIC.

Write J(S) for the sum of n log n over the counts of the variables in S. A variable's
log-likelihood given its parents is J(parents and it) - J(parents). One product of a sparse matrix
with the table's indicator columns gives the counts for every possible new parent at once.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from olfbook.bayesnet._coded import MAX_CELLS, Coded
from olfbook.observer import Floats

MAX_INDICATORS = 500_000_000
_BLOCK = 25_000


class Scorer:
    """BIC gains for one table. `reweigh` turns it into a bootstrap sample of itself."""

    def __init__(self, data: Coded) -> None:
        self.data, self.rows = data, data.codes.shape[1]
        self.sizes = np.array(data.sizes)
        self.firsts = self.sizes.cumsum() - self.sizes
        self.states = sum(data.sizes)
        if self.rows * self.states > MAX_INDICATORS:
            raise ValueError(
                f"{self.rows:,} rows × {self.states:,} states is past the limit of "
                f"{MAX_INDICATORS:,}; use a sample of the rows, or fewer columns."
            )
        # Short integers add up several times faster, and no count within a block overflows one.
        self.blocks = [slice(first, first + _BLOCK) for first in range(0, self.rows, _BLOCK)]
        state = (np.arange(self.states) - self.firsts.repeat(self.sizes)).astype(np.int8)
        self.indicators = np.empty((self.rows, self.states), np.int16)
        for first in range(0, self.rows, 1024):
            some = slice(first, first + 1024)
            self.indicators[some] = (data.codes[:, some].repeat(self.sizes, 0) == state[:, None]).T
        whole_numbers = np.arange(self.rows + 1.0)
        self.n_log_n = whole_numbers * np.log(whole_numbers.clip(1))
        self.price = math.log(self.rows) / 2
        self.reweigh(np.ones(self.rows, np.int16))

    def reweigh(self, weights: NDArray[np.integer]) -> None:
        """Count each row as often as its weight."""
        self.weights = weights.astype(np.int16)
        self._known: dict[tuple[int, tuple[int, ...]], Floats] = {}
        self._sorters: dict[tuple[int, int], sparse.csc_array] = {}
        self.__dict__.pop("first_gains", None)

    @cached_property
    def first_gains(self) -> Floats:
        """The gain from each arc in an empty network, as [parent, child]."""
        pairs = np.zeros((self.states, self.states), np.intp)
        for first in range(0, self.rows, 4096):
            some = self.indicators[first : first + 4096].astype(np.float32)
            pairs += ((some.T * self.weights[first : first + 4096]) @ some).astype(np.intp)
        joint = np.add.reduceat(np.add.reduceat(self.n_log_n[pairs], self.firsts), self.firsts, 1)
        own, free = joint.diagonal(), self.sizes - 1
        gain = joint - own - own[:, None] + self.n_log_n[-1]
        return gain - self.price * np.outer(free, free)

    def gains(self, child: int, parents: tuple[int, ...]) -> Floats:
        """The gain from adding each variable to `parents`, or removing it if it is one."""
        if not parents:
            return self.first_gains[:, child]
        if (child, parents) not in self._known:
            self._known[child, parents] = self._gains(child, parents)
        return self._known[child, parents]

    def _gains(self, child: int, parents: tuple[int, ...]) -> Floats:
        family = [child, *parents]
        shape = self.data.shape(family)
        size, cells = math.prod(shape), self.data.cells(family)
        cost = self.price * (shape[0] - 1) * (size // shape[0])
        if size * self.states <= 3 * MAX_CELLS:
            split = self._split(size, cells)  # [cell, state of any variable]
            of_parents = split.reshape(shape[0], -1, self.states).sum(axis=0)
            by_state = self.n_log_n.take(split).sum(0) - self.n_log_n.take(of_parents).sum(0)
            logliks = np.add.reduceat(by_state, self.firsts)
            counts = split[:, self.firsts[child] : self.firsts[child] + shape[0]].sum(axis=1)
            now = logliks[parents[0]]  # a parent added twice changes nothing
            gains = logliks - now - cost * (self.sizes - 1)
        else:  # only required arcs make a table this large, and no further parent could pay
            counts = np.bincount(cells, self.weights, size).astype(np.intp)
            now = self._loglik(counts.reshape(shape))
            gains = np.full(len(self.sizes), -np.inf)
        if len(parents) == 1:
            gains[parents[0]] = -self.first_gains[parents[0], child]
            return gains
        for axis, parent in enumerate(parents, 1):
            without = self._loglik(counts.reshape(shape).sum(axis=axis))
            gains[parent] = without - now + cost * (1 - 1 / shape[axis])
        return gains

    def _loglik(self, counts: NDArray[np.intp]) -> float:
        return self.n_log_n.take(counts).sum() - self.n_log_n.take(counts.sum(axis=0)).sum()

    def _split(self, size: int, cells: NDArray[np.int32]) -> NDArray[np.intp]:
        """Add up the indicators of the rows in each cell."""
        total = np.zeros((size, self.states), np.intp)
        for block in self.blocks:
            # Making the sparse matrix costs more than using it, so it is kept and pointed anew.
            if (key := (size, block.start)) not in self._sorters:
                weights = self.weights[block]
                parts = weights, cells[block], np.arange(len(weights) + 1, dtype=np.int32)
                self._sorters[key] = sparse.csc_array(parts, (size, len(weights)))
            self._sorters[key].indices = cells[block]
            total += self._sorters[key] @ self.indicators[block]
        return total
