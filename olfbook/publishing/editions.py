"""The book's source files, and the editions of its notebooks for students and instructors."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode

_PACKAGE = Path(__file__).parents[1]
#: The folder with ``_config.yml``: inside an installed wheel, or at the top of a checkout.
SOURCES = _PACKAGE / "_sources" if (_PACKAGE / "_sources").exists() else _PACKAGE.parent

Edition = Callable[[list[NotebookNode]], list[NotebookNode]]


def book_files(sources: Path, edition: Edition | None) -> Iterator[tuple[Path, bytes]]:
    """The path within ``book/`` and the content of each page and example file."""
    book = sources / "book"
    # Not every CSV file: the reader's own saved answers may lie beside a chapter.
    for pattern in ("*.md", "*.ipynb", "examples/*"):
        for path in sorted(book.rglob(pattern)):
            name = path.relative_to(book)
            if any(part.startswith(".") for part in name.parts):
                continue
            if edition is None or path.suffix != ".ipynb":
                yield name, path.read_bytes()
                continue
            notebook = nbformat.read(path, as_version=4)
            notebook.cells = edition(notebook.cells)
            for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
                cell.update(outputs=[], execution_count=None)
            yield name, (nbformat.writes(notebook) + "\n").encode()


def tags(cell: NotebookNode) -> set[str]:
    """A cell's tags."""
    return set(cell.metadata.get("tags", ()))


def student(cells: list[NotebookNode]) -> list[NotebookNode]:
    """No solutions, a place for every answer, and checks that coach.

    The cells that hold the prose to the code go too, so that a student is free to experiment.
    """
    kept: list[NotebookNode] = []
    for cell in cells:
        if "solution" in tags(cell):
            if not tags(kept[-1]) & {"starter"}:
                blank = nbformat.v4.new_code_cell("# Your answer", metadata={"tags": ["starter"]})
                kept.append(NotebookNode(blank, id=cell.id))
        elif "remove-cell" not in tags(cell):
            cell.source = re.sub(
                r"(?m)^from olfbook\.checks import .*",
                "from olfbook.checks import coach as check",
                cell.source,
            )
            kept.append(cell)
    return kept


def instructor(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Everything, with each solution in place of the student's empty cell."""
    return [cell for cell in cells if "starter" not in tags(cell)]
