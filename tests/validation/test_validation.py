import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from olfbook import cohorts, validation
from olfbook.bayesnet import NetworkClassifier


@pytest.fixture
def answers(data):
    return json.loads((data / "networks/answers.json").read_text())


def test_auc_youden_and_the_paired_test_equal_procs(shared, answers):
    people, right = pd.read_csv(shared / "aSAH.csv"), answers["roc_on_aSAH"]
    poor = people.outcome == "Poor"
    for name in ("s100b", "ndka", "wfns"):
        area, cut = validation.auc(poor, people[name]), validation.youden(poor, people[name])
        expected = [right[name]["auc"], right[name]["var"], *right[name]["ci"]]
        assert [area.value, area.se**2, area.low, area.high] == pytest.approx(expected)
        for key in ("threshold", "sensitivity", "specificity", "accuracy"):
            assert getattr(cut, key) == pytest.approx(right[name]["youden"][0][key])
    for pair, test in right["paired"].items():
        ours = validation.compare_auc(poor, *(people[name] for name in pair.split("_vs_")))
        assert [ours.z, ours.p_value, ours.low, ours.high] == pytest.approx(
            [test["z"], test["p"], *test["ci"]]
        )


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=40))
def test_auc_equals_scikit_learns_and_the_youden_point_does_what_it_says(rows):
    outcome, score = np.array([(0, 1), (0, 2), (1, 2), (1, 0), *rows]).T
    assert validation.auc(outcome, score).value == pytest.approx(roc_auc_score(outcome, score))
    assert validation.compare_auc(outcome, score, score).p_value == 1

    def rates(threshold):
        return (score[outcome == 1] > threshold).mean(), (score[outcome == 0] <= threshold).mean()

    cut = validation.youden(outcome, score)
    assert rates(cut.threshold) == pytest.approx((cut.sensitivity, cut.specificity))
    assert sum(rates(cut.threshold)) == pytest.approx(max(sum(rates(t)) for t in range(-1, 6)))


def test_stepwise_regression_equals_stepaic(data, answers):
    cohort, right = pd.read_csv(data / "networks/cohort.csv"), answers["stepwise_on_cohort"]
    y = cohort.pop("dementia")
    model = validation.StepwiseLogistic().fit(cohort, y)
    assert model.selected_ == list(right["coef"])[1:]
    assert model.aic_ == pytest.approx(right["aic"])
    assert list(model.summary_.coef) == pytest.approx(list(right["coef"].values()), rel=1e-5)
    assert list(model.summary_.se) == pytest.approx(list(right["se"].values()), rel=1e-4)
    assert validation.auc(y, model.predict_proba(cohort)[:, 1]).value == pytest.approx(
        right["train_auc"]
    )


def test_text_enters_whole_and_constant_or_separating_columns_do_no_harm():
    cohort = cohorts.synthetic_shanghai(rng=1)
    cohort["band"] = pd.cut(cohort.age, [0, 70, 78, 99], labels=[*"abc"]).astype(str)
    model = validation.StepwiseLogistic().fit(
        cohort[["band", "mmse"]].assign(one=1), cohort.dementia
    )
    theirs = smf.logit("dementia ~ band + mmse", cohort).fit(disp=0)
    assert list(model.predict_proba(cohort)[:, 1]) == pytest.approx(
        list(theirs.predict()), rel=1e-4
    )
    assert not model.summary_.separates.any()
    leaky = cohort[["mmse"]].assign(safe=(cohort.index < 200) & (cohort.dementia == 0))
    assert validation.StepwiseLogistic().fit(leaky, cohort.dementia).summary_.separates["safe"]


def test_calibration_tells_honest_risks_from_doubled_ones():
    rng = np.random.default_rng(1)
    p = rng.uniform(0, 0.5, 20_000)
    outcome = rng.random(len(p)) < p
    honest, doubled = (validation.calibration(outcome, risk) for risk in (p, 2 * p))
    assert honest.people.sum() == len(p)
    assert honest.predicted.between(honest.low, honest.high).sum() >= 7
    assert (doubled.predicted > doubled.high).all()


def test_nesting_removes_the_winners_curse_and_still_finds_a_real_signal():
    picked, nested = [], []
    models = {column: NetworkClassifier([column], bins=2) for column in range(12)}
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X, y = pd.DataFrame(rng.normal(size=(90, 12))), np.arange(90) % 2
        risks = [validation.cross_validate(model, X, y, 3) for model in models.values()]
        picked.append(max(validation.auc(y, risk).value for risk in risks))
        nested.append(validation.nested_cross_validate(models, X, y, 3).auc.value)
    assert np.mean(nested) < 0.55 < np.mean(picked)
    X[4] += 3 * y
    assert validation.nested_cross_validate(models, X, y, 3).chosen == (4, 4, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: validation.auc([1, 1, 1], [1, 2, 3]), "one class"),
        (lambda: validation.auc([1, 2, 1, 2], [1, 2, 3, 4]), "0 and 1"),
        (lambda: validation.auc([0, 0, 1, 1], [1, np.nan, 3, 4]), "1 missing"),
        (lambda: validation.auc([0, 0, 1, 1], [1, 2]), "each of 4"),
        (lambda: validation.auc(pd.Series([0, 0, 1, 1]), pd.Series([1, 2, 3, 4])[::-1]), "orders"),
        (lambda: validation.calibration([0, 1], [0, 2]), "from 0 to 1"),
        (
            lambda: validation.cross_validate(LogisticRegression(), [[1]] * 9, [1] + [0] * 8),
            "rarer",
        ),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
