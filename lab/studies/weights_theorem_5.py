"""Theorem 5: at a reliability of 1, the mean weight goes to p⁺.

p⁺ is the chance that the first asserted label fits better than the second. The first two
environments are those of Figure 2, and the third is ours.

The paper gives the limit. The curves are our extension: after n dialogues as listener, with
q = (1 − h)ⁿ, a weight has mean p⁺ + (1/2 − p⁺)q and variance q²/12 + (1 − q²)hp⁺(1 − p⁺)/(2 − h).
"""

from collections.abc import Iterator

from whorf.lab.studies import (
    Claim,
    Figure,
    Series,
    add_legend,
    curve_of,
    draw,
    estimate,
    label,
    panels,
    select,
    values_of,
    within,
)
from whorf.plugins.labels import Uniform, expected_weight, predict, weight_variance
from whorf.replay import Log

SOURCE = "Lewis & Lawry (2013)"
ORDER = 21
REDUCED = {"repeats": 3, "games": 9000}
EVERY = 5  # of the measured steps, one in so many is drawn as a point


def analyse(log: Log) -> Iterator[Claim | Figure]:
    left, right = panels(2)
    for look, ranges in enumerate(values_of(log, "world.ranges")):
        runs = select(log, where={"world.ranges": ranges})
        settings, p = runs.run().settings, predict(Uniform(ranges)).weights[0]
        means, sds = curve_of(runs, "weight_mean"), curve_of(runs, "weight_sd")
        heard, rate = means.steps / settings["agents"], settings["weight_update.rate"]
        mean, variance = expected_weight(p, heard, rate), weight_variance(p, heard, rate)
        name = " × ".join(f"U[{low:g}, {high:g}]" for low, high in ranges)

        ours = estimate(means.values[:, -1])
        yield Claim(
            "The mean of λ goes to p⁺", f"{p:.3f}", ours, within(p - 0.005, p + 0.005), name
        )
        ours = estimate((sds.values**2 / variance).mean(axis=1))
        text = "The variance of λ over that of our formula, averaged over time"
        yield Claim(text, "not in the paper", ours, within(0.85, 1.15), name)

        for ax, values, theory in (left, means.values, mean), (right, sds.values**2, variance):
            points = [estimate(each) for each in values.T[::EVERY]]
            draw(ax, Series.of(name, heard[::EVERY], points), "points", look, linestyle="")
            theorem = Series(f"{name}, in theory", heard, theory)
            draw(ax, theorem, look=look, label=None, linestyle="-", linewidth=1)
    right.set_yscale("log")
    label(left, "Dialogues as listener", "Mean weight λ", legend=False)
    label(right, "Dialogues as listener", "Variance of λ between agents", legend=False)
    add_legend(left, below=True)
    caption = "Simulated weights (points, with 95% intervals) and the closed forms (lines)."
    yield Figure("theorem-5", left, caption)
