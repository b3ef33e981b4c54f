"""Coining: a word arises where a conjunction has an attribute that its parts do not predict.

This is our extension. The paper names the generation of concepts, and the utility of conjunctions,
as further work, so the claims here are ours.

Ten agents play 200 timesteps. An element's third attribute is below 0.5, except that with chance q
an element of L1 ∧ L2 has it between 0.8 and 1. A word is shared if all ten hold it, and no other,
for L1 ∧ L2. Utility is the chance that a listener picks the described element out of five.
"""

from collections.abc import Iterator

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
    panels,
    proportion,
    select,
    values_of,
)
from whorf.replay import Log

SOURCE = "Our extension of Lewis & Lawry (2013)"
ORDER = 22
REDUCED = {"repeats": 3, "games": 4501, "sweep": {"world.chance": [0.0, 0.5]}}
Q, OURS = "world.chance", "not in the paper"
UTILITIES = {
    "utility": "With the word",
    "conjunction_utility": "Conjunction alone",
    "label_utility": "One label",
}


def analyse(log: Log) -> Iterator[Claim | Figure]:
    qs = values_of(log, Q)
    runs = [select(log, where={Q: q}) for q in qs]
    coin = [proportion(last(each, "words_coined") > 0) for each in runs]
    share = [proportion(last(each, "agreement") == 1) for each in runs]
    word, conjunction, single = ([last(each, name) for each in runs] for name in UTILITIES)

    for at, q in enumerate(qs):
        reading, gain = f"q = {q:g}", estimate(word[at] - conjunction[at])
        if q == 0:
            text = "Where nothing emerges, few coin a word: the share of runs"
            yield Claim(text, OURS, coin[at], below(0.2), reading)
            text = "A conjunction is worth more than one label: the gain in utility"
            yield Claim(text, OURS, estimate(conjunction[at] - single[at]), above(0), reading)
        else:
            clear = q >= 0.5
            text = "Where an attribute emerges, all come to share one word: the share of runs"
            yield Claim(text, OURS, share[at], above(0.9) if clear else None, reading)
            text = "The word is worth more than the conjunction: the gain in utility"
            yield Claim(text, OURS, gain, above(0) if clear else None, reading)

    left, right = panels(2, sharex=True)
    draw(left, Series.of("A word is coined", qs, coin), "points")
    draw(left, Series.of("All share one word", qs, share), "points")
    for look, (name, values) in enumerate(
        zip(UTILITIES.values(), (word, conjunction, single), strict=True), 2
    ):
        draw(right, Series.of(name, qs, [estimate(each) for each in values]), "points", look)
    label(left, "Chance q of the emergent attribute", "Share of runs")
    label(right, "Chance q of the emergent attribute", "Utility", legend=False)
    right.legend(loc=(0.4, 0.15))
    caption = "Coining and its worth after 200 timesteps, with 95% intervals."
    yield Figure("coining", left, caption, main=True)
