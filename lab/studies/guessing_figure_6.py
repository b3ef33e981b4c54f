"""Experiment 2, Figure 6: the complexity of the world.

The effect of full feedback at a cutoff of 0.99, in random worlds with 1 to 22 categories on each
channel. Each world has one pair of populations, of 3, 5 or 10 agents. A world's complexity is the
mean number of categories that discriminate an object. A run plays at most 300,000 games, or 100,000
in the literal reading. The pairs that need longer, mostly in complex worlds, are left out.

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
REDUCED = {"games": 5000, "repeats": 1, "sweep": {"world.categories": [1, 2]}}
FULL, NONE = {"feedback.lambda": 1}, {"feedback.lambda": 0}


def analyse(log: Log) -> Iterator[Claim | Figure]:
    readings: dict[str, list[Log]] = {}
    for condition in values_of(log, "condition"):
        readings.setdefault(condition.partition(",")[0], []).append(select(log, condition))
    axes = panels(len(readings), sharex=True, sharey=True)
    for ax, (reading, sizes) in zip(axes, readings.items(), strict=True):
        points = []
        for runs in sizes:
            found, name = effect(runs, FULL, NONE), f"{runs.run().settings['agents']} agents"
            x = [complexity_of(log, run) for run in found.pairs["treatment_run"]]
            draw(ax, Series(name, x, found.differences), "dots", alpha=0.6, ms=3)
            points += zip(x, found.differences, strict=True)

        worlds = np.array(points)[np.isfinite(points).all(axis=1)]
        note = f"{len(worlds)} of {len(points)} pairs reached 0.99"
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
