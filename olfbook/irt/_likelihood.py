"""The marginal likelihood, its derivatives, and the climb to its maximum.

The log-odds of detection are ``a + s * z - b * x``, where z is a subject's threshold and x is the
level, both standardised. In these three numbers the scale of the levels drops out, and a slope or
an SD of zero is an ordinary point that the climb can reach and report.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from olfbook.irt._patterns import Block, Patterns, answer_chance, posterior
from olfbook.observer import Floats

#: What can keep a fit from being an ordinary one.
WRONG_WAY, UNBOUNDED, NO_SPREAD = "levels run the wrong way", "no finite maximum", "no spread"

# Past this, the curve goes from 10 % to 90 % detection in a twentieth of the thresholds' SD.
_STEEPEST = 100.0
_FLATTEST = 0.01
# The weak prior: a and b are normal about 0, and log s is normal about log 3.
_PRIOR_SD, _PRIOR_LOG_S, _PRIOR_LOG_S_SD = 10.0, math.log(3), 1.0


class Summit(NamedTuple):
    """Where the climb ended."""

    point: Floats  # a, s, b
    loglik: float
    curvature: Floats  # minus the Hessian
    z: Floats  # each pattern's posterior mean
    problem: str


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The likelihood of some patterns. Doubling `care` doubles the grid's reach and density."""

    patterns: Patterns
    guess: float
    lapse: float
    prior: bool = False
    care: float = 1.0

    def grid(self, s: float, finer: float = 1.0, reach: float = 0.0) -> tuple[Floats, Floats]:
        """Evenly spaced values of z, to 6 or to `reach`, and their weights.

        The error of such a sum falls exponentially once the spacing is below the width of the
        narrowest posterior, whatever its shape. That width shrinks with the root of the trials
        near the threshold, and finding the threshold takes about 20.
        """
        logits = min(0.75, 2.4 / math.sqrt(max(self.patterns.longest - 20, 1)))
        spacing = min(0.5, logits / s) / (self.care * finer)
        last = math.ceil(max(6 * self.care, reach) / spacing)
        z = np.arange(-last, last + 0.5) * spacing
        weights = np.exp(-0.5 * z * z)
        return z, weights * (spacing / math.sqrt(2 * math.pi))

    def fine_grid(
        self, mean: float, sd: float, slope: float, finer: float = 2.0
    ) -> tuple[Floats, Floats]:
        """Thresholds and weights for scoring. They span the levels, so no outlier lies beyond."""
        furthest = max(np.abs(block.level - mean).max(initial=0) for block in self.patterns.blocks)
        reach = min(max(6 * self.care + 1, furthest / sd + 1), 35)
        z, weights = self.grid(sd * slope, finer, reach)
        return mean + sd * z, weights

    def in_levels(self, point: Floats) -> Floats:
        """The thresholds' mean and SD, and the slope, at a point."""
        a, s, b = point
        slope = b / self.patterns.spread
        return np.array([self.patterns.centre + a / slope, s / slope, slope])

    def point(self, mean: float, sd: float, slope: float) -> Floats:
        """The inverse of `in_levels`."""
        return slope * np.array([mean - self.patterns.centre, sd, self.patterns.spread])

    def evaluate(self, point: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The log-likelihood, its gradient and Hessian, and each pattern's posterior mean of z."""
        a, s, b = point
        z, weights = self.grid(s)
        powers = np.array([np.ones(len(z)), z, z * z]).T
        room = 1 - self.guess - self.lapse
        loglik, gradient, hessian, means = 0.0, np.zeros(3), np.zeros((3, 3)), []
        for block, x, x_powers, floor in self._blocks:
            chances = answer_chance(block.sign, b * x + (a + s * z), self.guess, self.lapse)
            post, logliks = posterior(block, chances, weights)
            loglik += float(block.people @ logliks)
            means.append(post @ z)

            # The first two derivatives of a cell's log-chance by the logit.
            above = chances - floor
            first = (block.sign / room) * above * (room - above) / chances
            second = first * ((block.sign / room) * (room - 2 * above) - first)

            # Louis's identity: the Hessian is the posterior mean of the Hessian at a known z, plus
            # the posterior variance of the gradient at a known z.
            by_a, by_b = block.counts @ first, block.counts @ (first * x)
            post *= block.people[:, None]
            expected = x_powers @ ((block.counts.T @ post) * second)
            post_a = post * by_a
            post *= by_b
            aa = (expected[0] + np.einsum("pq,pq->q", post_a, by_a)) @ powers
            ab = (expected[1] + np.einsum("pq,pq->q", post_a, by_b)) @ powers
            bb = expected[2].sum() + np.vdot(post, by_b)
            scores = post_a @ powers
            scores[:, 2] = post @ powers[:, 0]
            gradient += scores.sum(axis=0)
            hessian += [[aa[0], aa[1], ab[0]], [aa[1], aa[2], ab[1]], [ab[0], ab[1], bb]]
            hessian -= (scores.T / block.people) @ scores
        return loglik, gradient, hessian, np.concatenate(means)

    @cached_property
    def _blocks(self) -> list[tuple[Block, Floats, Floats, Floats]]:
        """Each block, with its cells' d logit / db, its powers 0 to 2, and their floors."""
        prepared = []
        for block in self.patterns.blocks:
            x = (self.patterns.centre - block.level) / self.patterns.spread
            floor = np.where(block.sign > 0, self.guess, self.lapse)
            prepared.append((block, x, x.T ** np.arange(3)[:, None], floor))
        return prepared

    def maximise(self, start: Floats | None = None, tolerance: float = 1e-6) -> Summit:
        """Newton's method, with steps that are kept uphill and of modest length."""
        point = self._start() if start is None else start
        step, height, problem = np.zeros(3), -math.inf, UNBOUNDED
        for _ in range(200):
            trial = point + step
            trial[1] = max(abs(trial[1]), _FLATTEST / 2)  # the likelihood is even in s
            loglik, gradient, hessian, z = self.evaluate(trial)
            penalty, pull, bend = _log_prior(trial) if self.prior else (0.0, 0.0, 0.0)
            if loglik + penalty < height - 1e-8 * abs(height):
                step /= 3
                continue
            point, height = trial, loglik + penalty
            best = loglik, -hessian - bend, z
            values, vectors = np.linalg.eigh(best[1])
            step = vectors @ ((gradient + pull) @ vectors / np.maximum(np.abs(values), 1e-10))
            if point[1] > _STEEPEST or np.abs(point).max() > 10 * _STEEPEST:
                break
            if point[1] < _FLATTEST and hessian[1, 1] < 0 and not self.prior:
                step[1], problem = 0.0, NO_SPREAD
            length, size = math.hypot(*step), 1 + math.hypot(*point)
            if length < tolerance * size:
                # A flat direction means that the likelihood has levelled off without a peak.
                problem = "" if values[0] > 1e-7 and point[1] >= _FLATTEST else problem
                break
            step *= min(1, 0.6 * size / length)
        return Summit(
            point if problem else point + step,
            *best,
            WRONG_WAY if point[2] < _FLATTEST else problem,
        )

    def _start(self) -> Floats:
        if len(self.patterns.blocks) > 20:  # a sample of a large study gets close cheaply
            sample = self.patterns._replace(blocks=self.patterns.blocks[::10])
            return Likelihood(sample, self.guess, self.lapse, prior=True).maximise(None, 0.01).point
        return np.array([0.0, 2.5, 2.5])


def _log_prior(point: Floats) -> tuple[float, Floats, Floats]:
    """The weak prior's log-density, gradient and Hessian."""
    a, s, b = point
    off, wide, narrow = math.log(s) - _PRIOR_LOG_S, _PRIOR_SD**-2, _PRIOR_LOG_S_SD**-2
    return (
        -(wide * (a * a + b * b) + narrow * off * off) / 2,
        -np.array([wide * a, narrow * off / s, wide * b]),
        -np.diag([wide, narrow * (1 - off) / s**2, wide]),
    )
