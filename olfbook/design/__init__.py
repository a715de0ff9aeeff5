"""The best short test for a population: fixed pens, or a flowchart that adapts."""

from olfbook.design._design import Design, sample_size
from olfbook.design._fixed import FixedPens, best_pens, rank_pens
from olfbook.design._flowchart import Flowchart, best_flowchart, quest_plus

__all__ = [
    "Design",
    "FixedPens",
    "Flowchart",
    "best_flowchart",
    "best_pens",
    "quest_plus",
    "rank_pens",
    "sample_size",
]
