"""Experiment 2, Figure 6: the complexity of the world.

The effect of full feedback at a cutoff of 0.99, for 3, 5 and 10 agents in random worlds with 1 to
22 categories on each channel. A world's complexity is the mean number of categories that
discriminate an object. Intervals are over worlds, each counted once with its mean effect. A run
plays at most 100,000 games, and the pairs that need longer, mostly in complex worlds, are left out.

The literal reading uses only the rules that the paper states. The fitted reading adds three of
ours, which were not fitted to this experiment.
"""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata

from whorf.lab.studies import (
    Claim,
    Figure,
    Series,
    above,
    add_legend,
    bootstrap,
    draw,
    effect,
    estimate,
    label,
    panels,
    select,
    values_of,
)
from whorf.plugins.guessing.worlds import complexity
from whorf.replay import Log

SOURCE = "De Beule & De Vylder (2005)"
ORDER = 14
REDUCED = {"games": 5000, "repeats": 2, "sweep": {"agents": [3], "world.categories": [1, 2, 4]}}
FULL, NONE = {"feedback.lambda": 1}, {"feedback.lambda": 0}


def analyse(log: Log) -> Iterator[Claim | Figure]:
    readings, sizes = values_of(log, "condition"), values_of(log, "agents")
    axes = panels(len(readings), sharex=True, sharey=True)
    for ax, reading in zip(axes, readings, strict=True):
        effects = [effect(select(log, reading, {"agents": n}), FULL, NONE) for n in sizes]
        x = np.array([complexity_of(log, run) for run in effects[0].pairs["treatment_run"]])
        for n, each in zip(sizes, effects, strict=True):
            draw(ax, Series(f"{n} agents", x, each.differences), "dots", alpha=0.75, ms=3.5)

        pairs = np.ma.masked_invalid([each.differences for each in effects])  # [size, world]
        note = f"{pairs.count()} of {pairs.size} pairs reached 0.99"
        worlds = np.column_stack([x, pairs.mean(axis=0).filled(np.nan)])[pairs.count(axis=0) > 0]
        mean = estimate(worlds[:, 1])
        yield Claim("The effect of feedback", "positive", mean, above(0), reading, note)
        text = "Its rank correlation with the world's complexity"
        yield Claim(text, "positive", bootstrap(spearman, worlds), above(0), reading, note)
        label(
            ax,
            "Complexity of the world",
            "Effect on success",
            f"{reading.title()}: {note}",
            legend=False,
        )
    add_legend(axes[0], below=True)
    caption = "The effect of feedback: a dot for each pair of populations that reached 0.99."
    yield Figure("complexity", axes[0], caption, main=True)


def complexity_of(log: Log, number: int) -> float:
    run = log.run(number)
    return complexity(run.materials(run.legs[0])["world"].value)


def spearman(points: np.ndarray) -> float:
    """0 for a resample in which either column is constant."""
    ranks = rankdata(points, axis=0)
    return np.corrcoef(ranks.T)[0, 1] if np.ptp(ranks, axis=0).all() else 0.0
