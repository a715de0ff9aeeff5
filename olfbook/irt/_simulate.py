"""Simulated studies, and reliability by the paper's method of refitting each one."""

from collections.abc import Iterable
from itertools import chain

import joblib
import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from olfbook._arguments import Seed, levels, tidy, whole
from olfbook.irt._fit import FitError
from olfbook.irt._likelihood import Likelihood
from olfbook.irt._patterns import Patterns, merge
from olfbook.irt._trials import MAX_TRIALS, read
from olfbook.observer import Floats, Population, check_population, psychometric
from olfbook.staircase import Staircase

_COLUMNS = ["reliability", "usual_reliability", "mean", "sd", "slope", "problem"]
_TASK = 50  # replications that a worker takes at a time


def simulate_trials(
    test: Iterable[float] | Staircase, people: Population, n: int, rng: Seed = None
) -> pd.DataFrame:
    """Give pens or a staircase to `n` simulated people.

    The table has a row per triplet, ready for `fit`: ``subject`` (from 0), ``pen``, ``correct``,
    and the subject's true ``threshold``.
    """
    checked, n = _checked(test, people, n)
    generator = np.random.default_rng(rng)
    if isinstance(checked, Staircase):
        runs = checked.simulate(people, n, generator)
        return runs.trials.assign(threshold=runs.thresholds[runs.trials.subject])
    thresholds, right = _answers(checked, people, n, generator)
    return trials_table(np.broadcast_to(checked, right.shape), right, thresholds)


def trials_table(pens: Floats, right: np.ndarray, thresholds: Floats) -> pd.DataFrame:
    """Arrays of [subject, triplet] as the table that `simulate_trials` gives."""
    subject = np.repeat(np.arange(len(right)), right.shape[1])
    columns = {"subject": subject, "pen": tidy(pens.ravel()), "correct": right.ravel()}
    return pd.DataFrame(columns | {"threshold": thresholds[subject]})


def simulate_reliability(
    test: Iterable[float] | Staircase,
    people: Population,
    n: int = 100,
    replications: int = 500,
    rng: Seed = None,
    *,
    prior: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Reliability as Kern et al. (2015) found it: simulate `n` people, fit, score, and repeat.

    The work runs through joblib, so ``with joblib.parallel_config(n_jobs=4):`` or a Dask backend
    spreads it without changing the numbers. `prior` is as for `fit`. With `progress`, a bar
    appears after two seconds.

    Returns
    -------
    DataFrame
        A row per replication. ``reliability`` is the squared correlation of the model's estimates
        with the true thresholds, and ``usual_reliability`` that of the number right or of the mean
        of the reversals. Then the fitted ``mean``, ``sd`` and ``slope``, and ``problem``, which is
        empty for an ordinary fit. A troubled fit is kept, and scored where the search for its
        maximum stopped.
    """
    checked, n = _checked(test, people, whole("n", n, 3))
    if not isinstance(checked, Staircase) and not np.ptp(checked):
        raise FitError("one level only")
    total = whole("replications", replications, 1, 1_000_000)
    seeds = np.random.default_rng(rng).integers(2**63, size=total)
    tasks = joblib.Parallel(return_as="generator")(
        joblib.delayed(_replicate)(checked, people, n, prior, some)
        for some in np.split(seeds, range(_TASK, total, _TASK))
    )
    rows = tqdm(chain.from_iterable(tasks), total=total, delay=2, leave=False, disable=not progress)
    return pd.DataFrame(list(rows), columns=_COLUMNS).rename_axis("replication")


def _checked(
    test: Iterable[float] | Staircase, people: Population, n: int
) -> tuple[Floats | Staircase, int]:
    check_population(people)
    if isinstance(test, Staircase):
        return test, whole("n", n, 1, MAX_TRIALS // (4 * test.reversals))
    pens = levels("pens", test)
    return pens, whole("n", n, 1, MAX_TRIALS // len(pens))


def _answers(
    pens: Floats, people: Population, n: int, rng: np.random.Generator
) -> tuple[Floats, np.ndarray]:
    thresholds = people.sample(n, rng)
    p = psychometric(pens, thresholds[:, None], people.slope, people.guess, people.lapse)
    return thresholds, rng.random(p.shape) < p


def _study(
    test: Floats | Staircase, people: Population, n: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Patterns]:
    """True thresholds, usual scores and patterns."""
    if isinstance(test, Staircase):
        runs = test.simulate(people, n, rng)
        trials = read(runs.trials)
        return runs.thresholds, runs.scores, trials.patterns(trials.correct)
    thresholds, right = _answers(test, people, n, rng)
    pens, which, repeats = np.unique(test, return_inverse=True, return_counts=True)
    counts = np.empty((n, 2 * len(pens)), np.int64)
    counts[:, 1::2] = rights = right @ np.eye(len(pens))[which]
    counts[:, 0::2] = repeats - rights
    return thresholds, rights @ np.ones(len(pens)), merge(pens, counts)


def _replicate(
    test: Floats | Staircase, people: Population, n: int, prior: bool, seeds: np.ndarray
) -> list[tuple]:
    truth = people.thresholds.mean(), people.thresholds.std(), people.slope
    rows = []
    for seed in seeds:
        thresholds, usual, patterns = _study(test, people, n, np.random.default_rng(seed))
        # Starting from the truth saves steps. The lighter grid and tolerance move a reliability
        # by about 0.0001, far less than it varies from study to study.
        likelihood = Likelihood(patterns, people.guess, people.lapse, prior, care=0.85)
        summit = likelihood.maximise(likelihood.point(*truth), tolerance=2e-3)
        scores = (summit.z[patterns.of_subject], usual)
        reliabilities = (_r_squared(score, thresholds) for score in scores)
        rows.append((*reliabilities, *likelihood.in_levels(summit.point), summit.problem))
    return rows


def _r_squared(x: Floats, y: Floats) -> float:
    """The squared correlation, which is 0 for a score that is the same for everyone."""
    x, y = x - x.mean(), y - y.mean()
    return float((x @ y) ** 2 / ((x @ x) * (y @ y))) if np.ptp(x) else 0.0
