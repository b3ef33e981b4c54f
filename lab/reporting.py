"""What a command that plays games prints afterwards: a summary, and a curve."""

import collections
import json
from array import array
from collections.abc import Callable, Iterator
from typing import Any

from ..replay import Frame, Log
from ..replay.frames import brief, column_name
from ..replay.log import cell
from ..replay.store import Store
from ..replay.summary import Estimate, estimate
from .playing import RunsFailed
from .terminal import heading, say, show
from .terminal_plot import MARKS, draw_curves

_RUNS_DRAWN = 2000
_RUNS_AT_ONCE = 2000
_SETTINGS_SHOWN = 1000


def report_runs(play: Callable[[], Log], as_json: bool) -> None:
    """Runs that fail do not keep the others from being reported."""
    try:
        _report(play(), as_json)
    except RunsFailed as failed:
        _report(failed.log, as_json)
        raise


def _report(log: Log, as_json: bool) -> None:
    if as_json:
        _print_json(log)
        return
    if not (numbers := log.numbers):
        return
    tallies: dict[tuple[int, ...], _Tally] = {}
    shown, games, left_out = [], 0, 0
    for some in _in_parts(numbers):
        sql = "SELECT run, games, experiment, setup, forked_at FROM runs"
        sql += " WHERE run IN (SELECT value FROM json_each(?)) ORDER BY run"
        wanted = {}
        for run, played, *like in log.store.query(sql, json.dumps(some)):
            games += played
            if tuple(like) not in tallies and len(tallies) < _SETTINGS_SHOWN:
                tallies[tuple(like)] = _Tally()
                shown.append(run)
            if tally := tallies.get(tuple(like)):
                wanted[run] = tally
        left_out += len(some) - len(wanted)
        for run in Log(log.store, wanted).describe():
            wanted[run["run"]].add(run)
    whole = numbers[-1] - numbers[0] + 1 == len(numbers)
    which = f"Runs {numbers[0]} to {numbers[-1]}" if whole else f"{len(numbers):,} runs"
    heading(f"{which if numbers[1:] else f'Run {numbers[0]}'} of {log.path}: {games:,} games")
    say("Last values: the mean over n finished runs [95% interval]\n")
    varied = Log(log.store, shown).varied()
    show(Frame.of([tally.row(varied) for tally in tallies.values()]))
    if left_out:
        say(f"Only the first {len(tallies):,} settings are shown: `whorf runs` lists every run.")
    names = [name for tally in tallies.values() for name in tally.measures]
    if names and len(tallies) <= len(MARKS) and len(numbers) <= _RUNS_DRAWN:
        draw_curves(log, names[0])


def _in_parts(numbers: list[int]) -> Iterator[list[int]]:
    """So that a huge sweep is never in memory at once."""
    return (numbers[at : at + _RUNS_AT_ONCE] for at in range(0, len(numbers), _RUNS_AT_ONCE))


def _print_json(log: Log) -> None:
    print('{"runs": [', end="")
    for index, some in enumerate(_in_parts(log.numbers)):
        store = Store(log.path)  # a new one, since a store remembers every setup that it has read
        runs = json.dumps(Log(store, some).describe(), allow_nan=False)
        store.db.close()
        print(", " * bool(index) + runs[1:-1], end="")
    print("]}", flush=True)


class _Tally:
    """Of one setting's runs, only the numbers that its row needs."""

    def __init__(self) -> None:
        self.first: dict[str, Any] = {}
        self.statuses = collections.Counter[str]()
        self.measures: dict[str, array[float]] = {}
        self.reached = array("d")

    def add(self, run: dict[str, Any]) -> None:
        self.first = self.first or run
        self.statuses[run["status"]] += 1
        for name, value in run["measures"].items():
            values = self.measures.setdefault(name, array("d"))
            if run["status"] == "finished" and value is not None:
                values.append(value)
        if run["stopped_by"] == "until":
            self.reached.append(run["games"])

    def row(self, varied: list[str]) -> dict[str, object]:
        n, settings = self.statuses["finished"], self.first["settings"]
        row = {"condition": self.first["condition"]} | {k: cell(settings.get(k)) for k in varied}
        row |= {"n": n, "failed": self.statuses["failed"] or None}
        for name, values in self.measures.items():
            found = estimate(values)
            column = column_name(name, [*row, "reached"], "measures")
            row[column] = _interval(found) + f" (n = {found.n})" * (0 < found.n < n)
        if settings["until"]:
            reached = estimate(self.reached)
            row |= {"reached": f"{reached.n} of {n}", "after games": _interval(reached)}
        return row


def _interval(found: Estimate) -> str:
    return brief(found.mean) + f" [{brief(found.low)}, {brief(found.high)}]" * (found.n > 1)
