"""The memory and the time that consensus takes grow as N^1.5.

N agents, who all meet each other, name one object by the minimal strategy. Each exponent is the
slope of a straight line through the logarithms of the means. The paper's law is for large N, and a
fit to populations of this size need not reach it. We allow 0.05, for the rounding of 1.5.
"""

from collections.abc import Iterator

import numpy as np

from whorf.lab.studies import (
    GREY,
    Claim,
    Figure,
    Series,
    bootstrap,
    draw,
    estimate,
    label,
    near,
    panels,
    peak,
    select,
    stopping_time,
    values_of,
)
from whorf.replay import Log

SOURCE = "Baronchelli et al. (2006)"
ORDER = 31
REDUCED = {"repeats": 4, "sweep": {"agents": [100, 200, 400]}}


def analyse(log: Log) -> Iterator[Claim | Figure]:
    sizes = np.array(values_of(log, "agents"))
    runs = [select(log, where={"agents": int(size)}) for size in sizes]
    results = {
        "Peak of total words": [peak(each, "total_words") for each in runs],
        "Games to consensus": [stopping_time(each) for each in runs],
    }

    def exponent(*samples: np.ndarray) -> float:
        return np.polyfit(np.log(sizes), np.log([each.mean() for each in samples]), 1)[0]

    axes = panels(2)
    for ax, (name, samples) in zip(axes, results.items(), strict=True):
        yield Claim(f"{name}: the exponent", "1.5", bootstrap(exponent, *samples), near(1.5, 0.05))
        ax.set(xscale="log", yscale="log")
        draw(ax, Series.of(name, list(sizes), [estimate(each) for each in samples]), "points")
        law = samples[-1].mean() * (sizes / sizes[-1]) ** 1.5
        draw(ax, Series("N^1.5", sizes, law), color=GREY)
        label(ax, "Agents", name)
    caption = "Means with 95% intervals, and a line of slope 1.5 through the last of them."
    yield Figure("scaling", axes[0], caption, main=True)
