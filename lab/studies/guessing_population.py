"""Experiment 1: the size of the population.

The effect of full feedback at a cutoff of 0.99, as in the study of λ, for populations of 2, 3, 5
and 10 in the same random worlds. A run plays at most 100,000 games. Each claim uses the worlds in
which all the sizes that it compares reached the cutoff.

The literal reading uses only the rules that the paper states. The fitted reading adds three of
ours, which were not fitted to this experiment.
"""

from collections.abc import Iterator

import numpy as np

from whorf.lab.studies import (
    Claim,
    Figure,
    Series,
    above,
    add_legend,
    draw,
    effect,
    estimate,
    label,
    near,
    panels,
    select,
    values_of,
)
from whorf.replay import Log

SOURCE = "De Beule & De Vylder (2005)"
ORDER = 13
REDUCED = {"games": 5000, "repeats": 2, "sweep": {"world.categories": [3]}}
FULL, NONE = {"feedback.lambda": 1}, {"feedback.lambda": 0}


def analyse(log: Log) -> Iterator[Claim | Figure]:
    (ax,) = panels()
    sizes = sorted(values_of(log, "agents"))
    for reading in values_of(log, "condition"):
        effects = [effect(select(log, reading, {"agents": n}), FULL, NONE) for n in sizes]
        draw(ax, Series.of(reading, sizes, [each.estimate for each in effects]), "points")

        fewest, *more = (each.differences for each in effects)
        text = f"The effect with {sizes[1]} or more agents, less that with {sizes[0]}"
        yield Claim(text, "positive", estimate(np.mean(more, axis=0) - fewest), above(0), reading)
        text = f"The effect with {sizes[-1]} agents, less that with {sizes[1]}"
        yield Claim(text, "no clear trend", estimate(more[-1] - more[0]), near(0), reading)

    label(ax, "Agents", "Effect on success", legend=False).set_xticks(sizes)
    add_legend(ax, below=True)
    caption = "The effect of feedback, with 95% intervals, in the worlds that reached 0.99."
    yield Figure("effect", ax, caption)
