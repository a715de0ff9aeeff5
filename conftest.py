import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests already run side by side, and threads on top of that only fight for the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


SHARED = Path(__file__).resolve().parents[1] / "shared" / "data"
# The lab reads this folder in place of CDC's address, which no test may contact.
os.environ["OLFBOOK_NHANES"] = str(SHARED / "nhanes")


def pytest_collection_modifyitems(items):
    for item in items:
        needs_data = "shared" in getattr(item, "fixturenames", ()) or item.path.match("lab-*.ipynb")
        if needs_data and not SHARED.is_dir():
            item.add_marker(
                pytest.mark.skip(f"needs third-party data in {SHARED}; see CONTRIBUTING.md")
            )


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parent / "tests" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data sets, which the repository may not hold."""
    return SHARED
