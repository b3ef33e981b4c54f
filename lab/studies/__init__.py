"""Studies: published results, played again and judged. `whorf reproduce` runs them.

A study is two files of one name. Any such pair in this folder is found by itself, and a pair
anywhere else runs as `whorf reproduce path/to/name.py`. `guessing_figure_5` is a model.

**NAME.toml** is an ordinary experiment. Give it a `seed`, chosen before you see any result, and
`keep = "measures"` unless the analysis replays games. Conditions can differ in anything, the game
and `repeats` included. Repeat k has the same seed in every setting, so settings are paired.

**NAME.py** is the analysis. It imports whorf by its full name, so that a copy runs anywhere.

    '''The title: the topic, not the paper's finding, which may not hold.

    The method, in plain paragraphs. The report prints them.
    '''
    SOURCE = "Author (year)"
    ORDER = 10                # optional: its place in the report, lowest first
    REDUCED = {"repeats": 3}  # overrides, as `run` takes them, for `--reduced`: a second or two

    def analyse(log):         # the runs that were just played; yields claims and figures
        ours = estimate(last(select(log, "fitted", {"agents": 10}), "success"))
        yield Claim("Success at the end", "0.77", ours, near(0.77, 0.005))
        yield Figure("success", plot(log, "success"), "The caption.", main=True)

`REDUCED` may hold `"sweep": {...}` and `"conditions.NAME.KEY"`. The analysis must also work at that
size, so read swept values with `values_of`. A module with `register_*` hooks is loaded as a plugin
too, so a study can bring its own rule or measure.

Runs
    select(log, condition, {key: value}) is a log of some runs, and values_of(log, key) lists a
    setting's values. last(log, measure), peak(log, measure) and stopping_time(log) give an array
    with a number for each run. curve_of(log, measure) has `steps`, `values` and `mean`, and
    history(log, run, measure) is one run's steps and values.

Estimates, each with a 95% interval
    estimate(values) is a mean, and skips NaN. proportion(booleans), exact(value), and
    bootstrap(statistic, *samples) for anything else, such as a fitted exponent. Or make an
    Estimate(n, mean, low, high). effect(log, treatment, control) is the first paper's comparison.

Claims
    Claim(text, paper, ours, test, reading="", note=""). The verdict is computed, never given.
    With above(x), below(x) or within(low, high), it is "reproduced" if our whole interval passes,
    "not reproduced" if none of it does, and otherwise "inconclusive". With near(value, margin),
    for a published number, it is enough that our interval meets it. A test of None reports a
    number without a verdict. Claims with the same text stand together, one row for each `reading`.

Figures
    Figure(name, axes, caption, data=None, main=False). plot(log, measure, ax=..., labels=...)
    draws mean curves, and plot(log, measure, against=KEY, statistic="peak") a sweep. For anything
    else, take axes from panels(count), then draw(ax, Series(label, x, y, low, high), mark), where
    mark is "line", "steps", "points" or "dots", and Series.of(label, x, estimates) saves typing.
    Finish with label(ax, x, y, title). Any matplotlib call works too. The figure's CSV file holds
    what plot and draw were given, or else `data`, a dict of columns. The manual shows the `main`
    figures, so mark at most one.
"""

from ...replay.summary import Estimate, estimate
from ..effects import effect
from ..plots.charts import GREY, Series, add_legend, draw, label, panels
from ..plots.plotting import plot
from ..reproduction.claims import Claim, above, below, bootstrap, exact, near, proportion, within
from ..reproduction.study import Figure
from ..selecting import curve_of, history, last, peak, select, stopping_time, values_of

__all__ = [
    "GREY", "Claim", "Estimate", "Figure", "Series", "above", "add_legend", "below", "bootstrap",
    "curve_of", "draw", "effect", "estimate", "exact", "history", "label", "last", "near", "panels",
    "peak", "plot", "proportion", "select", "stopping_time", "values_of", "within",
]  # fmt: skip
