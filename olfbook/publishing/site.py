"""Build the book as a website."""

import shutil
import tempfile
from pathlib import Path

import joblib
from jupyter_book.sphinx import build_sphinx

_PACKAGE = Path(__file__).parents[1]
#: The folder with ``_config.yml``: inside an installed wheel, or at the top of a checkout.
SOURCES = _PACKAGE / "_sources" if (_PACKAGE / "_sources").exists() else _PACKAGE.parent


def build(folder: str | Path, sources: Path = SOURCES) -> Path:
    """Run every chapter and write the site to `folder`. Returns its ``index.html``.

    Any warning or failed check fails the build, and leaves `folder` as it was.
    """
    target = Path(folder)
    if target.exists() and any(target.iterdir()) and not (target / ".buildinfo").exists():
        raise ValueError(f"{target} holds other files; choose a new or empty folder.")
    with tempfile.TemporaryDirectory() as scratch:
        # Chapters run in their own folder, so they run in a copy: the original may be read-only.
        work = Path(scratch, "sources")
        shutil.copytree(sources / "book", work / "book", ignore=shutil.ignore_patterns(".*"))
        for name in ("_config.yml", "_toc.yml"):
            shutil.copyfile(sources / name, work / name)
        failed = build_sphinx(
            work,
            Path(scratch, "html"),
            noconfig=True,
            path_config=str(work / "_config.yml"),
            confoverrides={
                "external_toc_path": str(work / "_toc.yml"),
                "latex_individualpages": False,
            },
            warningiserror=True,
            keep_going=True,
            jobs=min(joblib.cpu_count(), 4),
        )
        if failed:
            raise RuntimeError("The build failed; the messages above say where.")
        shutil.copytree(Path(scratch, "html"), target, dirs_exist_ok=True)
    return target / "index.html"
