"""Figure 2: agents agree on weights that depend on reliability and on the environment.

Ten agents play 2,000 timesteps, in each of which every ordered pair has one dialogue. In (a),
x₁ ~ U[0, 1] and x₂ ~ U[0, 0.5]. In (b), x₁ ~ U[0.25, 0.75].

The paper's text gives no number for "SD is low". We take it to mean below 0.05, about a sixth of
the SD at the start. The predictor is our extension. It describes the long run, which a reliability
near 0.5 does not reach in 2,000 timesteps.
"""

from collections.abc import Iterator

import numpy as np

from whorf.lab import predict
from whorf.lab.studies import (
    Claim,
    Figure,
    Series,
    above,
    below,
    draw,
    estimate,
    label,
    last,
    near,
    panels,
    select,
    values_of,
    within,
)
from whorf.replay import Log

SOURCE = "Lewis & Lawry (2013)"
ORDER = 20
REDUCED = {"repeats": 3, "games": 18_000, "sweep": {"game.reliability": [0.5, 0.6, 1.0]}}
W, LOW_SD, SETTLED = "game.reliability", 0.05, 0.7
MEASURES = {"weight_mean": "Mean weight λ", "weight_sd": "SD of λ between agents"}


def analyse(log: Log) -> Iterator[Claim | Figure]:
    axes, ws = panels(4, sharex=True, sharey="row"), values_of(log, W)
    for column, case in enumerate(values_of(log, "condition")):
        runs = [select(log, case, {W: w}) for w in ws]
        found = np.array([[last(each, measure) for each in runs] for measure in MEASURES])
        expected = np.transpose([predicted(each) for each in runs])
        yield from claims(case, np.array(ws), found[0], found[1], expected[0])
        ranges = " × ".join(f"U[{a:g}, {b:g}]" for a, b in runs[0].run().settings["world.ranges"])
        for row, name in enumerate(MEASURES.values()):
            ax = axes[2 * row + column]
            simulated = Series.of("Simulated", ws, [estimate(each) for each in found[row]])
            draw(ax, simulated, "points", linestyle="")
            draw(ax, Series("Predicted long run", ws, expected[row]), zorder=1)
            title = "" if row else f"({case}) {ranges}"
            label(ax, "Reliability w" * row, "" if column else name, title, not row + column)
    axes[2].set_yscale("log")
    axes[2].set_yticks(ticks := [0.01, 0.03, 0.1, 0.3], map(str, ticks))
    caption = "The weights at the end, with 95% intervals, and the predictor's curve."
    yield Figure("weights", axes[0], caption, main=True)


def predicted(runs: Log) -> tuple[float, float]:
    """The first weight's mean and SD, where there is one place to settle."""
    prediction = predict(runs.run().settings)
    if prediction.kind not in ("interior", "boundary"):
        return np.nan, np.nan
    return prediction.weights[0], prediction.sd[0]


def claims(
    case: str, ws: np.ndarray, means: np.ndarray, sds: np.ndarray, expected: np.ndarray
) -> Iterator[Claim]:
    """`means` and `sds` are [reliability, repeat]."""
    reading, moving, settled = f"({case})", ws > 0.5, ws >= SETTLED
    text = "No agreement at w = 0.5: the SD of λ"
    yield Claim(text, "no convergence", estimate(sds[~moving].mean(0)), above(LOW_SD), reading)
    text = "Agreement at every w above 0.5: the SD of λ"
    for w, sd in zip(ws[moving & ~settled], sds[moving & ~settled], strict=True):
        yield Claim(text, "low", estimate(sd), below(LOW_SD), f"{reading} w = {w:g}")
    worst = estimate(sds[settled].max(0))
    yield Claim(text, "low", worst, below(LOW_SD), f"{reading} w ≥ {SETTLED}", "the highest")

    if case == "a":
        furthest = np.flatnonzero(moving)[abs(means[moving].mean(1) - 0.5).argmax()]
        ours, note = estimate(means[furthest]), f"the furthest from it, at w = {ws[furthest]:g}"
        yield Claim("λ goes to 0.5 for every w", "0.5", ours, near(0.5, 0.05), reading, note)
    else:
        text = f"λ depends on w: its fall from w = {ws[settled][0]:g} to w = {ws[-1]:g}"
        yield Claim(text, "varies", estimate(means[settled][0] - means[-1]), above(0), reading)
    errors = means[settled] - expected[settled, None]
    text = f"Our predictor: the simulated mean less the predicted, at its worst for w ≥ {SETTLED}"
    ours = estimate(errors[abs(errors.mean(1)).argmax()])
    yield Claim(text, "not in the paper", ours, within(-0.005, 0.005), reading)
