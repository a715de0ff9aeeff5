"""Checks of a table of variables, shared by the networks and the regressions."""

import re
from typing import Any

import numpy as np
import pandas as pd

MAX_STATES = 100

_ID = re.compile(r"(.*[_ ])?(id|seqn|subject|participant|patient)", re.IGNORECASE)


def frame(table: Any) -> pd.DataFrame:
    """`table` as a DataFrame that has rows, and columns with different names."""
    table = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    if table.empty:
        raise ValueError(f"The table has shape {table.shape}; give it rows and columns.")
    if not table.columns.is_unique:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"Two columns are called {twice!r}; rename one.")
    return table


def columns(table: pd.DataFrame, names: Any) -> dict[Any, pd.Series]:
    """The named columns."""
    if absent := [name for name in names if name not in table.columns]:
        raise ValueError(f"The table has no column {absent[0]!r}; it has {list(table.columns)}.")
    return {name: table[name] for name in names}


def refuse_missing(name: object, count: int) -> None:
    """Name a column's missing values, if it has any."""
    if count:
        raise ValueError(
            f"Column {name!r} has {count:,} missing or infinite values; fill them in, give them a "
            "state of their own, or drop those rows yourself."
        )


def refuse_labels(name: object, states: int, rows: int) -> None:
    """Refuse a categorical column with too many states to learn anything about them."""
    if states > min(MAX_STATES, max(12, rows // 2)):
        raise ValueError(
            f"Column {name!r} has {states:,} different values in {rows:,} rows. If it is an ID, "
            "drop it. If it is a measurement, make it numeric and bin it with bayesnet.Bins."
        )


def measurements(column: pd.Series) -> np.ndarray | None:
    """A complete column as floats, or None if it holds categories. An ID is refused."""
    if not pd.api.types.is_numeric_dtype(column):
        refuse_missing(column.name, column.isna().sum())
        refuse_labels(column.name, column.nunique(), len(column))
        return None
    values = column.to_numpy(float, na_value=np.nan)
    refuse_missing(column.name, int((~np.isfinite(values)).sum()))
    counts_rows = np.ptp(values) + 1 == len(values)
    if (counts_rows or _ID.fullmatch(str(column.name))) and len(values) > 30 and column.is_unique:
        raise ValueError(f"Column {column.name!r} looks like an ID, not a variable; drop it.")
    return values


def binary(outcome: Any) -> np.ndarray:
    """An outcome of 0 and 1, or False and True, with both present, as booleans."""
    given = np.asarray(outcome)
    refuse_missing("outcome", int(pd.isna(given).sum()))
    cases = given == 1
    if given.ndim != 1 or not (cases | (given == 0)).all():
        raise ValueError("outcome must be one column of 0 and 1, such as outcome == 'Poor'.")
    if cases.all() or not cases.any():
        raise ValueError("outcome has only one class; it needs both cases and controls.")
    return cases
