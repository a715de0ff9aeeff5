"""A variable's conditional table, from the counts of its family."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from olfbook._logistic import logistic
from olfbook.observer import Floats

# Prior precisions, in log-odds. A trend over one SD of a parent may be large (SD 2), but an ordered
# parent's states stray little from the trend (SD 0.2). Unordered states are free (SD 2).
TREND, _OFF_TREND, _UNORDERED, _INTERCEPT = 0.25, 25.0, 0.25, 0.01


def conditional(counts: NDArray[np.intp], values: list[Floats | None], smoothing: float) -> Floats:
    """P(variable | parents), with the variable on the last axis as in `counts`.

    Each combination of parents gets `smoothing` imaginary rows that follow `main_effects`. With
    none, only a combination that was never seen follows them. `values` holds the numbers that each
    parent's states stand for, or None if they have no order.
    """
    totals = counts.sum(axis=-1, keepdims=True)
    if not smoothing and totals.all():
        return counts / totals
    weight = np.where(totals > 0, smoothing, 1)
    return (counts + weight * main_effects(counts, values)) / (totals + weight)


def main_effects(counts: NDArray[np.intp], values: list[Floats | None]) -> Floats:
    """What the parents say one by one: a logistic model in which their effects add up."""
    totals = counts.sum(axis=-1)
    if not values:
        return (counts + 0.5) / (totals + 0.5 * len(counts))
    seen = totals.nonzero()
    rows = totals[seen].astype(float)
    codings = [_coding(*each, rows) for each in zip(totals.shape, values, seen, strict=True)]
    x = np.hstack(
        [np.ones((len(rows), 1)), *(c[s] for (c, _), s in zip(codings, seen, strict=True))]
    )
    ridge = np.concatenate([[_INTERCEPT], *(precision for _, precision in codings)])
    ends = np.cumsum([1, *(len(precision) for _, precision in codings)])

    # Each state is fitted against all the others; of two states, one is enough.
    two = counts.shape[-1] == 2
    chances = np.empty(counts.shape)
    for state in range(two, counts.shape[-1]):
        fitted = logistic(x, counts[..., state][seen], rows, ridge).coefficients
        effects = [c @ b for (c, _), b in zip(codings, np.split(fitted, ends)[1:-1], strict=True)]
        chances[..., state] = expit(fitted[0] + sum(np.ix_(*effects)))
    if two:
        chances[..., 0] = 1 - chances[..., 1]
    return chances / chances.sum(axis=-1, keepdims=True)


def _coding(
    size: int, values: Floats | None, state: np.ndarray, rows: Floats
) -> tuple[Floats, Floats]:
    """A parent's regression columns as [state, column], and their prior precisions."""
    if values is None or size < 3:
        return np.eye(size), np.full(size, _UNORDERED)
    centred = values - np.average(values[state], weights=rows)
    trend = centred / (np.sqrt(np.average(centred[state] ** 2, weights=rows)) or 1)
    return np.column_stack([trend, np.eye(size)]), np.append(TREND, np.full(size, _OFF_TREND))
