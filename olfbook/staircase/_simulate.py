"""Many simulated tests at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from olfbook._display import Tabular
from olfbook.observer import Floats, Observer, Subjects, psychometric
from olfbook.staircase._rules import Rules

MAX_RUNS = 20_000_000
MAX_TRIALS = 100_000_000
_BATCH = 16_384  # few enough that a batch's arrays stay in the processor's cache


class _Step(NamedTuple):
    """One step of each test in a batch that is still going."""

    subject: NDArray[np.intp]
    move: NDArray[np.intp]  # 2 * state + hit: an index into the flattened table
    luck: Floats  # below `correct`, the first answer is right; below its square, both are
    correct: Floats


@dataclass(frozen=True, eq=False)
class Runs(Tabular):
    """Simulated tests, from `Staircase.simulate`.

    Only the scores and thresholds are stored. The rest is built when first asked for, by walking
    the same random numbers again, so ten million scores need no room for their histories.

    Attributes
    ----------
    thresholds
        Each simulated subject's true threshold.
    scores
        Each subject's score.
    """

    staircase: Rules
    subjects: Subjects
    thresholds: Floats = field(repr=False)
    _seed: int = field(repr=False)
    scores: Floats = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.thresholds.flags.writeable = False  # the histories are rebuilt from them
        rules, table = self.staircase, self.staircase._table
        # A stop outweighs any sum, and the clip turns it into the lowest pen.
        above_floor = (table.pen - rules.pens[0])[:, None] * table.averaged
        scores = self._total(np.where(table.stops, -np.inf, above_floor))
        scores.clip(0, out=scores)
        scores /= len(rules.averaged_reversals)
        scores += rules.pens[0]
        object.__setattr__(self, "scores", scores)

    @cached_property
    def steps(self) -> NDArray[np.intp]:
        """The number of steps in each test."""
        return self._total(np.ones_like(self.staircase._table.to))

    @cached_property
    def triplets(self) -> NDArray[np.intp]:
        """The number of triplets in each test."""
        counts = np.zeros(len(self), np.intp)
        for step in self._walk():
            counts[step.subject] += 1 + (step.luck < step.correct)
        return counts

    @cached_property
    def at_floor(self) -> NDArray[np.bool_]:
        """Whether each test ended against the strongest pen; see `Run.at_floor`."""
        return self._total(self.staircase._table.at_floor)

    @cached_property
    def at_ceiling(self) -> NDArray[np.bool_]:
        """Whether each test ended against the weakest pen; see `Run.at_ceiling`."""
        return self._total(self.staircase._table.at_ceiling)

    @cached_property
    def reversals(self) -> NDArray[np.int16]:
        """The reversals' pens, a row per test. After a stop at the floor they are the floor."""
        rules, table = self.staircase, self.staircase._table
        pens = np.full((len(self), rules.reversals + 1), rules.pens[0], np.int16)
        for step in self._walk():  # column 0 takes the steps that are not reversals
            pens[step.subject, table.reversal.take(step.move)] = table.pen[step.move >> 1]
        return pens[:, 1:]

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row per triplet, in order, with ``subject`` (from 0), ``pen`` and ``correct``."""
        rows = int(self.triplets.sum())
        if rows > MAX_TRIALS:
            raise ValueError(
                f"These tests hold {rows:,} trials and the limit is {MAX_TRIALS:,}; "
                "simulate fewer subjects at a time."
            )
        pen, correct = np.empty(rows, np.int64), np.empty(rows, bool)
        cursor = self.triplets.cumsum() - self.triplets
        for step in self._walk():
            row, second = cursor[step.subject], step.luck < step.correct
            pen[row] = pen[row + second] = self.staircase._table.pen[step.move >> 1]
            correct[row] = second
            correct[row + second] = step.move & 1
            cursor[step.subject] = row + 1 + second
        subject = np.repeat(np.arange(len(self)), self.triplets)
        return pd.DataFrame({"subject": subject, "pen": pen, "correct": correct}, copy=False)

    def __len__(self) -> int:
        return len(self.thresholds)

    def _total(self, by_move: NDArray) -> NDArray:
        totals = np.zeros(len(self), by_move.dtype)
        for step in self._walk():
            np.add.at(totals, step.subject, by_move.take(step.move))
        return totals

    def _walk(self) -> Iterator[_Step]:
        rng = np.random.default_rng(self._seed)
        table, who = self.staircase._table, self.subjects
        pens = table.pen.astype(float)
        by_state = who.p_correct(pens) if isinstance(who, Observer) else None
        for first in range(0, len(self), _BATCH):
            subject = np.arange(first, min(first + _BATCH, len(self)))
            state = rng.choice(self.staircase._first_states, len(subject))
            while len(subject):
                if by_state is None:
                    threshold = self.thresholds.take(subject)
                    correct = psychometric(
                        pens.take(state), threshold, who.slope, who.guess, who.lapse
                    )
                else:
                    correct = by_state.take(state)
                luck = rng.random(len(subject))
                move = 2 * state + (luck < correct * correct)
                yield _Step(subject, move, luck, correct)
                state = table.to.take(move)
                if state.max() == table.end:
                    going = np.flatnonzero(state != table.end)
                    subject, state = subject.take(going), state.take(going)

    def _rows(self) -> dict[str, object]:
        return {
            "simulated tests": f"{len(self):,}",
            "mean score": self.scores.mean(),
            "SD of scores": self.scores.std(),
        }
