import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

from olfbook import cohorts
from olfbook.bayesnet import NetworkClassifier
from olfbook.validation import StepwiseLogistic, auc, cross_validate

COHORT = cohorts.synthetic_shanghai(rng=1)
X, Y = COHORT.drop(columns="dementia"), COHORT.dementia
SEVEN = ["age", "education", "apoe4", "peppermint", "banana", "pineapple", "mmse"]


def cross_validated(model, X=X, y=Y):
    return np.mean([auc(y, cross_validate(model, X, y, rng=seed)).value for seed in range(5)])


@pytest.mark.parametrize("parents", [["age", "MMSE"], None])
def test_age_and_mmse_predict_dementia_in_real_people(shared, parents):
    first = pd.read_csv(shared / "paquid.csv").groupby("ID").head(1)
    first = first[first.MMSE.notna() & (first.agedem > first.age)]
    within = first.agedem - first.age <= 5
    people = first.assign(case=within)[~within | (first.dem == 1)]
    assert list(people.case.value_counts()) == [287, 31]
    assert cross_validated(NetworkClassifier(parents), people[["age", "MMSE"]], people.case) >= 0.85


def test_smoothing_repairs_seven_parents_and_the_default_keeps_up_with_regression():
    regression = cross_validated(StepwiseLogistic(), X[SEVEN])
    assert cross_validated(NetworkClassifier(SEVEN, table="mle")) < regression - 0.05
    for model in (NetworkClassifier(SEVEN), NetworkClassifier(SEVEN, table="logistic")):
        assert cross_validated(model) > regression - 0.02
    assert cross_validated(NetworkClassifier()) > cross_validated(NetworkClassifier(table="mle"))


def test_the_plain_table_is_the_share_of_cases_in_bins_of_the_training_rows():
    train = COHORT[:500]
    model = NetworkClassifier(["age"], bins=4, table="mle").fit(train, train.dementia)
    cells = train.groupby(pd.qcut(train.age, 4), observed=True).dementia
    assert list(model.predict_proba(train)[:, 1]) == pytest.approx(list(cells.transform("mean")))
    assert list(model.support(train)) == list(cells.transform("size"))


@pytest.mark.parametrize("table", ["smoothed", "mle", "logistic"])
def test_a_missing_value_or_new_category_is_averaged_over(table):
    words = X.assign(rose=X.rose.map({0: "no", 1: "yes"}))
    model = NetworkClassifier(["age", "rose"], table=table).fit(words, Y)
    new = pd.DataFrame({"age": [99, 99, np.nan], "rose": [None, "maybe", None]})
    expected = [model.network_.query("dementia", known)[1] for known in ({"age": 10},) * 2 + ({},)]
    assert list(model.predict_proba(new)[:, 1]) == pytest.approx(expected)


def test_a_logistic_table_is_smooth_and_takes_any_number_of_parents():
    model = NetworkClassifier(list(X), table="logistic").fit(X, Y)
    ageing = X.iloc[[0] * 50].assign(age=np.linspace(80, 90, 50))
    assert (np.diff(model.predict_proba(ageing)[:, 1]) > 0).all()


def test_it_works_with_arrays_named_classes_and_a_grid_search():
    labels = pd.cut(X.mmse, [0, 27, 29, 30], labels=["low", "middle", "top"]).to_numpy(str)
    search = GridSearchCV(NetworkClassifier(), {"bins": [2, 10]}, cv=3)
    search.fit(X[["age", "mmse"]].to_numpy(), labels)
    assert search.best_params_ == {"bins": 10} and search.best_score_ > 0.95


def test_forbidden_parents_are_not_chosen():
    assert "age" in NetworkClassifier().fit(X, Y).parents_
    assert "age" not in NetworkClassifier(forbidden=[("age", "dementia")]).fit(X, Y).parents_


@pytest.mark.parametrize(
    ("options", "table", "outcome", "message"),
    [
        ({}, X, 0 * Y, "one class"),
        ({}, COHORT, Y, "outcome 'dementia' itself"),
        ({}, X.assign(number=range(947)), Y, "looks like an ID"),
        ({}, X.assign(patient_id=np.arange(947) * 7), Y, "looks like an ID"),
        ({}, X.assign(code=[f"P{i}" for i in range(947)]), Y, "If it is an ID"),
        ({}, X.assign(age=X.age.mask(X.index < 3)), Y, "'age' has 3 missing"),
        ({}, X, Y.mask(Y.index < 2), "2 missing"),
        ({"parents": ["mint"]}, X, Y, "no column 'mint'"),
        ({"parents": list(X)}, X, Y, "fewer parents"),
    ],
)
def test_bad_input_is_refused_by_name(options, table, outcome, message):
    with pytest.raises(ValueError, match=message):
        NetworkClassifier(**options).fit(table, outcome)
