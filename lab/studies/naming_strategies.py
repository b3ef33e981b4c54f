"""Five strategies for the naming game, compared.

A hundred agents name one object. A run ends at consensus or, for the frequency strategy, which
never drops a word, when all agree on the strongest. The paper's claim is that the minimal
strategy always settles. The other numbers have no published figure to meet, and so no verdict.
"""

from collections.abc import Iterator

import numpy as np

from whorf.lab.studies import (
    Claim,
    Figure,
    above,
    estimate,
    panels,
    peak,
    plot,
    proportion,
    select,
    stopping_time,
    values_of,
)
from whorf.replay import Log

SOURCE = "Baronchelli et al. (2006), and the field's other strategies"
ORDER = 30
REDUCED = {"repeats": 4, "agents": 20}


def analyse(log: Log) -> Iterator[Claim | Figure]:
    for strategy in values_of(log, "condition"):
        runs = select(log, strategy)
        games, words = stopping_time(runs), peak(runs, "total_words")
        settled = proportion(np.isfinite(games))
        paper, test = ("all", above(0.9)) if strategy == "minimal" else ("", None)
        yield Claim("The share of runs that settle", paper, settled, test, strategy)
        yield Claim("Games to settle", "", estimate(games), None, strategy)
        yield Claim("The most words held at once", "", estimate(words), None, strategy)

    left, right = panels(2)
    plot(log, "success", ax=left, log_x=True)
    plot(log, "total_words", ax=right, log_x=True)
    yield Figure("strategies", left, "Mean success and the words of all agents, in 95% bands.")
