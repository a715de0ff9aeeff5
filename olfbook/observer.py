"""The psychometric function, for one nose and for a population of noses."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from olfbook._arguments import Seed, number, whole
from olfbook._display import Tabular

Floats: TypeAlias = NDArray[np.float64]


def psychometric(
    pen: ArrayLike,
    threshold: ArrayLike,
    slope: ArrayLike,
    guess: float | Floats = 1 / 3,
    lapse: float | Floats = 0.0,
) -> Floats:
    """Chance of picking the odorous pen from one triplet (Kern et al. 2015, equation 1).

    ``guess + (1 - guess - lapse) * expit(slope * (threshold - pen))``. Arrays broadcast.
    """
    with np.errstate(over="ignore"):  # infinite odds against detection give the right limit
        odds_against = np.exp(np.multiply(slope, np.subtract(pen, threshold)))
    return guess + (1 - guess - lapse) / (1 + odds_against)


@dataclass(frozen=True)
class Observer(Tabular):
    """One nose.

    Parameters
    ----------
    threshold
        The pen that is detected half of the time. Higher is better; ``-inf`` smells nothing.
    slope
        How fast the log-odds of detection fall, per pen.
    guess
        The chance of a right answer when nothing is detected.
    lapse
        The chance of a wrong answer when the odour is obvious.
    """

    threshold: float
    slope: float
    guess: float = 1 / 3
    lapse: float = 0.0

    def __post_init__(self) -> None:
        number("threshold", self.threshold)
        check_curve(self.slope, self.guess, self.lapse)

    def p_correct(self, pen: ArrayLike) -> Floats:
        """Chance of a right answer to one triplet of each pen."""
        return psychometric(pen, self.threshold, self.slope, self.guess, self.lapse)

    def sample(self, n: int, rng: Seed = None) -> Floats:
        """The threshold, `n` times: an observer is a population of one kind of nose."""
        return np.full(whole("n", n, 1), float(self.threshold))

    def grid(self, pens: ArrayLike, triplets: int = 25) -> tuple[Floats, Floats]:
        """The threshold with a weight of 1; see `Population.grid`."""
        return self.sample(1), np.ones(1)


@dataclass(frozen=True, repr=False)
class Population(Tabular):
    """People who differ in threshold and share the rest of the psychometric function.

    Parameters
    ----------
    thresholds
        A frozen continuous SciPy distribution, in pens, such as ``scipy.stats.norm(7, 3)``.
    slope, guess, lapse
        As for `Observer`.
    """

    thresholds: Any
    slope: float
    guess: float = 1 / 3
    lapse: float = 0.0

    def __post_init__(self) -> None:
        family = getattr(self.thresholds, "dist", None)
        if not isinstance(family, stats.rv_continuous):
            raise ValueError(
                f"thresholds={self.thresholds!r} is not a frozen continuous SciPy distribution; "
                "give one such as scipy.stats.norm(7, 3)."
            )
        with np.errstate(invalid="ignore"):
            median = self.thresholds.median()
        if np.ndim(median) or not np.isfinite(median):
            raise ValueError(
                f"thresholds={self._rows()['thresholds']} is not one valid distribution; "
                "give single numbers as its parameters, with a positive scale."
            )
        check_curve(self.slope, self.guess, self.lapse)

    def observer(self, threshold: float) -> Observer:
        """The member of the population who has this threshold."""
        return Observer(threshold, self.slope, self.guess, self.lapse)

    def sample(self, n: int, rng: Seed = None) -> Floats:
        """The thresholds of `n` people drawn at random."""
        return self.thresholds.rvs(whole("n", n, 1), random_state=np.random.default_rng(rng))

    def grid(self, pens: ArrayLike, triplets: int = 25) -> tuple[Floats, Floats]:
        """Thresholds and weights that turn an average over the population into a sum.

        The nodes lie densely where the population does, and near `pens`, where the chance of an
        answer changes quickly. A test of more `triplets` tells closer thresholds apart, so it gets
        more nodes. Probabilities averaged on the grid are good to about 1e-6.
        """
        quantiles = self._quantiles
        width = min(2.0, 9 / math.sqrt(triplets)) / self.slope
        reach = math.ceil(10 / self.slope / width)
        near_pens = np.unique(np.round(np.divide(pens, width)))[:, None] + range(-reach, reach + 1)
        edges = np.union1d(quantiles, np.clip(near_pens * width, quantiles.min(), quantiles.max()))

        # Gauss-Legendre in each panel, scaled to the panel's true share of the population.
        nodes = edges[:-1, None] + np.diff(edges)[:, None] * (_NODES + 1) / 2
        weights = np.nan_to_num(self.thresholds.pdf(nodes), posinf=1e300) * _WEIGHTS + 1e-300
        weights /= weights.sum(axis=1, keepdims=True)
        weights *= np.diff(self.thresholds.cdf(edges)).clip(0)[:, None]
        return nodes.ravel(), weights.ravel() / weights.sum()

    @cached_property
    def _has_variance(self) -> bool:
        return bool(np.isfinite(self.thresholds.var()))

    @cached_property
    def _quantiles(self) -> Floats:
        tail = np.array([1e-12, 1e-9, 1e-6, 1e-4, 0.003, 0.03, 0.15, 0.35])
        return np.concatenate([self.thresholds.ppf(tail), self.thresholds.isf(tail)])

    def _rows(self) -> dict[str, object]:
        law = self.thresholds
        given = [np.round(value, 3) for value in law.args]
        given += [f"{name}={np.round(value, 3)}" for name, value in law.kwds.items()]
        return super()._rows() | {"thresholds": f"{law.dist.name}({', '.join(map(str, given))})"}

    def __repr__(self) -> str:
        return f"Population({', '.join(f'{k}={v}' for k, v in self._rows().items())})"


Subjects: TypeAlias = Observer | Population


def check_curve(slope: float, guess: float, lapse: float) -> None:
    """Refuse numbers that make no psychometric function."""
    if not 0 < number("slope", slope) < math.inf:
        raise ValueError(f"slope={slope} must be positive and finite: weaker pens are harder.")
    if number("guess", guess, 0, 1) + number("lapse", lapse, 0, 1) >= 1:
        raise ValueError(
            f"guess={guess} and lapse={lapse} leave no room for smelling; keep their sum below 1."
        )


def check_population(people: Population) -> Population:
    """Refuse anything but a population whose thresholds have a variance to explain."""
    if not isinstance(people, Population):
        raise ValueError(f"people={people!r} must be a Population, such as NORMOSMICS.")
    if not people._has_variance:
        raise ValueError(f"people={people!r} has no finite variance; use lighter tails.")
    return people


_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)

#: Smells nothing, and so answers at the guess rate on every pen.
GUESSER = Observer(threshold=-math.inf, slope=1.0)

#: Adults with a normal sense of smell, as Kern et al. (2015) estimated them from 590 people.
NORMOSMICS = Population(stats.norm(10.5 / 1.12, math.sqrt(16.6) / 1.12), slope=1.12)

#: Americans aged 62 to 90 who live at home, as Kern et al. (2015) modelled them from 2,207 people.
OLDER_ADULTS = Population(stats.gamma(3.35, loc=-3, scale=1.61), slope=0.76)
