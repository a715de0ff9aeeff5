"""Sheets of single answers, long or wide."""

import re
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from olfbook._arguments import number as checked_number
from olfbook._arguments import tidy
from olfbook.irt import DONT_KNOW, REFUSED
from olfbook.sheets import _headers
from olfbook.sheets._cells import Fault, SheetError, each, number, summary_rows, text, word
from olfbook.sheets._headers import TRIALS, Named
from olfbook.sheets._read import Sheet, Source, read

_RIGHT = "1", "true", "yes", "y", "right", "correct", "wahr", "ja", "j", "richtig"
_WRONG = "0", "false", "no", "n", "wrong", "incorrect", "falsch", "nein"
_UNSURE = DONT_KNOW, "dont know", "do not know", "dk", "weiss nicht"
_REFUSALS = REFUSED, "refusal", "ref", "verweigert"
_TRIPLETS = (
    {"1", "2", "3"},
    {"a", "b", "c"},
    {"left", "middle", "right"},
    {"first", "second", "third"},
)
# Pen 6, pen_6, p6 or 6, with b, _2 or (2) after it for a repeat.
_PEN = re.compile(
    r"(?:(?:pen|p|stift|dilution|level)[ _.]*)?(-?\d+(?:[.,]\d+)?)(?:[ _]?[a-z]|_\d+| ?\(\d+\))?",
    re.IGNORECASE,
)
_PEN_LIKE = re.compile(r"(pen|stift|dilution)[ _.]*-?\d", re.IGNORECASE)


def read_trials(
    source: Source,
    columns: Named | None = None,
    *,
    pens: Mapping[Hashable, float] | None = None,
    key: Mapping[Hashable, Any] | None = None,
    options: Iterable[Any] | None = None,
    dont_know: Any = (),
    refused: Any = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read answers to single triplets, ready for `irt.fit`.

    A *long* sheet has a row per triplet, with a subject, a pen and an answer. A *wide* one has a
    row per subject, and a column per triplet with a header such as ``pen 6``; there a blank is a
    triplet that was not given. Pens are taken as written, so convert dilution factors or
    concentrations to steps first. Answers are 1/0, yes/no, true/false or right/wrong, or else the
    option chosen, with `key` or with a column of targets. If `key` is given,
    the choices are marked afresh, whatever a column of marks says.

    Parameters
    ----------
    source, sheet, encoding
        As for `read_scores`.
    columns
        Headers that are not recognised, by role: subject, visit, pen, correct, choice, key, and
        trial, by which each subject's rows are put in order.
    pens
        For a wide sheet with other headers, each column's pen, such as ``{"Q1": 6, "Q2": 5}``.
    key
        The right option for each pen, or for each column of a wide sheet.
    options
        What can be chosen, unless that is 1, 2, 3 or A, B, C or the like, or just those in the key.
    dont_know, refused
        Your own codes for these replies, such as ``-2`` or ``[8, "?"]``. The words are known.

    Returns
    -------
    DataFrame
        A row per triplet: ``subject`` (text), any ``visit``, ``pen``, and ``correct`` (1, 0,
        ``"don't know"`` or ``"refused"``), and then the sheet's other columns. `irt.fit` takes all
        of a subject's visits as one nose.

    Raises
    ------
    SheetError
        Listing every faulty cell. A code that is not known is never taken for a wrong answer.
    """
    named, listed = (
        columns or {},
        {text(name).casefold(): checked_number("pens", pen) for name, pen in (pens or {}).items()},
    )

    def pen_of(header: Any) -> float | None:
        if listed:
            return listed.get(text(header).casefold())
        return number(found[1]) if (found := _PEN.fullmatch(text(header))) else None

    def recognise(row: Sequence[Any]) -> int:
        roles = _headers.matches(row, TRIALS, named)
        return len(roles) + ("subject" in roles) * sum(pen_of(cell) is not None for cell in row)

    found = read(source, recognise, sheet, encoding)
    column = _headers.assign(list(found.cells.columns), found.headers, TRIALS, named)
    if absent := listed.keys() - {text(header).casefold() for header in found.headers}:
        raise ValueError(
            f"pens names {sorted(absent)}, but the headers are {list(found.cells.columns)}."
        )
    triplets = {
        name: pen
        for name, header in zip(found.cells, found.headers, strict=True)
        if (pen := pen_of(header)) is not None
    }
    is_long = "pen" in column and not listed and bool({"correct", "choice"} & column.keys())
    if "subject" not in column or not (is_long or triplets):
        lacking = next(role for role in ("subject", "pen", "correct") if role not in column)
        raise ValueError(
            f"No column for {lacking} is among the headers {list(found.cells.columns)}. "
            f"Name it with {_headers.how(lacking)}, or name a wide sheet's columns "
            f"with pens={{'HEADER': 6, ...}}."
        )
    if not (is_long or listed) and (
        odd := [name for name in found.cells if name not in triplets and _PEN_LIKE.match(name)]
    ):
        raise ValueError(
            f"The headers {odd} may be triplets too. Name every triplet's column with "
            "pens={'HEADER': 6, ...}, leaving out those that are not."
        )
    rows = _long(found, column, key is not None) if is_long else _wide(found, column, triplets)
    if key is not None:
        rows["key"] = _keyed(rows, key)
    correct = _answers(rows, options, dont_know, refused, found.faults)
    people = {
        role: each(found.cells[column[role]], text)
        for role in ("subject", "visit")
        if role in column
    }
    found.faults.extend(_blank(found.cells.index[people["subject"] == ""], column["subject"]))
    found.faults.extend(summary_rows(found.cells[column["subject"]]))
    if found.faults:
        raise SheetError(
            sorted(found.faults, key=lambda fault: found.cells.index.get_loc(fault.row))
        )

    position = found.cells.index.get_indexer(rows.row)
    table = pd.DataFrame({role: values[position] for role, values in people.items()})
    table["pen"], table["correct"] = tidy(rows.pen.to_numpy(float)), correct
    used = (
        {column[role] for role in people} | set(rows.column) | {column["pen"]}
        if is_long
        else {column[role] for role in people} | set(triplets)
    )
    for name in found.cells.columns.difference(list(used), sort=False):
        table[_headers.unique(name, table.columns)] = found.cells[name].to_numpy()[position]
    if "trial" in rows:
        groups = table.groupby(list(people), sort=False).ngroup()
        table = table.iloc[np.lexsort([rows.trial.to_numpy(float), groups])].reset_index(drop=True)
    return table


def _blank(rows: Iterable[Hashable], name: Hashable) -> list[Fault]:
    return [
        Fault(row, name, f"{name} is blank; fill it in, and unmerge any merged cells")
        for row in rows
    ]


def _long(found: Sheet, column: dict[str, Hashable], keyed: bool) -> pd.DataFrame:
    """A row per triplet: its ``row`` and ``column`` in the sheet, ``pen``, ``answer`` and so on."""
    cells = found.cells
    marked = "correct" in column and not (keyed and "choice" in column)
    name = column["correct" if marked else "choice"]
    rows = pd.DataFrame({"row": cells.index, "column": name, "answer": each(cells[name], word)})
    for role in {"pen", "trial"} & column.keys():
        rows[role] = each(cells[column[role]], number).astype(float)
        for row, cell in cells[column[role]][~np.isfinite(rows[role].to_numpy())].items():
            found.faults.append(
                Fault(row, column[role], f"{column[role]} is '{text(cell)}', which is not a number")
            )
    if not marked and not keyed and "key" in column:
        rows["key"] = each(cells[column["key"]], word)
        found.faults.extend(_blank(rows.row[rows.key == ""], column["key"]))
    return rows


def _wide(found: Sheet, column: dict[str, Hashable], triplets: dict[str, float]) -> pd.DataFrame:
    """The same as `_long` gives."""
    cells = found.cells
    names = [column[role] for role in ("subject", "visit") if role in column]
    again = pd.DataFrame({name: each(cells[name], text) for name in names}).duplicated().to_numpy()
    for row in cells.index[again]:
        found.faults.append(
            Fault(
                row,
                names[0],
                f"{names[0]} is on an earlier row too; add a column 'visit' if that is meant",
            )
        )
    answers = np.column_stack([each(cells[name], word) for name in triplets])
    if len(silent := cells[names[0]][(answers == "").all(axis=1)]):
        warnings.warn(
            f"{len(silent):,} rows have no answers, and give no trials: {silent.tolist()[:10]}",
            stacklevel=3,
        )
    row, which = (answers != "").nonzero()
    return pd.DataFrame(
        {
            "row": cells.index[row],
            "column": np.array(list(triplets), object)[which],
            "pen": np.array(list(triplets.values()))[which],
            "answer": answers[row, which],
        }
    )


def _keyed(rows: pd.DataFrame, key: Mapping[Hashable, Any]) -> pd.Series:
    if not isinstance(key, Mapping):
        raise ValueError(
            f"key={key!r} must map each pen to its right option, such as {{6: 2, 5: 1}}."
        )
    known = {word(name): word(option) for name, option in key.items()}
    by_column, by_pen = (pd.Series(each(rows[part], word)).map(known) for part in ("column", "pen"))
    right = by_column.where(by_column.notna(), by_pen)
    if len(lacking := rows.pen[right.isna() & rows.pen.notna()]):
        raise ValueError(f"key has no entry for pen {lacking.iloc[0]:g}; add one.")
    return right


def _answers(
    rows: pd.DataFrame,
    options: Iterable[Any] | None,
    dont_know: Any,
    refused: Any,
    faults: list[Fault],
) -> pd.Series:
    """Each answer as 1, 0 or a reply. One that cannot be read is added to `faults`."""
    replies = dict.fromkeys(_UNSURE, DONT_KNOW) | dict.fromkeys(_REFUSALS, REFUSED)
    for codes, reply in ((dont_know, DONT_KNOW), (refused, REFUSED)):
        several = isinstance(codes, Iterable) and not isinstance(codes, str)
        replies |= dict.fromkeys(map(word, codes if several else [codes]), reply)
    if "key" in rows:
        targets = set(rows.key.dropna()) - {""}
        allowed = next((triplet for triplet in _TRIPLETS if targets <= triplet), targets)
        allowed = allowed if options is None else set(map(word, options))
        marks = (rows.answer == rows.key).astype(int).where(rows.answer.isin(allowed))
        expected = f"one of {', '.join(sorted(allowed))}"
    else:
        marks = rows.answer.map(dict.fromkeys(_RIGHT, 1) | dict.fromkeys(_WRONG, 0))
        expected = "1 or 0, yes or no, or true or false (for chosen options, give key=)"
    replied = rows.answer.map(replies)
    for row, name, answer in rows.loc[
        marks.isna() & replied.isna(), ["row", "column", "answer"]
    ].to_numpy():
        shown = f"'{answer}'" if answer else "blank"
        faults.append(
            Fault(
                row,
                name,
                f"{name} is {shown}, but must be {expected}, or a code in dont_know= or refused=",
            )
        )
    marks = marks.fillna(0).astype(int)
    return marks if replied.isna().all() else marks.astype(object).mask(replied.notna(), replied)
