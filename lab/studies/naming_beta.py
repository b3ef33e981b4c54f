"""Below β = 1/3, two words live side by side for good.

A thousand agents play the minimal naming game, half starting with one word and half with another.
After a success, both agents drop their other word only with chance β. A run settles if it reaches
consensus within a million games.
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

SOURCE = "Baronchelli et al. (2007)"
ORDER = 33
REDUCED = {"repeats": 4, "games": 200_000, "sweep": {"game.beta": [0.3, 0.37, 1.0]}}


def analyse(log: Log) -> Iterator[Claim | Figure]:
    betas = values_of(log, "game.beta")
    runs = [select(log, where={"game.beta": beta}) for beta in betas]
    chances = [proportion(np.isfinite(stopping_time(each))) for each in runs]
    at = dict(zip(betas, chances, strict=True))
    yield Claim("Runs that settle at β = 0.30", "none below 1/3", at[0.3], below(0.5))
    yield Claim("Runs that settle at β = 0.37", "all above 1/3", at[0.37], above(0.5))

    left, right = panels(2)
    sizes = [estimate(last(each, "lexicon_size")) for each in runs]
    draw(left, Series.of("runs that settle", betas, chances), "points")
    draw(right, Series.of("words for each agent", betas, sizes), "points")
    for ax, name in ((left, "Share of runs that settle"), (right, "Words per agent at the end")):
        ax.axvline(1 / 3, color=GREY, linestyle=":")
        label(ax, "β", name)
    yield Figure("beta", left, "With 95% intervals. The dotted line is the paper's 1/3.")
