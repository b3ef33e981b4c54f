"""What the repeats of each setting have in common: means, intervals and mean curves."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from .frames import Frame, brief, column_name
from .log import Log, cell, origin
from .measures import by_name, check_known, read_measures


@attrs.frozen
class Estimate:
    """A mean with its 95% t interval. Each is None where there are too few values."""

    n: int
    mean: float | None
    low: float | None
    high: float | None


def half_width(n: Any, sd: Any) -> Any:
    """Of the 95% t interval."""
    from scipy.special import stdtrit

    return stdtrit(n - 1, 0.975) * sd / np.sqrt(n)


def estimate(values: Sequence[float | None]) -> Estimate:
    defined = np.array([value for value in values if value is not None and value == value])
    if len(defined) < 2:
        return Estimate(len(defined), float(defined[0]) if len(defined) else None, None, None)
    mean = math.fsum(defined) / len(defined)
    half = float(half_width(len(defined), defined.std(ddof=1)))
    return Estimate(len(defined), mean, mean - half, mean + half)


@attrs.frozen
class Setting:
    """The runs that are repeats of one another."""

    condition: str | None
    values: dict[str, Any]
    """Of the settings that vary in the log."""
    runs: list[dict[str, Any]]
    """As `Log.describe` gives them."""

    @property
    def label(self) -> str:
        values = (f"{key} = {brief(v)}" for key, v in self.values.items() if v is not None)
        return ", ".join(filter(None, [self.condition, *values])) or self.runs[0]["game"]

    @property
    def finished(self) -> list[dict[str, Any]]:
        return [run for run in self.runs if run["status"] == "finished"]

    @property
    def measures(self) -> dict[str, Estimate]:
        """Each measure's last value, over the finished runs."""
        names = dict.fromkeys(name for run in self.runs for name in run["measures"])
        return {
            name: estimate([run["measures"].get(name) for run in self.finished]) for name in names
        }

    @property
    def reached(self) -> Estimate | None:
        """The games that it took to meet `until`, over the runs that did."""
        if not self.runs[0]["settings"]["until"]:
            return None
        return estimate([run["games"] for run in self.finished if run["stopped_by"] == "until"])


def settings_of(log: Log) -> list[Setting]:
    runs, found = log.describe(), {}
    varied = log.varied(runs)
    for run in runs:
        values = {key: cell(run["settings"].get(key)) for key in varied}
        like = run["experiment"], run["setup"], run["forked_at"]
        found.setdefault(like, Setting(run["condition"], values, [])).runs.append(run)
    return list(found.values())


def summary(log: Log) -> Frame:
    """A row for each setting and measure: n, the mean last value, and its 95% interval.

    With `until`, a further row, `games_to_until`, is over the runs that got there.
    """
    rows, settings = [], settings_of(log)
    own = [*origin(setting.runs[0] for setting in settings), "condition"]
    for setting in settings:
        reached = {"games_to_until": setting.reached} if setting.reached else {}
        values = {column_name(key, ["runs"]): value for key, value in setting.values.items()}
        head = {name: setting.runs[0][name] for name in own} | values | {"runs": len(setting.runs)}
        for name, found in (setting.measures | reached).items():
            rows.append({**head, "measure": name, **attrs.asdict(found)})
    return Frame.of(rows)


@attrs.frozen(eq=False)
class Curve:
    steps: np.ndarray
    values: np.ndarray
    """[run, step], with NaN where the measure is undefined."""
    carried: bool
    """Whether a run that `until` had stopped counts on with its last value."""

    @property
    def mean(self) -> np.ndarray:
        defined = np.isfinite(self.values).sum(axis=0)
        return np.nansum(self.values, axis=0) / np.where(defined, defined, np.nan)


def curve(log: Log, setting: Setting, measure: str) -> Curve:
    """A measure over the setting's finished runs, at the steps that all still playing share."""
    whole = [(run["run"], 0, run["games"]) for run in setting.finished]
    found = (by_name(log.store, values) for values in read_measures(log.store, whole))
    series = [each[measure].T for each in found if measure in each]
    check_known(log.store, measure)
    if not series:
        return Curve(np.empty(0), np.empty((0, 0)), False)
    steps = max((steps for steps, _ in series), key=lambda steps: steps[-1])
    for own, _ in series:
        steps = steps[np.isin(steps, own) | (steps > own[-1])]
    values = [values[np.searchsorted(own, steps, "right") - 1] for own, values in series]
    return Curve(steps, np.array(values), any(own[-1] < steps[-1] for own, _ in series))
