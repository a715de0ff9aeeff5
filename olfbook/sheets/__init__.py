"""Users' spreadsheets, in and out."""

from olfbook.sheets._cells import SheetError
from olfbook.sheets._scores import NOTE, P_CHANCE, read_scores, score
from olfbook.sheets._staircases import score_staircases
from olfbook.sheets._trials import read_trials

__all__ = [
    "NOTE",
    "P_CHANCE",
    "SheetError",
    "read_scores",
    "read_trials",
    "score",
    "score_staircases",
]
