"""The staircase: its rules, and their exact solution, simulation and replay."""

from olfbook.staircase._replay import Run
from olfbook.staircase._simulate import Runs
from olfbook.staircase._staircase import Staircase

__all__ = ["Run", "Runs", "Staircase"]
