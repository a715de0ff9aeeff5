"""What every design can do, given the pen that it presents after any answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.special import ndtri

from olfbook._arguments import Seed, number, whole
from olfbook._display import Tabular
from olfbook.irt._posterior import describe
from olfbook.irt._reliability import from_moments, standardised
from olfbook.irt._simulate import trials_table
from olfbook.irt._trials import MAX_TRIALS
from olfbook.observer import Floats, Population, check_population, psychometric

_LONGEST_TABLE = 16


class Design(Tabular, ABC):
    """A test of a set number of triplets, scored by the posterior mean under `people`.

    `FixedPens` and `Flowchart` are the two kinds.

    Attributes
    ----------
    people
        The population that it was made for.
    triplets
        Its length.
    """

    people: Population
    triplets: int

    # A record of answers is numbered by reading it in binary, with right as 1.

    @abstractmethod
    def _pens_after(self, given: int, records: NDArray[np.intp] | int) -> np.ndarray:
        """The next pen after each record of `given` answers."""

    @abstractmethod
    def _used(self) -> Floats:
        """Every pen that may be presented."""

    def _law(self, people: Population, nodes: Floats) -> Floats:
        """The chance of each whole record, as [record, node]."""
        pens = self._used()
        right = curves(people, pens, nodes)
        law = np.ones((1, len(nodes)))
        for given in range(self.triplets):
            law = branch(
                law, right[np.searchsorted(pens, self._pens_after(given, np.arange(len(law))))]
            )
        return law

    def _sums(self, people: Population, nodes: Floats, *weights: Floats) -> list[Floats]:
        return list(np.array(weights) @ self._law(people, nodes).T)

    def _moments(self, people: Population) -> tuple[Floats, Floats]:
        """Each record's chance, and that times its posterior mean in SDs from the average."""
        nodes, weights = check_population(people).grid(self._used(), self.triplets)
        chance, moment = self._sums(people, nodes, weights, weights * standardised(nodes, weights))
        return chance + 1e-300, moment

    @cached_property
    def reliability(self) -> float:
        """The exact squared correlation of its estimates with the true thresholds."""
        return self.evaluate(self.people, rescore=True)

    def evaluate(self, people: Population, rescore: bool = False) -> float:
        """The exact reliability if the subjects really come from `people`.

        They are scored by the design's own table. With `rescore` they get the posterior mean under
        `people` instead, as if the model were refitted after a large survey.
        """
        chance, moment = self._moments(people)
        believed = (chance, moment) if rescore else self._moments(self.people)
        return from_moments(believed[1] / believed[0], chance, moment)

    def next_pen(self, answers: Iterable[object] = ()) -> float | None:
        """The pen to present after these answers, or None once the test is over."""
        given, record = self._number(answers)
        return None if given == self.triplets else self._pens_after(given, record).item()

    def threshold(self, answers: Iterable[object]) -> float:
        """The posterior mean, in pens, after a whole test."""
        given, record = self._number(answers)
        if given < self.triplets:
            raise ValueError(f"answers has {given} of {self.triplets}; give one for every triplet.")
        return float(self._thresholds[record])

    @cached_property
    def _thresholds(self) -> Floats:
        chance, moment = self._moments(self.people)
        return self.people.thresholds.mean() + self.people.thresholds.std() * moment / chance

    @cached_property
    def table(self) -> pd.DataFrame:
        """The scoring table, for up to 16 triplets, with a row per record, such as ``"RRWRWW"``.

        It gives its ``chance``, ``threshold``, ``sd`` and 95 % limits ``low`` and ``high``.
        """
        if self.triplets > _LONGEST_TABLE:
            raise ValueError(f"A table of {2**self.triplets:,} rows is too long; use irt.score.")
        nodes, weights = self.people.grid(self._used(), 100)
        joint = self._law(self.people, nodes)
        joint *= weights
        chance = joint.sum(axis=1)
        joint /= chance[:, None] + 1e-300
        rows = np.concatenate(
            [describe(some, nodes) for some in np.array_split(joint, 1 + len(joint) // 1024)]
        )
        letters = str.maketrans("01", "WR")
        records = [f"{n:0{self.triplets}b}".translate(letters) for n in range(len(rows))]
        table = pd.DataFrame(
            rows, pd.Index(records, name="answers"), ["threshold", "sd", "low", "high"]
        )
        table.insert(0, "chance", chance)
        return table

    def slope_se(self, n: int = 300, people: Population | None = None) -> float:
        """The standard error of the log of the slope that `irt.fit` would find from `n` subjects.

        0.15 means about ±15 %. It is a large-sample value, for normal thresholds with the mean and
        SD of `people`, and is infinite if the design cannot tell the slope from the spread.
        """
        people = check_population(people or self.people)
        law = people.thresholds
        normal = replace(people, thresholds=stats.norm(law.mean(), law.std()))
        nodes, weights = normal.grid(self._used(), self.triplets)
        z = standardised(nodes, weights)
        chance, *changes = self._sums(normal, nodes, weights, weights * z, weights * (z * z - 1))
        up, down = (
            self._sums(replace(normal, slope=people.slope * math.exp(h)), nodes, weights)[0]
            for h in (1e-4, -1e-4)
        )
        scores = np.array([*changes, (up - down) / 2e-4]) / np.sqrt(chance + 1e-300)
        # The information on the slope that is left once the mean and SD are estimated too.
        left = scores[2] - np.linalg.lstsq(scores[:2].T, scores[2])[0] @ scores[:2]
        return 1 / math.sqrt(whole("n", n, 1) * (left @ left)) if left @ left > 1e-12 else math.inf

    def simulate(self, n: int, rng: Seed = None, people: Population | None = None) -> pd.DataFrame:
        """Test `n` simulated people. The table is like that of `irt.simulate_trials`."""
        people, generator = check_population(people or self.people), np.random.default_rng(rng)
        thresholds = people.sample(whole("n", n, 1, MAX_TRIALS // self.triplets), generator)
        pens = np.empty((len(thresholds), self.triplets))
        right, records = np.empty(pens.shape, bool), np.zeros(len(pens), np.intp)
        for given in range(self.triplets):
            pens[:, given] = self._pens_after(given, records)
            p = psychometric(pens[:, given], thresholds, people.slope, people.guess, people.lapse)
            right[:, given] = generator.random(len(p)) < p
            records = 2 * records + right[:, given]
        return trials_table(pens, right, thresholds)

    def _number(self, answers: Iterable[object]) -> tuple[int, int]:
        given = record = 0
        for given, answer in enumerate(answers, 1):
            if answer is pd.NA or answer not in (True, False, "R", "W"):
                raise ValueError(
                    f"Answer {given} is {answer!r}; give True or False, or 'R' or 'W'."
                )
            if given > self.triplets:
                raise ValueError(f"answers has more than the design's {self.triplets} triplets.")
            record = 2 * record + (answer in (True, "R"))
        return given, record

    def _rows(self) -> dict[str, object]:
        return {"reliability": self.reliability, "SE of log slope, 300 people": self.slope_se()}

    def __repr__(self) -> str:
        rows = (
            f"{k} {v:.4g}" if isinstance(v, float) else f"{k} {v}" for k, v in self._rows().items()
        )
        return f"<{type(self).__name__}: {'; '.join(rows)}>"


def curves(people: Population, pens: Floats, nodes: Floats) -> Floats:
    """The chance of a right answer, as [pen, node]."""
    return psychometric(pens[:, None], nodes, people.slope, people.guess, people.lapse)


def branch(law: Floats, right: Floats) -> Floats:
    """Extend each record of [record, node] by a wrong answer and by a right one."""
    both = np.empty((len(law), 2, law.shape[1]))
    np.multiply(law, right, out=both[:, 1])
    np.subtract(law, both[:, 1], out=both[:, 0])
    return both.reshape(-1, law.shape[1])


def search_grid(people: Population, pens: Floats, triplets: int) -> tuple[Floats, Floats, Floats]:
    """`curves`, weights and standardised thresholds, without nodes too rare to sway a search."""
    nodes, weights = check_population(people).grid(pens, triplets)
    z = standardised(nodes, weights)
    common = weights * (1 + z * z) > 1e-7
    return curves(people, pens, nodes[common]), weights[common], z[common]


def explained(chance: Floats, moment: Floats) -> Floats:
    """A record's share of the reliability: its chance times its posterior mean squared."""
    # The floor keeps a chance that is only rounding error from counting.
    return moment * moment / np.maximum(chance, 1e-13)


def sample_size(
    correlation: float, reliability: float | Design, power: float = 0.8, alpha: float = 0.05
) -> int:
    """The people needed to detect a `correlation` between true thresholds and an outcome.

    A test shrinks it by the root of its `reliability`, for which a design may be given. The test
    is two-sided, by Fisher's z, and takes the outcome to be measured without error.
    """
    share = reliability.reliability if isinstance(reliability, Design) else reliability
    seen = (
        abs(number("correlation", correlation, -1, 1)) * number("reliability", share, 0, 1) ** 0.5
    )
    if not 0 < seen < 1:
        raise ValueError(
            f"The observed correlation would be {seen:g}; it must lie between 0 and 1."
        )
    if not 0 < number("alpha", alpha) < number("power", power) < 1:
        raise ValueError(f"alpha={alpha} and power={power} must satisfy 0 < alpha < power < 1.")
    return math.ceil(((ndtri(1 - alpha / 2) + ndtri(power)) / math.atanh(seen)) ** 2 + 3)
