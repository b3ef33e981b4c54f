"""Plots of measures: over time, and against a swept setting."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ...kernel import BadInput, suggest
from ...replay import Log
from ...replay.log import cell
from ...replay.summary import Setting, curve, estimate, half_width
from ..selecting import facts, last, peak, setting_key, stopping_time
from .charts import COLOURS, Series, count_along, draw, drawn, label, plain, spoken

MAX_LINES = 28
STATISTICS = "last", "peak", "stop"
_CARRIED = "\n(a stopped run counts on with its last value)"


def over_time(
    ax: Axes, log: Log, settings: Sequence[Setting], measure: str, labels: Sequence[str] | None
) -> None:
    """A line for each setting: the mean of its finished runs, in its 95% band."""
    names = _names([_traits(setting) for setting in settings], settings, labels)
    carried, earlier = False, len(drawn(ax))
    for look, (name, setting) in enumerate(zip(names, settings, strict=True)):
        found = curve(log, setting, measure)
        if not len(found.steps):
            continue
        n = np.isfinite(found.values).sum(axis=0)
        several = np.where(n > 1, n, np.nan)
        sd = np.sqrt(np.nansum((found.values - found.mean) ** 2, axis=0) / (several - 1))
        half = half_width(several, sd)
        series = Series(name, found.steps, found.mean, found.mean - half, found.mean + half)
        draw(ax, series, "line", earlier + look, **_colour(look, len(names)))
        carried |= found.carried
    count_along(ax)
    ax.margins(x=0)
    note = _CARRIED * (carried or _CARRIED in ax.get_xlabel())
    label(ax, "Games played" + note, spoken(measure), legend=False)


def against_setting(
    ax: Axes,
    log: Log,
    settings: Sequence[Setting],
    measure: str,
    key: str,
    statistic: str,
    labels: Sequence[str] | None,
) -> None:
    """One number from each run, averaged. A line joins settings that differ only in `key`."""
    if statistic not in STATISTICS:
        raise BadInput(f'there is no statistic "{statistic}". {suggest(statistic, STATISTICS)}')
    key = setting_key(key, {name for setting in settings for name in facts(setting.runs[0])})
    lines = _lines([s for s in settings if facts(s.runs[0]).get(key) is not None], key)
    values = list(dict.fromkeys(value for _, line in lines for value in line))
    if not values:
        raise BadInput(f"no run has a value for {key}. Choose a setting with --against.")
    numeric = all(type(value) in (int, float) for value in values)
    firsts = [next(iter(line.values())) for _, line in lines]
    names, partial = _names([traits for traits, _ in lines], firsts, labels), False
    earlier = len(drawn(ax))
    for look, (name, (_, line)) in enumerate(zip(names, lines, strict=True)):
        held = sorted(line) if numeric else list(line)
        held = [value for value in held if statistic == "stop" or measure in line[value].measures]
        aside = (look - (len(lines) - 1) / 2) * min(0.12, 0.6 / len(lines))
        x = held if numeric else [values.index(value) + aside for value in held]
        found = [estimate(_numbers(log, line[value], measure, statistic)) for value in held]
        options = _colour(look, len(lines)) | ({} if numeric else {"linestyle": ""})
        if held:
            draw(ax, Series.of(name, x, found), "points", earlier + look, **options)
        for at, value, each in zip(x, held, found, strict=True):
            if each.n < (runs := len(line[value].finished)):
                _say_count(ax, at, each.mean, f"{each.n}/{runs}", look)
                partial = True
    if not numeric:
        ax.set_xscale("linear")
        ax.set_xticks(range(len(values)), [plain(_shown(value), 16) for value in values])
        ax.set_xlim(-0.5, len(values) - 0.5)
    elif all(type(value) is int for value in values):
        count_along(ax)
    if partial:
        ax.margins(y=0.15)  # room for the counts
    why = "that got there" if statistic == "stop" else "in which it is defined"
    note = f"\n(k/n: the mean is of the k runs {why})" * partial
    label(ax, key.removesuffix(".use") + note, _quantity(firsts, measure, statistic), legend=False)


def _quantity(settings: Sequence[Setting], measure: str, statistic: str) -> str:
    if statistic != "stop":
        return f"{spoken(measure)} at {'the end' if statistic == 'last' else 'its peak'}"
    goals = {setting.runs[0]["settings"]["until"] for setting in settings}
    return f"Games until {goals.pop()}" if len(goals) == 1 else "Games until the run stopped"


def _numbers(log: Log, setting: Setting, measure: str, statistic: str) -> list[float]:
    runs = Log(log.store, (run["run"] for run in setting.runs))
    if statistic != "stop":
        return (last if statistic == "last" else peak)(runs, measure).tolist()
    if not setting.reached:
        raise BadInput(f"run {runs.numbers[0]} has no `until`, so it has no stopping time.")
    return stopping_time(runs).tolist()


def _say_count(ax: Axes, x: float, y: float | None, text: str, look: int) -> None:
    """Beside the point, or at the top of the plot if there is none."""
    place: Any = (
        {"xy": (x, y), "xytext": (4, 4)}
        if y is not None
        else {"xy": (x, 1), "xycoords": ("data", "axes fraction"), "xytext": (-8, -8 - 8 * look)}
    )
    ax.update_datalim([(x, 1)], updatey=False)
    ax.annotate(
        text, **place, textcoords="offset points", fontsize=7, color=ax.lines[-1].get_color()
    )


def _traits(setting: Setting) -> dict[str, Any]:
    run = setting.runs[0]
    return {"condition": setting.condition, "game.use": run["game"], **setting.values}


def _lines(
    settings: Sequence[Setting], key: str
) -> list[tuple[dict[str, Any], dict[Any, Setting]]]:
    """What each line's settings share, and its setting for each value of `key`."""
    own = key.removesuffix("use") if key.endswith(".use") else None
    lines: list[tuple[dict[str, Any], dict[Any, Setting]]] = []
    for setting in settings:
        value = cell(facts(setting.runs[0])[key])
        shared = {k: v for k, v in _traits(setting).items() if k != key}
        if own:  # a part's own settings come and go with it
            shared = {k: v for k, v in shared.items() if not k.startswith(own)}
        line = next((ln for traits, ln in lines if traits == shared and value not in ln), None)
        if line is None:
            lines.append((shared, line := {}))
            _check_count(len(lines))
        line[value] = setting
    return lines


def _names(
    traits: Sequence[Mapping[str, Any]], settings: Sequence[Setting], given: Sequence[str] | None
) -> list[str]:
    """Each line by what sets it apart from the others."""
    _check_count(len(traits))
    if given is not None:
        if len(given) != len(traits):
            raise BadInput(f"there are {len(traits)} lines, but {len(given)} labels.")
        return list(given)
    every = dict.fromkeys(key for each in traits for key in each)
    keys = [key for key in every if len({each.get(key) for each in traits}) > 1]
    names = []
    for each in traits:
        stated = (key for key in keys if key != "condition" and each.get(key) is not None)
        pairs = (f"{key.removesuffix('.use')} = {_shown(each[key])}" for key in stated)
        condition = each.get("condition") if "condition" in keys or not keys else None
        names.append(", ".join(filter(None, [condition, *pairs])))
    counts = Counter(names)
    return [
        (name or s.label) if counts[name] == 1 else f"{name} (from run {s.runs[0]['run']})".strip()
        for name, s in zip(names, settings, strict=True)
    ]


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _check_count(lines: int) -> None:
    if lines > MAX_LINES:
        raise BadInput(
            f"more than {MAX_LINES} lines cannot be told apart. Choose some with"
            " --where KEY=VALUE, or put a swept setting on the x axis with --against KEY."
        )


def _colour(look: int, lines: int) -> dict[str, Any]:
    """Past the palette's end, a scale that runs from dark to light, which any reader can follow."""
    return {"color": colormaps["viridis"](0.9 * look / lines)} if lines > len(COLOURS) else {}
