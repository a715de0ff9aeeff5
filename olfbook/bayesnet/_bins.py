"""Quantile bins, learned from training rows."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from olfbook._arguments import whole
from olfbook._tables import MAX_STATES, columns, frame, measurements
from olfbook.observer import Floats


class Bins:
    """Cut each numeric column of `table` into up to `bins` groups of about equal size.

    Equal values always share a bin, so a column with many ties gets fewer bins; `summary` shows
    those really made. Bins are numbered from 1. Columns of text or with only two values are left
    alone. Missing values and ID columns are refused.

    Attributes
    ----------
    cuts
        For each binned column, the highest value of every bin but the last.
    means
        For each binned column, the mean of each bin.
    """

    def __init__(self, table: pd.DataFrame, bins: int = 10) -> None:
        shares = np.linspace(0, 1, whole("bins", bins, 2, MAX_STATES) + 1)[1:-1]
        self.cuts: dict[Hashable, Floats] = {}
        self.means: dict[Hashable, Floats] = {}
        self._groups: dict[Hashable, list[Floats]] = {}
        for name, column in frame(table).items():
            values = measurements(column)
            if values is None or np.count_nonzero(np.diff(values := np.sort(values))) < 2:
                continue
            cuts = np.quantile(values, shares)
            # If ties at the top swallow a quantile, they still get a bin to themselves.
            cuts = (
                np.minimum(cuts, values[values < values[-1]][-1]) if cuts[0] == values[-1] else cuts
            )
            ends, first = np.unique(np.searchsorted(values, cuts, "right"), return_index=True)
            inside = ends < len(values)
            self.cuts[name] = cuts[first[inside]]
            self._groups[name] = np.split(values, ends[inside])
            self.means[name] = np.array([group.mean() for group in self._groups[name]])

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table` with bin numbers in place of values.

        A value beyond the training range goes to the nearest bin, and a missing one stays missing.
        """
        table = frame(table)
        binned = {name: self.number(column) for name, column in columns(table, self.cuts).items()}
        return pd.DataFrame(
            {name: binned[name] if name in binned else table[name] for name in table}, table.index
        )

    def number(self, column: pd.Series) -> Any:
        """One column's bin numbers, or its own values if it is not binned."""
        if column.name not in self.cuts:
            return column.to_numpy()
        values = np.asarray(column, float)
        number, absent = np.searchsorted(self.cuts[column.name], values) + 1, np.isnan(values)
        return np.where(absent, np.nan, number) if absent.any() else number

    @property
    def summary(self) -> pd.DataFrame:
        """A row per bin, with its training ``rows``, ``lowest``, ``mean`` and ``highest``."""
        rows = [
            (name, number, len(group), group[0], group.mean(), group[-1])
            for name, groups in self._groups.items()
            for number, group in enumerate(groups, 1)
        ]
        names = ["column", "bin", "rows", "lowest", "mean", "highest"]
        return pd.DataFrame(rows, columns=names).set_index(names[:2])

    def __repr__(self) -> str:
        made = ", ".join(f"{name} {len(means)}" for name, means in self.means.items())
        return f"<Bins: {made}>"
