import numpy as np
import pandas as pd
import pytest

from olfbook import cohorts, published

TABLE = published.table("ding-table2")
GROUPS = {"controls": (0, 872), "cases": (1, 75)}


@pytest.mark.parametrize("group", GROUPS)
def test_independent_cohorts_match_table_2_on_average(group):
    code, size = GROUPS[group]
    draws = [
        cohorts.synthetic_shanghai(rng=seed).query(f"dementia == {code}") for seed in range(200)
    ]
    everyone = pd.concat(draws)
    assert np.std([len(draw) for draw in draws]) == pytest.approx((75 * 872 / 947) ** 0.5, rel=0.2)
    for name, row in TABLE.drop("bmi" if code else []).iterrows():
        values, error = everyone[name], 4 * everyone[name].sem()
        if row.kind == "count":
            assert values.mean() == pytest.approx(row[group] / size, abs=error)
        elif row.kind == "mean":
            expected = [row[group], row[f"{group}_sd"]]
            assert [values.mean(), values.std()] == pytest.approx(expected, abs=0.05 + error)
        else:  # whole numbers: the average quartile must lie nearer the printed one than the next
            quartiles = np.mean([draw[name].quantile([0.25, 0.5, 0.75]) for draw in draws], axis=0)
            expected = [row[f"{group}_q1"], row[group], row[f"{group}_q3"]]
            assert list(quartiles) == pytest.approx(expected, abs=0.5)


def test_exact_counts_are_exact_and_sums_follow_from_their_parts(data):
    cohort = cohorts.synthetic_shanghai(rng=3, exact=True)
    assert list(cohort) == list(pd.read_csv(data / "networks/cohort.csv"))
    counts = TABLE[TABLE.kind == "count"][["controls", "cases"]]
    assert (cohort.groupby("dementia")[counts.index].sum().T.to_numpy() == counts).all(axis=None)
    assert (cohort.ois == cohort[list(cohorts.ODOURS)].sum(axis=1)).all()
    assert (cohort.bmi - 1e4 * cohort.weight / cohort.height**2).abs().max() < 0.051


def test_the_dependence_is_adjustable():
    def correlation(**options):
        controls = cohorts.synthetic_shanghai(1, n=50_000, **options).query("dementia == 0")
        return controls.height.corr(controls.weight)

    assert correlation(dependence={}) == pytest.approx(0, abs=0.02)
    assert correlation(dependence={"f": {"height": 1, "weight": -0.3}}) == pytest.approx(
        -0.3, abs=0.02
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 100, "exact": True}, "n=947"),
        ({"dependence": {"f": {"bmi": 0.5}}}, "names 'bmi'"),
        ({"dependence": {"f": {"age": 0.8}, "g": {"age": 0.8}}}, "loadings of age"),
    ],
)
def test_nonsense_is_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        cohorts.synthetic_shanghai(**options)
