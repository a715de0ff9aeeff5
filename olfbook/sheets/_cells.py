"""What a cell means, and how a fault in one is reported."""

import math
import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_MISSING = {
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "#nv",
    "nan",
    "null",
    "-",
    "–",
    "—",
    ".",
    "k.a.",
    "missing",
}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_SUMMARIES = {"mean", "average", "median", "total", "sum", "mittelwert", "summe", "gesamt"}
_SHOWN = 50


class Fault(NamedTuple):
    """Something wrong with a cell. Rows of a file are numbered as a spreadsheet shows them."""

    row: Hashable
    column: Hashable
    problem: str


class SheetError(ValueError):
    """A sheet has faulty cells. ``faults`` has their ``row``, ``column`` and ``problem``."""

    def __init__(self, faults: list[Fault]) -> None:
        super().__init__(faults)
        self.faults = pd.DataFrame(faults, columns=Fault._fields)

    def __str__(self) -> str:
        lines = [f"row {row}: {problem}" for row, _, problem in self.args[0][:_SHOWN]]
        if len(self.faults) > _SHOWN:
            lines.append(f"and {len(self.faults) - _SHOWN:,} more, in this error's .faults")
        return "\n".join(["The sheet has faults.", *lines])


def text(cell: Any) -> str:
    """A cell as trimmed text. A whole number has no decimals, and a missing value is empty."""
    if isinstance(cell, str):
        return cell.strip()
    if pd.isna(cell):
        return ""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell)


def word(cell: Any) -> str:
    """A cell in a form in which spellings can be compared. Any way of saying "missing" is empty."""
    plain = text(cell).casefold().replace("’", "'").replace("−", "-")
    if _NUMBER.fullmatch(plain):
        return text(float(plain.replace(",", ".")))
    return "" if plain in _MISSING else plain


def number(cell: Any) -> float:
    """A cell's value, with a decimal point or comma. NaN if it is blank or not a number."""
    return float(plain) if _NUMBER.fullmatch(plain := word(cell)) else math.nan


def summary_rows(names: pd.Series) -> list[Fault]:
    """Faults for rows of averages or sums, which could pass for people."""
    found = names[each(names, lambda name: text(name).casefold() in _SUMMARIES).astype(bool)]
    return [
        Fault(
            row, names.name, f"{names.name} is '{name}', which looks like a summary; remove the row"
        )
        for row, name in found.items()
    ]


def each(column: pd.Series, meaning: Callable[[Any], Any]) -> np.ndarray:
    """`meaning` of every cell, worked out once for each different one."""
    # In a mixed column equal cells may differ in meaning: True == 1, and yet is not a score.
    if pd.api.types.infer_dtype(column).startswith("mixed"):
        return np.fromiter(map(meaning, column.tolist()), object, len(column))
    codes, cells = pd.factorize(column.to_numpy(), use_na_sentinel=False)
    return np.fromiter(map(meaning, cells.tolist()), object, len(cells))[codes]
