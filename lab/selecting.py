"""Choosing some of a log's runs, and reading one number from each."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..kernel import BadInput, suggest
from ..replay import Log
from ..replay.summary import Curve, curve, settings_of


def select(log: Log, condition: str | None = None, where: Mapping[str, Any] | None = None) -> Log:
    """The runs of a condition, or with these settings: select(log, "fitted", {"agents": 10})."""
    wanted = ({} if condition is None else {"condition": condition}) | dict(where or {})
    runs = {run["run"]: facts(run) for run in log.describe()}
    for key, value in wanted.items():
        key = setting_key(key, {name for each in runs.values() for name in each})
        held = dict.fromkeys(str(each[key]) for each in runs.values() if key in each)
        runs = {run: each for run, each in runs.items() if key in each and each[key] == value}
        if not runs:
            raise BadInput(f"no run has {key} = {value}. {suggest('', list(held)[:20])}")
    return log.only(runs)


def facts(run: Mapping[str, Any]) -> dict[str, Any]:
    """A described run's settings, with its condition and experiment."""
    return {"condition": run["condition"], "experiment": run["experiment"], **run["settings"]}


def setting_key(key: str, known: set[str]) -> str:
    """As the log spells it: `inhibition` is short for `inhibition.use`."""
    for spelling in (key, key.rstrip("_"), f"{key}.use"):
        if spelling in known:
            return spelling
    raise BadInput(f'there is no setting "{key}". {suggest(key, known)}')


def values_of(log: Log, key: str) -> list[Any]:
    """The values that a setting, or "condition", takes, in the order of their runs."""
    found = (facts(setting.runs[0]).get(key) for setting in settings_of(log))
    return list({repr(value): value for value in found if value is not None}.values())


def finished(log: Log) -> list[dict[str, Any]]:
    return [run for run in log.describe() if run["status"] == "finished"]


def history(log: Log, run: int, measure: str) -> tuple[np.ndarray, np.ndarray]:
    """The steps at which one run took a measure, and its values, with NaN where undefined."""
    series = log.run(run).series()
    if measure not in series:
        raise BadInput(f'run {run} has no measure "{measure}". {suggest(measure, series)}')
    steps, values = series[measure].T
    return steps, values


def last(log: Log, measure: str) -> np.ndarray:
    """Each finished run's last value, in the order of the runs."""
    return np.array([history(log, run["run"], measure)[1][-1] for run in finished(log)])


def peak(log: Log, measure: str) -> np.ndarray:
    """Each finished run's highest measured value."""
    return np.array([np.fmax.reduce(history(log, r["run"], measure)[1]) for r in finished(log)])


def stopping_time(log: Log) -> np.ndarray:
    """The games that each finished run took to meet `until`. NaN if it met its cap first."""
    return np.array([r["games"] if r["stopped_by"] == "until" else np.nan for r in finished(log)])


def curve_of(log: Log, measure: str) -> Curve:
    """The `steps`, `values` [run, step] and `mean` of runs that are repeats of one setting."""
    setting, *others = settings_of(log)
    if others:
        raise BadInput(f"these runs have {len(others) + 1} settings, not one. Select further.")
    return curve(log, setting, measure)
