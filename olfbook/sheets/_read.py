"""From a file to a table of untouched cells under their headers."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import charset_normalizer
import pandas as pd

from olfbook.sheets._cells import Fault, text
from olfbook.sheets._headers import unique

Source: TypeAlias = str | Path | pd.DataFrame
#: How many of a row's cells are headers that the caller knows.
Recognise = Callable[[Sequence[Any]], int]

MAX_BYTES = 100_000_000  # of text, or of a workbook once it is unzipped
MAX_ROWS = 1_000_000
MAX_CELLS = 30_000_000
_TITLE_ROWS = 50
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


class Sheet(NamedTuple):
    """`cells` is indexed by row number, and has no empty rows."""

    cells: pd.DataFrame
    headers: list[Any]  # as written, where those of `cells` are made unique
    faults: list[Fault]


def read(source: Source, recognise: Recognise, sheet: str | None, encoding: str | None) -> Sheet:
    """Read a DataFrame, a workbook or delimited text. The header is the best-recognised row."""
    if isinstance(source, pd.DataFrame):
        _check_size(*source.shape)
        table = (
            source.reset_index()
            if any(source.index.names) and not set(source.index.names) & set(source.columns)
            else source
        )
        labels = source.index if source.index.is_unique and table is source else range(len(table))
        cells = table.astype(object).set_axis(labels).set_axis(_names(table.columns), axis=1)
        return Sheet(cells.dropna(how="all"), list(table.columns), [])

    path = Path(source)
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    _check_bytes(path, path.stat().st_size)
    if zipfile.is_zipfile(path):
        return _under_header(_workbook_rows(path, recognise, sheet), recognise, delimited=False)
    if path.suffix.lower() in (".xls", ".sav", ".dta", ".xlsx"):
        raise ValueError(
            f"Cannot read {path.name}. Save it as .xlsx with no password or as .csv, "
            "or load it with pandas and give the DataFrame."
        )
    return _under_header(_text_rows(path, recognise, encoding), recognise, delimited=True)


def _text_rows(path: Path, recognise: Recognise, encoding: str | None) -> Iterator[list[str]]:
    encodings = [encoding] if encoding else _ENCODINGS
    guess = charset_normalizer.from_path(
        path, cp_isolation=encodings, threshold=1.0, preemptive_behaviour=False
    ).best()
    if guess is None:
        raise ValueError(
            f"{path.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; "
            "save it as CSV UTF-8."
        )
    content = str(guess)
    _check_size(content.count("\n"), 1)
    top = content[:100_000].splitlines()[:_TITLE_ROWS]

    def merit(separator: str) -> tuple[int, int]:
        rows = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in top
        ]
        return max(map(recognise, rows), default=0), sum(map(len, rows))

    separator = max(",;\t|", key=merit)
    rows = csv.reader(
        io.StringIO(content, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    done = 0
    try:
        for done, row in enumerate(rows, 1):  # noqa: B007
            yield row
    except csv.Error as problem:
        raise ValueError(
            f"Row {done + 1} of {path.name} has a stray quotation mark or a huge cell ({problem})."
        ) from None


def _workbook_rows(path: Path, recognise: Recognise, name: str | None) -> Iterator[list[Any]]:
    import openpyxl  # slow to load, and text needs none of it

    try:
        with zipfile.ZipFile(path) as archive:
            _check_bytes(path, sum(part.file_size for part in archive.infolist()))
        content = path.read_bytes()
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
        for tab in book.worksheets:
            tab.reset_dimensions()  # some programs claim a million rows, and some claim one
        merits = {
            tab.title: max(map(recognise, islice(tab.values, _TITLE_ROWS)), default=0)
            for tab in book.worksheets
        }
        likely = [title for title, merit in merits.items() if merit >= min(max(merits.values()), 3)]
        if name not in merits and (name is not None or (len(likely) > 1 and max(merits.values()))):
            raise ValueError(
                f"{path.name} has the sheets {likely if name is None else list(merits)}; "
                "choose one with --sheet NAME, or in Python sheet='NAME'."
            )
        title, results = name or likely[0], None
        for number, row in enumerate(book[title].rows):
            values = [_value(cell) for cell in row]
            for column in (i for i, cell in enumerate(row) if cell.data_type == "f"):
                if results is None:  # a formula counts as the result that was saved with it
                    saved = openpyxl.load_workbook(
                        io.BytesIO(content), read_only=True, data_only=True
                    )[title]
                    saved.reset_dimensions()
                    results = list(saved.rows)
                result = results[number][column]
                if result.value is not None or result.data_type == "str":
                    values[column] = _value(result)
            yield values
    except (KeyError, OSError, SyntaxError, zipfile.BadZipFile) as problem:
        raise ValueError(
            f"{path.name} is not an .xlsx workbook ({problem}); save it as one."
        ) from None


def _value(cell: Any) -> Any:
    """A cell's value. An ID that is shown as 007 is read so, though Excel holds it as 7."""
    if (
        isinstance(cell.value, int)
        and cell.number_format.startswith("00")
        and not cell.number_format.strip("0")
    ):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else cell.value


def _under_header(rows: Iterable[list[Any]], recognise: Recognise, delimited: bool) -> Sheet:
    kept, width = {}, 0
    for number, row in enumerate(rows, 1):
        while row and (row[-1] == "" or not text(row[-1])):
            row.pop()
        if row:
            kept[number] = row
            if len(row) > width or not number % 10_000:
                width = max(width, len(row))
                _check_size(len(kept), width)
    if not kept:
        raise ValueError("The sheet is empty.")
    _check_size(len(kept), width)
    top = max(
        islice(kept, _TITLE_ROWS),
        key=lambda number: (recognise(kept[number]), len(kept[number]), -number),
    )
    headers = kept[top]
    body = {number: row for number, row in kept.items() if number > top}
    if not body:
        raise ValueError(f"The sheet has no rows below its header, {headers}.")

    # In text, a row that is longer than the header may have been split at a decimal comma.
    shifted = "the row has more cells than the header, so its values may be in the wrong columns"
    faults = [
        Fault(n, "", shifted) for n, row in body.items() if delimited and len(row) > len(headers)
    ]
    headers = headers + [""] * (max(map(len, body.values())) - len(headers))
    padded = [
        row if len(row) == len(headers) else row + [""] * (len(headers) - len(row))
        for row in body.values()
    ]
    cells = pd.DataFrame(padded, pd.Index(list(body), name="row"), _names(headers), dtype=object)
    used = [
        bool(text(header)) or (cells.iloc[:, i] != "").any() for i, header in enumerate(headers)
    ]
    return Sheet(
        cells.loc[:, used], [h for h, keep in zip(headers, used, strict=True) if keep], faults
    )


def _names(headers: Iterable[Any]) -> list[str]:
    names: dict[str, None] = {}
    for number, header in enumerate(headers, 1):
        name = text(header) or f"column {number}"
        names[unique(f"{name} (column {number})" if name in names else name, names.keys())] = None
    return list(names)


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"{path.name} holds {size / 1e6:,.0f} MB and the limit is "
            f"{MAX_BYTES / 1e6:.0f} MB; split it."
        )


def _check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS + _TITLE_ROWS or rows * columns > MAX_CELLS or columns > 16_384:
        raise ValueError(
            f"The sheet is past the limit of {MAX_ROWS:,} rows, 16,384 columns or "
            f"{MAX_CELLS:,} cells; split it."
        )
