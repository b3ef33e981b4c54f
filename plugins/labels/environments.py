"""Environments: where the elements that agents talk about come from.

An environment turns uniform random numbers into attributes, and has no randomness of its own. So
a game can feed it from a seeded stream, and the predictor with quasi-random points.
"""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import attrs
import numpy as np

from ...kernel import BadInput, between
from .checks import numbers, positives, proportions, tuples

Pairs = tuple[tuple[float, float], ...]

MAX_DIMENSIONS = 1000  # each is a column of the log, and SQLite allows 2,000
_KNOTS = 2048  # on each side of the median


@attrs.define
class Draw:
    """The question put to an environment: one attribute of one element."""

    dimension: int
    """Which attribute, from 0."""
    uniforms: Sequence[float]
    """Independent numbers in [0, 1). An element's attributes share them, so can be correlated."""


class Environment(Protocol):
    @property
    def dimensions(self) -> int:
        """How many attributes an element has."""
        ...

    @property
    def uniforms(self) -> int:
        """How many random numbers make one element."""
        ...

    def attribute(self, draw: Draw) -> float:
        """The attribute's value, from 0 to 1. Plain scalar Python, so that it compiles."""
        ...


def require_environment(environment: Any) -> None:
    members = ("dimensions", "uniforms", "attribute")
    if isinstance(environment, type) or not all(hasattr(environment, name) for name in members):
        raise BadInput(
            f"{environment!r} is not an environment. Use one such as Uniform([[0, 1], [0, 0.5]]), "
            "or your own with `dimensions`, `uniforms` and `attribute`."
        )
    if environment.dimensions < 2:
        raise BadInput(
            f"weights need a world of at least 2 dimensions, not {environment.dimensions}."
        )
    _check_size(environment.dimensions)


def _check_size(dimensions: int) -> None:
    if dimensions > MAX_DIMENSIONS:
        raise BadInput(f"the world has {dimensions:,} dimensions: the limit is {MAX_DIMENSIONS:,}.")


def elements(environment: Environment, uniforms: np.ndarray) -> np.ndarray:
    """The element that each row of random numbers gives."""
    if type(environment) is Uniform:  # the usual one, and its arithmetic takes whole columns
        each = (Draw(at, uniforms.T) for at in range(environment.dimensions))  # pyright: ignore[reportArgumentType]
        return np.array([environment.attribute(draw) for draw in each]).T
    draw, attribute, rows = Draw(0, ()), environment.attribute, uniforms.tolist()
    result = np.empty((environment.dimensions, len(rows)))
    for draw.dimension, column in enumerate(result):
        values = []
        for draw.uniforms in rows:
            values.append(attribute(draw))
        name = f"Attribute {draw.dimension} of {type(environment).__name__}"
        column[:] = proportions(values, name, "a number for every element", 1)
    return result.T


def _as_ranges(value: Any) -> Pairs:
    expected = "a [low, high] pair for each dimension, such as [[0, 1], [0, 0.5]]"
    ranges = proportions(value, "ranges", expected, 2)
    if ranges.shape[1] != 2:
        raise BadInput(f"ranges must be {expected}, not {value!r}.")
    return tuples(ranges)


def _in_order(_environment: Any, field: Any, ranges: Pairs) -> None:
    for low, high in ranges:
        if low > high:
            raise BadInput(f"{field.name} has a reversed range: [{low}, {high}]. Put low first.")


def _optional_ranges(value: Any) -> Pairs:
    return () if isinstance(value, tuple | list) and not value else _as_ranges(value)


def _each(check: Any) -> Any:
    """A converter for a setting that has one number for each dimension."""

    def convert(value: Any, field: Any) -> tuple[float, ...]:
        return tuples(check(value, field.name, "a list with a number for each dimension", 1))

    return attrs.Converter(convert, takes_field=True)


@attrs.frozen
class Uniform:
    """Each attribute is uniform on its own range. The default is the paper's Figure 2a."""

    ranges: Pairs = attrs.field(
        default=((0, 1), (0, 0.5)), converter=_as_ranges, validator=_in_order
    )
    """A [low, high] pair for each dimension, within 0 to 1."""

    @property
    def dimensions(self) -> int:
        return len(self.ranges)

    uniforms = dimensions

    def attribute(self, draw: Draw) -> float:
        span = self.ranges[draw.dimension]
        return span[0] + (span[1] - span[0]) * draw.uniforms[draw.dimension]


@attrs.frozen
class _Tabulated:
    """Independent attributes, read from a table of quantiles.

    SciPy's quantile functions neither compile nor run in nanoseconds. The knots are evenly spaced
    in the fourth root of the tail's probability, which keeps thin tails thin.
    """

    quantiles: np.ndarray = attrs.field(init=False, eq=False, repr=False)
    """By dimension, tail (lower, upper) and knot."""

    @property
    def dimensions(self) -> int:
        return len(self.quantiles)

    uniforms = dimensions

    def attribute(self, draw: Draw) -> float:
        uniform = draw.uniforms[draw.dimension]
        position = math.sqrt(math.sqrt(2 * min(uniform, 1 - uniform))) * _KNOTS
        tail, knot = int(uniform > 0.5), min(int(position), _KNOTS - 1)
        start = self.quantiles[draw.dimension, tail, knot]
        return start + (self.quantiles[draw.dimension, tail, knot + 1] - start) * (position - knot)

    def _settings(self, ranges: Pairs, **settings: tuple[float, ...]) -> list[tuple[float, ...]]:
        """Each dimension's settings, followed by its low and high."""
        counts = {name: len(each) for name, each in {**settings, "ranges": ranges}.items() if each}
        if len(set(counts.values())) > 1:
            told = ", ".join(f"{name} has {count}" for name, count in counts.items())
            raise BadInput(f"Mismatched dimensions: {told}.")
        _check_size(max(counts.values()))  # before each is tabulated
        ranges = ranges or ((0.0, 1.0),) * max(counts.values())
        if any(low == high for low, high in ranges):
            raise BadInput(f"ranges must each be wider than a point for {type(self).__name__}.")
        return list(zip(*settings.values(), *zip(*ranges, strict=True), strict=True))

    def _tabulate(self, distributions: list[Any]) -> None:
        tails = np.linspace(0, 1, _KNOTS + 1) ** 4 / 2
        table = np.array([[each.ppf(tails), each.isf(tails)] for each in distributions])
        if not np.isfinite(table).all():
            raise BadInput(f"The settings of {self} are too extreme to compute its quantiles.")
        object.__setattr__(self, "quantiles", table.clip(0, 1))


@attrs.frozen
class Beta(_Tabulated):
    """Each attribute is Beta(alpha, beta), stretched over its range."""

    alpha: tuple[float, ...] = attrs.field(default=(2, 2), converter=_each(positives))
    """The first shape, for each dimension."""
    beta: tuple[float, ...] = attrs.field(default=(2, 5), converter=_each(positives))
    """The second shape, for each dimension."""
    ranges: Pairs = attrs.field(default=(), converter=_optional_ranges, validator=_in_order)
    """A [low, high] pair for each dimension. Left out, each is [0, 1]."""

    def __attrs_post_init__(self) -> None:
        from scipy.stats import beta

        settings = self._settings(self.ranges, alpha=self.alpha, beta=self.beta)
        self._tabulate([beta(a, b, low, high - low) for a, b, low, high in settings])


@attrs.frozen
class Normal(_Tabulated):
    """Each attribute is normal, truncated to its range."""

    mean: tuple[float, ...] = attrs.field(default=(0.5, 0.25), converter=_each(numbers))
    """For each dimension, before truncation."""
    sd: tuple[float, ...] = attrs.field(default=(0.2, 0.2), converter=_each(positives))
    """For each dimension, before truncation."""
    ranges: Pairs = attrs.field(default=(), converter=_optional_ranges, validator=_in_order)
    """A [low, high] pair for each dimension. Left out, each is [0, 1]."""

    def __attrs_post_init__(self) -> None:
        from scipy.stats import truncnorm

        settings = self._settings(self.ranges, mean=self.mean, sd=self.sd)
        self._tabulate(
            [
                truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd)
                for mean, sd, low, high in settings
            ]
        )


def _as_rows(value: Any) -> tuple[tuple[float, ...], ...]:
    return tuples(proportions(value, "rows", "a list of elements, all of one length", 2))


@attrs.frozen
class Rows:
    """One of the listed elements, each as likely as any other."""

    rows: tuple[tuple[float, ...], ...] = attrs.field(
        default=((0.9, 0.4), (0.6, 0.1)), converter=_as_rows
    )
    """The elements, each a list of attributes from 0 to 1."""

    @property
    def dimensions(self) -> int:
        return len(self.rows[0])

    @property
    def uniforms(self) -> int:
        return 1

    def attribute(self, draw: Draw) -> float:
        return self.rows[int(draw.uniforms[0] * len(self.rows))][draw.dimension]


@attrs.frozen
class Emergent:
    """Four attributes. The third is below 0.5, except in some elements of L1 ∧ L2."""

    chance: float = attrs.field(default=0.5, validator=between(0, 1))
    """That an element of L1 ∧ L2 has its third attribute between 0.8 and 1."""

    dimensions, uniforms = 4, 5

    def attribute(self, draw: Draw) -> float:
        uniforms = draw.uniforms
        if draw.dimension != 2:
            return uniforms[draw.dimension]
        emerges = uniforms[0] >= 0.5 and uniforms[1] >= 0.5 and uniforms[4] < self.chance
        return 0.8 + 0.2 * uniforms[2] if emerges else 0.5 * uniforms[2]
