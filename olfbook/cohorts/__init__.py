"""People to analyse: a simulated dementia cohort, and the real ones of NHANES."""

from olfbook.cohorts._nhanes import CDC, NHANES_ODOURS, nhanes, nhanes_summary
from olfbook.cohorts._shanghai import DEPENDENCE, ODOURS, shanghai_forbidden, synthetic_shanghai

__all__ = [
    "CDC",
    "DEPENDENCE",
    "NHANES_ODOURS",
    "ODOURS",
    "nhanes",
    "nhanes_summary",
    "shanghai_forbidden",
    "synthetic_shanghai",
]
