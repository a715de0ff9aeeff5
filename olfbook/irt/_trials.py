"""A table of trials, checked, with its unanswered triplets dealt with."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from olfbook._arguments import Seed, choice, whole
from olfbook.irt._patterns import Patterns, merge
from olfbook.observer import Floats

#: What the column ``correct`` holds for a triplet that got no answer.
DONT_KNOW, REFUSED = "don't know", "refused"
MAX_TRIALS = 20_000_000
MAX_TRIALS_EACH = 100_000

_ANSWERS = {0: 0, 1: 1, "0": 0, "1": 1, DONT_KNOW: 2, REFUSED: 3}


@dataclass(frozen=True, eq=False)
class Trials:
    """The trials that count, in their order. `open` marks those that are to be imputed."""

    subjects: pd.Index
    levels: Floats
    subject: NDArray[np.intp]
    level: NDArray[np.intp]
    correct: NDArray[np.bool_]
    open: NDArray[np.bool_]
    dont_knows: int
    refusals: int

    def completed(self, guess: float, imputations: int, rng: Seed) -> Iterator[NDArray[np.bool_]]:
        """`correct` with the open answers guessed, several times; once if there are none."""
        imputations = whole("imputations", imputations, 2, 1000)
        generator = np.random.default_rng(rng)
        for _ in range(imputations if self.open.any() else 1):
            correct = self.correct.copy()
            correct[self.open] = generator.random(self.open.sum()) < guess
            yield correct

    def patterns(self, correct: NDArray[np.bool_]) -> Patterns:
        """The subjects' patterns of these answers."""
        cell, shape = 2 * self.level + correct, (len(self.subjects), 2 * len(self.levels))
        if shape[1] <= 200 and shape[0] * shape[1] <= 10 * len(cell):
            counts = np.bincount(self.subject * shape[1] + cell, minlength=shape[0] * shape[1])
            return merge(self.levels, counts.reshape(shape))
        ones = np.ones(len(cell), np.int64)
        return merge(self.levels, sparse.csr_array((ones, (self.subject, cell)), shape))

    def tally(self) -> dict[str, NDArray]:
        """The columns ``triplets`` and ``flag`` of a table of subjects."""
        given, right = (
            np.bincount(self.subject[mask], minlength=len(self.subjects))
            for mask in (~self.open, self.correct)
        )
        flags = np.array(["", "all wrong", "all right", "no answers"], object)
        return {"triplets": given, "flag": flags[(right == 0) + 2 * (right == given)]}


def read(table: pd.DataFrame, dont_know: str = "impute", refused: str = "omit") -> Trials:
    """Check a table with the columns ``subject``, ``pen`` and ``correct``."""
    treatment = np.array(
        [
            "keep",
            "keep",
            choice("dont_know", dont_know, "impute", "omit", "wrong"),
            choice("refused", refused, "omit", "impute", "wrong"),
        ]
    )
    columns = list(getattr(table, "columns", ()))
    if any(columns.count(name) != 1 for name in ("subject", "pen", "correct")):
        raise ValueError(
            f"trials must be a DataFrame with the columns subject, pen and correct, but has "
            f"{columns or 'none'}; sheets.read_trials reads other layouts."
        )
    if not 0 < len(table) <= MAX_TRIALS:
        raise ValueError(f"trials has {len(table):,} rows; give 1 to {MAX_TRIALS:,}.")

    pen, correct = table["pen"], table["correct"]
    subject, subjects = _factorize(table["subject"])
    level, pens = _factorize(pen)
    levels = pd.to_numeric(np.asarray(pens), errors="coerce").astype(float)
    _refuse(pen, level, ~np.isfinite(levels), "give a finite number")
    answer, words = _factorize(correct)
    meanings = np.array([_ANSWERS.get(word, -1) for word in words])
    _refuse(correct, answer, meanings < 0, f"give 1, 0, {DONT_KNOW!r} or {REFUSED!r}")
    if (most := np.bincount(subject).max()) > MAX_TRIALS_EACH:
        raise ValueError(
            f"One subject has {most:,} trials and the limit is {MAX_TRIALS_EACH:,}; "
            "check the column subject."
        )

    answer = meanings[answer]
    _, _, dont_knows, refusals = np.bincount(answer, minlength=4).tolist()
    kept = (treatment != "omit")[answer]
    if not kept.any():
        raise ValueError("No triplet was answered, so there is nothing to score.")
    answer = answer[kept]
    return Trials(
        pd.Index(subjects, name="subject"), levels, subject[kept], level[kept],
        answer == 1, (treatment == "impute")[answer], dont_knows, refusals,
    )  # fmt: skip


def _factorize(column: pd.Series) -> tuple[NDArray[np.intp], Any]:
    plain = isinstance(column.dtype, np.dtype)  # an array is quicker, but would lose other types
    codes, values = pd.factorize(column.to_numpy() if plain else column)
    if codes.min() < 0:
        raise ValueError(
            f"{column.name} is blank in {(codes < 0).sum():,} of the rows, first in row "
            f"{column.index[codes.argmin()]}; fill them in or leave them out."
        )
    return codes, values


def _refuse(column: pd.Series, codes: NDArray[np.intp], bad: NDArray[np.bool_], mend: str) -> None:
    if bad.any():
        row = bad[codes].argmax()
        value = column.tolist()[row]
        raise ValueError(f"{column.name} is {value!r} in row {column.index[row]}; {mend}.")
