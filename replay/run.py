"""One logged run: its games, its changes, and its state at any step."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..kernel.errors import BadInput, DamagedLog
from ..kernel.formats import Changes, Material, expand, snapshot_seal
from ..kernel.schema import Leg, Recipe, row_table
from ..kernel.stage import labels_in
from ..kernel.state import Names
from ..kernel.story import fill
from .frames import Frame, brief, titled
from .states import StateView
from .store import Store


class LoggedRun:
    """It sees the run as it was when this was made, even if more has been written since."""

    def __init__(self, store: Store, record: Mapping[str, Any]) -> None:
        self.store, self.record = store, record
        self.number: int = record["run"]
        self.games: int = record["games"]
        self.status: str = record["status"]
        self.recipe: Recipe = store.setup(record["setup"])[0]
        self.settings, self.story = self.recipe.settings, self.recipe.story
        self.names_at = functools.cache(self.names_at)

    @functools.cached_property
    def legs(self) -> list[Leg]:
        legs = []
        for *row, seal in self.store.query("SELECT * FROM legs WHERE run = ?", self.number):
            legs.append(Leg(*row))
            if legs[-1].seal(self.store.setup(legs[-1].setup)[1]) != seal:
                raise self.store.damaged(f"the plan of run {self.number} has been changed")
        return legs

    def leg_at(self, step: int) -> Leg:
        """The leg that played this step."""
        return [leg for leg in self.legs if leg.first <= step][-1]

    def recipe_at(self, step: int) -> Recipe:
        return self.store.setup(self.leg_at(step).setup)[0]

    def materials(self, leg: Leg, prefix: str = "") -> dict[str, Material]:
        """What the leg was played with, such as its "world"."""
        sql = "SELECT name, digest FROM leg_materials WHERE run = ? AND leg = ?"
        used = self.store.query(sql, self.number, leg.leg)
        return {name: self.store.material(at) for name, at in used if name.startswith(prefix)}

    def names_at(self, leg: Leg) -> Names:
        return Names(functools.cache(self._word), labels_in(self.materials(leg, "labels.")))

    def _word(self, word: int) -> str:
        sql = "SELECT name FROM words WHERE run = ? AND word = ?"
        for (name,) in self.store.query(sql, self.number, word):
            return name
        raise self.store.damaged(f"word {word} of run {self.number} has no name")

    def step(self, step: int | None) -> int:
        """The step, if it can be replayed. By default, the last."""
        if self.settings["keep"] != "games":
            raise BadInput(
                f'run {self.number} was played with keep = "measures", so it has no games to'
                f" replay. To get them: whorf fork {self.store.path} --run {self.number}"
                " --step 0 --set keep=games"
            )
        if not self.store.query("SELECT 1 FROM blocks WHERE run = ? LIMIT 1", self.number):
            raise BadInput(f"run {self.number} is {self.status}, and has no step in the log.")
        if step is not None and not 0 <= step <= self.games:
            raise BadInput(
                f"run {self.number} has no step {step}: its steps are 0 to {self.games}."
            )
        return self.games if step is None else int(step)

    def state(self, step: int | None = None) -> StateView:
        """The state after this step. By default, the last."""
        step = self.step(step)
        recipe, names = self.recipe_at(step), self.names_at(self.leg_at(step))
        return StateView(recipe.story, names, recipe.groups, step, self.entries(step), run=self)

    def entries(self, step: int) -> Changes:
        """The nearest snapshot, and the changes since. The last write wins."""
        parts, first, pending = [], 0, 0
        for at, seal, blob, digest in self.store.query(
            "SELECT step, seal, snapshots.state, (SELECT digest FROM blocks WHERE run = ?1"
            " AND first <= step ORDER BY first DESC LIMIT 1)"
            " FROM snapshots WHERE run = ?1 AND step <= ?2 ORDER BY step DESC LIMIT 1",
            self.number,
            step,
        ):
            if not isinstance(blob, bytes) or snapshot_seal(str(digest), blob) != seal:
                raise self.store.damaged(f"run {self.number} has a bad snapshot at step {at}")
            parts, first = [Changes.decode(expand(blob), at)], at + 1
        for changes in self.changes(first, step):
            parts.append(changes)
            if (pending := pending + len(changes)) > 2**18 + len(parts[0]):  # bounds the memory
                parts, pending = [Changes.join(parts).latest()], 0
        return Changes.join(parts).latest()

    def changes(self, first: int, last: int) -> Iterator[Changes]:
        """The changes from step `first` to step `last`, a block at a time."""
        while first <= last:
            found = self.store.query(
                "SELECT first, last, changes FROM blocks WHERE run = ? AND first <= ?"
                " ORDER BY first DESC LIMIT 1",
                self.number,
                first,
            )
            try:
                start, end, blob = found[0] if found else (first, None, b"")
                if not isinstance(end, int) or end < first:
                    raise DamagedLog("a block is missing")
                changes = Changes.decode(expand(blob), start)
            except DamagedLog as error:
                raise self.store.damaged(f"in run {self.number} at step {first}, {error}") from None
            yield changes[slice(*np.searchsorted(changes.step, [first, last + 1]))]
            first = end + 1

    def rows(self, first: int, last: int) -> np.ndarray:
        """The games from step `first` to step `last` as they are stored, in `Story.row`'s form."""
        table, first = row_table(self.recipe.game, self.story).replace('"', '""'), max(first, 1)
        columns = ", ".join(f"[{column.name}]" for column in self.story.columns)
        sql = f'SELECT {columns} FROM "{table}" WHERE run = ? AND step BETWEEN ? AND ?'
        rows = self.store.query(sql, self.number, first, last)
        try:
            if len(rows) == max(0, last - first + 1):
                return np.array(rows, self.story.row)
        except (TypeError, ValueError):
            pass
        raise self.store.damaged(f"run {self.number} lacks games between steps {first} and {last}")

    def played(self, first: int = 1, last: int | None = None) -> Frame:
        """The games from step `first` to step `last`, with names for words and outcomes."""
        first, last = max(first, 1), self.step(last)
        rows, names = self.rows(first, last), self.names_at(self.leg_at(last))
        shown = {
            column.name: names.show(column, rows[column.name]) for column in self.story.columns
        }
        return Frame(step=list(range(first, last + 1)), **shown)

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
