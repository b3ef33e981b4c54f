"""Turning what users type into numbers, or into a message that names the setting."""

import reprlib
from typing import Any

import numpy as np

from ...kernel import BadInput


def numbers(value: Any, name: str, expected: str, *ndims: int) -> np.ndarray:
    """The value as a non-empty array of finite floats, with one of the given numbers of axes."""
    problem = BadInput(f"{name} must be {expected}, not {reprlib.repr(value)}.")
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "iufO":  # "O" lets fractions in
            raise problem
        array = array.astype(float)
    except (TypeError, ValueError):
        raise problem from None
    if array.ndim not in ndims or not array.size or not np.isfinite(array).all():
        raise problem
    return array


def proportions(value: Any, name: str, expected: str, *ndims: int) -> np.ndarray:
    """As `numbers`, with each from 0 to 1."""
    array = numbers(value, name, expected, *ndims)
    if len(outside := array[(array < 0) | (array > 1)]):
        raise BadInput(f"{name} must be from 0 to 1, not {outside[0]}.")
    return array


def positives(value: Any, name: str, expected: str, *ndims: int) -> np.ndarray:
    """As `numbers`, with each above 0."""
    array = numbers(value, name, expected, *ndims)
    if array.min() <= 0:
        raise BadInput(f"{name} must be above 0, not {array.min()}.")
    return array


def tuples(array: np.ndarray) -> Any:
    """A list or table as tuples, which a frozen class can compare and hash."""
    return tuple(array.tolist() if array.ndim == 1 else map(tuple, array.tolist()))
