"""Sheets of T, D and I scores: checking them, and adding the TDI and what it means."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from olfbook import battery
from olfbook.sheets import _headers
from olfbook.sheets._cells import Fault, SheetError, each, number, summary_rows, text, word
from olfbook.sheets._headers import SCORES, Named
from olfbook.sheets._read import Source, read
from olfbook.sheets._write import check_output, write
from olfbook.staircase import Staircase

#: A ``problem`` that begins with this is only a remark, and its row is scored.
NOTE = "Note: "
P_CHANCE = (
    "p_chance is the chance that a pure guesser scores at least this much on the subtests taken. "
    "It is not the probability of anosmia."
)

_STANDARD = Staircase()
_DATE = re.compile(
    r"\d{1,2}[-./ ]+[^\W\d]{3,}.*|[^\W\d]{3,}[-./ ]+\d{2,4}"  # 04.Mai, Apr-25
    r"|\d{1,4}[-./]\d{1,2}[-./].*|\d+/(?!16$)\d+|[34]\d{4}"  # 04.05.2027, 4/5, a serial day
)
_ROUNDING = 0.0051  # a mean of three reversals may be written to two decimals


class _Checked(NamedTuple):
    cells: pd.DataFrame
    column: dict[str, Hashable]  # by role
    values: pd.DataFrame  # T, D and I, with NaN where blank or impossible
    faults: list[Fault]


def read_scores(
    source: Source,
    columns: Named | None = None,
    staircase: Staircase = _STANDARD,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a sheet with a row per patient, and check it.

    Parameters
    ----------
    source
        A CSV, tab-separated or .xlsx file, or a DataFrame. At most a million rows and 100 MB.
    columns
        Headers that are not recognised, by role, such as ``{"T": "Butanol"}``. The roles are id,
        visit, T, D, I and TDI. None means that the sheet has no such column.
    staircase
        How T was measured, which decides the values that it can take.
    sheet
        The sheet of a workbook, if several hold scores.
    encoding
        For text that is not UTF-8, UTF-16 or Western Windows, such as ``"cp1250"``.

    Returns
    -------
    DataFrame
        Every column, with the recognised ones renamed for their roles, indexed by row number. T, D
        and I are numbers, or NaN where blank. IDs are text.

    Raises
    ------
    SheetError
        Listing every faulty cell. `score` marks them instead, and scores the other rows.
    """
    cells, column, values, faults = _check(source, columns or {}, staircase, sheet, encoding)
    if faults:
        raise SheetError(faults)
    if "TDI" in column:
        values["TDI"] = each(cells[column["TDI"]], number).astype(float)
    table = _make_room(cells, column, keep=column.values())
    return table.rename(columns={name: role for role, name in column.items()}).assign(**values)


def score(
    source: Source,
    output: str | Path | None = None,
    columns: Named | None = None,
    staircase: Staircase = _STANDARD,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Check and score a sheet, as ``olfbook score`` does. The arguments are as for `read_scores`.

    Every row and column is kept, and four columns are added. One of the sheet's own with the same
    name gets ``_recorded`` added to it.

    ``TDI``, ``diagnosis``
        Blank if a subtest is missing, or the row has a fault.
    ``p_chance``
        The exact chance that a guesser scores at least this much on the subtests taken. It is not
        the probability of anosmia.
    ``problem``
        The row's faults. A repeated ID is only a note, and not even that if the visits differ.

    The table is also written to `output`, a .csv or .xlsx file, if that is given.
    """
    path = None if output is None else check_output(output, source)
    cells, column, values, faults = _check(source, columns or {}, staircase, sheet, encoding)
    problems = defaultdict(list)
    for fault in faults:
        problems[fault.row].append(fault.problem)
    sound, taken = ~cells.index.isin(list(problems)), values.notna().to_numpy()
    total = values.sum(axis=1).to_numpy()

    p_chance, kinds = np.full(len(cells), np.nan), (taken @ [4, 2, 1]) * sound
    for kind in set(kinds.tolist()) - {0}:
        letters = "".join(
            letter for letter, bit in zip("TDI", (4, 2, 1), strict=True) if kind & bit
        )
        p_chance[kinds == kind] = battery.chance(letters, staircase).at_least(total[kinds == kind])
    diagnosis = np.full(len(cells), None)
    diagnosis[kinds == 7] = battery.diagnosis(total[kinds == 7].clip(1, 48))

    if "id" in column:
        names = [column[role] for role in ("id", "visit") if role in column]
        keys = pd.DataFrame({name: each(cells[name], text) for name in names}, cells.index)
        for row in keys.index[keys.duplicated(keep=False) & (keys.iloc[:, 0] != "")]:
            problems[row].append(
                f"{NOTE}the same {' and '.join(map(str, names))} is on another row"
            )

    # A score that could be read is written as a number, and any other cell as it was found.
    for role in values.columns.intersection(list(column)):
        found = cells[column[role]]
        kept = found.where(each(found, word) != "")
        cells[column[role]] = (
            values[role]
            if kept.count() == values[role].count()
            else kept.mask(values[role].notna(), values[role])
        )
    if "TDI" in column:
        cells[column["TDI"]] = each(
            cells[column["TDI"]], lambda c: c if np.isnan(number(c)) else number(c)
        )
    added = {
        "TDI": np.where(kinds == 7, total, np.nan),
        "diagnosis": diagnosis,
        "p_chance": p_chance,
        "problem": [
            "; ".join(problems[row]) if row in problems else "" for row in cells.index.tolist()
        ],
    }
    table = _make_room(cells, added, keep=()).assign(**added)
    if path is not None:
        cut_offs = f"Anosmia: TDI ≤ {battery.ANOSMIA:g}. Normosmia: TDI > {battery.HYPOSMIA:g}."
        notes = [
            P_CHANCE,
            cut_offs,
            f"T was taken to come from {staircase!r}.",
            "For research: this is not a medical device.",
        ]
        write(table, path, [column.get("id")], notes)
    return table


def _make_room(cells: pd.DataFrame, wanted: Any, keep: Any) -> pd.DataFrame:
    """Rename the columns, other than those to `keep`, that have one of the `wanted` names."""
    names, lower = list(cells.columns), {name.casefold() for name in wanted}
    for position, name in enumerate(cells.columns):
        if name.casefold() in lower and name not in keep:
            names[position] = _headers.unique(f"{name}_recorded", names)
    return cells.set_axis(names, axis=1)


def _check(
    source: Source, named: Named, staircase: Staircase, sheet: str | None, encoding: str | None
) -> _Checked:
    if not isinstance(staircase, Staircase):
        raise ValueError(
            f"staircase={staircase!r} must be a Staircase, such as Staircase(start=8)."
        )
    cells, headers, faults = read(
        source, lambda row: len(_headers.matches(row, SCORES, named)), sheet, encoding
    )
    column = _headers.assign(list(cells.columns), headers, SCORES, named)
    for role in "TDI":
        if role not in column and role not in named:
            raise ValueError(
                f"No column for {role} is among the headers {list(cells.columns)}. Name it with "
                f"{_headers.how(role)}. If the subtest was not given, use --column {role}= or None."
            )
    cells, values = cells.copy(), pd.DataFrame(np.nan, cells.index, list("TDI"))
    if "id" in column:
        cells[column["id"]] = each(cells[column["id"]], text)
        faults += summary_rows(cells[column["id"]])

    per_pen = len(staircase.averaged_reversals)
    scales = {"T": (staircase.pens[0], staircase.pens[-1], per_pen)} | dict.fromkeys(
        "DI", (0, battery.ITEMS, 1)
    )
    for role in values.columns.intersection(list(column)):
        name = column[role]
        verdicts = each(cells[name], partial(_judge, *scales[role]))
        bad = np.fromiter((isinstance(verdict, str) for verdict in verdicts), bool, len(cells))
        values[role] = np.where(bad, np.nan, verdicts).astype(float)
        faults += [
            Fault(row, name, f"{name} is {why}")
            for row, why in zip(cells.index[bad], verdicts[bad], strict=True)
        ]

    if "TDI" in column:
        faults += _wrong_totals(cells[column["TDI"]], values)
    order = cells.index.get_indexer([fault.row for fault in faults])
    return _Checked(cells, column, values, [faults[i] for i in order.argsort(kind="stable")])


def _wrong_totals(cells: pd.Series, values: pd.DataFrame) -> list[Fault]:
    total, complete = values.sum(axis=1), values.notna().all(axis=1)
    excess = each(cells, number).astype(float) - total
    wrong = (excess < -2 * _ROUNDING) | (complete & ~(excess <= 2 * _ROUNDING))
    faults = []
    for row, cell in cells[wrong & (each(cells, word) != "")].items():
        parts = " + ".join(values.columns[values.loc[row].notna()])
        why = (
            _unreadable(cell)
            if np.isnan(excess[row])
            else f"{text(cell)}, but {parts} is {total[row]:g}"
        )
        faults.append(Fault(row, cells.name, f"{cells.name} is {why}"))
    return faults


def _unreadable(cell: Any) -> str:
    shown = text(cell)[:40]
    if isinstance(cell, date) or _DATE.fullmatch(shown):
        return f"'{shown}', which looks like a score that Excel turned into a date"
    if shown.startswith("="):
        return f"'{shown}', a formula with no saved result; open the file in Excel and save it"
    return f"'{shown}', which is not a number"


def _judge(low: int, high: int, per_unit: int, cell: Any) -> float | str:
    """A cell's score, NaN if it is blank, or what is wrong with it."""
    if not word(cell):
        return math.nan
    value, shown = number(cell), text(cell)[:40]
    if not low <= value <= high:
        if math.isnan(value) or _DATE.fullmatch(shown):
            return _unreadable(cell)
        floor = f" (failing the strongest pen scores {low})" if value == 0 else ""
        return f"{shown}, but must be from {low} to {high}{floor}"
    nearest = round(value * per_unit) / per_unit
    if abs(value - nearest) > (_ROUNDING if per_unit > 1 else 1e-9):
        kind = (
            "a whole number"
            if per_unit == 1
            else f"a multiple of {1 / per_unit:.3g}, as a mean of {per_unit} reversals"
        )
        return f"{shown}, but must be {kind}"
    return nearest
