"""One logged run: its games, its changes, and its state at any step."""

import contextlib
import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..kernel.errors import BadInput, DamagedLog, suggest
from ..kernel.formats import SPAN, Changes, Material, expand, snapshot_seal
from ..kernel.schema import Leg, Recipe, materials_seal
from ..kernel.stage import labels_in
from ..kernel.state import Names
from ..kernel.story import Column, fill
from ..kernel.words import NO_WORD, invented_at, name_of
from .bounds import check_changes
from .cells import Cells, Coded, coded, framed
from .etymology import WordStory, competition, word_story
from .frames import Frame, brief, titled
from .spans import Spans, read_games
from .states import StateView
from .store import Store
from .trails import Trail

if TYPE_CHECKING:
    from .auditing import History

CHECKED_GAMES = 500_000
"""A digest covers every game of its block. A reader that wants few of them reads all up to here."""


class LoggedRun:
    """It sees the run as it was when this was made, even if more has been written since."""

    def __init__(self, store: Store, record: Mapping[str, Any]) -> None:
        self.store, self.record = store, record
        self.number: int = record["run"]
        self.games: int = record["games"]
        self.status: str = record["status"]
        if type(self.games) is not int or self.status not in ("finished", "failed", "unfinished"):
            raise store.damaged(f"the length or status of run {self.number} has been changed")
        self.recipe: Recipe = store.setup(record["setup"])[0]
        self.settings, self.story = self.recipe.settings, self.recipe.story
        self.names_at = functools.cache(self.names_at)
        self._check_step = functools.cache(self._check_step)

    @functools.cached_property
    def legs(self) -> list[Leg]:
        legs = []
        for *row, seal in self.store.query("SELECT * FROM legs WHERE run = ?", self.number):
            legs.append(Leg(*row))
            whole = all(isinstance(cell, int | None) for cell in row)
            if not whole or legs[-1].seal(self.store.setup(legs[-1].setup)[1]) != seal:
                raise self.store.damaged(f"the plan of run {self.number} has been changed")
        if not legs or [leg.leg for leg in legs] != list(range(1, len(legs) + 1)):
            raise self.store.damaged(f"a leg of run {self.number} has been deleted")
        return legs

    @functools.cached_property
    def _spans(self) -> Spans:
        return Spans(self)

    def _check_step(self, step: int) -> None:
        self._spans.holding(step)

    @contextlib.contextmanager
    def placing_damage(self, where: str) -> Iterator[None]:
        """Says of any damage found in here that it is in this run, and `where`."""
        try:
            yield
        except DamagedLog as error:
            problem = self.store.problem(error)
            raise self.store.damaged(f"in run {self.number}, {where}, {problem}") from None

    def leg_at(self, step: int) -> Leg:
        """The leg that played this step."""
        return [leg for leg in self.legs if leg.first <= step][-1]

    def stretches(self, first: int, last: int) -> Iterator[tuple[Leg, int, int]]:
        """Each leg that played some of these steps, with the first and last that it played."""
        starts = sorted({first, *(leg.first for leg in self.legs if first < leg.first <= last)})
        for start, following in zip(starts, [*starts[1:], last + 1], strict=True):
            yield self.leg_at(start), start, following - 1

    def recipe_at(self, step: int) -> Recipe:
        return self.store.setup(self.leg_at(step).setup)[0]

    def materials(self, leg: Leg, prefix: str = "") -> dict[str, Material]:
        """What the leg was played with, such as its "world"."""
        used = self.material_digests(leg).items()
        return {name: self.store.material(at) for name, at in used if name.startswith(prefix)}

    def material_digests(self, leg: Leg) -> dict[str, str]:
        """By name. A leg that has not begun has none."""
        rows = self.store.query(
            "SELECT name, digest FROM leg_materials WHERE run = ?1 AND leg = ?2"
            " UNION ALL SELECT NULL, seal FROM material_seals WHERE run = ?1 AND leg = ?2",
            self.number, leg.leg,
        )  # fmt: skip
        digests = dict(rows)
        seal = digests.pop(None, None)
        plain = all(type(text) is str for pair in digests.items() for text in pair)
        if not plain or seal != (materials_seal(leg, digests) if digests else None):
            raise self.store.damaged(f"the world or other materials of run {self.number} changed")
        return digests

    def names_at(self, leg: Leg) -> Names:
        return Names(functools.cache(self._word), labels_in(self.materials(leg, "labels.")))

    def _word(self, word: int) -> str:
        return self._words([word])[0] or ""

    def _words(self, words: list[int]) -> list[str | None]:
        sql = "SELECT word, name FROM json_each(?) CROSS JOIN words ON run = ? AND word = value"
        names = dict(self.store.query(sql, json.dumps(words), self.number))
        for word in set(words) - {NO_WORD}:
            if not isinstance(name := names.get(word), str):
                raise self.store.damaged(f"word {word} of run {self.number} has lost its name")
            if word < 0 or name != name_of(word, ()):  # only its block can vouch for such a name
                self._check_step(invented_at(word))
        return [names.get(word) for word in words]

    def word_called(self, name: str) -> int:
        sql = "SELECT word FROM words WHERE run = ? AND name = ?"
        for (word,) in self.store.query(sql, self.number, name.encode(errors="replace").decode()):
            if type(word) is not int or self._words([word]) != [name]:
                raise self.store.damaged(f"a word of run {self.number} has lost its number")
            return word
        sql = "SELECT name FROM words WHERE run = ? AND typeof(name) = 'text' LIMIT 20000"
        known = [each for (each,) in self.store.query(sql, self.number)]
        hint = suggest(name, known)
        if len(known) > 20 and hint.startswith("Choose"):
            hint = "`whorf replay` shows the words in use."
        raise BadInput(f'run {self.number} has no word "{name}". {hint}')

    def spell(self, leg: Leg, column: Column, values: np.ndarray) -> Cells:
        """A column as people see it."""
        names = self.names_at(leg)
        if column.kind == "word":
            words = coded(values)
            return Coded(self._words(list(words.values)), words.codes)
        if column.choices or (column.kind == "integer" and column.name in names.labels):
            distinct, codes = np.unique(values, return_inverse=True)
            return Coded(names.show(column, distinct), codes)
        return values

    def check_agent(self, agent: int) -> int:
        size = self.settings["agents"]
        if not 0 <= agent < size:
            raise BadInput(f"there is no agent {agent}: they are numbered 0 to {size - 1}.")
        return int(agent)

    def group_of(self, agent: int, step: int) -> str:
        rows = self.recipe_at(step).group_rows
        return next(name for first, last, name in rows if first <= agent <= last)

    def step(self, step: int | None) -> int:
        """The step, if it can be replayed. By default, the last."""
        if self.settings["keep"] != "games":
            raise BadInput(
                f'run {self.number} was played with keep = "measures", so it has no games to'
                f" replay. To get them: whorf fork {self.store.path} --run {self.number}"
                " --step 0 --set keep=games"
            )
        if not self._has_begun:
            raise BadInput(f"run {self.number} is {self.status}, and has no step in the log.")
        if step is not None and not 0 <= step <= self.games:
            raise BadInput(
                f"run {self.number} has no step {step}: its steps are 0 to {self.games}."
            )
        return self.games if step is None else int(step)

    def check_length(self) -> None:
        """Raise unless its blocks end where it did."""
        self._has_begun  # noqa: B018

    @functools.cached_property
    def _has_begun(self) -> bool:
        ((last, ended),) = self.store.query(
            "SELECT (SELECT last FROM blocks WHERE run = ?1 ORDER BY first DESC LIMIT 1),"
            " (SELECT games FROM ends JOIN latest_legs USING (run, leg) WHERE run = ?1)",
            self.number,
        )
        if ended not in (None, last or 0):
            raise self.store.damaged(
                f"run {self.number} ended at step {ended}, but its blocks end at {last or 0}"
            )
        return last is not None

    def steps(self, first: int | None, last: int | None) -> tuple[int, int]:
        """A range that can be replayed. It stops at the run's end, if `last` lies beyond."""
        first = self.step(first or 0)
        if last is not None and last < first:
            raise BadInput(f"the steps from {first} to {last} run backwards.")
        return first, self.games if last is None else min(int(last), self.games)

    def state(self, step: int | None = None) -> StateView:
        """The state after this step. By default, the last."""
        return next(self.states([self.step(step)]))

    def states(self, steps: Iterable[int]) -> Iterator[StateView]:
        """The state after each of these steps. Each is built on the one before, if that is near."""
        state = None
        for step in map(self.step, steps):
            recipe, names = self.recipe_at(step), self.names_at(self.leg_at(step))
            entries = self.entries(step, state if state and state.step <= step else None)
            yield (state := StateView(self.story, names, recipe.groups, step, entries, run=self))

    def held(self, step: int) -> Trail:
        """The state, as the changes that would build it."""
        return self.state(step).as_trail()

    def audit(
        self, agent: int | None = None, *, word: str | None = None,
        table: str | Iterable[str] = (), cause: str | Iterable[str] = (),
        first: int = 0, last: int | None = None,
    ) -> "History":  # fmt: skip
        """Iterate over it for the changes, or print it for the life story."""
        from .auditing import History

        return History(self, agent, word, table, cause, first, last)

    def word(self, name: str, last: int | None = None) -> WordStory:
        """Who coined it, who passed it to whom, its peak and its death."""
        return word_story(self, name, 0, last)

    def competition(
        self, meaning: Any = None, *, first: int = 0, last: int | None = None,
        points: int = 200, words: int | None = 10,
    ) -> Frame:  # fmt: skip
        """Each word's share of the agents, as in `StateView.language`, at about `points` steps.

        For each meaning, or just this one, it follows the `words` whose shares peak highest.
        """
        return competition(self, meaning, first, last, points, words)

    def walk(
        self, first: int = 0, last: int | None = None, agent: int | None = None
    ) -> Iterator[dict[str, Any]]:
        """Each `step`, with its `game` and its `changes`; or just those that involve the agent."""
        from .walking import walk

        return walk(self, first, last, agent)

    def entries(self, step: int, earlier: StateView | None = None) -> Changes:
        """The nearest snapshot or `earlier` state, and the changes since. The last write wins."""
        parts, first, pending = ([earlier.entries], earlier.step + 1, 0) if earlier else ([], 0, 0)
        for at, seal, blob, digest in self.store.query(
            "SELECT step, seal, snapshots.state, (SELECT digest FROM blocks WHERE run = ?1"
            " AND first <= step ORDER BY first DESC LIMIT 1)"
            " FROM snapshots WHERE run = ?1 AND step BETWEEN ?2 AND ?3 ORDER BY step DESC LIMIT 1",
            self.number,
            first,
            step,
        ):
            if not isinstance(blob, bytes) or snapshot_seal(str(digest), blob) != seal:
                raise self.store.damaged(f"run {self.number} has a bad snapshot at step {at}")
            with self.placing_damage(f"the snapshot of step {at}"):
                parts, first = [self._decoded(blob, at, at)], at + 1
        for changes in self.changes(first, step):
            parts.append(changes)
            if (pending := pending + len(changes)) > 2**18 + len(parts[0]):  # bounds the memory
                parts, pending = [Changes.join(parts).latest()], 0
        return Changes.join(parts).latest()

    def changes(self, first: int, last: int) -> Iterator[Changes]:
        """The changes from step `first` to step `last`, a block at a time."""
        while first <= last:
            # By rowid, so that `run` and `first` are the block's own and not its index's.
            found = self.store.query(
                "SELECT first, last, changes, (SELECT min(first) FROM blocks WHERE run = ?1"
                " AND first > own.first) FROM blocks AS own WHERE +run = ?1 AND rowid ="
                " (SELECT rowid FROM blocks WHERE run = ?1 AND first <= ?2 ORDER BY first DESC)",
                self.number, first,
            )  # fmt: skip
            with self.placing_damage(f"step {first}"):
                start, end, blob, following = found[0] if found else (first, None, b"", None)
                if type(end) is not int or end < first:
                    raise DamagedLog("a block is missing")
                if following is not None and (type(following) is not int or following <= end):
                    raise DamagedLog("two blocks overlap")
                changes = self._decoded(blob, start, end)
            yield changes[slice(*np.searchsorted(changes.step, [first, last + 1]))]
            first = end + 1

    def _decoded(self, blob: bytes, first: int, last: int) -> Changes:
        changes = Changes.decode(expand(blob), first)
        check_changes(self.recipe, changes, first, last)
        return changes

    def rows(self, first: int, last: int) -> np.ndarray:
        """The games from step `first` to step `last`, checked, in `Story.row`'s form."""
        parts, first = [np.empty(0, self.story.row)], max(first, 1)
        while first <= last:
            span = self._spans.holding(first)
            assert span.rows is not None
            parts.append(span.rows[first - max(span.first, 1) :][: last + 1 - first])
            first = span.last + 1
        return np.concatenate(parts)

    def rows_at(self, steps: np.ndarray) -> np.ndarray:
        """The game of each of these steps, which are in order and may repeat."""
        distinct, which = np.unique(steps, return_inverse=True)
        if not len(distinct):
            return np.empty(0, self.story.row)
        first, last = int(distinct[0]), int(distinct[-1])
        if self.games <= CHECKED_GAMES or len(distinct) > max(last - first, SPAN["games"]) / 2:
            return self.rows(first, last)[steps - first]
        with self.placing_damage(f"steps {first} to {last}"):
            test, chosen = "IN (SELECT value FROM json_each(?))", json.dumps(distinct.tolist())
            return read_games(self, test, [chosen], len(distinct))[which]

    def game_columns(self, first: int, last: int) -> dict[str, Cells]:
        rows, leg = self.rows(first, last), self.leg_at(last)
        shown = {c.name: self.spell(leg, c, rows[c.name]) for c in self.story.columns}
        return {"step": np.arange(max(first, 1), last + 1), **shown}

    def played(self, first: int = 1, last: int | None = None) -> Frame:
        """The games from step `first` to step `last`, with names for words and outcomes."""
        return framed(self.game_columns(first, self.step(last)))

    def tell(self, game: Mapping[str, Any]) -> str:
        """A row of `played`, in words."""
        told = {name: "nothing" if value is None else brief(value) for name, value in game.items()}
        for column in self.story.columns:
            if column.kind == "agent":
                told[column.name] = self.call(game[column.name], game["step"])
        for outcome in self.story.outcomes:
            if outcome.name == game["outcome"]:
                parts = (fill(part, told) for part in outcome.sentence.split(". "))
                return ". ".join(
                    part.replace("agent", "Agent", part.startswith("agent ")) for part in parts
                )
        raise self.store.damaged(f"game {game['step']} of run {self.number} has no known outcome")

    def call(self, agent: int, step: int) -> str:
        """An agent's number, and its label if its network gave it one."""
        labels = self.names_at(self.leg_at(step)).labels.get("agent", ())
        return f"agent {agent}" + (f" ({labels[agent]})" if 0 <= agent < len(labels) else "")

    def measures(self) -> Frame:
        """A row for each measured step, and a column for each measure."""
        from .log import Log

        Log(self.store, [self.number]).check()
        steps: dict[int, dict[str, Any]] = {}
        sql = "SELECT step, name, value FROM measures WHERE run = ?"
        for step, name, value in self.store.query(sql, self.number):
            steps.setdefault(step, {"step": step})[name] = value
        return Frame.of(list(steps.values()), ["step"])

    def _frames(self) -> dict[str, Frame]:
        title = f"Run {self.number}: {self.recipe.game}, {self.games:,} games, {self.status}"
        return {title: Frame(setting=list(self.settings), value=list(self.settings.values()))}

    def __repr__(self) -> str:
        return titled(self._frames(), as_html=False)

    def _repr_html_(self) -> str:
        return titled(self._frames(), as_html=True)
