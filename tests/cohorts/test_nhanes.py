import functools
import http.server
import shutil
import threading

import pandas as pd
import pytest

from olfbook import cohorts


def test_the_records_give_the_known_counts_and_the_packages_summary(shared):
    people = cohorts.nhanes(shared / "nhanes")
    assert (people.digit_symbol.min(), people.education.max(), people.age.max()) == (0, 5, 80)
    complete = people.dropna(subset="odours")
    assert list(complete.odours.value_counts().sort_index()) == [
        7,
        11,
        43,
        70,
        180,
        319,
        697,
        1075,
        1117,
    ]
    band = complete.age // 5 * 5
    summary = pd.crosstab(band, complete.odours).join(
        complete.groupby(band)[list(cohorts.NHANES_ODOURS)].sum()
    )
    assert summary.to_numpy().tolist() == cohorts.nhanes_summary().to_numpy().tolist()


def test_an_address_gives_the_same_records_and_a_missing_file_is_named(shared, tmp_path):
    for path in (shared / "nhanes").iterdir():
        shutil.copyfile(path, tmp_path / f"{path.stem}.xpt")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        pd.testing.assert_frame_equal(cohorts.nhanes(address), cohorts.nhanes(shared / "nhanes"))
        (tmp_path / "CFQ_H.xpt").unlink()
        for source in (address, tmp_path):
            with pytest.raises(ValueError, match=r"CFQ_H\.xpt"):
                cohorts.nhanes(source)
        server.shutdown()
