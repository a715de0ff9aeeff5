"""Subjects with the same answers share one likelihood, so six pens need at most 64 rows.

A *cell* is a level together with an answer to it. A *pattern* counts a subject's trials in each
cell. Their order does not matter, even in a staircase: the next pen depends only on answers that
are already in the likelihood.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from olfbook.observer import Floats, psychometric

_BLOCK = 256  # patterns; few enough that their arrays stay in the processor's cache
_BLOCK_CELLS = 4096
MAX_LEVELS_EACH = 10_000


class Block(NamedTuple):
    """Some patterns, and the cells that they use."""

    level: Floats  # [cell, 1]
    sign: Floats  # [cell, 1]: 1 for a right answer and -1 for a wrong one
    counts: Any  # [pattern, cell], dense or sparse
    people: Floats  # [pattern]

    def chances(self, threshold: Floats, slope: float, guess: float, lapse: float) -> Floats:
        """The chance of each cell's answer, as [cell, threshold]."""
        return answer_chance(self.sign, slope * (threshold - self.level), guess, lapse)


class Patterns(NamedTuple):
    """The different patterns in a study."""

    blocks: list[Block]
    of_subject: NDArray[np.intp]
    centre: float  # the mean and SD of the levels presented
    spread: float
    longest: float  # the most trials in one pattern


def answer_chance(sign: Floats, logit: Floats, guess: float, lapse: float) -> Floats:
    """The chance of a right (`sign` 1) or wrong (-1) answer, given the log-odds of detection.

    A wrong answer follows the mirror image of the curve. Unlike ``1 - p``, that never rounds to 0.
    """
    floor = np.where(sign > 0, guess, lapse)
    return psychometric(0, np.maximum(sign * logit, -200), 1, floor, guess + lapse - floor)


def merge(levels: Floats, counts: Any, people: Floats | None = None) -> Patterns:
    """Merge the equal rows of `counts`, whose columns are ``2 * level + correct``."""
    # Equal rows are found by a 64-bit fingerprint, many times faster than sorting the rows.
    _, first, of_subject = np.unique(
        counts @ _salt(counts.shape[1]), return_index=True, return_inverse=True
    )
    people = np.bincount(of_subject, people).astype(float)
    counts = counts[first].astype(float)
    level = np.repeat(levels, 2)[:, None]
    sign = np.tile([-1.0, 1.0], len(levels))[:, None]

    if sparse.issparse(counts):
        if (most := np.diff(counts.indptr).max()) > MAX_LEVELS_EACH:
            raise ValueError(
                f"One subject has about {most:,} different levels and the limit is "
                f"{MAX_LEVELS_EACH:,}; round the column pen."
            )
        starts = np.flatnonzero(np.diff(counts.indptr[:-1] // _BLOCK_CELLS, prepend=-1))
    else:
        starts = np.arange(0, len(first), _BLOCK)
    blocks = []
    for start, stop in zip(starts, [*starts[1:], len(first)], strict=True):
        rows = counts[start:stop]
        used: Any = slice(None)
        if sparse.issparse(rows):
            used, columns = np.unique(rows.indices, return_inverse=True)
            rows = sparse.csr_array((rows.data, columns, rows.indptr), (stop - start, len(used)))
            rows = rows.toarray() if len(used) <= 64 else rows
        blocks.append(Block(level[used], sign[used], rows, people[start:stop]))

    share = people @ counts
    share /= share.sum()
    centre = share @ level[:, 0]
    spread = np.sqrt(share @ (level[:, 0] - centre) ** 2)
    return Patterns(blocks, of_subject, centre, spread, counts.sum(axis=1).max())


@lru_cache(maxsize=4)
def _salt(cells: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).integers(-(2**63), 2**63, cells)


def posterior(block: Block, chances: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Bayes's rule on a grid: each pattern's posterior, [pattern, node], and its log-likelihood."""
    joint = block.counts @ np.log(chances)
    joint += np.log(weights + 1e-300)
    peak = joint.max(axis=1)
    joint -= peak[:, None]
    # Numbers near the smallest that a float can hold make later arithmetic very slow.
    np.exp(np.maximum(joint, -100, out=joint), out=joint)
    total = joint @ np.ones(len(weights))
    joint *= (1 / total)[:, None]
    return joint, peak + np.log(total)
