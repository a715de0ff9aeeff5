"""Fixed pens, and the search for the best set."""

import math
from collections.abc import Iterable
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from olfbook._arguments import levels, tidy, whole
from olfbook.design._design import Design, branch, curves, explained, search_grid
from olfbook.irt._reliability import binomials, standardised, sum_over_nodes
from olfbook.observer import Floats, Population, check_population

MAX_TRIPLETS = 20
MAX_PENS = 100
# About two seconds, and 300 MB.
_MOST_RECORDS, _MOST_HALF_RECORDS = 100_000_000, 200_000
_MOST_EXCHANGED = 2**24


class FixedPens(Design):
    """The same pens for everyone, presented weakest first. Answers are given in that order.

    Attributes
    ----------
    pens
        From strongest to weakest, with any repeats; at most 20.
    method
        How they were found: ``"exhaustive search"``, ``"exchange search"`` or ``"given"``.
    """

    def __init__(self, pens: Iterable[float], people: Population, method: str = "given") -> None:
        self.pens = tuple(tidy(np.sort(levels("pens", pens, MAX_TRIPLETS))).tolist())
        self.people, self.triplets, self.method = check_population(people), len(self.pens), method

    def _pens_after(self, given: int, records: NDArray[np.intp] | int) -> np.ndarray:
        return np.full(np.shape(records), self.pens[-1 - given])

    def _used(self) -> Floats:
        return np.unique(self.pens)

    def _sums(self, people: Population, nodes: Floats, *weights: Floats) -> list[Floats]:
        right = curves(people, np.array(self.pens[::-1]), nodes)
        return sum_over_nodes([np.stack([1 - p, p]) for p in right], *weights)

    def _rows(self) -> dict[str, object]:
        found = {} if self.method == "given" else {"found by": self.method}
        return {"pens": self.pens, **found, **super()._rows()}


def best_pens(
    people: Population,
    triplets: int = 6,
    pens: Iterable[float] = range(1, 17),
    repeats: bool = False,
) -> FixedPens:
    """The most reliable fixed set of up to 20 `triplets`, chosen from up to 100 `pens`.

    A pen is used twice only with `repeats`. Every set is tried if that takes no more than a few
    seconds. Otherwise pens are exchanged one at a time while that helps, which may miss the very
    best; the result's `method` says which. Look at its `slope_se` too.
    """
    choices, triplets = _checked(pens, triplets, repeats)
    if not _feasible(len(choices), triplets, repeats):
        if (len(choices) - (triplets - 1) * (not repeats)) * 2**triplets > _MOST_EXCHANGED:
            raise ValueError(
                f"Choosing {triplets} triplets from {len(choices)} pens would take minutes; "
                "use 16 triplets or fewer, or 16 pens or fewer."
            )
        return FixedPens(
            choices[_exchange(people, choices, triplets, repeats)], people, "exchange search"
        )
    sets, reliabilities = _every_set(people, choices, triplets, repeats)
    return FixedPens(choices[sets[reliabilities.argmax()]], people, "exhaustive search")


def rank_pens(
    people: Population,
    triplets: int = 6,
    pens: Iterable[float] = range(1, 17),
    repeats: bool = False,
) -> pd.Series:
    """The reliability of every set that `best_pens` could choose, best first, by its pens."""
    choices, triplets = _checked(pens, triplets, repeats)
    if not _feasible(len(choices), triplets, repeats):
        raise ValueError(
            f"There are too many sets of {triplets} from {len(choices)} pens to list; "
            "best_pens can search them."
        )
    sets, reliabilities = _every_set(people, choices, triplets, repeats)
    index = pd.MultiIndex.from_arrays(tidy(choices)[sets.T])
    return pd.Series(reliabilities, index, name="reliability").sort_values(ascending=False)


def _checked(pens: Iterable[float], triplets: int, repeats: bool) -> tuple[Floats, int]:
    choices = np.unique(levels("pens", pens, MAX_PENS))
    if whole("triplets", triplets, 1) > MAX_TRIPLETS:
        raise ValueError(
            f"triplets={triplets} is past the limit of {MAX_TRIPLETS}. Repeat a shorter set, and "
            "judge it with irt.reliability or irt.simulate_reliability."
        )
    if triplets > len(choices) and not repeats:
        raise ValueError(
            f"triplets={triplets} is more than the {len(choices)} pens; use repeats=True."
        )
    return choices, int(triplets)


def _feasible(pens: int, triplets: int, repeats: bool) -> bool:
    pool, half = pens + (triplets - 1) * repeats, triplets // 2
    halves = math.comb(pool - (triplets - half), half) * 2 ** (triplets - half)
    return math.comb(pool, triplets) * 2**triplets <= _MOST_RECORDS and halves <= _MOST_HALF_RECORDS


def _every_set(
    people: Population, pens: Floats, triplets: int, repeats: bool
) -> tuple[NDArray[np.intp], Floats]:
    """Every set, as positions in `pens`, and its reliability.

    A set is a strong half and a weak half. One matrix product sums over thresholds for every record
    of every pair of halves.
    """
    right, weights, z = search_grid(people, pens, triplets)
    choose = combinations_with_replacement if repeats else combinations
    gap, weak_size = int(not repeats), triplets // 2
    strong_size = triplets - weak_size
    weak = np.array(list(choose(range(gap * strong_size, len(pens)), weak_size)), np.intp)
    strong = np.array(list(choose(range(len(pens) - gap * weak_size), strong_size)), np.intp)

    def laws(halves: NDArray[np.intp]) -> Floats:
        law = np.ones((len(halves), len(weights)))
        for count, column in enumerate(halves.T):
            law = branch(law, right[column.repeat(2**count)])
        return law

    weak_laws, sets, reliabilities = _single(laws(weak)), [], []
    for last in np.unique(strong[:, -1]):
        skipped = np.searchsorted(weak[:, 0], last + gap) if weak_size else 0
        partners, partner_laws = weak[skipped:], weak_laws[skipped * 2**weak_size :]
        group = strong[strong[:, -1] == last]
        size = max(1, 200_000 // (len(partners) * 2**triplets))
        for some in np.split(group, range(size, len(group), size)):
            joint = _single(laws(some) * weights)
            shares = explained(joint @ partner_laws.T, (joint * np.float32(z)) @ partner_laws.T)
            shares = shares.reshape(len(some), 2**strong_size, -1).sum(axis=1)
            reliabilities.append(shares.reshape(-1, 2**weak_size) @ np.ones(2**weak_size))
            sets.append(
                np.hstack([some.repeat(len(partners), 0), np.tile(partners, (len(some), 1))])
            )
    return np.concatenate(sets), np.concatenate(reliabilities)


def _single(chances: Floats) -> np.ndarray:
    """Single precision is twice as fast, and good to 1e-6. The floor keeps products normal."""
    return chances.clip(1e-15).astype(np.float32)


def _exchange(people: Population, pens: Floats, triplets: int, repeats: bool) -> list[int]:
    """Add the best pen until the set is full, then swap each for the best until nothing changes."""
    nodes, weights = check_population(people).grid(pens, triplets)
    right, z = curves(people, pens, nodes), standardised(nodes, weights)

    def values(kept: list[int]) -> Floats:
        """How good `kept` is with each pen added."""
        used, counts = np.unique(np.array(kept, np.intp), return_counts=True)
        laws = binomials(pens[used], counts, people, nodes) or [np.ones((1, len(nodes)))]
        chance, moment = sum_over_nodes(laws, weights, weights * z)
        found = np.full(len(pens), -np.inf)
        for pen in set(range(len(pens))) - set(() if repeats else kept):
            yes = sum_over_nodes(laws, weights * right[pen], weights * z * right[pen])
            found[pen] = (explained(*yes) + explained(chance - yes[0], moment - yes[1])).sum()
        return found

    chosen: list[int] = []
    for _ in range(triplets):
        chosen.append(int(values(chosen).argmax()))
    tried: set[int] = set()
    while untried := set(chosen) - tried:
        chosen.remove(pen := min(untried))
        found = values(chosen)
        better = found.max() > found[pen] + 1e-5
        chosen.append(int(found.argmax()) if better else pen)
        tried = {chosen[-1]} if better else tried | {pen}
    return chosen
