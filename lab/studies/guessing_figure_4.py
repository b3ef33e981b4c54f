"""Figure 4: the size of the lexicon.

Ten agents play 10,000 games in the world of the paper's equation (1). We read the paper's "100%
communicative success" as at least 0.99, its own cutoff.

The literal reading uses only the rules that the paper states. The fitted reading adds three of
ours, two of which were fitted to this figure and to Figure 5.
"""

from collections.abc import Iterator

from whorf.lab.studies import (
    Claim,
    Figure,
    above,
    add_legend,
    estimate,
    last,
    panels,
    plot,
    select,
    values_of,
)
from whorf.replay import Log

SOURCE = "De Beule & De Vylder (2005)"
ORDER = 10
REDUCED = {"repeats": 3, "games": 1000}


def analyse(log: Log) -> Iterator[Claim | Figure]:
    readings = values_of(log, "condition")
    axes = panels(len(readings), sharey=True)
    for ax, reading in zip(axes, readings, strict=True):
        bare, deaf, full = (
            select(log, reading, {"inhibition": rule, "feedback.lambda": feedback})
            for rule, feedback in [("none", 1), ("lateral", 0), ("lateral", 1)]
        )
        for cause, without in ("lateral inhibition", bare), ("feedback", deaf):
            saved = estimate(last(without, "lexicon_size") - last(full, "lexicon_size"))
            yield Claim(f"Entries per agent that {cause} saves", "some", saved, above(0), reading)
        for name, runs in ("with", full), ("without", bare):
            text = f"Success with feedback, {name} lateral inhibition"
            yield Claim(text, "100%", estimate(last(runs, "success")), above(0.99), reading)

        lines = {"λ = 1, no lateral inhibition": bare, "λ = 0": deaf, "λ = 1": full}
        for name, runs in lines.items():
            plot(runs, "lexicon_size", ax=ax, labels=[name], legend=False)
        ax.set(title=f"The {reading} reading", ylabel="Entries per agent")
    axes[0].set_ylim(bottom=0)
    add_legend(axes[0], below=True)
    yield Figure("lexicon", axes[0], "Mean size of the lexicon, in 95% bands.")
