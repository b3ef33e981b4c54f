"""A log, or some of its runs."""

import functools
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..kernel.errors import BadInput
from .filtering import matching
from .frames import Frame
from .run import CHECKED_GAMES, LoggedRun
from .store import Store

_COLUMNS = (
    "run", "experiment", "game", "condition", "repeat", "games", "status", "stopped_by", "error",
    "parent", "forked_at", "setup",
)  # fmt: skip
_INCIDENTAL = {"seed", "repeats", "plugins", "measures", "measure_every", "keep"}
_LEAST_GAMES = 1000  # checking even the shortest run takes as long as this many games


def open_log(path: "str | os.PathLike[str] | Log") -> "Log":
    return path if isinstance(path, Log) else Log(Store(Path(path)))


class Log:
    def __init__(self, store: Store, runs: Iterable[int] | None = None) -> None:
        self.store, self.path = store, store.path
        self._runs = None if runs is None else sorted(set(map(int, runs)))

    def only(self, runs: Iterable[int]) -> "Log":
        """The same log, seen as if it held just these runs."""
        chosen = Log(self.store, runs)
        if missing := set(chosen.numbers) - set(Log(self.store).numbers):
            raise self._no_run(min(missing))
        return chosen

    def where(self, *filters: str, status: str | None = None) -> "Log":
        """Just the runs that pass every test of a setting, or of a measure's last value.

        log.where("feedback.lambda = 1", "success < 0.9", status="finished")
        """
        filters += (f"status={status}",) if status else ()
        if not filters:
            return self
        self.check()
        return Log(self.store, matching(self.describe(), filters))

    def check(self) -> None:
        """Raise if `verify` would find a fault, unless there are too many games to look."""
        from .checking import Checker

        if len(self.numbers) * _LEAST_GAMES > CHECKED_GAMES:
            return
        runs = {tuple(row.values()): LoggedRun(self.store, row) for row in self.records()}
        due = runs.keys() - self.store.sound
        if sum(max(run.games, _LEAST_GAMES) for run in runs.values()) > CHECKED_GAMES:
            for run in runs.values():
                run.check_length()
        elif due or not runs:
            checker = Checker(self.store)
            checker.check_log()
            for row, run in runs.items():
                if row in due:
                    checker.check_run(run)
            checker.insist()
            self.store.sound |= due

    @property
    def numbers(self) -> list[int]:
        if self._runs is not None:
            return self._runs
        found = [run for (run,) in self.store.query("SELECT DISTINCT run FROM legs ORDER BY run")]
        if set(map(type, found)) - {int}:
            raise self.store.damaged("a run has lost its number")
        return found

    def run(self, number: int | None = None) -> LoggedRun:
        """By default, the latest."""
        if number is None:
            if self._runs == []:
                raise BadInput(f"no run of {self.path} matches.")
            number = max(self.numbers, default=1)
        found = 0 < number < 2**63 and self.store.records(
            "FROM runs WHERE run = ?", _COLUMNS, int(number)
        )
        if not found:
            raise self._no_run(number)
        return LoggedRun(self.store, found[0])

    def describe(self) -> list[dict[str, Any]]:
        """Each run, with all its settings and the last value of each measure."""
        runs = self.records()
        last: dict[int, dict[str, float | None]] = {run["run"]: {} for run in runs}
        for run, name, value in self.store.query(
            "SELECT run, name, measures.value FROM json_each(?) AS chosen CROSS JOIN measures"
            " ON run = chosen.value"
            " AND step = (SELECT max(step) FROM measure_values WHERE run = chosen.value)",
            json.dumps(list(last)),
        ):
            if not isinstance(value, float | None):
                raise self.store.damaged(f"a measure of run {run} is not a number")
            last[run][name] = value
        for run in runs:
            run["settings"] = dict(self.store.setup(run["setup"])[0].settings)
            run["measures"] = last[run["run"]]
        return runs

    def runs(self) -> Frame:
        """A row for each run, with the settings that vary and the last value of each measure."""
        self.check()
        shown = ("run", "game", "condition", "repeat", "games", "status", "stopped_by")
        runs, varied = self.describe(), self.varied()
        if any(run["parent"] for run in runs):
            shown += ("parent", "forked_at")
        return Frame.of([
            {name: run[name] for name in shown}
            | {column_name(key, shown): cell(run["settings"].get(key)) for key in varied}
            | run["measures"]
            for run in runs
        ], shown)  # fmt: skip

    def measures(self, *names: str) -> Frame:
        """A row for each run, step and measure, with the run's condition and varied settings."""
        self.check()
        known = dict(self.store.query("SELECT id, name FROM measure_names"))
        runs = self.records()
        values = [self._measures_of(run["run"]) for run in runs]
        if names:
            wanted = [number for number, name in known.items() if name in names]
            values = [rows[np.isin(rows[:, 1], wanted)] for rows in values]
        counts = [len(rows) for rows in values]
        step, number, value = np.concatenate([np.empty((0, 3)), *values]).T
        frame = Frame(run=np.repeat(np.array([run["run"] for run in runs], int), counts))
        for name, cells in self.labels(runs).items():
            frame[name] = [c for c, count in zip(cells, counts, strict=True) for _ in range(count)]
        named = [known[each] for each in number.astype(int).tolist()]
        return Frame(frame, step=step.astype(int), name=named, value=value.copy())

    def summary(self) -> Frame:
        """For each setting and measure: n, the mean last value, and its 95% interval."""
        from .summary import summary

        self.check()
        return summary(self)

    def _measures_of(self, run: int) -> np.ndarray:
        """Rows of (step, the measure's id, value), with NaN for NULL."""
        rows = self.store.query("SELECT step, id, value FROM measure_values WHERE run = ?", run)
        return np.array(rows, float).reshape(-1, 3)

    def labels(self, runs: list[dict[str, Any]] | None = None) -> Frame:
        """For each run, what tells it from the others: condition, repeat and varied settings."""
        runs = self.records() if runs is None else runs
        labels = Frame({name: [run[name] for run in runs] for name in ("condition", "repeat")})
        for key in self.varied():
            value = functools.cache(lambda at, key=key: self.store.setup(at)[0].settings.get(key))
            labels[key] = [cell(value(run["setup"])) for run in runs]
        return labels

    def varied(self) -> list[str]:
        """The swept settings, and any others that differ between like runs."""
        used = self.store.query(
            f"SELECT DISTINCT setup, experiment FROM latest_legs {self._where} ORDER BY setup",
            *self._chosen,
        )
        keys = dict.fromkeys(key for _, each in used for key in self.store.swept(each))
        seen: dict[tuple[Any, ...], Any] = {}
        for setup, _ in used:
            recipe = self.store.setup(setup)[0]
            for key, value in recipe.settings.items():
                like = recipe.game, recipe.condition, key
                if seen.setdefault(like, value) != value and key not in _INCIDENTAL:
                    keys[key] = None
        return list(keys)

    def records(self) -> list[dict[str, Any]]:
        """The rows of the `runs` view."""
        planned = self.numbers  # first, as a writer may be adding to them
        found = self.store.records(f"FROM runs {self._where} ORDER BY run", _COLUMNS, *self._chosen)
        if lost := set(planned) - {record["run"] for record in found}:
            raise self.store.damaged(f"run {lost.pop()} has lost its settings")
        return found

    @property
    def _where(self) -> str:
        return "" if self._runs is None else "WHERE run IN (SELECT value FROM json_each(?))"

    @property
    def _chosen(self) -> list[str]:
        return [] if self._runs is None else [json.dumps(self._runs)]

    def _no_run(self, number: int) -> BadInput:
        ((last,),) = self.store.query("SELECT max(run) FROM legs")
        held = f"its runs are 1 to {last}" if last else "it has none"
        return BadInput(f"{self.path} has no run {number}: {held}.")

    def __repr__(self) -> str:
        return f"{self.path}\n{self.runs()!r}"

    def _repr_html_(self) -> str:
        return self.runs()._repr_html_()


def column_name(key: str, taken: Iterable[str]) -> str:
    """The setting `games` is a cap, and the column `games` is how many were played."""
    return f"settings.{key}" if key in taken else key


def cell(value: Any) -> Any:
    """A setting as one value of a column."""
    return json.dumps(value) if isinstance(value, list | dict) else value
