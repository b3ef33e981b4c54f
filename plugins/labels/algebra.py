"""Label semantics (Lewis & Lawry 2013): vague labels, and concepts combined from them.

A concept is called on points, and gives its appropriateness μ for each:

    warm = Label(25, threshold=15, on=0)
    wet = Label(1, on=1)
    pleasant = Conjunction([warm, ~wet], weights=[2, 1])
    pleasant([[22, 0.1], [5, 0.9]])
"""

import abc
import collections
import math
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ...kernel import BadInput
from .checks import numbers, tuples
from .hamming import Hamming
from .metrics import Metric, as_metric, nearest
from .thresholds import Threshold, as_threshold, within

MOST_WORK = 10**10
"""Partial sums × points in one call."""

_BLOCK = 2**16  # points at a time: memory stays flat, and in the processor's cache


class Concept(abc.ABC):
    """A label, a negation or a conjunction. `~concept` is its negation."""

    def __call__(self, points: ArrayLike) -> Any:
        """μ for each point. The last axis holds the dimensions, and one point gives one number."""
        array = self._as_points(points)
        rows = array.reshape(-1, array.shape[-1])
        sums = sum(each._hamming.sums for each in self._walk() if isinstance(each, Conjunction))
        if sums * len(rows) > MOST_WORK:
            raise BadInput(
                f"{self} is too large to evaluate exactly on {len(rows):,} points. "
                f"Its {sums:,} partial sums allow {MOST_WORK // sums:,} points in one call."
            )
        result = np.empty(len(rows))
        for start in range(0, len(rows), _BLOCK):
            result[start : start + _BLOCK] = self._mu(rows[start : start + _BLOCK])
        return result.reshape(array.shape[:-1]) if array.ndim > 1 else float(result[0])

    def __invert__(self) -> "Concept":
        return Negation(self)

    def necessity(self, attribute: "Concept") -> float:
        """The μ that an otherwise perfect example loses by lacking the attribute.

        For a part of weight λ under ε ~ U(0, b), this is min(1, λ/b).
        """
        _require_concept(attribute, "An attribute")
        return self._extreme(True, None) - self._extreme(True, attribute)

    def impossibility(self, attribute: "Concept") -> float:
        """The necessity of the attribute's negation."""
        _require_concept(attribute, "An attribute")
        return self.necessity(~attribute)

    def flat_weights(self) -> dict["Concept", float]:
        """The weight of each signed label, when μ is their weighted mean (Theorems 2 and 3)."""
        return {self: 1.0}

    def _as_points(self, points: ArrayLike) -> np.ndarray:
        try:
            array = np.asarray(points, float)
        except (TypeError, ValueError) as error:
            raise BadInput(f"Points must be numbers, in rows of one length: {error}") from None
        labels = [each for each in self._walk() if isinstance(each, Label)]
        on_a_line = all(label.on is None and label.dimensions == 1 for label in labels)
        if array.ndim == 0 or (array.ndim == 1 and on_a_line):
            array = array[..., None]
        for label in labels:
            label._require_width(array.shape[-1])
        return array

    def _extreme(self, highest: bool, lacking: "Concept | None") -> float:
        """μ with one attribute absent, and every other at its most or least favourable."""
        if lacking in (self, ~self):
            return float(lacking != self)
        return self._extreme_of_parts(highest, lacking)

    def _walk(self) -> Iterator["Concept"]:
        yield self

    @abc.abstractmethod
    def _mu(self, rows: np.ndarray) -> np.ndarray: ...

    @abc.abstractmethod
    def _extreme_of_parts(self, highest: bool, lacking: "Concept | None") -> float: ...


def _require_concept(value: Any, role: str) -> None:
    if not isinstance(value, Concept):
        raise BadInput(f"{role} must be a label, a negation or a conjunction, not {value!r}.")


def _as_prototype(value: ArrayLike) -> tuple[tuple[float, ...], ...]:
    expected = "a number, a point or a list of points of one length"
    return tuples(np.atleast_2d(numbers(value, "prototype", expected, 0, 1, 2)))


def _as_columns(value: int | Iterable[int] | None) -> tuple[int, ...] | None:
    if value is None:
        return None
    expected = "the number of a dimension, from 0, or a list of different ones"
    columns = np.atleast_1d(numbers(value, "on", expected, 0, 1))
    if columns.min() < 0 or (columns % 1).any() or len(set(columns)) < len(columns):
        raise BadInput(f"on must be {expected}, not {value!r}.")
    return tuples(columns.astype(int))


@attrs.frozen
class Label(Concept):
    """⟨prototype, metric, threshold⟩, with μ(x) = P(d(x, prototype) ≤ ε).

    The prototype is a point or a list of points. A number b as the threshold means ε ~ U(0, b).
    `on` picks the dimensions that the label is about: all of them, if it is left out.
    """

    prototype: tuple[tuple[float, ...], ...] = attrs.field(converter=_as_prototype)
    threshold: Threshold = attrs.field(default=1.0, converter=as_threshold)
    metric: Metric = attrs.field(default="euclidean", converter=as_metric, kw_only=True)
    on: tuple[int, ...] | None = attrs.field(default=None, converter=_as_columns, kw_only=True)
    name: str = attrs.field(default="", kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.on and len(self.on) != self.dimensions:
            raise BadInput(
                f"Mismatched dimensions: the prototype of {self} has {self.dimensions}, "
                f"but `on` names {len(self.on)}."
            )

    @property
    def dimensions(self) -> int:
        return len(self.prototype[0])

    def __str__(self) -> str:
        first = ", ".join(f"{number:g}" for number in self.prototype[0])
        return self.name or f"Label({first}{' …' if self.prototype[1:] else ''})"

    def _require_width(self, width: int) -> None:
        if self.on is None and width != self.dimensions:
            raise BadInput(
                f"Mismatched dimensions: {self} has {self.dimensions}, but the points have "
                f"{width}. Put one point in each row, and use `on` to pick a label's dimensions."
            )
        if self.on and width <= max(self.on):
            raise BadInput(
                f"Mismatched dimensions: {self} is on dimension {max(self.on)}, counting from 0, "
                f"but the points have only {width}."
            )

    def _mu(self, rows: np.ndarray) -> np.ndarray:
        points = rows.T[list(self.on)].T if self.on else rows
        if not np.isfinite(points).all():
            raise BadInput(f"A point has a missing or infinite value in a dimension of {self}.")
        return within(self.threshold, nearest(self.metric, points, self.prototype))

    def _extreme_of_parts(self, highest: bool, lacking: Concept | None) -> float:
        return float(highest)


@attrs.frozen
class Negation(Concept):
    """¬concept, with μ = 1 − the concept's. Write it as `~concept`."""

    concept: Concept

    def __invert__(self) -> Concept:
        return self.concept

    def __str__(self) -> str:
        return f"¬{self.concept}"

    def flat_weights(self) -> dict[Concept, float]:
        return {~label: weight for label, weight in self.concept.flat_weights().items()}

    def _walk(self) -> Iterator[Concept]:
        yield self
        yield from self.concept._walk()

    def _mu(self, rows: np.ndarray) -> np.ndarray:
        return 1 - self.concept._mu(rows)

    def _extreme_of_parts(self, highest: bool, lacking: Concept | None) -> float:
        return 1 - self.concept._extreme(not highest, lacking)


@attrs.frozen(init=False)
class Conjunction(Concept):
    """Concepts joined in a binary space, under the weighted Hamming distance.

    The weights are equal unless given. The threshold is U(0, total weight) unless given, which
    makes μ the weighted mean of the parts'. A conjunction of conjunctions is the paper's compound.
    """

    parts: tuple[Concept, ...]
    weights: tuple[float, ...]
    threshold: Threshold
    name: str
    _hamming: Hamming = attrs.field(init=False, eq=False, repr=False)

    def __init__(
        self,
        parts: Iterable[Concept],
        weights: ArrayLike | None = None,
        threshold: Threshold | None = None,
        *,
        name: str = "",
    ) -> None:
        listed = isinstance(parts, Iterable) and not isinstance(parts, dict | set)
        if not listed or not (parts := tuple(parts)):
            raise BadInput("A conjunction takes a list of one or more parts, then their weights.")
        for part in parts:
            _require_concept(part, "Each part of a conjunction")
        shares = _as_weights([1] * len(parts) if weights is None else weights, len(parts))
        threshold = as_threshold(math.fsum(shares) if threshold is None else threshold)
        self.__attrs_init__(parts, shares, threshold, name)  # pyright: ignore[reportAttributeAccessIssue]
        object.__setattr__(self, "_hamming", Hamming(shares, threshold))

    def __str__(self) -> str:
        return self.name or f"({' ∧ '.join(map(str, self.parts))})"

    def flat_weights(self) -> dict[Concept, float]:
        total = self._hamming.total
        if not math.isclose(self._hamming.uniform or 0, total, rel_tol=1e-12):
            raise BadInput(
                f"{self} has no flat weights: its μ is a weighted mean only when its threshold "
                f"is uniform up to its total weight, {total:g}."
            )
        flat: dict[Concept, float] = collections.defaultdict(float)
        for part, weight in zip(self.parts, self.weights, strict=True):
            for label, share in part.flat_weights().items():
                flat[label] += share * weight / total
        return dict(flat)

    def _walk(self) -> Iterator[Concept]:
        yield self
        for part in self.parts:
            yield from part._walk()

    def _mu(self, rows: np.ndarray) -> np.ndarray:
        return self._hamming([part._mu(rows) for part in self.parts])

    def _extreme_of_parts(self, highest: bool, lacking: Concept | None) -> float:
        extremes = [np.array([part._extreme(highest, lacking)]) for part in self.parts]
        return float(self._hamming(extremes)[0])


def _as_weights(value: ArrayLike, parts: int) -> tuple[float, ...]:
    weights = numbers(value, "weights", "a list of finite numbers", 1)
    if len(weights) != parts:
        raise BadInput(f"A conjunction of {parts} parts needs {parts} weights, not {len(weights)}.")
    if weights.min() < 0:
        raise BadInput(f"Weights cannot be negative, but one is {weights.min():g}.")
    if not weights.any():
        raise BadInput("The weights are all zero. At least one must be above 0.")
    return tuples(weights)
