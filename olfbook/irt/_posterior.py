"""Each subject's threshold, given their answers and a population."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from olfbook._arguments import Seed
from olfbook.irt._patterns import Patterns, posterior
from olfbook.irt._trials import Trials, read
from olfbook.observer import Floats, Population, check_population

_EDGE = 1.959964  # a 95 % interval, in SDs of a normal


def describe(post: Floats, nodes: Floats) -> Floats:
    """The mean, SD and 95 % limits of each row of probabilities, as four columns."""
    centred = nodes - nodes.mean()
    mean = post @ centred
    columns = [mean + nodes.mean(), np.sqrt((post @ centred**2 - mean**2).clip(0))]
    below = post.cumsum(axis=1)
    edges = np.append((nodes[:-1] + nodes[1:]) / 2, nodes[-1])
    rows = np.arange(len(post))
    for edge in (-_EDGE, _EDGE):
        after = (below >= ndtr(edge)).argmax(axis=1).clip(1)
        # On the probit scale a bell's cumulative curve is a straight line.
        left, right = ndtri(below[rows, [after - 1, after]].clip(1e-15, 1 - 1e-15))
        share = ((edge - left) / np.maximum(right - left, 1e-9)).clip(0, 1)
        columns.append(edges[after - 1] + share * (edges[after] - edges[after - 1]))
    return np.column_stack(columns)


def on_grid(
    patterns: Patterns, nodes: Floats, weights: Floats, curve: tuple[float, float, float]
) -> tuple[Floats, float]:
    """`describe` for each subject, and the log-likelihood. `curve` is slope, guess and lapse."""
    rows, loglik = [], 0.0
    for block in patterns.blocks:
        post, logliks = posterior(block, block.chances(nodes, *curve), weights)
        rows.append(describe(post, nodes))
        loglik += float(block.people @ logliks)
    return np.concatenate(rows)[patterns.of_subject], loglik


def rubin(estimates: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """Pool imputations, which run along the first axis, into one estimate and its variance."""
    m = len(estimates)
    between = (1 + 1 / m) * estimates.var(axis=0, ddof=1) if m > 1 else 0
    return estimates.mean(axis=0), variances.mean(axis=0) + between


def table(trials: Trials, imputed: list[Floats]) -> pd.DataFrame:
    """The table of thresholds, from one result of `describe` per imputation."""
    mean, sd, low, high = imputed[0].T
    if len(imputed) > 1:
        means, sds, lows, highs = np.stack(imputed).transpose(2, 0, 1)
        mean, variance = rubin(means, sds**2)
        sd, widen = np.sqrt(variance), np.sqrt(variance / ((sds**2).mean(axis=0) + 1e-300))
        low, high = (mean + widen * (limit.mean(axis=0) - mean) for limit in (lows, highs))
    columns = {"threshold": mean, "sd": sd, "low": low, "high": high}
    return pd.DataFrame(columns | trials.tally(), trials.subjects, copy=False)


def score_with(
    trials: Trials,
    people: Population,
    grid: Callable[[Patterns], tuple[Floats, Floats]],
    imputations: int,
    rng: Seed,
) -> pd.DataFrame:
    """`score` on a grid of the caller's choice."""
    curve = people.slope, people.guess, people.lapse
    completed = map(trials.patterns, trials.completed(people.guess, imputations, rng))
    return table(trials, [on_grid(each, *grid(each), curve)[0] for each in completed])


def score(
    trials: pd.DataFrame,
    people: Population,
    *,
    dont_know: str = "impute",
    refused: str = "omit",
    imputations: int = 20,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Score subjects from a known population, with no fitting. One subject is enough.

    The arguments are those of `fit`, and the result is like `Fit.thresholds`.
    """
    checked, people = read(trials, dont_know, refused), check_population(people)

    def grid(patterns: Patterns) -> tuple[Floats, Floats]:
        # Interval limits need closer nodes than averages do.
        return people.grid(checked.levels, 4 * max(25, int(patterns.longest)))

    return score_with(checked, people, grid, imputations, rng)
