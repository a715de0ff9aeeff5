"""One recorded test, followed answer by answer."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

import pandas as pd

from olfbook._display import Tabular
from olfbook.staircase._rules import Rules


@dataclass(frozen=True, eq=False)
class Run(Tabular):
    """One test, from `Staircase.replay` or, while it is still going, `Staircase.follow`.

    Attributes
    ----------
    reversals
        The pen of each reversal so far.
    next_pen
        The pen to present next, or None once the test is over.
    at_floor, at_ceiling
        Whether the test ended against the strongest or the weakest pen: its last step, or one of
        the reversals in its score, would have left the scale. The threshold may then lie beyond.
    """

    staircase: Rules = field(repr=False)
    reversals: tuple[int, ...]
    next_pen: int | None
    at_floor: bool
    at_ceiling: bool
    _trials: list[tuple[int, int, bool]] = field(repr=False)
    _steps: list[tuple[int, int, bool, int, bool]] = field(repr=False)
    _score: float | None = field(repr=False)

    @property
    def score(self) -> float:
        """The mean pen of the averaged reversals. An unfinished test has none."""
        if self._score is None:
            raise ValueError(
                f"The record is too short: its {len(self._trials)} answers hold "
                f"{len(self.reversals)} of {self.staircase.reversals} reversals, and pen "
                f"{self.next_pen} comes next. Give one answer for every triplet."
            )
        return self._score

    @property
    def trials(self) -> pd.DataFrame:
        """A row per triplet, with ``step`` (from 1), ``pen`` and ``correct``."""
        return pd.DataFrame(self._trials, columns=["step", "pen", "correct"])

    @property
    def steps(self) -> pd.DataFrame:
        """Each ``step``'s ``pen``, ``hit``, ``reversal`` (0 if none) and ``averaged``."""
        return pd.DataFrame(self._steps, columns=["step", "pen", "hit", "reversal", "averaged"])

    def _rows(self) -> dict[str, object]:
        if self.next_pen is not None:
            return {"reversals so far": self.reversals, "next pen": self.next_pen}
        rows = {"score": self.score, "reversals": self.reversals, "triplets": len(self._trials)}
        flags = {"at the floor": self.at_floor, "at the ceiling": self.at_ceiling}
        return rows | {name: "yes" for name, raised in flags.items() if raised}


def follow(
    rules: Rules, answers: Iterable[object], start: int | None, pens: Iterable[float] | None = None
) -> Run:
    """Apply the rules to the answers so far, and hold any recorded `pens` to them."""
    answers, recorded = list(answers), [] if pens is None else list(pens)
    if pens is not None and len(recorded) != len(answers):
        raise ValueError(
            f"There are {len(recorded)} pens for {len(answers)} answers; give one each."
        )
    if start is None and recorded:
        start = int(recorded[0]) if recorded[0] in rules.starts else rules.starts[0]
    if start is None and len(rules.starts) == 1:
        start = rules.starts[0]
    if start not in rules.starts:
        raise ValueError(f"start={start!r}: say where this test began, one of {rules.starts}.")
    table = rules._table
    state = rules._first_states[rules.starts.index(start)]
    trials: list[tuple[int, int, bool]] = []
    steps: list[tuple[int, int, bool, int, bool]] = []
    second = stopped = at_floor = at_ceiling = False
    for number, answer in enumerate(answers, 1):
        if answer is pd.NA or answer not in (True, False):
            raise ValueError(f"Answer {number} is {answer!r}; give True or False, or 1 or 0.")
        if state == table.end:
            raise ValueError(
                f"The record is too long: the test ended with answer {number - 1}. "
                "Remove the later answers, or check the staircase's settings."
            )
        pen, correct = int(table.pen[state]), bool(answer)
        if recorded and recorded[number - 1] != pen:
            raise ValueError(
                f"Step {len(steps) + 1} (triplet {number}) used pen {recorded[number - 1]:g}, "
                f"but the rules call for pen {pen}."
            )
        trials.append((len(steps) + 1, pen, correct))
        second = correct and not second
        if second:
            continue
        move = state, int(correct)
        steps.append(
            (len(steps) + 1, pen, correct, int(table.reversal[move]), bool(table.averaged[move]))
        )
        at_floor |= bool(table.at_floor[move])
        at_ceiling |= bool(table.at_ceiling[move])
        stopped, state = table.stops[move], table.to[move]

    reversals = tuple(pen for _, pen, _, reversal, _ in steps if reversal)
    if state != table.end:
        next_pen, score = int(table.pen[state]), None
    elif stopped:
        next_pen, score = None, float(rules.pens[0])
    else:
        next_pen, score = None, fmean(reversals[k - 1] for k in rules.averaged_reversals)
    return Run(rules, reversals, next_pen, at_floor, at_ceiling, trials, steps, score)
