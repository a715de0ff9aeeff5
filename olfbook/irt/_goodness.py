"""Whether a fitted model predicts the answers."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from olfbook._arguments import choice
from olfbook._display import Tabular
from olfbook.irt._patterns import answer_chance
from olfbook.irt._trials import Trials
from olfbook.observer import Floats, Population

_MOST_GROUPS = 20
_PREDICTIONS = [0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98]


@dataclass(frozen=True, eq=False)
class Goodness(Tabular):
    """Answers against their forecasts, from `Fit.goodness`; `figures.goodness` plots it.

    Each answer is forecast from the population and the subject's earlier answers alone. If the
    model holds, the errors are uncorrelated with mean zero, even in a staircase, provided that its
    rows are in the order of presentation. Only answered triplets are used.

    Attributes
    ----------
    table
        A row per group, indexed by its mean pen or prediction: ``triplets``, the ``observed`` and
        ``expected`` shares right, ``se`` and ``z``.
    chi2, df, p_value
        The sum of z² over the groups in which five or more errors are expected. The fitted
        parameters are not deducted from ``df``, so the test errs toward accepting the model.
    """

    table: pd.DataFrame = field(repr=False)
    chi2: float
    df: int
    p_value: float


def goodness(
    trials: Trials, people: Population, nodes: Floats, weights: Floats, by: str
) -> Goodness:
    """Group the forecasts, and test them."""
    choice("by", by, "pen", "prediction")
    given = ~trials.open
    pen, right = trials.levels[trials.level[given]], trials.correct[given]
    p = _forecasts(trials.subject[given], pen, right, people, nodes, weights)
    rows = pd.DataFrame({"pen": pen, "prediction": p, "right": right, "variance": p * (1 - p)})
    if by == "prediction":
        groups = np.digitize(p.round(9), _PREDICTIONS)  # rounded, so that equal forecasts stay so
    elif len(trials.levels) > _MOST_GROUPS:
        groups = np.digitize(pen, np.quantile(pen, np.arange(1, 10) / 10))
    else:
        groups = trials.level[given]
    grouped = rows.groupby(groups)
    means, n = grouped.mean(), grouped.size()
    se = np.sqrt(means.variance / n)
    z = (means.right - means.prediction) / se
    table = (
        pd.DataFrame(
            {"triplets": n, "observed": means.right, "expected": means.prediction, "se": se, "z": z}
        )
        .set_index(means[by])
        .sort_index()
    )
    tested = z[n * np.minimum(means.prediction, 1 - means.prediction) >= 5]
    if tested.empty:
        raise ValueError(f"{len(rows)} answers are too few to check the fit; no group is testable.")
    chi2 = float(tested @ tested)
    return Goodness(table, chi2, len(tested), float(stats.chi2.sf(chi2, len(tested))))


def _forecasts(
    subject: np.ndarray,
    pen: Floats,
    right: np.ndarray,
    people: Population,
    nodes: Floats,
    weights: Floats,
) -> Floats:
    order = np.argsort(subject, kind="stable")
    lengths = np.bincount(subject)
    firsts = lengths.cumsum() - lengths
    sign = np.where(right, 1.0, -1.0)[:, None]
    chance = np.empty(len(subject))  # of the answer that was given
    size = max(1, 100_000 // len(nodes))
    for batch in np.split(np.argsort(-lengths), range(size, len(lengths), size)):
        belief = np.tile(weights, (len(batch), 1))
        for turn in range(lengths[batch[0]]):
            going = (lengths[batch] > turn).sum()  # the longest records come first
            rows = order[firsts[batch[:going]] + turn]
            logit = people.slope * (nodes - pen[rows, None])
            belief = belief[:going] * answer_chance(sign[rows], logit, people.guess, people.lapse)
            chance[rows] = belief.sum(axis=1)
            belief /= chance[rows, None]
    return np.where(right, chance, 1 - chance)
