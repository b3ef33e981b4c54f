"""A committed minority of about a tenth overturns a consensus.

A thousand agents play the minimal naming game. The minority says "new" and never learns, and the
rest start with "old". A run tips if everyone comes to say "new" within a million games.

The paper's threshold is that of an infinite population. Chance tips a finite one somewhat below
it, given time, so the share at which half of our runs tip is reported without a verdict.
"""

from collections.abc import Iterator

import numpy as np

from whorf.lab.studies import (
    GREY,
    Claim,
    Figure,
    Series,
    above,
    below,
    bootstrap,
    draw,
    estimate,
    label,
    last,
    panels,
    proportion,
    select,
    stopping_time,
    values_of,
)
from whorf.replay import Log

SOURCE = "Xie et al. (2011)"
ORDER = 32
SHARE = "groups.committed.share"
REDUCED = {"repeats": 4, "games": 150_000, "sweep": {SHARE: [0.08, 0.11, 0.14]}}
THRESHOLD = 0.0979


def analyse(log: Log) -> Iterator[Claim | Figure]:
    shares = values_of(log, SHARE)
    runs = [select(log, where={SHARE: share}) for share in shares]
    tipped = [np.isfinite(stopping_time(each)) for each in runs]
    chances = [proportion(each) for each in tipped]
    at = dict(zip(shares, chances, strict=True))
    yield Claim("Runs that 8% tip", "none below 9.79%", at[0.08], below(0.5))
    yield Claim("Runs that 11% tip", "all above 9.79%", at[0.11], above(0.5))

    def halfway(*samples: np.ndarray) -> float:
        rising = np.maximum.accumulate([each.mean() for each in samples])
        return float(np.interp(0.5, rising, shares))

    yield Claim("The share that tips half the runs", "0.0979", bootstrap(halfway, *tipped), None)

    left, right = panels(2)
    converts = [estimate(last(each, "converts")) for each in runs]
    draw(left, Series.of("runs that tip", shares, chances), "points")
    draw(right, Series.of("converts", shares, converts), "points")
    for ax, name in ((left, "Share of runs that tip"), (right, "Share who say “new” at the end")):
        ax.axvline(THRESHOLD, color=GREY, linestyle=":")
        label(ax, "The minority's share", name).set(ylim=(-0.02, 1.02))
    yield Figure("minority", left, "With 95% intervals. The dotted line is the paper's 9.79%.")
