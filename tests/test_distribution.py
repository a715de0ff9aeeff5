import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from olfbook import Distribution


def binomial(n, p):
    return Distribution(np.arange(n + 1), stats.binom.pmf(np.arange(n + 1), n, p))


@given(st.integers(1, 30), st.floats(0.01, 0.99), st.floats(0.001, 0.999))
def test_it_answers_as_scipy_does(n, p, q):
    ours, theirs = binomial(n, p), stats.binom(n, p)
    x = np.arange(-1, n + 2, 0.5)
    for method in ("pmf", "cdf", "sf"):
        assert getattr(ours, method)(x) == pytest.approx(
            getattr(theirs, method)(x), rel=1e-9, abs=0
        )
    assert ours.at_least(x) == pytest.approx(theirs.sf(np.ceil(x) - 1), rel=1e-9, abs=0)
    assert theirs.cdf(ours.ppf(q) - 1) < q <= theirs.cdf(ours.ppf(q)) + 1e-11
    assert (ours.mean(), ours.std()) == pytest.approx((theirs.mean(), theirs.std()))


def test_binomials_add_to_a_binomial():
    total = binomial(5, 0.3) + binomial(8, 0.3)
    assert total.probabilities == pytest.approx(binomial(13, 0.3).probabilities)


def test_thirds_that_differ_only_by_rounding_are_one_score():
    thirds = binomial(9, 0.5) / 3
    assert len((thirds + thirds).values) == 19
    assert thirds.pmf(1 + 1 / 3) == pytest.approx(stats.binom.pmf(4, 9, 0.5))


def test_the_extreme_percentiles_are_the_extreme_scores():
    assert list(binomial(60, 0.1).ppf([0, 1])) == [0, 60]


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match=r"0\.9"):
        binomial(3, 0.5).ppf(90)
    with pytest.raises(ValueError, match="NaN"):
        binomial(3, 0.5).cdf([1, np.nan])
    with pytest.raises(ValueError, match="sum to 1"):
        Distribution([1, 2], [0.5, 0.6])
