"""Recorded staircases: checked against the rules, and scored both ways."""

import math

import numpy as np
import pandas as pd

from olfbook import irt
from olfbook.observer import NORMOSMICS, Population
from olfbook.sheets._read import Source
from olfbook.sheets._trials import read_trials
from olfbook.staircase import Staircase

_STANDARD = Staircase()


def score_staircases(
    source: Source, staircase: Staircase = _STANDARD, people: Population = NORMOSMICS
) -> pd.DataFrame:
    """Check recorded staircases against the rules, and score them as usual and by the model.

    Parameters
    ----------
    source
        What `read_trials` takes or gives, with each test's triplets in the order of presentation.
    staircase
        The rules that the examiner should have followed. For them, no answer is a wrong answer.
    people
        The model's prior. For a study, the population of ``irt.fit(trials)`` suits best.

    Returns
    -------
    DataFrame
        A row per subject, or per subject and visit. ``score`` is the usual one. If the record left
        the rules it is NaN, and ``problem`` names the first step that did. ``bound`` says if the
        test ended against the floor or the ceiling. The model's ``threshold``, ``sd``, ``low`` and
        ``high`` need no rules, and are always given.
    """
    trials = read_trials(source)
    tests = trials.groupby([name for name in ("subject", "visit") if name in trials], sort=False)
    number = tests.ngroup().to_numpy()
    order = np.argsort(number, kind="stable")
    pens, right = trials.pen.to_numpy(), (trials.correct == 1).to_numpy()
    rows = []
    for these in np.split(order, np.bincount(number).cumsum()[:-1]):
        try:
            run = staircase.replay(right[these].tolist(), pens=pens[these].tolist())
            rows.append((run.score, "floor" * run.at_floor or "ceiling" * run.at_ceiling, ""))
        except ValueError as problem:
            rows.append((math.nan, "", str(problem)))
    table = irt.score(trials.assign(subject=number), people).set_axis(tests.size().index)
    table[["score", "bound", "problem"]] = pd.DataFrame(rows, table.index)
    return table[["score", "threshold", "sd", "low", "high", "triplets", "bound", "problem"]]
