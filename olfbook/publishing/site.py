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
        # Sphinx would run them one after another.
        joblib.Parallel(min(joblib.cpu_count(), 4), prefer="threads")(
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
