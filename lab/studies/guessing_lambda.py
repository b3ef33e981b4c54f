"""Experiment 1: the amount of feedback, and the cutoff.

Two populations of five agents, one with feedback and one without, play in the same random world.
The effect is the difference in their success when the first of them reaches the cutoff. The worlds
have 3 to 12 categories on each channel. The paper does not say how many worlds, agents or games it
used. A pair that reaches no cutoff in 100,000 games, or 50,000 in the literal reading, has no
effect, and is left out of the means.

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
    bootstrap,
    draw,
    effect,
    estimate,
    label,
    near,
    panels,
    proportion,
    select,
    values_of,
)
from whorf.replay import Log

SOURCE = "De Beule & De Vylder (2005)"
ORDER = 12
REDUCED = {
    "games": 3000,
    "conditions.literal.games": 3000,
    "repeats": 2,
    "sweep": {"feedback.lambda": [0.0, 0.5, 1.0], "world.categories": [3]},
}
CUTOFFS = 0.7, 0.8, 0.9, 0.95, 0.99
LAMBDA = "feedback.lambda"


def analyse(log: Log) -> Iterator[Claim | Figure]:
    left, right = panels(2, sharey=True)
    lambdas = [each for each in values_of(log, LAMBDA) if each > 0]
    for reading in values_of(log, "condition"):
        runs = select(log, reading)
        by_lambda = [effect(runs, {LAMBDA: each}, {LAMBDA: 0}) for each in lambdas]
        by_cutoff = [effect(runs, {LAMBDA: 1}, {LAMBDA: 0}, cutoff=each) for each in CUTOFFS]
        draw(left, Series.of(reading, lambdas, [e.estimate for e in by_lambda]), "points")
        draw(right, Series.of(reading, CUTOFFS, [e.estimate for e in by_cutoff]), "points")

        worlds = np.ma.masked_invalid([each.differences for each in by_lambda]).T  # [world, λ]
        complete = worlds[worlds.count(axis=1) == len(lambdas)].data
        note = f"in the {len(complete)} of {len(worlds)} worlds where every λ got there"
        least = bootstrap(lambda sample: sample.mean(axis=0).min(), complete)
        yield Claim("The least effect of any λ > 0", "positive", least, above(0), reading, note)

        high = np.array(lambdas) > 0.5
        gap = (worlds[:, high].mean(axis=1) - worlds[:, ~high].mean(axis=1)).filled(np.nan)
        text = "The effect of λ > 0.5, less that of 0 < λ ≤ 0.5"
        yield Claim(text, "not significant", estimate(gap), near(0), reading)

        gain = estimate(by_cutoff[-1].differences - by_cutoff[0].differences)
        text = "The effect of λ = 1 at a cutoff of 0.99, less that at 0.7"
        yield Claim(text, "positive", gain, above(0), reading)

        text = "The share of pairs, λ = 1 against λ = 0, that reach 0.99"
        yield Claim(text, "all", proportion(by_cutoff[-1].reached), near(1), reading)

    label(left, "Feedback, λ", "Effect on success", "At a cutoff of 0.99", legend=False)
    label(right, "Cutoff", "", "With λ = 1", legend=False)
    add_legend(left, below=True)
    caption = "The effect of feedback, with 95% intervals, in the worlds that reached the cutoff."
    yield Figure("effect", left, caption)
