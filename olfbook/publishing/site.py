"""Build the book as a website."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import joblib
import nbformat
from jupyter_book.sphinx import build_sphinx
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from olfbook.figures._explore import STATIC
from olfbook.publishing.editions import SOURCES, book_files, student


def build(folder: str | Path, *, solutions: bool = True, sources: Path = SOURCES) -> Path:
    """Run every chapter and write the site to `folder`. Returns its ``index.html``.

    Without `solutions` it is built from the students' edition. Any warning or failed check fails
    the build, and leaves `folder` as it was.
    """
    target = Path(folder)
    if target.exists() and any(target.iterdir()) and not (target / ".buildinfo").exists():
        raise ValueError(f"{target} holds other files; choose a new or empty folder.")
    with tempfile.TemporaryDirectory() as scratch:
        # Chapters run in their own folder, so they run in a copy: the original may be read-only.
        work = Path(scratch, "sources")
        files = dict(book_files(sources, None if solutions else student))
        for name, content in files.items():
            (work / "book" / name).parent.mkdir(parents=True, exist_ok=True)
            (work / "book" / name).write_bytes(content)
        for settings in ("_config.yml", "_toc.yml"):
            shutil.copyfile(sources / settings, work / settings)
        # Sphinx would run them one after another.
        joblib.Parallel(min(joblib.cpu_count(), 4))(
            joblib.delayed(_run)(path) for path in sorted(work.rglob("*.ipynb"))
        )
        failed = build_sphinx(
            work,
            Path(scratch, "html"),
            noconfig=True,
            path_config=str(work / "_config.yml"),
            confoverrides={
                "external_toc_path": str(work / "_toc.yml"),
                "latex_individualpages": False,
                "nb_execution_mode": "off",
            },
            warningiserror=True,
            keep_going=True,
            quiet=True,
        )
        if failed:
            raise RuntimeError("The build failed; the messages above say where.")
        # A page's download is its notebook as it was before it ran, with no frames of explorers.
        for download in Path(scratch, "html/_sources/book").rglob("*.ipynb"):
            download.write_bytes(files[download.relative_to(Path(scratch, "html/_sources/book"))])
        # An earlier build's pictures and downloads may hold solutions.
        for stale in ("_images", "_sources"):
            shutil.rmtree(target / stale, ignore_errors=True)
        shutil.copytree(Path(scratch, "html"), target, dirs_exist_ok=True)
    return target / "index.html"


def _run(path: Path) -> None:
    """Run a notebook and store its outputs in it, unless its metadata says not to."""
    notebook = nbformat.read(path, as_version=4)
    if notebook.metadata.get("mystnb", {}).get("execution_mode") == "off":
        return
    began = time.perf_counter()
    client = NotebookClient(notebook, timeout=600, extra_arguments=["--log-level=ERROR"])
    try:
        # Chapters run side by side, and threads on top of that only fight for the cores.
        client.execute(cwd=path.parent, env=os.environ | {STATIC: "1", "OPENBLAS_NUM_THREADS": "1"})
    except CellExecutionError as error:
        raise RuntimeError(f"{path.name} failed.\n{error}") from None
    nbformat.write(notebook, path)
    print(f"{time.perf_counter() - began:5.1f} s  {path.name}", flush=True)
