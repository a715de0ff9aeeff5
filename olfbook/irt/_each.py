"""A separate fit for each subject."""

import numpy as np
import pandas as pd
from scipy import sparse

from olfbook._arguments import Seed
from olfbook.irt._fit import FitError
from olfbook.irt._patterns import Block, answer_chance
from olfbook.irt._trials import read
from olfbook.observer import Floats, check_curve


def fit_each(
    trials: pd.DataFrame,
    *,
    slope: float | None = None,
    guess: float = 1 / 3,
    lapse: float = 0.0,
    dont_know: str = "impute",
    refused: str = "omit",
    imputations: int = 20,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Each subject's maximum-likelihood threshold, from their own answers alone.

    Each gets a slope of their own too, unless `slope` is given. The other arguments are as for
    `fit`. Few answers often have no finite maximum, so the threshold is sought no further than a
    tenth of the levels' range beyond them, and slope × range from 1 to 100.

    Returns
    -------
    DataFrame
        A row per subject: ``threshold``, ``slope``, ``triplets``, and a ``flag`` for all right, all
        wrong, no answers (whose estimates are NaN), or a threshold or slope at its bound.
    """
    check_curve(1.0 if slope is None else slope, guess, lapse)
    checked = read(trials, dont_know, refused)
    if not (span := np.ptp(checked.levels)):
        raise FitError("one level only")
    slopes = np.log([1 / span, 100 / span] if slope is None else [slope, slope])
    bounds = np.array(
        [[checked.levels.min() - span / 10, checked.levels.max() + span / 10], slopes]
    )

    found = []
    for correct in checked.completed(guess, imputations, rng):
        patterns = checked.patterns(correct)
        best = np.concatenate([_search(block, bounds, guess, lapse) for block in patterns.blocks])
        found.append(best[patterns.of_subject])
    point, tally = np.mean(found, axis=0), checked.tally()
    at_bound = np.abs(point[:, :, None] - bounds).min(axis=2) < 1e-3 * np.ptp(bounds, axis=1)
    flag = np.select(
        [tally["flag"] != "", at_bound[:, 0], at_bound[:, 1]],
        [tally["flag"], "threshold at bound", "slope at bound"],
        "",
    )
    point[tally["triplets"] == 0] = np.nan
    columns = {"threshold": point[:, 0], "slope": np.exp(point[:, 1])}
    return pd.DataFrame(columns | tally | {"flag": flag}, checked.subjects)


def _search(block: Block, bounds: Floats, guess: float, lapse: float) -> Floats:
    """Each pattern's best threshold and log-slope.

    Lucky guesses give a likelihood several peaks, so a grid finds the highest before zooming in.
    """
    free = bounds[1, 1] > bounds[1, 0]
    thresholds, gap = np.linspace(bounds[0, 0], bounds[0, 1], 121, retstep=True)
    slopes = np.linspace(bounds[1, 0], bounds[1, 1], 13 if free else 1)
    logliks = np.hstack(
        [block.counts @ np.log(block.chances(thresholds, b, guess, lapse)) for b in np.exp(slopes)]
    )
    at_slope, at_threshold = np.divmod(logliks.argmax(axis=1), len(thresholds))
    best = np.column_stack([thresholds[at_threshold], slopes[at_slope]])

    cells = sparse.coo_array(block.counts)
    level, sign = block.level[cells.col], block.sign[cells.col]
    add_up = sparse.csr_array(
        (cells.data, (cells.row, np.arange(cells.nnz))), (len(best), cells.nnz)
    )
    ways = np.array([(i, j) for i in (0, -1, 1) for j in ((0, -1, 1) if free else (0,))])
    moves = ways * [gap, np.ptp(bounds[1]) / 12]
    for _ in range(30):
        near = (best[:, None] + moves).clip(*bounds.T)
        logit = np.exp(near[..., 1])[cells.row] * (near[cells.row, :, 0] - level)
        logliks = add_up @ np.log(answer_chance(sign, logit, guess, lapse))
        best = near[np.arange(len(best)), logliks.argmax(axis=1)]
        moves *= 0.75
    return best
