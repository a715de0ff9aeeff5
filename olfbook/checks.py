"""Checks that chapters run on their own prose and exercises."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from olfbook.published._compare import fits


def quoted(value: float, text: str, margin: float = 0.0) -> None:
    """Fail unless `value` rounds to `text`, a number as the prose quotes it, such as ``"12.2%"``.

    `margin` allows for Monte Carlo error, in the units of `value`.
    """
    scale = 100 if text.endswith("%") else 1
    if not fits(scale * float(value), text.rstrip("% "), scale * margin):
        raise AssertionError(f"The text says {text}, but the code gives {scale * value:.6g}.")


def check(answer: Any, expected: Any, *, hint: str, within: float = 0.0) -> None:
    """Fail unless an exercise's `answer` is the `expected` one, to `within` if it is numeric."""
    if not _is_right(answer, expected, within):
        raise AssertionError(f"The answer is {answer!r}, and should be {expected!r}. {hint}")
    print("Correct.")


def coach(answer: Any, expected: Any, *, hint: str, within: float = 0.0) -> None:
    """`check` for students: it never raises, and never gives the answer away."""
    if answer is None:
        print("This exercise is not answered yet.")
    elif _is_right(answer, expected, within):
        print("Correct.")
    else:
        print(f"Not quite. Hint: {hint}")


def _is_right(answer: Any, expected: Any, within: float) -> bool:
    if isinstance(expected, str):
        return isinstance(answer, str) and answer.strip().lower() == expected.lower()
    if answer is None or isinstance(answer, str | Mapping):
        return False
    try:
        given = np.asarray(answer, float)
    except (TypeError, ValueError):
        return False
    if given.shape != np.shape(expected):
        return False
    fair = [expected]
    if within and not given.shape:  # an answer may be rounded to two figures, or two decimals
        fair += [float(f"{expected:.2g}"), round(expected, 2) or expected]
    return any(
        np.all(np.abs(given - value) <= (0 if i else within) + 1e-12)
        for i, value in enumerate(fair)
    )
