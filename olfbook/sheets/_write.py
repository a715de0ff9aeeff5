"""Write a table so that its text stays text, and a failure leaves nothing behind."""

import csv
import re
import tempfile
from collections.abc import Collection, Hashable, Sequence
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from olfbook.sheets._cells import each, text
from olfbook.sheets._read import Source

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]?[\d.,]*")
# Only what a number would be written as again, so that 007 and 1.10 keep their zeros.
_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{0,9}|-?(0|[1-9]\d{0,8})\.\d{0,5}[1-9]", re.ASCII)


def check_output(output: str | Path, source: Source) -> Path:
    """`output`, if it can be written without harm to `source`."""
    path = Path(output)
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise ValueError(f"The output {path.name} must end in .csv or .xlsx.")
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"Cannot write {path}; name a file in a folder that exists.")
    if (
        isinstance(source, str | Path)
        and path.exists()
        and Path(source).exists()
        and path.samefile(source)
    ):
        raise ValueError(
            f"The output {path} is the input, which is never overwritten; choose another name."
        )
    return path


def write(
    table: pd.DataFrame, path: Path, as_text: Collection[Hashable], notes: Sequence[str]
) -> None:
    """Write CSV, or a workbook with `notes` on a second sheet and `as_text` columns as text."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".olfbook-") as scratch:
        draft = Path(scratch, path.name)
        if path.suffix.lower() == ".csv":
            _csv(table, draft)
        else:
            _workbook(table, draft, as_text, notes)
        draft.replace(path)


def _csv(table: pd.DataFrame, path: Path) -> None:
    def safe(cell: Any) -> str:
        plain = cell if isinstance(cell, str) else text(cell)
        risky = isinstance(cell, str) and _FORMULA.match(plain) and not _HARMLESS.fullmatch(plain)
        return f"'{plain}" if risky else plain

    # Without the byte-order mark, Excel would not take the file for UTF-8.
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(map(safe, table.columns))
        writer.writerows(zip(*(each(column, safe) for _, column in table.items()), strict=True))


def _workbook(
    table: pd.DataFrame, path: Path, as_text: Collection[Hashable], notes: Sequence[str]
) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    scores, about = book.create_sheet("Scores"), book.create_sheet("About")

    def typed(value: Any, keep_text: bool) -> Any:
        if not isinstance(value, str):
            if pd.isna(value):
                return None
            if isinstance(value, int | float) or (
                isinstance(value, date | time) and not getattr(value, "tzinfo", None)
            ):
                return value
            value = str(value)
        if not keep_text and _PLAIN_NUMBER.fullmatch(value):
            return float(value)
        return ILLEGAL_CHARACTERS_RE.sub("\ufffd", value) or None

    def cell(value: Any, bold: bool = False) -> Any:
        if not isinstance(value, str) or not (bold or value[0] in "=#"):
            return value
        made = WriteOnlyCell(scores, value)
        made.data_type = "s"  # or openpyxl would make a formula of =1+1
        if bold:
            made.font = Font(bold=True)
        return made

    columns = [
        each(column, partial(typed, keep_text=name in as_text)) for name, column in table.items()
    ]
    for number, (name, column) in enumerate(zip(table.columns, columns, strict=True), 1):
        longest = max(len(text(value)) for value in [name, *column[:500]])
        scores.column_dimensions[get_column_letter(number)].width = min(longest + 3, 70)
    scores.freeze_panes = "A2"
    scores.append([cell(typed(name, True), bold=True) for name in table.columns])
    for row in zip(*columns, strict=True):
        scores.append(list(map(cell, row)))
    for note in notes:
        about.append([note])
    book.save(path)
