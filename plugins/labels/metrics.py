"""Distances from points to a prototype."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...kernel import BadInput, suggest

Metric = str | Callable[[np.ndarray, np.ndarray], Any]
"""A name, or a function from points (one to a row) and one prototype point to their distances."""

# SciPy's "mahalanobis" and "seuclidean" are left out: they take their scale from the points at
# hand, so one point's μ would depend on the others.
_NORMS = ("euclidean", "cityblock", "chebyshev")
_NAMES = (*_NORMS, "sqeuclidean", "cosine", "correlation", "canberra", "braycurtis", "hamming")


def as_metric(metric: Metric) -> Metric:
    if not callable(metric) and metric not in _NAMES:
        raise BadInput(
            f'There is no metric "{metric}". {suggest(str(metric), _NAMES)} '
            "For any other, pass a function of (points, prototype)."
        )
    return metric


def nearest(metric: Metric, points: np.ndarray, prototype: Sequence[Sequence[float]]) -> np.ndarray:
    """Each point's distance to the nearest of the prototype's points."""
    each = (_distances(metric, points, np.array(point)) for point in prototype)
    return functools.reduce(np.minimum, each)


def _distances(metric: Any, points: np.ndarray, point: np.ndarray) -> np.ndarray:
    if metric in _NORMS and len(point) == 1:
        return np.abs(points[:, 0] - point[0])
    if callable(metric):
        distances = np.asarray(metric(points, point), float)
    else:
        from scipy.spatial.distance import cdist

        distances = cdist(point[None], points, metric)[0]
    if distances.shape != (len(points),):
        raise BadInput(
            f"The metric must give one distance for each row of points: shape ({len(points)},), "
            f"not {distances.shape}."
        )
    if not distances.min() >= 0:
        raise BadInput(f"The metric gave {distances.min()}, which is not a distance.")
    return distances
