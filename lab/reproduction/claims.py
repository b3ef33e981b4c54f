"""A published claim beside our estimate, and the verdict that follows from the two."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from ...replay.summary import Estimate, estimate

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced", "inconclusive"
NO_CLAIM = "no claim"
_RESAMPLES = 2000


@attrs.frozen
class Test:
    """The values that would bear a claim out."""

    low: float
    high: float
    wording: str
    overlap_suffices: bool = False

    def verdict(self, found: Estimate) -> str:
        if found.low is None or found.high is None or math.isnan(found.low + found.high):
            return INCONCLUSIVE
        if found.high < self.low or found.low > self.high:
            return NOT_REPRODUCED
        if self.overlap_suffices:  # an endless interval would overlap anything
            return REPRODUCED if math.isfinite(found.low + found.high) else INCONCLUSIVE
        return REPRODUCED if self.low <= found.low and found.high <= self.high else INCONCLUSIVE


def above(bound: float) -> Test:
    return Test(math.nextafter(bound, math.inf), math.inf, f"above {bound:,g}")


def below(bound: float) -> Test:
    return Test(-math.inf, math.nextafter(bound, -math.inf), f"below {bound:,g}")


def within(low: float, high: float) -> Test:
    """For "no difference" and the like, which a wide interval cannot show."""
    return Test(low, high, f"within {low:,g} to {high:,g}")


def near(value: float, margin: float = 0.0) -> Test:
    """For a published number. `margin` is its rounding, or the error that the paper gives."""
    wording = f"meets {value:,g}" + f" ± {margin:,g}" * bool(margin)
    return Test(value - margin, value + margin, wording, overlap_suffices=True)


@attrs.frozen
class Claim:
    text: str
    """The claim, and the quantity that stands for it."""
    paper: str
    """What the paper gives."""
    ours: Estimate = attrs.field(validator=attrs.validators.instance_of(Estimate))
    test: Test | None
    """None for a figure that the paper has no view on."""
    reading: str = ""
    """Which model this is, where a study tries more than one."""
    note: str = ""

    @property
    def verdict(self) -> str:
        return self.test.verdict(self.ours) if self.test else NO_CLAIM

    def row(self) -> dict[str, Any]:
        ends = {"ours": self.ours.mean, "low": self.ours.low, "high": self.ours.high}
        return (
            {"claim": self.text, "reading": self.reading, "paper": self.paper}
            | {k: None if v is None or not math.isfinite(v) else float(v) for k, v in ends.items()}
            | {"n": int(self.ours.n), "test": self.test.wording if self.test else ""}
            | {"verdict": self.verdict, "note": self.note}
        )

    @property
    def interval(self) -> str:
        """Ours, for people to read."""
        mean, low, high = self.ours.mean, self.ours.low, self.ours.high
        if low is None or high is None or self.ours.n < 2 or low == math.inf:
            return _number(mean)
        return f"{_number(mean)} [{_number(low)}, {_number(high)}]"


def _number(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "none"
    if math.isinf(value):
        return "never" if value > 0 else "-∞"
    if abs(value) >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:.3f}" if 0.001 <= abs(value) < 1 else f"{value:#.3g}"


def exact(value: float) -> Estimate:
    """A closed form, which has no error."""
    return Estimate(1, value, value, value)


def proportion(happened: Sequence[bool] | np.ndarray) -> Estimate:
    """With Wilson's interval, which is sound at 0 and 1 too."""
    from scipy.stats import binomtest

    if not (n := len(happened)):
        return estimate([])
    count = int(np.sum(happened))
    low, high = binomtest(count, n).proportion_ci(method="wilson")
    return Estimate(n, count / n, float(low), float(high))


def bootstrap(statistic: Callable[..., Any], *samples: Any) -> Estimate:
    """Any statistic of independent samples, with a percentile interval.

    Each sample is resampled along its first axis, so give paired values as columns of one array.
    The statistic may be infinite, as a time that never comes is.
    """
    arrays, rng = [np.asarray(sample) for sample in samples], np.random.default_rng(0)
    if (n := min(map(len, arrays))) < 2:
        return Estimate(n, float(statistic(*arrays)) if n else None, None, None)
    again = [
        statistic(*(each[rng.integers(len(each), size=len(each))] for each in arrays))
        for _ in range(_RESAMPLES)
    ]
    low, high = np.quantile(again, [0.025, 0.975], method="inverted_cdf")
    return Estimate(n, float(statistic(*arrays)), float(low), float(high))
