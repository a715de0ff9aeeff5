"""Judging predictions of a yes-or-no outcome, and the regression to compare them with."""

from olfbook.validation._folds import NestedResult, cross_validate, nested_cross_validate
from olfbook.validation._roc import AUC, Cutoff, Difference, auc, calibration, compare_auc, youden
from olfbook.validation._stepwise import StepwiseLogistic

__all__ = [
    "AUC",
    "Cutoff",
    "Difference",
    "NestedResult",
    "StepwiseLogistic",
    "auc",
    "calibration",
    "compare_auc",
    "cross_validate",
    "nested_cross_validate",
    "youden",
]
