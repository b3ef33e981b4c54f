"""Language makes colour categories shared.

Ten agents name the World Color Survey's chips (Kay, Berlin, Maffi, Merrifield and Cook). With
language, both agents move a prototype towards the topic after a success. Alone, only the speaker
does, whatever the outcome, so that words have no say in its categories.

The game follows the account of Steels & Belpaeme's experiment in De Beule & De Vylder (2005), and
its constants are ours. It is no replication, so only the direction of the effect is judged.
"""

from collections.abc import Iterator

import numpy as np

from whorf.lab.studies import (
    Claim,
    Figure,
    above,
    below,
    bootstrap,
    estimate,
    label,
    last,
    panels,
    plot,
    select,
)
from whorf.plugins.grounded.pictures import chip_names, draw_chart, draw_chips
from whorf.replay import Log

SOURCE = "Steels & Belpaeme (2005), as De Beule & De Vylder (2005) describe it"
ORDER = 40
REDUCED = {"conditions.curves.repeats": 3, "games": 3000}
WAYS = {"language": "with language", "alone": "alone"}
AGENTS_DRAWN = 3


def analyse(log: Log) -> Iterator[Claim | Figure]:
    curves = select(log, "curves")
    runs = [select(curves, where={"game.adapt": way}) for way in WAYS]
    distances, successes = (
        np.column_stack([last(each, measure) for each in runs])
        for measure in ("category_distance", "success_rate")
    )
    ratio = bootstrap(lambda pairs: np.divide(*pairs.mean(axis=0)), distances)
    text = "Distance between agents' prototypes, with language over alone"
    yield Claim(text, "smaller with language", ratio, below(1))
    lead = estimate(np.subtract(*successes.T))
    yield Claim("Success rate, with language less alone", "higher with language", lead, above(0))
    for reading, each in zip(WAYS.values(), runs, strict=True):
        yield Claim(
            "Categories per agent", "", estimate(last(each, "ontology_size")), None, reading
        )

    axes = panels(2)
    shown = {
        "category_distance": "Distance between agents (CIELAB)",
        "success_rate": "Success rate",
    }
    for ax, (measure, name) in zip(axes, shown.items(), strict=True):
        plot(curves, measure, ax=ax, labels=list(WAYS.values()))
        label(ax, "Games", name).set_ylim(bottom=0)
    caption = "The distance from a prototype to another agent's nearest, and success, in 95% bands."
    yield Figure("curves", axes[0], caption)
    yield charts(select(log, "pictured"))


def charts(log: Log) -> Figure:
    axes = panels(2 * AGENTS_DRAWN + 1)
    axes[0].figure.set_size_inches(7.2, 5.6)
    words = {}
    for column, (way, reading) in enumerate(WAYS.items()):
        state = select(log, where={"game.adapt": way}).run().state()
        for agent, ax in enumerate(axes[column:-1:2]):
            draw_chart(ax, state, agent)
            ax.set_title(f"Agent {agent}, {reading}")
            words[f"{way}, agent {agent}"] = chip_names(state, agent)
    draw_chips(axes[-1])
    axes[-1].set_title("The chips themselves")
    caption = (
        "The chart, painted by the words of three agents from the first repeat. A word has the"
        " mean colour of the chips that its population names with it. White chips have no word."
    )
    return Figure("charts", axes[0], caption, {"chip": list(range(1, 331)), **words}, main=True)
