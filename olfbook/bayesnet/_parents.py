"""Choose an outcome's parents for a table that leans on their separate effects.

The usual BIC charges for every cell, so that a second parent with ten states costs 90 parameters
and a small cohort can afford only one. A smoothed table spends about one parameter on a parent,
and is charged accordingly here.
"""

import math
from collections.abc import Hashable, Mapping

import numpy as np

from olfbook._logistic import logistic
from olfbook.bayesnet._coded import MAX_CELLS, Coded
from olfbook.observer import Floats


def choose_parents(
    data: Coded, candidates: list[Hashable], means: Mapping[Hashable, Floats]
) -> list[Hashable]:
    """Add parents of the last variable one by one, while the BIC of a logistic model rises."""
    outcome, states = data.codes[-1], data.sizes[-1]
    targets = [(outcome == state).astype(float) for state in range(states == 2, states)]

    def columns(name: Hashable) -> Floats:
        code = data.codes[data.position(name)]
        if name in means:
            values = means[name][code]
            return ((values - values.mean()) / (values.std() or 1))[:, None]
        return np.equal.outer(code, np.unique(code)[1:]).astype(float)

    def fitted(x: Floats, starts: list[Floats]) -> tuple[float, list[Floats]]:
        fits = [
            logistic(x, target, ridge=0.01, start=np.pad(start, (0, x.shape[1] - len(start))))
            for target, start in zip(targets, starts, strict=True)
        ]
        charge = len(targets) * x.shape[1] * math.log(len(outcome)) / 2
        return sum(fit.objective for fit in fits) - charge, [fit.coefficients for fit in fits]

    chosen: list[Hashable] = []
    x, cells = np.ones((len(outcome), 1)), states
    best, starts = fitted(x, [np.zeros(1)] * len(targets))
    while True:
        rivals = {
            name: fitted(np.vstack([x.T, columns(name).T]).T, starts)
            for name in candidates
            if name not in chosen and cells * data.sizes[data.position(name)] <= MAX_CELLS / 10
        }
        name = max(rivals, key=lambda name: rivals[name][0], default=None)
        if name is None or rivals[name][0] <= best + 1e-7:
            return chosen
        chosen.append(name)
        x, (best, starts) = np.vstack([x.T, columns(name).T]).T, rivals[name]
        cells *= data.sizes[data.position(name)]
