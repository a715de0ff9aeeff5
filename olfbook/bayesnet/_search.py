"""Hill-climbing over directed acyclic graphs."""

import numpy as np
from numpy.typing import NDArray

from olfbook.bayesnet._score import Scorer

ADD, REMOVE, REVERSE = range(3)

# An arc and its reverse often gain exactly the same, and rounding must not choose between them.
_TIE = 1e-7

Matrix = NDArray[np.bool_]


def paths(arcs: Matrix) -> Matrix:
    """Whether a path of one or more arcs leads from each variable to each."""
    reach = arcs.astype(np.float32)
    while not np.array_equal(further := np.sign(reach + reach @ reach), reach):
        reach = further
    return reach > 0


class Climber:
    """A graph, the gain from every move, and the moves made so far."""

    def __init__(self, scorer: Scorer, start: Matrix, forbidden: Matrix, required: Matrix) -> None:
        self.scorer, self.arcs, self.optional = scorer, start.copy(), ~required
        self.allowed = ~forbidden & ~np.eye(len(start), dtype=bool)
        self.reach = paths(start)
        self.gains = scorer.first_gains.copy()
        for child in np.flatnonzero(start.any(axis=0)).tolist():
            self._rescore(child)
        self.history: list[tuple[int, int, int, float]] = []

    def climb(self) -> None:
        """Make the best move until none gains. Ties go to the earliest move and variables."""
        while (best := (options := self._options()).max()) > _TIE:
            self._move(int((options >= best - _TIE).argmax()), options)

    def shake(self, rng: np.random.Generator) -> None:
        """Remove or reverse some arcs at random. Random additions would only be undone."""
        for _ in range(max(2, self.arcs.sum() // 3)):
            options = self._options()
            options[ADD] = -np.inf
            if len(legal := np.flatnonzero(options > -self.scorer.rows)):
                self._move(int(rng.choice(legal)), options)

    def _options(self) -> np.ndarray:
        """The gain from each move as [move, parent, child], or -inf where it is not allowed."""
        arcs, reach = self.arcs, self.reach
        options = np.full((3, *arcs.shape), -np.inf)
        np.copyto(options[ADD], self.gains, where=self.allowed > (arcs | reach.T))
        loose = arcs & self.optional
        np.copyto(options[REMOVE], self.gains, where=loose)
        detour = np.matmul(arcs, reach, dtype=np.float32) > 0
        np.add(
            self.gains, self.gains.T, out=options[REVERSE], where=(loose & self.allowed.T) > detour
        )
        return options

    def _move(self, index: int, options: np.ndarray) -> None:
        move, arc = divmod(index, self.arcs.size)
        parent, child = divmod(arc, len(self.arcs))
        self.history.append((move, parent, child, options.item(index)))
        self.arcs[parent, child] = move == ADD
        self._rescore(child)
        if move == ADD:
            before, after = self.reach[:, parent].copy(), self.reach[child].copy()
            before[parent] = after[child] = True
            self.reach[before] |= after
            return
        if move == REVERSE:
            self.arcs[child, parent] = True
            self._rescore(parent)
        self.reach = paths(self.arcs)

    def _rescore(self, child: int) -> None:
        parents = tuple(self.arcs[:, child].nonzero()[0].tolist())
        self.gains[:, child] = self.scorer.gains(child, parents)
