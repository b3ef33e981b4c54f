"""Discrimination trees need no feedback.

Ten agents grow trees over five channels, and choose among their categories with full feedback from
language (λ = 1) or with none. The paper remarks that all agents' trees share one structure, which
keeps their categories relevant to each other. If so, they should communicate well without feedback.

The game follows the paper's account of the Talking Heads (Steels 1998), and its constants are ours.
The paper gives no figures for it: the bar of 0.9 is ours too, and the leads get no verdict.
"""

from collections.abc import Iterator

from whorf.lab.studies import (
    Claim,
    Figure,
    above,
    curve_of,
    estimate,
    label,
    panels,
    plot,
    select,
)
from whorf.plugins.grounded.pictures import draw_trees, strongest_words
from whorf.replay import Frame, Log

SOURCE = "De Beule & De Vylder (2005), on the Talking Heads"
ORDER = 41
REDUCED = {"conditions.curves.repeats": 3, "games": 3000}
LAMBDAS, EARLY, AGENTS_DRAWN = (1, 0), 2000, 2


def analyse(log: Log) -> Iterator[Claim | Figure]:
    curves = select(log, "curves")
    full, none = (
        curve_of(select(curves, where={"feedback.lambda": x}), "success_rate") for x in LAMBDAS
    )
    ending = estimate(none.values[:, -1])
    yield Claim("Success rate at the end, without feedback", "a shared lexicon", ending, above(0.9))
    for at in (list(full.steps).index(EARLY), -1):
        lead = estimate(full.values[:, at] - none.values[:, at])
        reading = f"at {full.steps[at]:,.0f} games"
        yield Claim("The lead of feedback in success rate", "", lead, None, reading)

    axes = panels(2)
    shown = {"success_rate": "Success rate", "ontology_size": "Categories per agent"}
    for ax, (measure, name) in zip(axes, shown.items(), strict=True):
        plot(curves, measure, ax=ax, labels=[f"λ = {x}" for x in LAMBDAS])
        label(ax, "Games", name).set_ylim(bottom=0)
    caption = "Trees with feedback (λ = 1) and without (λ = 0), in 95% bands."
    yield Figure("curves", axes[0], caption, main=True)
    yield trees(select(log, "pictured"))


def trees(log: Log) -> Figure:
    axes, rows = panels(2 * AGENTS_DRAWN, sharex=True), []
    for column, x in enumerate(LAMBDAS):
        state = select(log, where={"feedback.lambda": x}).run().state()
        for agent, ax in enumerate(axes[column::2]):
            draw_trees(ax, state, agent)
            ax.set_title(f"Agent {agent}, λ = {x}")
            words = strongest_words(state, agent)
            rows += [
                {"lambda": x, "agent": agent, "category": category, "word": words.get(category)}
                for category in state.agent(agent).ontology
            ]
    caption = (
        "The final trees of two agents from the first repeat. Each block is a category, under the"
        " one that it halves. The darker, the stronger its word; a grey one has none."
    )
    return Figure("trees", axes[0], caption, Frame.of(rows))
