"""A network as a scikit-learn classifier."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from olfbook._arguments import choice
from olfbook._tables import columns, frame
from olfbook.bayesnet._bins import Bins
from olfbook.bayesnet._coded import MAX_CELLS, Arc, encode
from olfbook.bayesnet._conditional import TREND
from olfbook.bayesnet._learn import learn
from olfbook.bayesnet._network import SMOOTHING, Network
from olfbook.bayesnet._parents import choose_parents
from olfbook.observer import Floats


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """Predict an outcome from raw columns with a Bayesian network.

    The bins and the arcs are learned inside `fit`, so cross-validation cannot leak. The outcome
    comes last in time, and so has no children.

    Missing values are refused in `fit`. In `predict_proba`, a missing value or a category that
    `fit` never saw is unknown, and the network averages over it. Such a row is always answered
    from bins, even with a logistic table.

    Parameters
    ----------
    parents
        The columns on which the outcome depends; the others are then ignored. None learns them by
        the BIC: that of the full table for ``"mle"``, as in `learn`, and otherwise that of a
        logistic model, since a smoothed table spends only about one parameter on each parent.
    bins
        The most quantile bins for a numeric column.
    table
        The outcome's table: ``"smoothed"`` as in `Network`; ``"mle"``, by maximum likelihood; or
        ``"logistic"``, a lightly penalised logistic function of the parents' unbinned values.
    smoothing
        As for `Network`.
    forbidden
        Arcs that the search may not use. The outcome is called by the name of `y`, or "outcome".

    Attributes
    ----------
    parents_, bins_, network_, classes_
        What `fit` found.
    """

    def __init__(
        self,
        parents: Sequence[Hashable] | None = None,
        bins: int = 10,
        table: str = "smoothed",
        smoothing: float = SMOOTHING,
        forbidden: Sequence[Arc] = (),
    ) -> None:
        self.parents = parents
        self.bins = bins
        self.table = table
        self.smoothing = smoothing
        self.forbidden = forbidden

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from a DataFrame `X` and the outcome `y` of each row."""
        choice("table", self.table, "smoothed", "mle", "logistic")
        if isinstance(self.parents, str) or (self.parents is not None and not len(self.parents)):
            raise ValueError(f"parents={self.parents!r} must be a list of columns, or None.")
        raw = frame(X if self.parents is None else columns(frame(X), self.parents))
        outcome = getattr(y, "name", None) or "outcome"
        if outcome in raw.columns:
            raise ValueError(f"X holds the outcome {outcome!r} itself; drop that column.")
        if np.shape(y) != (len(raw),):
            raise ValueError(
                f"y has shape {np.shape(y)}; give one value for each of {len(raw)} rows."
            )

        self.bins_ = Bins(raw, self.bins)
        binned = self.bins_.apply(raw)
        binned[outcome] = np.asarray(y)
        data = encode(binned)
        self.classes_ = data.states[-1]
        if len(self.classes_) < 2:
            raise ValueError("y has only one class; it needs both cases and controls.")

        names, forbidden = (
            list(raw.columns),
            {tuple(arc) for arc in np.asarray(self.forbidden, object)},
        )
        parents = None
        if self.parents is not None:
            parents, forbidden = names, {arc for arc in forbidden if set(arc) <= set(data.names)}
        elif self.table != "mle":
            candidates = [name for name in names if (name, outcome) not in forbidden]
            parents = choose_parents(data, candidates, self.bins_.means)
        forbidden |= {(outcome, name) for name in names}
        required = [(name, outcome) for name in parents or ()]
        if parents is not None:
            forbidden |= {(name, outcome) for name in names if name not in parents}
        cells = math.prod(data.sizes[data.position(name)] for name in [*(parents or ()), outcome])
        if self.table == "logistic" and cells > MAX_CELLS:
            required = []  # the table is then needed only for rows with missing values
        arcs = learn(data, forbidden, required).arcs
        self.network_ = Network(
            data, arcs, 0 if self.table == "mle" else self.smoothing, self.bins_.means
        )
        self.parents_ = (
            self.network_.parents(outcome)
            if parents is None
            else [n for n in names if n in parents]
        )
        self._regression = None
        if self.table == "logistic" and self.parents_:
            regression = LogisticRegression(C=1 / TREND, solver="newton-cholesky")
            self._regression = make_pipeline(StandardScaler(), regression)
            self._regression.fit(self._regressors(raw, data.codes), data.codes[-1])
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, a row per row of `X`."""
        raw, codes, parents, complete = self._coded(X)
        network, outcome = self.network_, len(codes)
        chances = np.empty((len(complete), len(self.classes_)))
        if self._regression is None:
            chances[complete] = network._table(outcome)[tuple(codes[parents][:, complete])]
        elif complete.any():
            chances[complete] = self._regression.predict_proba(
                self._regressors(raw, codes)[complete]
            )
        if not complete.all():
            distinct, which = np.unique(codes[:, ~complete].T, axis=0, return_inverse=True)
            known = [{v: state for v, state in enumerate(row) if state >= 0} for row in distinct]
            chances[~complete] = np.array([network._posterior(outcome, k) for k in known])[which]
        return chances

    def support(self, X: Any) -> np.ndarray:
        """How many training rows share each row's combination of parents; 0 if one is unknown."""
        _, codes, parents, complete = self._coded(X)
        rows = self.network_._data.counts([*parents, len(codes)]).sum(axis=-1)
        return rows[tuple(codes[parents])] * complete

    def _coded(self, X: Any) -> tuple[Any, np.ndarray, list[int], np.ndarray]:
        """The columns used, their codes, the parents' positions, and the rows with them all."""
        check_is_fitted(self)
        data = self.network_._data
        raw = columns(frame(X), data.names[:-1])
        codes = np.array([data.lookup(name, self.bins_.number(raw[name])) for name in raw])
        parents = [data.position(name) for name in self.parents_]
        return raw, codes, parents, np.all(codes[parents] >= 0, axis=0)

    def _regressors(self, raw: Any, codes: np.ndarray) -> Floats:
        """Each binned parent's own values, and an indicator for each state of the others."""
        data, x = self.network_._data, []
        for name in self.parents_:
            variable = data.position(name)
            if name in self.bins_.cuts:
                x.append(raw[name].to_numpy(float, na_value=np.nan))
            else:
                x += [codes[variable] == state for state in range(data.sizes[variable])]
        return np.column_stack(x).astype(float)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
