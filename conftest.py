import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests already run side by side, and threads on top of that only fight for the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parent / "tests" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data sets, which the repository may not hold."""
    folder = Path(__file__).resolve().parents[1] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"needs third-party data in {folder}; see CONTRIBUTING.md")
    return folder
