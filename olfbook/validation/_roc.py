"""How well scores separate cases from controls, and whether probabilities keep their word."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import ndtr, ndtri
from sklearn.metrics import roc_curve

from olfbook._arguments import whole
from olfbook._display import Tabular
from olfbook._tables import binary, refuse_missing
from olfbook.observer import Floats

_Z = float(ndtri(0.975))


@dataclass(frozen=True)
class AUC(Tabular):
    """An area under the ROC curve, with DeLong's standard error and 95 % interval."""

    value: float
    se: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference(Tabular):
    """One AUC minus another on the same people, with DeLong's 95 % interval and two-sided test."""

    value: float
    low: float
    high: float
    z: float
    p_value: float


@dataclass(frozen=True)
class Cutoff(Tabular):
    """What happens if everyone who scores above `threshold` is called a case.

    `ppv` is the share of those so called who are cases.
    """

    threshold: float
    sensitivity: float
    specificity: float
    accuracy: float
    ppv: float


def auc(outcome: ArrayLike, score: ArrayLike) -> AUC:
    """The chance that a random case scores higher than a random control, with ties as a half.

    `outcome` is 1 or True for a case. Higher scores must mean more risk: the result is never
    flipped. A missing score is refused. The interval is DeLong's.
    """
    value, se = _mean_and_se(*_placements(outcome, score))
    return AUC(value, se, max(value - _Z * se, 0), min(value + _Z * se, 1))


def compare_auc(outcome: ArrayLike, score: ArrayLike, other: ArrayLike) -> Difference:
    """The AUC of `score` minus that of `other`, by DeLong's paired test."""
    pairs = zip(_placements(outcome, score), _placements(outcome, other), strict=True)
    value, se = _mean_and_se(*(ours - theirs for ours, theirs in pairs))
    z = value / se if se else math.copysign(math.inf, value) if value else 0.0
    return Difference(value, value - _Z * se, value + _Z * se, z, float(2 * ndtr(-abs(z))))


def youden(outcome: ArrayLike, score: ArrayLike) -> Cutoff:
    """The cut-off with the highest sensitivity plus specificity; of equals, the most sensitive.

    It lies midway between two observed scores. Chosen and judged on the same people, it flatters.
    """
    cases, scores = _checked(outcome, score)
    false, true, lowest = roc_curve(cases, scores, drop_intermediate=False)
    best = np.flatnonzero(true - false >= (true - false).max() - 1e-12)[-1]
    threshold = (lowest[best] + np.append(lowest, -np.inf)[best + 1]) / 2
    called = scores >= lowest[best]
    rates = true[best], 1 - false[best], (called == cases).mean(), cases[called].mean()
    return Cutoff(float(threshold), *map(float, rates))


def calibration(outcome: ArrayLike, probability: ArrayLike, groups: int = 10) -> pd.DataFrame:
    """Predicted against observed risk, in up to `groups` quantile groups of the predictions.

    A row per group: ``people``, the mean ``predicted``, the share ``observed``, and Wilson's 95 %
    limits for it, ``low`` and ``high``.
    """
    cases, p = _checked(outcome, probability)
    if not ((p >= 0) & (p <= 1)).all():
        raise ValueError("probability must be from 0 to 1; give the output of predict_proba.")
    cuts = np.quantile(p, np.linspace(0, 1, whole("groups", groups, 2, 1000) + 1)[1:-1])
    group = np.searchsorted(cuts, p)
    rows = []
    for these in (group == number for number in np.unique(group)):
        limits = stats.binomtest(cases[these].sum(), these.sum()).proportion_ci(method="wilson")
        rows.append((these.sum(), p[these].mean(), cases[these].mean(), *limits))
    return pd.DataFrame(rows, columns=["people", "predicted", "observed", "low", "high"])


def _checked(outcome: ArrayLike, score: ArrayLike) -> tuple[np.ndarray, Floats]:
    cases, scores = binary(outcome), np.asarray(score, float)
    if scores.shape != cases.shape:
        raise ValueError(
            f"score has shape {scores.shape}; give one for each of {len(cases)} people."
        )
    labels = [each.index for each in (outcome, score) if isinstance(each, pd.Series)]
    if len(labels) == 2 and not labels[0].equals(labels[1]) and set(labels[0]) == set(labels[1]):
        raise ValueError("outcome and score hold the same people in different orders; align them.")
    refuse_missing("score", int((~np.isfinite(scores)).sum()))
    return cases, scores


def _placements(outcome: ArrayLike, score: ArrayLike) -> tuple[Floats, Floats]:
    """The share of controls that each case beats, and of cases that beat each control."""
    cases, scores = _checked(outcome, score)
    if min(cases.sum(), (~cases).sum()) < 2:
        raise ValueError("outcome needs two or more cases and two or more controls.")
    return _share_below(scores[cases], scores[~cases]), 1 - _share_below(
        scores[~cases], scores[cases]
    )


def _share_below(these: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    return (ordered.searchsorted(these, "left") + ordered.searchsorted(these, "right")) / (
        2 * len(others)
    )


def _mean_and_se(of_cases: Floats, of_controls: Floats) -> tuple[float, float]:
    variance = sum(each.var(ddof=1) / len(each) for each in (of_cases, of_controls))
    return float(of_cases.mean()), math.sqrt(variance)
