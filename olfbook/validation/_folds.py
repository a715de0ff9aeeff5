"""Predictions for people whom a model has not seen."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from olfbook._arguments import Seed, whole
from olfbook._display import Tabular
from olfbook._tables import binary, frame
from olfbook.validation._roc import AUC, auc


@dataclass(frozen=True, eq=False)
class NestedResult(Tabular):
    """From `nested_cross_validate`: each row's `risk`, the `auc`, each fold's `chosen` model."""

    risk: pd.Series = field(repr=False)
    auc: AUC
    chosen: tuple[Hashable, ...]

    def _rows(self) -> dict[str, object]:
        area = f"{self.auc.value:.3f} ({self.auc.low:.3f} to {self.auc.high:.3f})"
        return {"AUC (95 % interval)": area, "chosen in each fold": self.chosen}


def cross_validate(model: Any, X: Any, y: Any, folds: int = 5, rng: Seed = 0) -> pd.Series:
    """Each row's predicted risk, from a copy of `model` that was fitted on the other folds.

    `model` is any scikit-learn classifier. Every fold gets the same share of cases. The same `rng`
    gives the same folds, as a paired comparison of two models needs.
    """
    table, outcome, splits = _split(X, y, folds, rng)
    risk = cross_val_predict(model, table, outcome, cv=splits, method="predict_proba")
    return pd.Series(risk[:, 1], table.index, name="risk")


def nested_cross_validate(
    models: Mapping[Hashable, Any], X: Any, y: Any, folds: int = 5, rng: Seed = 0
) -> NestedResult:
    """Cross-validate the whole procedure of picking the best of several named `models`.

    Within each training set, a cross-validation of its own picks the model with the highest AUC.
    The held-out fold therefore has no say in the choice. The folds run through joblib.
    """
    if not isinstance(models, Mapping) or not models:
        raise ValueError("models must be a dict from names to classifiers, with at least one.")
    generator = np.random.default_rng(rng)
    table, outcome, splits = _split(X, y, folds, generator)
    seed = int(generator.integers(2**32))
    winners = joblib.Parallel()(
        joblib.delayed(_pick)(models, table.iloc[train], outcome.iloc[train], folds, seed)
        for train, _ in splits
    )
    risk = pd.Series(np.nan, table.index, name="risk")
    for (_, test), (_, fitted) in zip(splits, winners, strict=True):
        risk.iloc[test] = fitted.predict_proba(table.iloc[test])[:, 1]
    return NestedResult(risk, auc(outcome, risk), tuple(name for name, _ in winners))


def _pick(
    models: Mapping[Hashable, Any], X: pd.DataFrame, y: pd.Series, folds: int, seed: int
) -> tuple[Hashable, Any]:
    best = max(
        models, key=lambda name: auc(y, cross_validate(models[name], X, y, folds, seed)).value
    )
    return best, clone(models[best]).fit(X, y)


def _split(X: Any, y: Any, folds: int, rng: Seed) -> tuple[pd.DataFrame, pd.Series, list]:
    table, cases = frame(X), binary(y)
    if len(cases) != len(table):
        raise ValueError(f"y has {len(cases):,} values and X has {len(table):,} rows; match them.")
    if (rarer := min(cases.sum(), (~cases).sum())) < whole("folds", folds, 2):
        raise ValueError(f"folds={folds} is more than the {rarer} people in the rarer class.")
    seed = int(np.random.default_rng(rng).integers(2**32))
    splits = StratifiedKFold(int(folds), shuffle=True, random_state=seed).split(table, cases)
    return (
        table,
        pd.Series(cases.astype(int), table.index, name=getattr(y, "name", None)),
        list(splits),
    )
