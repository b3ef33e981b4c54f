"""One logged run: its games, its changes, and its state at any step."""

import contextlib
import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..kernel.errors import BadInput, DamagedLog, suggest
from ..kernel.log.formats import Changes, Material, expand, snapshot_seal
from ..kernel.log.schema import Leg, Recipe, materials_seal
from ..kernel.stage import labels_in
from ..kernel.state import Names
from ..kernel.story import Column, fill
from ..kernel.words import NO_WORD, invented_at, name_of
from .bounds import check_changes
from .cells import Cells, Coded, coded, framed
from .etymology import WordStory, competition, word_story
from .frames import Frame, brief, column_name, titled
from .games import games_at
from .measures import by_name, read_measures
from .records import checked_leg
from .spans import Spans
from .states import StateView
from .store import Store
from .trails import Trail

if TYPE_CHECKING:
    from .auditing import History

_NEXT = "SELECT min(first) FROM blocks AS later WHERE run = :run AND later.first > blocks.first"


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
        rows = self.store.query("SELECT * FROM legs WHERE run = ? ORDER BY leg", self.number)
        legs = [checked_leg(self.store, row) for row in rows]
        if not legs or [leg.leg for leg in legs] != list(range(1, len(legs) + 1)):
            raise self.store.damaged(f"a leg of run {self.number} has been deleted")
        return legs

    def _check_step(self, step: int) -> None:
        """Against the chain. One reading serves every step of a block."""
        block = self.store.block_at(self.number, step, "NULL")
        if block and step != block[0]:
            self._check_step(block[0])
        else:
            Spans(self).check(step)

    @contextlib.contextmanager
    def placing_damage(self, where: str) -> Iterator[None]:
        """Says of any damage found in here that it is in this run, and `where`."""
        try:
            yield
        except DamagedLog as error:
            raise self.store.placed(error, self.number, where) from None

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
            "SELECT name, digest FROM leg_materials WHERE run = :run AND leg = :leg"
            " UNION ALL SELECT NULL, seal FROM material_seals WHERE run = :run AND leg = :leg",
            run=self.number, leg=leg.leg,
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

    def given_words(self) -> dict[str, int]:
        """Those that the user named. Reading the run's first span checks them."""
        sql = "SELECT name, word FROM words WHERE run = ? AND word < 0 ORDER BY word DESC"
        return dict(self.store.query(sql, self.number))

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

    @functools.cached_property
    def _has_begun(self) -> bool:
        # Not any block: the first may have been written since this was made.
        sql = "SELECT 1 FROM blocks WHERE run = ? AND first = 0 AND last = 0"
        return self.games > 0 or bool(self.store.query(sql, self.number))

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
            "SELECT step, seal, snapshots.state, (SELECT digest FROM blocks WHERE run = :run"
            " AND first <= step ORDER BY first DESC LIMIT 1)"
            " FROM snapshots WHERE run = :run AND step BETWEEN :first AND :last"
            " ORDER BY step DESC LIMIT 1",
            run=self.number,
            first=first,
            last=step,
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
            with self.placing_damage(f"step {first}"):
                if not (block := self.store.block_at(self.number, first, f"changes, ({_NEXT})")):
                    raise DamagedLog("a block is missing")
                start, end, blob, following = block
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
        return games_at(self, np.arange(max(first, 1), last + 1))

    def rows_at(self, steps: np.ndarray) -> np.ndarray:
        """The game of each of these steps, which are in order and may repeat."""
        return games_at(self, steps)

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
        steps: dict[int, dict[str, Any]] = {}
        for name, points in self.series().items():
            column = column_name(name, ["step"], "measures")
            for step, value in points.tolist():
                steps.setdefault(int(step), {})[column] = None if value != value else value
        return Frame.of([{"step": step, **steps[step]} for step in sorted(steps)], ["step"])

    def series(self) -> dict[str, np.ndarray]:
        """Each measure's rows of (step, value), with NaN where it is undefined."""
        (values,) = read_measures(self.store, [(self.number, 0, self.games)])
        return by_name(self.store, values)

    def _frames(self) -> dict[str, Frame]:
        title = f"Run {self.number}: {self.recipe.game}, {self.games:,} games, {self.status}"
        return {title: Frame(setting=list(self.settings), value=list(self.settings.values()))}

    def __repr__(self) -> str:
        return titled(self._frames(), as_html=False)

    def _repr_html_(self) -> str:
        return titled(self._frames(), as_html=True)
