"""Write the notebooks for a course."""

from pathlib import Path

from olfbook.publishing.editions import SOURCES, book_files, instructor, student

_FOR_TEACHERS = ("teaching-guide.md", "welcome.md")  # the second links to the first


def write_course(folder: str | Path) -> tuple[list[Path], list[Path]]:
    """Write ``student/`` and ``instructor/`` in `folder`. No file is ever overwritten.

    Returns the files written, and those left alone because they differ from the book's.
    """
    written, kept = [], []
    for edition in (student, instructor):
        for name, content in book_files(SOURCES, edition):
            if edition is student and name.name in _FOR_TEACHERS:
                continue
            path = Path(folder, edition.__name__, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with path.open("xb") as file:
                    file.write(content)
                written.append(path)
            except FileExistsError:
                if path.read_bytes() != content:
                    kept.append(path)
    return written, kept
