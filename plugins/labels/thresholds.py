"""Uncertain thresholds: the chance P(d ≤ ε) that a distance d is near enough."""

from typing import Any, Protocol

import numpy as np

from ...kernel import BadInput
from .checks import positives


class Distribution(Protocol):
    """Anything with a survival function, such as a frozen SciPy distribution."""

    def sf(self, x: Any, /) -> Any: ...


Threshold = float | Distribution
"""A number b stands for ε ~ U(0, b)."""


def as_threshold(value: Any) -> Threshold:
    if not hasattr(value, "sf"):
        expected = "a number or a distribution with an `sf` method"
        return float(positives(value, "threshold", expected, 0))
    try:
        within(value, np.zeros(1))
    except TypeError as error:
        raise BadInput(f"The threshold's survival function cannot be used: {error}") from error
    if getattr(getattr(value, "dist", None), "name", None) == "uniform":
        low, high = value.support()
        if low == 0:  # as a number, it gets the closed forms
            return float(high)
    return value


def within(threshold: Threshold, distances: np.ndarray) -> np.ndarray:
    if isinstance(threshold, float | int):
        chances = 1 - distances / threshold
        return chances.clip(0, 1, out=chances)
    if hasattr(threshold, "pmf"):
        # `sf` leaves out P(ε = d). Step just below d, by more than a sum of weights can round.
        distances = distances * (1 - 1e-12) - 1e-300
    chances = np.asarray(threshold.sf(distances), float)
    if chances.shape != distances.shape or not (chances.min() >= 0 and chances.max() <= 1):
        raise BadInput(
            "The threshold's survival function must give one chance from 0 to 1 for each "
            "distance. Check its parameters."
        )
    return chances
