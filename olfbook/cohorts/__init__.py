"""People to analyse: a simulated dementia cohort, and the real ones of NHANES."""

from olfbook.cohorts._shanghai import DEPENDENCE, ODOURS, shanghai_forbidden, synthetic_shanghai

__all__ = ["DEPENDENCE", "ODOURS", "shanghai_forbidden", "synthetic_shanghai"]
