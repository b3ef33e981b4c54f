"""A log, or some of its runs."""

import functools
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..kernel.errors import BadInput
from ..kernel.log.schema import is_material
from .filtering import matching
from .frames import Frame, column_name
from .measures import check_known, last_values, read_measures
from .records import count_runs, read_records
from .run import LoggedRun
from .store import Store

_INCIDENTAL = {"seed", "repeats", "plugins", "measures", "measure_every", "keep"}


def open_log(path: "str | os.PathLike[str] | Log") -> "Log":
    return path if isinstance(path, Log) else Log(Store(Path(path)))


class Log:
    def __init__(self, store: Store, runs: Iterable[int] | None = None) -> None:
        self.store, self.path = store, store.path
        self.chosen = None if runs is None else sorted(set(map(int, runs)))
        """None for all the runs, however many there come to be."""

    def only(self, runs: Iterable[int]) -> "Log":
        """The same log, seen as if it held just these runs."""
        chosen = Log(self.store, runs)
        self._check_numbers(chosen.numbers)
        return chosen

    def some(self) -> "Log":
        """Itself, for work that would mean nothing on a choice of no runs."""
        if self.chosen == []:
            raise BadInput(f"no run of {self.path} matches.")
        return self

    def where(self, *filters: str, status: str | None = None) -> "Log":
        """Just the runs that pass every test of a setting, or of a measure's last value.

        log.where("feedback.lambda = 1", "success < 0.9", status="finished")
        """
        filters += (f"status={status}",) if status else ()
        if not filters:
            return self
        return Log(self.store, matching(self.describe(), filters))

    @property
    def numbers(self) -> list[int]:
        return list(range(1, count_runs(self.store) + 1)) if self.chosen is None else self.chosen

    def run(self, number: int | None = None) -> LoggedRun:
        """By default, the latest."""
        if number is None:
            number = max(self.some().numbers, default=1)
        self._check_numbers([number])
        return LoggedRun(self.store, read_records(self.store, [int(number)])[0])

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[LoggedRun]:
        return (LoggedRun(self.store, record) for record in self.records())

    def describe(self) -> list[dict[str, Any]]:
        """Each run, with all its settings and the last value of each measure."""
        runs = self.records()
        return [
            run | {"settings": dict(self.store.setup(run["setup"])[0].settings), "measures": last}
            for run, last in zip(runs, last_values(self.store, runs), strict=True)
        ]

    def runs(self) -> Frame:
        """A row for each run, with the settings that vary and the last value of each measure."""
        varied = self.varied(runs := self.describe())
        shown = ("run", *origin(runs), "game", "condition", "repeat", "games", "status")
        shown += ("stopped_by",)
        if any(run["parent"] for run in runs):
            shown += ("parent", "forked_at")
        taken = {*shown, *varied}
        return Frame.of([
            {name: run[name] for name in shown}
            | {column_name(key, shown): cell(run["settings"].get(key)) for key in varied}
            | {column_name(name, taken, "measures"): v for name, v in run["measures"].items()}
            for run in runs
        ], shown)  # fmt: skip

    def measures(self, *names: str) -> Frame:
        """A row for each run, step and measure, with the run's condition and varied settings."""
        runs, known, values = self.records(), {}, []
        for rows in read_measures(self.store, [(run["run"], 0, run["games"]) for run in runs]):
            known |= {n: self.store.measure_name(n) for n in set(rows[:, 1].tolist())}
            wanted = [number for number, name in known.items() if name in names]
            values.append(rows[np.isin(rows[:, 1], wanted)] if names else rows)
        for name in names:
            check_known(self.store, name)
        counts = [len(rows) for rows in values]
        step, number, value = np.concatenate([np.empty((0, 3)), *values]).T
        frame = Frame(run=np.repeat(np.array([run["run"] for run in runs], int), counts))
        for name, cells in self.labels(runs).items():
            frame[name] = [c for c, count in zip(cells, counts, strict=True) for _ in range(count)]
        named = [known[each] for each in number.tolist()]
        return Frame(frame, step=step.astype(int), name=named, value=value.copy())

    def summary(self) -> Frame:
        """For each setting and measure: n, the mean last value, and its 95% interval."""
        from .summary import summary

        return summary(self)

    def labels(self, runs: list[dict[str, Any]] | None = None) -> Frame:
        """For each run, what tells it from the others: condition, repeat and varied settings."""
        runs = self.records() if runs is None else runs
        own = (*origin(runs), "condition", "repeat")
        labels = Frame({name: [run[name] for run in runs] for name in own})
        for key in self.varied(runs):
            value = functools.cache(lambda at, key=key: self.store.setup(at)[0].settings.get(key))
            labels[key] = [cell(value(run["setup"])) for run in runs]
        return labels

    def varied(self, runs: list[dict[str, Any]] | None = None) -> list[str]:
        """The swept settings, and any others that differ between like runs."""
        runs = self.records() if runs is None else runs
        used = sorted({(run["setup"], run["experiment"]) for run in runs})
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
        return read_records(self.store, self.numbers)

    def _check_numbers(self, numbers: Iterable[int]) -> None:
        ((last,),) = self.store.query("SELECT cast(max(run) AS INTEGER) FROM legs")
        for number in numbers:
            if not 1 <= number <= (last or 0) or number % 1:
                held = f"its runs are 1 to {last}" if count_runs(self.store) else "it has none"
                raise BadInput(f"{self.path} has no run {number}: {held}.")

    def __repr__(self) -> str:
        return f"{self.path}\n{self.runs()!r}"

    def _repr_html_(self) -> str:
        return self.runs()._repr_html_()


def origin(runs: Iterable[dict[str, Any]]) -> list[str]:
    """The column `experiment`, if needed: two commands can differ in nothing but their code."""
    return ["experiment"] * (len({run["experiment"] for run in runs}) > 1)


def cell(value: Any) -> Any:
    """A setting as one value of a column."""
    if is_material(value):
        return f"data {value['material'][:12]}"
    return json.dumps(value) if isinstance(value, list | dict) else value
