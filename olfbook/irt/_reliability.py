"""Exact reliability: a sum over every possible pattern of answers."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.special import comb

from olfbook._arguments import choice, levels
from olfbook.irt._fit import FitError
from olfbook.irt._likelihood import Likelihood
from olfbook.irt._patterns import merge
from olfbook.observer import Floats, Population, check_population, psychometric
from olfbook.staircase import Staircase

MAX_PATTERNS = 2**22
MAX_FITTED_PATTERNS = 2**18


def reliability(
    test: Iterable[float] | Staircase, people: Population, scoring: str | None = None
) -> float:
    """The squared correlation of estimated with true thresholds, exactly.

    Parameters
    ----------
    test
        Pens, one triplet of each, with any repeats; or a `Staircase`.
    people
        Whom the test is given to.
    scoring
        ``"population"``, the default for pens, is the posterior mean with `people` as the prior,
        which no scoring can beat. ``"normal"`` is the posterior mean under a normal model fitted to
        an endless sample, the limit of Kern et al.'s method. ``"usual"`` is the number right, or
        the mean of the reversals; it is the only one for a staircase.

    Notes
    -----
    A pen shown k times multiplies the number of patterns by k + 1. The limit is 4,194,304 (22
    different pens), or 262,144 for ``"normal"``. Past it, use `simulate_reliability`.
    """
    check_population(people)
    if isinstance(test, Staircase):
        if scoring not in (None, "usual"):
            raise ValueError(
                f"scoring={scoring!r} would need every possible history of the staircase; "
                "use scoring='usual', or simulate_reliability."
            )
        nodes, weights = people.grid(test.pens, 4 * test.reversals)
        law = test.exact_given(people, nodes)
        return _squared_correlation(law.columns.to_numpy(), law.to_numpy().T, nodes, weights)

    scoring = choice("scoring", scoring or "population", "population", "normal", "usual")
    pens, repeats = np.unique(levels("pens", test), return_counts=True)
    _check_patterns(repeats, MAX_FITTED_PATTERNS if scoring == "normal" else MAX_PATTERNS)
    nodes, weights = people.grid(pens, repeats.sum())
    centred = standardised(nodes, weights)
    laws = binomials(pens, repeats, people, nodes)
    chance, moment = sum_over_nodes(laws, weights, weights * centred)
    if scoring == "population":
        return float(moment @ (moment / (chance + 1e-300)))

    if scoring == "usual":
        estimate = sum(np.indices(tuple(repeats + 1), sparse=True), np.zeros(1)).ravel()
    else:
        estimate = _fitted_scores(pens, repeats, chance, people)
    return from_moments(estimate, chance, moment)


def _check_patterns(repeats: NDArray[np.intp], limit: int) -> None:
    """Refuse a test with too many patterns to sum over."""
    if math.prod((repeats + 1).tolist()) > limit:
        raise ValueError(
            f"{repeats.sum()} triplets of {len(repeats)} pens have more than {limit:,} patterns of "
            "answers; use irt.simulate_reliability."
        )


def standardised(nodes: Floats, weights: Floats) -> Floats:
    """A population's grid of thresholds, with mean 0 and SD 1."""
    centred = nodes - weights @ nodes
    return centred / math.sqrt(weights @ centred**2)


def binomials(
    pens: Floats, repeats: NDArray[np.intp], people: Population, nodes: Floats
) -> list[Floats]:
    """For each pen, the chance of each number right, as [number right, node]."""
    right = psychometric(pens[:, None], nodes, people.slope, people.guess, people.lapse)
    laws = []
    for p, n in zip(right, repeats, strict=True):
        k = np.arange(n + 1)[:, None]
        laws.append(np.stack([1 - p, p]) if n == 1 else comb(n, k) * p**k * (1 - p) ** (n - k))
    return laws


def _every_pattern(laws: list[Floats], nodes: int) -> Floats:
    """The chance of every combination of the laws' outcomes, as [pattern, node]."""
    product = np.ones((1, nodes))
    for law in laws:
        product = (product[:, None] * law).reshape(-1, nodes)
    return product


def sum_over_nodes(laws: list[Floats], *weights: Floats) -> list[Floats]:
    """``_every_pattern(laws) @ w`` for each w, as a product of two halves, which is far smaller."""
    sizes = np.log([len(law) for law in laws]).cumsum()
    half = int(np.searchsorted(sizes, sizes[-1] / 2, "right"))
    left, right = (_every_pattern(part, len(weights[0])) for part in (laws[:half], laws[half:]))
    return [((left * w) @ right.T).ravel() for w in weights]


def _squared_correlation(estimate: Floats, law: Floats, nodes: Floats, weights: Floats) -> float:
    """The reliability of an estimate for each outcome, whose `law` is [outcome, node]."""
    return from_moments(estimate, law @ weights, law @ (weights * standardised(nodes, weights)))


def from_moments(estimate: Floats, chance: Floats, moment: Floats) -> float:
    """The reliability of an estimate for each outcome, given its chance and E[z; outcome]."""
    centred = estimate - chance @ estimate
    return float((moment @ centred) ** 2 / (chance @ centred**2 + 1e-300))


def _fitted_scores(
    pens: Floats, repeats: NDArray[np.intp], chance: Floats, people: Population
) -> Floats:
    """Fit the normal model to a sample in which each pattern has exactly its expected share."""
    if len(pens) == 1:
        raise FitError("one level only")
    right = np.indices(tuple(repeats + 1)).reshape(len(pens), -1).T
    counts = np.stack([repeats - right, right], axis=2).reshape(len(right), -1)
    patterns = merge(pens, counts, 1e6 * chance + 1e-30)
    likelihood = Likelihood(patterns, people.guess, people.lapse)
    law = people.thresholds
    summit = likelihood.maximise(likelihood.point(law.mean(), law.std(), people.slope), 1e-4)
    if summit.problem:
        raise FitError(summit.problem)
    return summit.z[patterns.of_subject]
