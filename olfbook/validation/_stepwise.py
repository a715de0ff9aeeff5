"""Logistic regression with stepwise selection by AIC."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from olfbook._logistic import Logistic, logistic
from olfbook._tables import binary, columns, frame, measurements, refuse_missing
from olfbook.observer import Floats

MAX_COLUMNS = 200


class _Model(NamedTuple):
    aic: float
    terms: list[Hashable]
    columns: list[int]
    fit: Logistic


class StepwiseLogistic(ClassifierMixin, BaseEstimator):
    """Logistic regression that picks its variables as R's ``stepAIC(direction="both")`` does.

    It begins with every column, less any that the earlier ones determine. It then drops or restores
    one at a time while that lowers the AIC. A column of text enters or leaves as a whole. Missing
    values and ID columns are refused, as are more than 200 columns. The selection happens inside
    `fit`, so cross-validation repeats it.

    Attributes
    ----------
    selected_, aic_
        The chosen columns, and their model's AIC.
    summary_
        A row per coefficient: ``coef``, ``se``, ``odds_ratio`` and ``p_value``. The last three take
        no account of the selection, and so overstate the evidence. ``separates`` marks a column
        with no finite coefficient, such as a group with no cases.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Select and fit, for a DataFrame `X` and an outcome `y` of 0 and 1."""
        table, cases = frame(X), binary(y).astype(float)
        if len(cases) != len(table) or getattr(y, "name", None) in table.columns:
            raise ValueError("X needs one row for each value of y, and must not hold y itself.")
        self.classes_ = np.unique(y)
        self._levels = {
            name: None
            if measurements(column) is not None
            else pd.Categorical(column).remove_unused_categories().categories
            for name, column in table.items()
        }
        raw, labels, owners = self._design(table, list(table.columns))
        if len(labels) > min(MAX_COLUMNS, len(table) - 1):
            raise ValueError(
                f"X makes {len(labels):,} coefficients from {len(table):,} rows; use fewer than "
                f"the rows, and at most {MAX_COLUMNS}."
            )
        # Standardised, so that columns of very different sizes cost no accuracy.
        centre, scale = raw.mean(axis=0), np.where(raw.std(axis=0), raw.std(axis=0), 1)
        centre[0] = 0
        best = _search(np.asfortranarray((raw - centre) / scale), cases, owners)

        back = np.diag(1 / scale[best.columns])
        back[0, 1:] = -(centre / scale)[best.columns[1:]]
        coef = back @ best.fit.coefficients
        covariance = np.linalg.inv(best.fit.information)
        se = np.sqrt(np.diag(back @ covariance @ back.T))
        self.selected_, self.aic_ = best.terms, best.aic
        self.summary_ = pd.DataFrame(
            {
                "coef": coef,
                "se": se,
                "odds_ratio": np.exp(coef.clip(max=700)),
                "p_value": 2 * ndtr(-abs(coef / se)),
            },
            [labels[column] for column in best.columns],
        ).assign(separates=covariance.diagonal() > 1e4)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probabilities of 0 and of 1, a row per row of `X`."""
        check_is_fitted(self)
        x, labels, _ = self._design(frame(X), self.selected_)
        risk = expit(x @ self.summary_.coef.reindex(labels, fill_value=0).to_numpy())
        return np.column_stack([1 - risk, risk])

    def predict(self, X: Any) -> np.ndarray:
        """The more probable class of each row."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def _design(self, table: pd.DataFrame, terms: list[Hashable]) -> tuple[Floats, list, list]:
        """The regression's columns, their labels, and the term to which each belongs."""
        made: list[tuple[Any, Hashable, Hashable]] = [(np.ones(len(table)), "(intercept)", None)]
        for name, column in columns(table, terms).items():
            refuse_missing(name, column.isna().sum())
            if (levels := self._levels[name]) is None:
                made.append((column.to_numpy(float), name, name))
            elif not (known := column.isin(levels)).all():
                raise ValueError(
                    f"Column {name!r} holds {column[~known].iloc[0]!r}, which fit never saw; "
                    "merge rare categories."
                )
            else:
                made += [(column == level, f"{name}={level}", name) for level in levels[1:]]
        values, labels, owners = zip(*made, strict=True)
        return np.column_stack(values).astype(float), list(labels), list(owners)


def _search(x: Floats, cases: Floats, owners: list[Hashable]) -> _Model:
    every = list(dict.fromkeys(owners[1:]))
    gram = x.T @ x / len(x)
    aliased = np.linalg.eigvalsh(gram)[0] < 1e-9

    def fitted(terms: list[Hashable], start: Floats) -> _Model:
        columns = [0, *(i for i, owner in enumerate(owners) if i and owner in terms)]
        if aliased and np.linalg.eigvalsh(gram[np.ix_(columns, columns)])[0] < 1e-9:
            columns = _independent(gram, columns)
            terms = list(dict.fromkeys(owners[i] for i in columns[1:]))
        fit = logistic(x[:, columns], cases, start=start[columns])
        return _Model(2 * (len(columns) - fit.objective), terms, columns, fit)

    best = fitted(every, np.zeros(len(owners)))
    while True:
        start = np.zeros(len(owners))
        start[best.columns] = best.fit.coefficients
        rivals = [
            fitted([t for t in every if (t in best.terms) != (t == changed)], start)
            for changed in sorted(every, key=lambda term: term not in best.terms)
        ]
        rival = min(rivals, key=lambda model: round(model.aic, 7), default=best)
        if rival.aic >= best.aic - 1e-7:
            return best
        best = rival


def _independent(gram: Floats, columns: list[int]) -> list[int]:
    """`columns` without those that the earlier ones determine."""
    kept: list[int] = []
    for column in columns:
        if np.linalg.eigvalsh(gram[np.ix_([*kept, column], [*kept, column])])[0] >= 1e-9:
            kept.append(column)
    return kept
