"""Fit the model to a study."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from olfbook._arguments import Seed
from olfbook._display import Tabular
from olfbook.irt import _posterior
from olfbook.irt._goodness import Goodness, goodness
from olfbook.irt._likelihood import NO_SPREAD, UNBOUNDED, WRONG_WAY, Likelihood, Summit
from olfbook.irt._patterns import Patterns
from olfbook.irt._trials import Trials, read
from olfbook.observer import Floats, Population, check_curve

_PARAMETERS = pd.Index(["mean", "sd", "slope", "alpha_mean", "alpha_variance"])
_MENDS = {
    WRONG_WAY: "Right answers become no rarer as pen rises. Either nobody does better than "
    "guessing, or a higher pen is a stronger stimulus: then negate it, or use "
    "-log2(concentration).",
    UNBOUNDED: "The likelihood keeps rising toward an infinite slope or threshold, as it often "
    "does with few subjects or few levels. Use prior=True, or collect more data.",
    NO_SPREAD: "The subjects differ no more than chance would make them, so the SD of their "
    "thresholds comes out as 0. Use prior=True, or fit_each for a single subject.",
    "one level only": "A slope needs two or more. With a known population, use irt.score.",
    "every answer the same": "There is no finite maximum; use levels nearer to the thresholds.",
    "inaccurate integral": "Some subject lies too far from the rest; look for an error in pen.",
}


class FitError(ValueError):
    """The data allow no ordinary fit. ``problem`` names the reason in a few words."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem

    def __str__(self) -> str:
        return f"Cannot fit the model: {self.problem}. {_MENDS[self.problem]}"


@dataclass(frozen=True, eq=False)
class Fit(Tabular):
    """A fitted model, from `fit`.

    Attributes
    ----------
    mean, sd
        Of the thresholds, in pens.
    slope
        Per pen.
    loglik
        The Bernoulli log-likelihood, without the prior; averaged over any imputations.
    se
        Standard errors of ``mean``, ``sd`` and ``slope``, and of Kern's ``alpha_mean`` and
        ``alpha_variance``, where α is slope × threshold.
    thresholds
        A row per subject: ``threshold`` (the posterior mean), ``sd``, the 95 % limits ``low`` and
        ``high``, the ``triplets`` answered, and a ``flag`` for all right, all wrong or no answers.
        They take the fitted population as known.
    dont_knows, refusals
        How many triplets got each of these replies.
    quadrature_error
        How much the log-likelihood changed on a finer and wider grid.
    """

    mean: float
    sd: float
    slope: float
    loglik: float
    guess: float
    lapse: float
    prior: bool
    dont_knows: int
    refusals: int
    quadrature_error: float
    se: pd.Series = field(repr=False)
    thresholds: pd.DataFrame = field(repr=False)
    _estimates: Floats = field(repr=False)
    _trials: Trials = field(repr=False)

    @cached_property
    def population(self) -> Population:
        """The fitted population, for simulating and for designing tests."""
        return Population(stats.norm(self.mean, self.sd), self.slope, self.guess, self.lapse)

    @property
    def parameters(self) -> pd.DataFrame:
        """The ``estimate`` and ``se`` of each parameter."""
        return pd.DataFrame({"estimate": self._estimates, "se": self.se})

    def score(
        self,
        trials: pd.DataFrame,
        *,
        dont_know: str = "impute",
        refused: str = "omit",
        imputations: int = 20,
        rng: Seed = 0,
    ) -> pd.DataFrame:
        """Like `thresholds`, for new subjects. The arguments are those of `fit`."""
        checked = read(trials, dont_know, refused)
        return _posterior.score_with(checked, self.population, self._grid, imputations, rng)

    def goodness(self, by: str = "pen") -> Goodness:
        """Check the model against the answers, grouped by ``"pen"`` or by ``"prediction"``."""
        nodes, weights = self._grid(self._trials.patterns(self._trials.correct), finer=1)
        return goodness(self._trials, self.population, nodes, weights, by)

    def _grid(self, patterns: Patterns, finer: float = 2) -> tuple[Floats, Floats]:
        likelihood = Likelihood(patterns, self.guess, self.lapse)
        return likelihood.fine_grid(self.mean, self.sd, self.slope, finer)

    def _rows(self) -> dict[str, object]:
        names = {"mean": "mean threshold", "sd": "SD of thresholds", "slope": "slope"}
        rows: dict[str, object] = {
            label: f"{getattr(self, name):.4g} (SE {self.se[name]:.2g})"
            for name, label in names.items()
        }
        rows |= {"log-likelihood": f"{self.loglik:,.2f}", "subjects": f"{len(self.thresholds):,}"}
        notes = {
            "flagged subjects": (self.thresholds.flag != "").sum(),
            "don't knows": self.dont_knows,
            "refusals": self.refusals,
            "lapse rate": self.lapse,
            "prior": self.prior and "weak",
        }
        return rows | {name: value for name, value in notes.items() if value}


def fit(
    trials: pd.DataFrame,
    *,
    guess: float = 1 / 3,
    lapse: float = 0.0,
    prior: bool = False,
    dont_know: str = "impute",
    refused: str = "omit",
    imputations: int = 20,
    rng: Seed = 0,
) -> Fit:
    """Fit normal thresholds and a common slope by marginal maximum likelihood.

    Parameters
    ----------
    trials
        A row per triplet, from fixed pens, staircases or any mix: ``subject``, ``pen`` (any real
        number, higher being harder) and ``correct`` (1, 0, ``"don't know"`` or ``"refused"``).
        At most 20 million rows, and 100,000 for one subject.
    guess, lapse
        Held fixed.
    prior
        Whether to add a weak prior, which keeps small samples finite. It does not depend on the
        scale of the levels: slope × SD is log-normal with median 3 and a log-SD of 1, and both the
        log-odds at the mean level and their fall over one SD of the levels are normal(0, 10).
    dont_know, refused
        ``"impute"`` as a guess, ``"omit"``, or count as ``"wrong"``.
    imputations, rng
        How many imputations are pooled by Rubin's rules, and their seed.

    Raises
    ------
    FitError
        If there is no finite maximum, only one level, or no spread among the subjects, or the
        levels run the wrong way.
    """
    check_curve(1.0, guess, lapse)
    if prior not in (True, False):
        raise ValueError(f"prior={prior!r} must be True or False.")
    checked = read(trials, dont_know, refused)
    if np.ptp(checked.levels[checked.level]) == 0:
        raise FitError("one level only")
    if checked.correct[~checked.open].all() or not checked.correct.any():
        raise FitError("every answer the same")

    results: list[_Result] = []
    for correct in checked.completed(guess, imputations, rng):
        likelihood = Likelihood(checked.patterns(correct), guess, lapse, prior)
        results.append(_fit_once(likelihood, results[0].summit.point if results else None))
    summits, errors, estimates, variances, scores = zip(*results, strict=True)
    pooled, variance = _posterior.rubin(np.array(estimates), np.array(variances))
    mean, sd, slope = pooled[:3].tolist()
    return Fit(
        mean, sd, slope, float(np.mean([summit.loglik for summit in summits])),
        guess, lapse, prior, checked.dont_knows, checked.refusals, max(errors),
        pd.Series(np.sqrt(variance), _PARAMETERS), _posterior.table(checked, list(scores)),
        pooled, checked,
    )  # fmt: skip


class _Result(NamedTuple):
    summit: Summit
    error: float
    estimates: Floats
    variances: Floats
    scores: Floats


def _fit_once(likelihood: Likelihood, start: Any) -> _Result:
    """Fit complete data. The scores come from a finer grid, which also checks the coarse one."""
    for care in (1, 2, 4):
        likelihood = replace(likelihood, care=care)
        summit = likelihood.maximise(start)
        if summit.problem:
            raise FitError(summit.problem)
        start = summit.point
        mean, sd, slope = likelihood.in_levels(start)
        grid = likelihood.fine_grid(mean, sd, slope)
        curve = slope, likelihood.guess, likelihood.lapse
        scores, loglik = _posterior.on_grid(likelihood.patterns, *grid, curve)
        error = float(abs(loglik - summit.loglik))
        if error < max(1e-4, 1e-8 * abs(loglik)):
            break
    else:
        raise FitError("inaccurate integral")

    # The delta method, from (a, s, b) to the parameters.
    a, s, b = start
    spread, centre = likelihood.patterns.spread, likelihood.patterns.centre
    jacobian = np.array(
        [
            [1 / slope, 0, -a / (slope * b)],
            [0, 1 / slope, -sd / b],
            [0, 0, 1 / spread],
            [1, 0, centre / spread],
            [0, 2 * s, 0],
        ]
    )
    variances = np.diag(jacobian @ np.linalg.solve(summit.curvature, jacobian.T))
    estimates = np.array([mean, sd, slope, mean * slope, s * s])
    return _Result(summit._replace(loglik=loglik), error, estimates, variances, scores)
