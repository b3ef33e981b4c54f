"""Starting from a state that `whorf export LOG state` wrote, or that was typed like one."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ...kernel import BadInput, Column, Stage, hookimpl, suggest
from ..tables import FromTable, Table, packed, unpacked
from .starting import ENTRY, START, Endowment
from .telling import Telling


@attrs.frozen(kw_only=True, eq=False, slots=False)
class StateTable(FromTable, Telling):
    """A state exported from another run: columns `agent`, `table`, each key and `value`."""

    run: int | None = None
    """Which run's state, if the table has several."""
    step: int | None = None
    """Which step's state, if the table has several."""
    cells: np.ndarray | None = attrs.field(default=None, repr=False)
    """Filled in from the file, so that the log holds it: each cell's place in `texts`."""
    texts: np.ndarray | None = attrs.field(default=None, repr=False)
    """Filled in likewise: each column's different texts."""
    values: np.ndarray | None = attrs.field(default=None, repr=False)
    """Filled in likewise: the column `value`."""

    def loaded(self) -> "StateTable":
        if self.cells is not None and self.data is None:
            return self
        table = self.read(["run", "game", "step", "agent", "table", "value"])
        for name in ("agent", "table"):
            table.text(name)  # which must be there, and filled in
        kept = self._chosen(table, "step", self._chosen(table, "run", np.arange(len(table))))
        texts, cells = {}, []
        for at, name in enumerate(table.names):
            if name.casefold() != "value" and name.casefold() not in texts:
                column = np.array(table.text(at, empty=True, guarded=True), np.dtypes.StringDType())
                different, places = np.unique(column[kept], return_inverse=True)
                texts[name.casefold()] = different.tolist()
                cells.append(places)
        return attrs.evolve(
            self, data=None, texts=packed(texts), values=table.numbers(["value"])[kept, 0],
            cells=np.array([*cells, table.rows[kept]], np.int32),
        )  # fmt: skip

    def _chosen(self, table: Table, name: str, rows: np.ndarray) -> np.ndarray:
        wanted = getattr(self, name)
        if wanted is None and not table.heading(name):
            return rows
        column = table.numbers([name])[rows, 0]
        found = np.unique(column)
        if len(found) == 1 if wanted is None else wanted in found:
            return rows if wanted is None else rows[column == wanted]
        listed = ", ".join(f"{each:.0f}" for each in found[:10]) + " …" * (len(found) > 10)
        raise BadInput(f"{table.source} holds the {name}(s) {listed}. Set `{name}` to one of them.")

    @functools.cached_property
    def _columns(self) -> dict[str, tuple[list[str], np.ndarray]]:
        """Each column's different texts, and which of them each row has."""
        assert self.cells is not None
        texts = unpacked(self.texts)
        return dict(zip(texts, zip(texts.values(), self.cells, strict=False), strict=True))

    def make_entries(self, stage: Stage, members: np.ndarray) -> Endowment:
        assert self.values is not None
        tables = self._tables(stage)
        entries = np.zeros(len(tables), ENTRY)
        entries["table"], entries["value"] = tables, self.values
        present = tuple(np.unique(tables[tables >= 0]).tolist())
        for index in present:
            rows, table = np.flatnonzero(tables == index), stage.story().tables[index]
            for field, key in zip(("key", "subkey"), table.keys, strict=False):
                entries[field][rows] = self._keys(stage, key, rows)
            if table.value == "strength":  # games read 0 as having no such entry
                for row in rows[self.values[rows] <= 0][:1]:
                    raise BadInput(
                        f"{self._place(row)} gives a {table.keys[-1].name} a strength of"
                        f" {self.values[row]:g}. Make it more than 0, or remove the row."
                    )
        agents = self._keys(stage, Column("agent", "agent"), np.arange(len(tables)))
        keys = np.array([entries["subkey"], entries["key"], tables, agents])
        order = np.lexsort(keys)
        order = order[tables[order] >= 0]
        for row in order[1:][(np.diff(keys[:, order]) == 0).all(axis=0)][:1]:
            raise BadInput(f"{self._place(row)} repeats an entry of its agent. Keep one.")
        self._warn_of_shared_words(stage)
        wanted = self._matched(stage, members, agents)
        spans = np.searchsorted(agents[order], np.c_[wanted, wanted + 1])
        return Endowment(entries[order], spans, present)

    def _warn_of_shared_words(self, stage: Stage) -> None:
        """A name comes from the step of invention, so unrelated runs often coin the same one."""
        starts: Any = (group.parts.get(START.name) for group in stage.setup.groups)
        for other in itertools.takewhile(lambda start: start is not self, starts):
            apart = isinstance(other, StateTable) and other._origin != self._origin
            if apart and (shared := sorted(self._coined & other._coined)):
                self.tell_once(
                    "shared",
                    f"{other.source} and {self.source} share the word(s) {_some(shared)}. Runs"
                    " often coin the same names by chance: rename any that are unrelated.",
                )

    @property
    def _origin(self) -> tuple[str, list[str]]:
        return self.source, self._columns.get("run", ([], None))[0]

    @property
    def _coined(self) -> set[str]:
        """The words of an exported state. In a typed one, a shared word is meant."""
        exported = {"run", "word"} <= self._columns.keys()
        return set(self._columns["word"][0]) - {""} if exported else set()

    def _tables(self, stage: Stage) -> np.ndarray:
        """Each row's table, or −1 for one that is left out."""
        game, games = stage.setup.name, self._columns.get("game", ([], None))[0]
        for other in (each for each in games if each != game):
            raise BadInput(f'{self.source} is a state of the game "{other}", not of "{game}".')
        # The agents of a new run are its first generation.
        known = {t.name: at for at, t in enumerate(stage.story().tables) if t.name != "generation"}
        names, places = self._columns["table"]
        for name in (each for each in names if each not in known):
            if not games or not known.keys() & names:
                raise BadInput(
                    f'{self.source} has a table "{name}", which the game "{game}" has not, so it'
                    f" may be a state of another game. {suggest(name, known)}"
                )
            self.tell_once(
                name, f'{self.source}: left out "{name}", which this run has no use for.'
            )
        return np.array([known.get(name, -1) for name in names])[places]

    def _keys(self, stage: Stage, column: Column, rows: np.ndarray) -> np.ndarray:
        """The integers that the game uses for these rows' cells."""
        if column.name not in self._columns:
            raise BadInput(
                f'{self.source} has no column "{column.name}", so it may be a state of another'
                f' game than "{stage.setup.name}".'
            )
        texts, places = self._columns[column.name]
        labels = column.choices or (column.kind == "integer" and stage.labels(column.name)) or ()
        known = {str(label): number for number, label in enumerate(labels)}
        numbers = np.zeros(len(texts), np.int64)
        for at, first in zip(*np.unique(places[rows], return_index=True), strict=True):
            try:
                text = texts[at]
                numbers[at] = stage.word(text) if column.kind == "word" else _key(text, known)
            except BadInput as error:
                raise BadInput(
                    f'{self._place(rows[first])}, column "{column.name}": {error}'
                ) from None
        return numbers[places[rows]]

    def _matched(self, stage: Stage, members: np.ndarray, agents: np.ndarray) -> np.ndarray:
        """For each member, the table's agent that it starts as."""
        size, own = agents.max() + 1, self is not stage.part(START)
        if size > stage.agents:
            raise BadInput(
                f"{self.source} has an agent {size - 1}, but agents = {stage.agents:,}, and they"
                " are numbered from 0. Raise `agents`, or remove the rows."
            )
        wanted = np.arange(len(members)) if own and size <= len(members) else members
        if own and size > len(members):
            self.tell_once(
                "matched",
                f"{self.source} has more agents than its group, so each member starts as the agent"
                " with its own number, and the other rows are left out.",
            )
        if lacking := len(np.setdiff1d(wanted, agents)):
            text = f"{self.source} has no rows for {lacking:,} agent(s), who start with nothing."
            self.tell_once("lacking", text)
        return wanted

    def _place(self, row: Any) -> str:
        assert self.cells is not None
        return f"{self.source}, row {self.cells[-1, row]}"


def _key(text: str, known: dict[str, int]) -> int:
    """pandas writes 3 as 3.0 in a column that has empty cells."""
    whole = text.removesuffix(".0").removesuffix(",0")
    if text in known or whole in known:
        return known[text if text in known else whole]
    if known:
        raise BadInput(f'this run has no "{text}". It has {_some(list(known))}.')
    if not (whole.isascii() and whole.isdigit() and len(whole) < 19):
        raise BadInput(f'"{text}" is not a whole number from 0 up.')
    return int(whole)


def _some(labels: Sequence[str]) -> str:
    return ", ".join(labels if len(labels) < 9 else [*labels[:5], "…", labels[-1]])


@hookimpl
def register_starting_states() -> dict[str, type]:
    return {"table": StateTable}
