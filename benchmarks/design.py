"""The design searches, which have no peer. Each time includes the result's reliability."""

from benchmarks.timing import seconds, within
from olfbook import NORMOSMICS, design


def run():
    for name, goal, make in [
        (
            "Best six of 16 pens with repeats",
            0.1,
            lambda: design.best_pens(NORMOSMICS, repeats=True),
        ),
        ("Optimal six-triplet flowchart", 0.6, lambda: design.best_flowchart(NORMOSMICS)),
        ("The same with `max_jump=1`", 0.6, lambda: design.best_flowchart(NORMOSMICS, max_jump=1)),
        ("Greedy 12-triplet flowchart", 0.02, lambda: design.best_flowchart(NORMOSMICS, 12)),
    ]:
        within(name, seconds(lambda make=make: make().reliability, 5), goal)
