import numpy as np
import pytest

from olfbook import published

PENS = {"16": 1.2207, "6": 0.125, "4": 0.5, "0": 8}


def test_rounding_is_the_whole_tolerance_of_an_exact_number():
    assert set(published.compare("kern/pens", PENS).table.verdict) == {"agrees"}
    with pytest.raises(AssertionError, match="pen 16"):
        published.compare("kern/pens", PENS | {"16": 1.2251})


def test_monte_carlo_error_adds_four_standard_errors():
    published.compare("kern/pens", PENS | {"16": 1.264}, se={"16": 0.01})
    with pytest.raises(AssertionError):
        published.compare("kern/pens", PENS | {"16": 1.266}, se={"16": 0.01})


def test_a_known_difference_is_held_to_its_own_value_and_shows_its_reason():
    html = published.compare("kern/target", {"correct": 0.7071})._repr_html_()
    assert "differs (1)" in html
    assert "Two in a row balances" in html
    with pytest.raises(AssertionError, match=r"0\.707"):
        published.compare("kern/target", {"correct": 0.667})


def test_nan_never_passes():
    with pytest.raises(AssertionError):
        published.compare("kern/pens", PENS | {"0": np.nan})


def test_no_number_can_be_left_out():
    with pytest.raises(ValueError, match="'0'"):
        published.compare("kern/pens", {key: PENS[key] for key in ("16", "6", "4")})


def test_every_difference_has_a_reason_and_no_key_repeats():
    rows = published.numbers()
    assert ((rows.verdict != "agrees") == (rows.reason != "")).all()
    assert not rows.duplicated(["group", "key"]).any()
