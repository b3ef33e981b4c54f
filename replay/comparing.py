"""`diff`: what differs between two runs, or two steps of one."""

import functools
import html
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

from ..kernel.errors import BadInput
from ..kernel.log.formats import SPAN, Changes
from .cells import Cells, Coded, coded
from .frames import Frame, counted, titled
from .lives import Teller
from .log import Log, cell, open_log
from .run import LoggedRun
from .states import StateView
from .trails import Trail, key_column

Place = int | str | tuple[int, int] | LoggedRun | StateView
"""A run at its last step, or at another: 3, "3@1000" or (3, 1000)."""

_DIGEST_SHOWN, _CHANGES_SHOWN = 12, 5


@attrs.frozen
class Point:
    run: LoggedRun
    step: int

    @property
    def keeps_games(self) -> bool:
        return self.run.settings["keep"] == "games"

    def __str__(self) -> str:
        return f"run {self.run.number} at step {self.step:,}"


@attrs.frozen
class Parting:
    """The first step at which two runs differ in some way, and what each did there."""

    step: int
    a: Any
    b: Any


@attrs.frozen(eq=False, repr=False)
class Difference:
    a: Point
    b: Point
    settings: Frame
    """`setting`, `a` and `b`. Sources and materials stand as the start of their digests."""
    compared_to: int | None
    """The last step that both histories reach. None if they were not compared."""
    first_game: Parting | None
    """The first game whose rows differ."""
    first_change: Parting | None
    """The first step that changed the agents differently, with the changes that differ."""
    entries: Frame | None
    """`agent`, `table`, the keys, `a` and `b`. None if a run has no states to compare."""

    def to_json(self) -> dict[str, Any]:
        return {
            "a": {"run": self.a.run.number, "step": self.a.step},
            "b": {"run": self.b.run.number, "step": self.b.step},
            "settings": self.settings.rows(),
            "compared_to": self.compared_to,
            "first_game": self.first_game and attrs.asdict(self.first_game),
            "first_change": self.first_change and attrs.asdict(self.first_change),
            "entries": None if self.entries is None else self.entries.rows(),
        }

    def sections(self) -> Iterator[tuple[str, Frame | None]]:
        """For people: sentences, some with a table to follow."""
        a, b = self.a, self.b
        yield f"a is {a}, and b is {b}.", None
        if self.settings.height:
            yield "The settings differ:", self.settings
        else:
            yield "The settings are the same.", None
        if self.compared_to is not None:
            yield "\n".join(self._partings()), None
        if self.entries is None:
            yield 'Games and states are not compared, as a run has keep = "measures".', None
        elif self.entries.height:
            agents = counted(len(set(self.entries["agent"])), "agent")
            differing = counted(self.entries.height, "entry", "entries")
            yield f"The states differ in {differing} of {agents}:", self.entries
        else:
            yield "The states are the same.", None

    def _partings(self) -> Iterator[str]:
        if game := self.first_game:
            yield f"The runs part at game {game.step:,}:"
            yield f"  a: {game.a['sentence']}"
            yield f"  b: {game.b['sentence']}"
            if game.a["sentence"] == game.b["sentence"]:
                for name, x, y in _differing(game.a, game.b):
                    yield f"  {name} is {x} in a, and {y} in b"
        else:
            yield f"The games are the same up to step {self.compared_to:,}."
        if change := self.first_change:
            yield f"The agents first change differently at step {change.step:,}:"
            for name, run, own in (("a", self.a.run, change.a), ("b", self.b.run, change.b)):
                teller = Teller(run)
                for each in own[:_CHANGES_SHOWN]:
                    yield f"  {name}: {run.call(each['agent'], change.step)}  {teller.change(each)}"
                if rest := own[_CHANGES_SHOWN:]:
                    yield f"  {name}: … and {len(rest):,} more"
                if not own:
                    yield f"  {name}: no change that the other lacks"
        else:
            yield f"The agents change alike up to step {self.compared_to:,}."

    def __repr__(self) -> str:
        return "\n\n".join(
            titled({text: frame}, False) if frame else text for text, frame in self.sections()
        )

    def _repr_html_(self) -> str:
        return "".join(
            titled({text: frame}, True) if frame else f"<pre>{html.escape(text)}</pre>"
            for text, frame in self.sections()
        )


def diff(
    log: str | os.PathLike[str] | Log, a: Place, b: Place, *, agent: int | None = None
) -> Difference:
    """Compare settings, find where two runs part, and list the entries that differ.

    `agent` narrows that list. Words are matched by name, and categories by label.

        diff("whorf.db", 1, 51)
        diff("whorf.db", "51@100", "51@200", agent=3)
    """
    log = open_log(log)
    one, two = _point(log, a), _point(log, b)
    settings = _differing(_settings(one), _settings(two))
    shown = Frame.of(
        [{"setting": k, "a": x, "b": y} for k, x, y in settings], ["setting", "a", "b"]
    )
    if not (one.keeps_games and two.keeps_games):
        return Difference(one, two, shown, None, None, None, None)
    entries = _entries(one, two, agent)
    same_run = (one.run.store.path, one.run.number) == (two.run.store.path, two.run.number)
    if same_run or one.run.recipe.game != two.run.recipe.game:
        return Difference(one, two, shown, None, None, None, entries)
    runs, last = (one.run, two.run), min(one.step, two.step)
    game = change = None
    if (step := _first_difference(runs, 1, last, LoggedRun.game_columns)) is not None:
        rows = [run.played(step, step).rows()[0] for run in runs]
        told = (row | {"sentence": run.tell(row)} for run, row in zip(runs, rows, strict=True))
        game = Parting(step, *told)
    # A fork drops a table that it has no use for from its whole history. That is no parting.
    tables = {t.name for t in one.run.story.tables} & {t.name for t in two.run.story.tables}
    changes = functools.partial(_change_columns, tables)
    if (step := _first_difference(runs, 0, last, changes)) is not None:
        x, y = (list(run.audit(table=tables, first=step, last=step)) for run in runs)
        change = Parting(step, _lacking(x, y), _lacking(y, x))
    return Difference(one, two, shown, last, game, change, entries)


def _point(log: Log, place: Place) -> Point:
    if isinstance(place, StateView):
        return Point(place.run, place.step)
    if isinstance(place, str):
        if not (found := re.fullmatch(r"\s*(\d{1,19})\s*(?:@\s*(\d{1,19})\s*)?", place)):
            raise BadInput(f'name a run as RUN or RUN@STEP, such as 3@1000, not "{place}".')
        place = (int(found[1]), int(found[2])) if found[2] else int(found[1])
    run, step = place if isinstance(place, tuple) else (place, None)
    run = run if isinstance(run, LoggedRun) else log.run(run)
    if step is None and run.settings["keep"] != "games":
        return Point(run, run.games)
    return Point(run, run.step(step))


def _settings(point: Point) -> dict[str, Any]:
    leg, recipe = point.run.leg_at(point.step), point.run.recipe_at(point.step)
    digests = {f"source of {key}": source.text for key, source in recipe.parts.items()}
    digests |= {f"contents of {n}": each.digest for n, each in point.run.materials(leg).items()}
    return (
        {"condition": recipe.condition, "repeat": leg.repeat, "seed of the run": str(leg.seed)}
        | {key: cell(value) for key, value in recipe.settings.items()}
        | {f"form of {key}": source.form for key, source in recipe.parts.items()}
        | {name: digest[:_DIGEST_SHOWN] for name, digest in digests.items()}
    )


def _differing(a: dict[Any, Any], b: dict[Any, Any]) -> list[tuple[Any, Any, Any]]:
    return [(key, a.get(key), b.get(key)) for key in a | b if a.get(key) != b.get(key)]


def _entries(a: Point, b: Point, agent: int | None) -> Frame:
    states = [point.run.state(point.step) for point in (a, b)]
    if agent is not None:
        max(states, key=lambda state: state.size).agent(agent)
    tables = {table.name: table for state in states for table in state.story.tables}
    names = [key_column(key.name) for table in tables.values() for key in table.keys]

    def entries(state: StateView) -> dict[Any, float]:
        return {
            (owner, table.name, *zip((key_column(k.name) for k in table.keys), keys)): value  # noqa: B905
            for table in state.story.tables
            for owner, *keys, value in zip(*state.table(table.name, agent).values(), strict=True)
        }

    found = _differing(*map(entries, states))
    found.sort(key=lambda entry: (entry[0][0], list(tables).index(entry[0][1])))
    names += [name for (_, _, *keys), _, _ in found for name, _ in keys]
    rows = [
        {"agent": owner, "table": table, **dict(keys), "a": x, "b": y}
        for (owner, table, *keys), x, y in found
    ]
    return Frame.of(rows, ["agent", "table", *names, "a", "b"])


def _lacking(own: list[dict[str, Any]], other: list[dict[str, Any]]) -> list[dict[str, Any]]:
    def effect(change: dict[str, Any]) -> str:
        return repr([change[name] for name in ("agent", "table", "key", "after")])

    shared = set(map(effect, other))
    return [change for change in own if effect(change) not in shared]


def _change_columns(tables: set[str], run: LoggedRun, first: int, last: int) -> dict[str, Cells]:
    changes = Changes.join(run.changes(first, last))
    changes = changes[np.array([t.name in tables for t in run.story.tables])[changes.table]]
    return Trail(run, run.leg_at(last), changes, changes.value).points()


def _first_difference(
    runs: tuple[LoggedRun, LoggedRun], first: int, last: int,
    read: Callable[[LoggedRun, int, int], dict[str, Cells]],
) -> int | None:  # fmt: skip
    """`read` gives rows in order of `step`. Columns that only one run has are passed over."""
    size = SPAN["games"]
    for block in range(max(last - 1, 0) // size + 1):
        start, stop = block * size + 1 if block else first, min(last, (block + 1) * size)
        a, b = (read(run, start, stop) for run in runs)
        steps = [np.asarray(columns["step"]) for columns in (a, b)]
        shared = min(map(len, steps))
        same = np.ones(shared, bool)
        for name in a.keys() & b.keys():
            same &= _equal(a[name], b[name], shared)
        at = shared if same.all() else int(same.argmin())
        if parted := [int(own[at]) for own in steps if at < len(own)]:
            return min(parted)
    return None


def _equal(a: Cells, b: Cells, count: int) -> np.ndarray:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        x, y = a[:count], b[:count]
        return (x == y) | ((x != x) & (y != y))
    numbers: dict[str, int] = {}

    def numbered(cells: Coded) -> np.ndarray:
        own = [numbers.setdefault(repr(value), len(numbers)) for value in cells.values]
        return np.array(own, int)[cells.codes[:count]]

    return numbered(coded(a)) == numbered(coded(b))
