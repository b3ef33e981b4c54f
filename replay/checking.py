"""Checking a log against its own seals and chains."""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from ..kernel.errors import DamagedLog
from ..kernel.log import schema
from ..kernel.log.checksums import game_sums
from ..kernel.log.formats import SPAN, Chain, Changes, Span, expand, snapshot_of, snapshot_seal
from ..kernel.log.schema import quoted
from .digests import played_legs, run_digest
from .measures import block_measures, later_measures
from .records import COLUMNS, check_end
from .run import LoggedRun
from .spans import Fold, Head, Spans
from .store import Store

_BY_RUN = (
    "blocks", "snapshots", "ends", "words", "measure_values", "later_measures", "leg_materials",
    "material_seals",
)  # fmt: skip


@attrs.frozen
class Fault:
    """Something that is not as it was written. A fault of the whole log has no `run`."""

    run: int | None
    first: int | None
    last: int | None
    problem: str

    def __str__(self) -> str:
        if self.run is None:
            return f"The log: {self.problem}."
        steps = "" if self.first is None else f", steps {self.first} to {self.last}"
        return f"Run {self.run}{steps}: {self.problem}."


class Checker:
    """One for each verification. What runs share, such as a world, is checked once."""

    def __init__(self, store: Store) -> None:
        self.store, self.faults = store, list[Fault]()
        self._sound: set[str] = set()
        self._row_tables: list[str] = []

    @contextlib.contextmanager
    def noting(
        self, run: int | None, first: int | None = None, last: int | None = None
    ) -> Iterator[None]:
        """Damage found in here becomes a fault, and checking goes on."""
        try:
            yield
        except DamagedLog as error:
            self.faults.append(Fault(run, first, last, self.store.problem(error)))

    def check_log(self) -> None:
        """The tables and views themselves, and that no run has come or gone."""
        with self.noting(None):
            self._check_schema()
        with self.noting(None):
            self._check_roll()
        with self.noting(None):
            for (experiment,) in self.store.query(
                "SELECT experiment FROM experiments UNION SELECT experiment FROM legs"
                " UNION SELECT experiment FROM later_measures"
            ):
                self.store.swept(experiment)
            self.store.measure_names()

    def numbers(self) -> list[int]:
        """Of the runs that are there, whichever were planned."""
        sql = "SELECT DISTINCT run FROM legs WHERE typeof(run) = 'integer' ORDER BY run"
        return [run for (run,) in self.store.query(sql)]

    def length(self, number: int) -> int:
        """A run's last step, even if too much is damaged to open it."""
        with contextlib.suppress(DamagedLog):
            sql = "SELECT cast(max(last) AS INTEGER) FROM blocks WHERE run = ?"
            return self.store.query(sql, number)[0][0] or 0
        return 0

    def open(self, number: int) -> LoggedRun:
        """As the view shows it, unchecked, so that each fault can be placed."""
        for row in self.store.query(f"SELECT {', '.join(COLUMNS)} FROM runs WHERE run = ?", number):
            return LoggedRun(self.store, dict(zip(COLUMNS, row, strict=True)))
        raise DamagedLog("the run's plan or setup is missing")

    def check_run(self, run: LoggedRun) -> str | None:
        """Its digest, if it has no fault."""
        before = len(self.faults)
        with self.noting(run.number, 0, run.games):
            spans = Spans(run)
            self._check_legs(spans)
            self._check_blocks(spans)
            self._check_ends(spans)
            self._check_strays(spans)
            return run_digest(spans) if len(self.faults) == before else None
        return None

    def _check_schema(self) -> None:
        from sqlite_utils import Database

        listing = "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL"
        setups = self.store.query(
            "SELECT game, story, row_table FROM setups GROUP BY 1, 2, 3 ORDER BY min(setup)"
        )
        found, games = dict(self.store.query(listing)), {}
        with contextlib.closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(schema.SCHEMA)
            model = Database(connection, execute_plugins=False)
            for game, digest, table in setups:
                story, tables = self.store.story(digest), games.setdefault(game, {})
                if not isinstance(game, str) or table != schema.row_table(game, story):
                    raise DamagedLog(f"a setup of {game} points to the wrong table of games")
                if table not in tables:
                    schema.declare_rows(model, game, story, tables)
                    tables[table] = story
            expected = dict(connection.execute(listing))
        self._row_tables = [table for each in games.values() for table in each if table in found]
        for name, sql in expected.items():
            if str(found.get(name)).split() != sql.split():
                how = "changed" if name in found else "removed"
                kind = sql.split()[1].lower()
                self.faults.append(Fault(None, None, None, f"the {kind} {name} has been {how}"))
        for (name,) in self.store.query("SELECT name FROM sqlite_master WHERE type = 'trigger'"):
            self.faults.append(Fault(None, None, None, f"the trigger {name} has been added"))

    def _check_roll(self) -> None:
        ((reserved, planned, legs),) = self.store.query(
            "SELECT cast(max(last_run) AS INTEGER), total(legs), (SELECT count(*) FROM legs)"
            " FROM reservations"
        )
        present = set(self.numbers())
        missing = [n for n in range(1, min(reserved or 0, int(planned)) + 1) if n not in present]
        self.faults += [Fault(run, None, None, "the run has been deleted") for run in missing]
        if legs != planned and not missing:
            problem = f"it has {legs:,} legs of runs, but {planned:,.0f} were written"
            self.faults.append(Fault(None, None, None, problem))
        for table in (*_BY_RUN, *self._row_tables):
            for (run,) in self.store.query(_UNKNOWN_RUNS.format(table=quoted(table))):
                if run not in missing:
                    problem = f"{table} has rows for run {run}, which was never planned"
                    self.faults.append(Fault(None, None, None, problem))

    def _check_legs(self, spans: Spans) -> None:
        run = spans.run
        for leg, last in played_legs(run, spans.last):
            with self.noting(run.number, leg.first, last):
                recipe = self.store.setup(leg.setup)[0]
                sources = (source.text for source in recipe.parts.values())
                used = run.material_digests(leg).values()
                self._check_materials(*sources, *_materials_in(recipe.settings), *used)

    def _check_materials(self, *digests: str) -> None:
        for digest in set(digests) - self._sound:
            self._sound.add(self.store.material(digest).digest)

    def _check_blocks(self, spans: Spans) -> None:
        number, expected = spans.run.number, 0
        fold: Fold | None = Fold()
        sql = "SELECT step FROM snapshots WHERE run = ? AND step <= ?"
        snapshots = {step for (step,) in self.store.query(sql, number, spans.last)}
        for head in spans.heads:
            span, sound = None, head.first == expected
            if not sound:
                problem = "a block is missing" if head.first > expected else "two blocks overlap"
                first, last = sorted((expected, head.first - 1))
                self.faults.append(Fault(number, first, last, problem))
            elif fold or not spans.chain.open:
                with self.noting(number, head.first, head.last):
                    self._check_sums(number, head, span := spans.linked(head))
            if span is None:  # the next link is still worth checking, but the state is lost
                whole = head.last % SPAN[spans.keep] == 0 and head.last > 0
                unknown = Span(head.first, head.last, None, None, [], {})
                spans.chain, fold = Chain(head.digest, None if whole else unknown), None
            elif fold and span.changes is not None and snapshots:
                fold.add(span.changes)
                if head.last in snapshots:
                    with self.noting(number, head.last, head.last):
                        self._check_snapshot(number, head.last, head.digest, fold.state())
            snapshots.discard(head.last)
            expected = head.last + 1
        self.faults += [Fault(number, at, at, "a snapshot has no block") for at in snapshots]

    def _check_sums(self, run: int, head: Head, span: Span) -> None:
        """What readers of a part of the block go by, and the source of its later measures."""
        block = self.store.block_at(run, head.last, "last_sum, game_sums")
        if not block or block[3] != (None if span.rows is None else game_sums(span.rows)):
            raise DamagedLog("the block's checksums have been changed")
        with self.store.at_one_moment():
            block_measures(self.store, (run, head.first, head.last), block[2], closing=True)
        for later, *_ in later_measures(self.store, run, head.first, head.last):
            self._check_materials(later.source)

    def _check_snapshot(self, run: int, step: int, digest: str, state: Changes) -> None:
        sql = "SELECT seal, state FROM snapshots WHERE run = ? AND step = ?"
        for sealed, blob in self.store.query(sql, run, step):
            if not isinstance(blob, bytes) or snapshot_seal(digest, blob) != sealed:
                raise DamagedLog("the snapshot is not as it was written")
            if expand(blob) != snapshot_of(state, step):
                raise DamagedLog("the snapshot does not agree with the changes")

    def _check_ends(self, spans: Spans) -> None:
        run = spans.run
        closing = {head.ended: head.digest for head in spans.heads if head.ended is not None}
        for end in self.store.query("SELECT * FROM ends WHERE run = ?", run.number):
            _, leg, games, *_ = end
            digest = closing.pop(leg, None)
            if run.status == "unfinished" and leg == run.legs[-1].leg and not digest:
                continue  # it has ended while we were reading
            if type(games) is int and games > max(spans.last, 0):
                self.faults.append(Fault(run.number, spans.last + 1, games, "a block is missing"))
            else:
                check_end(end, digest)
        if closing:
            raise DamagedLog("the record of the run's end has been deleted")

    def _check_strays(self, spans: Spans) -> None:
        """Rows that no block accounts for. Each query sees one moment, so a writer does no harm."""
        run = spans.run
        last = "(SELECT coalesce(max(last), -1) FROM blocks WHERE run = :run)"
        own = schema.row_table(run.recipe.game, run.story) if spans.keep == "games" else None
        places = [("measure_values", "step", "a measure", t) for t in ("<= -1", f"> {last}")]
        places += [("later_measures", "first", "a measure", t) for t in ("<= -1", f"> {last}")]
        places += [("snapshots", "step", "a snapshot", f"> {last}")]
        places += [("words", f"word % {2**34}", "a word", f"> max(0, {last})")]
        for table in self._row_tables:
            tests = ("<= 0", f"> {last}") if table == own else ("IS NOT NULL",)
            places += [(table, "step", "a game", test) for test in tests]
        for table, step, what, test in places:
            for first, final in self.store.query(
                f"SELECT min({step}), max({step}) FROM {quoted(table)}"
                f" WHERE run = :run AND {step} {test}",
                run=run.number,
            ):
                if first is not None:
                    self.faults.append(Fault(run.number, first, final, f"{what} is in no block"))


# Hops from one run to the next along the key, since DISTINCT would read every row.
_UNKNOWN_RUNS = """
WITH RECURSIVE seen(run) AS (
    SELECT min(run) FROM {table}
    UNION ALL SELECT (SELECT min(run) FROM {table} WHERE run > seen.run) FROM seen
    WHERE run IS NOT NULL)
SELECT run FROM seen
WHERE run IS NOT NULL AND NOT EXISTS (SELECT 1 FROM legs WHERE legs.run = seen.run)
"""


def _materials_in(value: Any) -> Iterator[str]:
    if schema.is_material(value):
        yield value["material"]
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _materials_in(item)
