"""Figure 5: success with feedback and without.

Ten agents play in the world of the paper's equation (1), with full feedback (λ = 1) and with none.

The literal reading uses only the rules that the paper states. The fitted reading adds three of
ours: update.forget_at, game.explore and game.inhibit_on_no_referent. The first two were fitted to
Figures 4 and 5, so its agreement with those figures is no independent test.
"""

from collections.abc import Iterator

import numpy as np

from whorf.lab.studies import (
    Claim,
    Figure,
    bootstrap,
    curve_of,
    near,
    panels,
    plot,
    select,
    values_of,
)
from whorf.replay import Log

SOURCE = "De Beule & De Vylder (2005)"
ORDER = 11
REDUCED = {"repeats": 4, "games": 3000}
CUTOFF = 0.99


def analyse(log: Log) -> Iterator[Claim | Figure]:
    readings = values_of(log, "condition")
    axes = panels(len(readings), sharey=True)
    for ax, reading in zip(axes, readings, strict=True):
        runs = select(log, reading)
        yield from claims(runs, reading)
        plot(
            runs,
            "success",
            ax=ax,
            labels=[f"λ = {x:g}" for x in values_of(runs, "feedback.lambda")],
        )
        ax.set(title=f"The {reading} reading", ylim=(0, 1.02))
    caption = "Mean success with feedback (λ = 1) and without (λ = 0), in 95% bands."
    yield Figure("success", axes[0], caption, main=True)


def claims(log: Log, reading: str) -> Iterator[Claim]:
    full, none = (curve_of(select(log, where={"feedback.lambda": x}), "success") for x in (1, 0))
    pairs = np.stack([full.values, none.values], axis=1)  # [repeat, λ, step]

    def arrival(pairs: np.ndarray) -> float:
        return full.steps[pairs[:, 0].mean(axis=0) >= CUTOFF].min(initial=np.inf)

    def then(pairs: np.ndarray) -> np.ndarray:
        """Both means at that moment, or at the end if it never comes."""
        return pairs[:, :, full.steps <= arrival(pairs)][:, :, -1].mean(axis=0)

    games = bootstrap(arrival, pairs)
    note = (
        "" if np.isfinite(games.mean) else f"{full.mean[-1]:.3f} after {full.steps[-1]:,.0f} games"
    )
    text = "Games until mean success with feedback is 0.99"
    yield Claim(text, "about 2,100", games, near(2100, 50), reading, note)

    note = "at the last game" if note else ""
    without = bootstrap(lambda pairs: then(pairs)[1], pairs)
    yield Claim(
        "Success without feedback by then", "0.77", without, near(0.77, 0.005), reading, note
    )
    lead = bootstrap(lambda pairs: np.subtract(*then(pairs)), pairs)
    yield Claim("The lead of feedback by then", "0.22", lead, near(0.22, 0.005), reading, note)
