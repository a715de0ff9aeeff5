"""The staircase as users meet it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from olfbook._arguments import Seed, choice, whole
from olfbook.distribution import Distribution
from olfbook.observer import Floats, Observer, Population, Subjects
from olfbook.staircase import _exact
from olfbook.staircase._replay import Run, follow
from olfbook.staircase._rules import Rules
from olfbook.staircase._simulate import MAX_RUNS, Runs


@dataclass(frozen=True)
class Staircase(Rules):
    """A two-in-a-row staircase. The defaults are those of the Sniffin' Sticks threshold test.

    A *step* shows one triplet of a pen and, if the answer is right, a second. Two right answers
    are a *hit*; anything else is a *miss*.

    1. The search begins at `start` and goes `search_step` pens stronger after each miss. The first
       hit, or a miss at the strongest pen, ends it and is reversal 1.
    2. From that step on, a hit moves one pen weaker and a miss one pen stronger.
    3. A later step is a reversal if its outcome differs from the step before, or if it pushes
       against an end of the scale.
    4. The test ends after `reversals` reversals. The score is the mean pen of the `averaged` ones.

    Parameters
    ----------
    start
        The first pen, or several, of which each test takes one at random.
    search_step
        How many pens the search moves after a miss.
    reversals
        How many reversals end the test; at most 50.
    averaged
        How many of the last reversals make the score, or a tuple of their numbers, from 1.
    pens
        The scale: 2 to 100 consecutive whole numbers, strongest stimulus first.
    stop_at_floor
        Whether any miss at the strongest pen ends the test, with that pen as the score.
    """

    def exact(self, subjects: Subjects) -> Distribution:
        """The exact distribution of the score of an `Observer` or a `Population`."""
        thresholds, weights = self._grid(subjects)
        scores, chances = self._score_law(subjects, thresholds)
        return Distribution(scores, weights @ chances)

    def exact_given(self, subjects: Subjects, thresholds: ArrayLike) -> pd.DataFrame:
        """P(score | threshold): a row for each of `thresholds` and a column per score.

        The slope, guess rate and lapse rate are those of `subjects`.
        """
        given = np.ravel(thresholds).astype(float)
        if not given.size or np.isnan(given).any():
            raise ValueError(f"thresholds={thresholds!r} must be one or more numbers, with no NaN.")
        scores, chances = self._score_law(_checked(subjects), given)
        return pd.DataFrame(
            chances, pd.Index(given, name="threshold"), pd.Index(scores, name="score")
        )

    def exact_reversal(self, subjects: Subjects, number: int) -> Distribution:
        """The exact distribution of the pen of reversal `number`, counted from 1.

        A test that stopped at the floor before that reversal counts as the floor.
        """
        number = whole("number", number, 1, self.reversals)
        thresholds, weights = self._grid(subjects)
        pens, chances = _exact.mean_of_reversals(self, subjects, thresholds, (number,), number)
        return Distribution(pens, weights @ chances)

    def exact_length(self, subjects: Subjects, unit: str = "steps") -> Distribution:
        """The exact distribution of the test's length, in ``"steps"`` or ``"triplets"``."""
        choice("unit", unit, "steps", "triplets")
        thresholds, weights = self._grid(subjects)
        chances = weights @ _exact.length(self, subjects, thresholds, unit == "triplets")
        return Distribution(np.arange(len(chances), dtype=float), chances)

    def simulate(self, subjects: Subjects, n: int = 1, rng: Seed = None) -> Runs:
        """Test `n` simulated subjects (at most 20 million), each drawn afresh from `subjects`."""
        generator = np.random.default_rng(rng)
        thresholds = _checked(subjects).sample(whole("n", n, 1, MAX_RUNS), generator)
        return Runs(self, subjects, thresholds, int(generator.integers(2**63)))

    def replay(
        self,
        answers: Iterable[object],
        start: int | None = None,
        *,
        pens: Iterable[float] | None = None,
    ) -> Run:
        """Score a whole recorded test from its answers, one True or False per triplet.

        `start` is needed only if the staircase has several. A record that is too short or too long
        raises ValueError. So does one whose `pens`, if given, leave the rules: the message names
        the first step that did.
        """
        run = follow(self, answers, start, pens)
        _ = run.score  # an unfinished test raises here
        return run

    def follow(self, answers: Iterable[object], start: int | None = None) -> Run:
        """Like `replay`, for a test that may still be going: see `Run.next_pen`."""
        return follow(self, answers, start)

    def _grid(self, subjects: Subjects) -> tuple[Floats, Floats]:
        return _checked(subjects).grid(self.pens, triplets=4 * self.reversals)

    def _score_law(self, subjects: Subjects, thresholds: Floats) -> tuple[Floats, Floats]:
        return _exact.mean_of_reversals(
            self, subjects, thresholds, self.averaged_reversals, self.reversals
        )


def _checked(subjects: Subjects) -> Subjects:
    if not isinstance(subjects, Observer | Population):
        raise ValueError(
            f"subjects={subjects!r} must be an Observer or a Population, "
            "such as Observer(threshold=9, slope=1.12)."
        )
    return subjects
