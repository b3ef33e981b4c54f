"""The best learning rate, and equation (4).

Ten agents with full feedback play 6,000 games in the world of equation (1), at each rate p. The
paper does not say what its rate is best for, so we try two criteria: how soon mean success reaches
0.99, and success averaged over all the games. We read "about 0.3" as 0.25 to 0.35, and "≃ 1/N" as
within a tenth of it.

The literal reading uses only the rules that the paper states. The fitted reading adds three of
ours. Its threshold for forgetting was fitted at p = 0.3, and is the same at every rate, so that
from p = 0.75 one inhibition removes any entry.
"""

from collections.abc import Iterator

import numpy as np

from whorf.lab.studies import (
    Claim,
    Estimate,
    Figure,
    Series,
    bootstrap,
    curve_of,
    draw,
    estimate,
    exact,
    label,
    near,
    panels,
    select,
    values_of,
)
from whorf.replay import Log

SOURCE = "De Beule & De Vylder (2005)"
ORDER = 15
REDUCED = {
    "repeats": 3,
    "conditions.literal.repeats": 3,
    "games": 3000,
    "sweep": {"update.rate": [0.1, 0.3, 0.5]},
}
CUTOFF, ABOUT = 0.99, near(0.3, 0.05)


def analyse(log: Log) -> Iterator[Claim | Figure]:
    left, right = panels(2, sharex=True)
    rates = np.array(values_of(log, "update.rate"))
    for reading in values_of(log, "condition"):
        curves = [curve_of(select(log, reading, {"update.rate": p}), "success") for p in rates]
        runs, steps = np.stack([c.values for c in curves], axis=1), curves[0].steps
        times = [bootstrap(lambda each, at=steps: arrival(each, at), c.values) for c in curves]
        averages = runs.mean(axis=2)  # [repeat, rate]
        draw(left, Series.of(reading, rates, times), "points")
        draw(right, Series.of(reading, rates, [estimate(each) for each in averages.T]), "points")

        text = "The rate at which mean success reaches 0.99 soonest"
        if np.isfinite(arrival(runs, steps)).any():
            best = bootstrap(lambda each, at=steps: rates[arrival(each, at).argmin()], runs)
            yield Claim(
                text, "about 0.3", best, ABOUT, reading, near_best(rates, arrival(runs, steps))
            )
        else:
            never = Estimate(len(runs), None, None, None)
            yield Claim(text, "about 0.3", never, ABOUT, reading, "no rate gets there")
        best = bootstrap(lambda each: rates[each.mean(axis=0).argmax()], averages)
        yield Claim("The rate with the highest average success", "about 0.3", best, ABOUT, reading)
    label(left, "Learning rate, p", "Games until mean success is 0.99", legend=False)
    label(right, "Learning rate, p", "Success, averaged over all games")
    caption = (
        "Speed and average success, with 95% intervals. A missing point never reached 0.99, and an"
        " interval that leaves the plot may never do so."
    )
    yield Figure("rate", left, caption)
    yield from equation_4()


def arrival(runs: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """When the mean over the first axis reaches the cutoff."""
    return np.where(runs.mean(axis=0) >= CUTOFF, steps, np.inf).min(axis=-1)


def near_best(rates: np.ndarray, times: np.ndarray) -> str:
    close = ", ".join(f"{p:g}" for p in rates[times <= 1.2 * times.min()])
    return f"at most 20% slower: p = {close}"


def once(p: np.ndarray, agents: int) -> np.ndarray:
    """Equation (4): the chance of meeting a given agent exactly once in 1/p games."""
    return (1 - 1 / agents) ** (1 / p - 1) / (p * agents)


def equation_4() -> Iterator[Claim | Figure]:
    fine = np.linspace(0.001, 1, 10_000)
    best = fine[once(fine, 10).argmax()]
    yield Claim("The peak of equation (4) for N = 10", "1/N = 0.1", exact(best), near(0.1, 0.01))
    (ax,) = panels()
    p = np.geomspace(0.005, 1, 200)
    for agents in 5, 10, 20:
        draw(ax, Series(f"N = {agents}", p, once(p, agents)))
    label(ax, "Learning rate, p", "Chance of meeting an agent just once").set_xlim(0, 1)
    yield Figure("equation-4", ax, "Equation (4), which peaks at p = −ln(1 − 1/N), close to 1/N.")
