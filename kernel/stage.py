"""What a game, a world or a measure may use to prepare for one run."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .compiler import Compiler
from .draws import Stream, derive
from .errors import BadInput
from .log.formats import Material
from .parts import Group, Kind, Setup
from .story import Column, Story, Table
from .structs import Struct, scratch
from .words import word_called

_MAX_STREAMS = 256
_LABELS = "labels."


class Stage:
    def __init__(
        self, setup: Setup, seed: int, compiler: Compiler,
        materials: Mapping[str, Material], words: Mapping[str, int],
    ) -> None:  # fmt: skip
        self.setup, self.agents, self.compiler = setup, setup.agents, compiler
        self.materials = dict(materials)
        self.words = dict(words)
        """The words that the user has named."""
        self.group_of = setup.group_of
        self._seed, self._keys = seed, [derive(seed)]
        self._streams = scratch(_MAX_STREAMS, np.uint64)
        self._columns, self._tables = list(setup.game.columns), list(setup.game.tables)

    def part(self, kind: Kind) -> Any:
        return self.setup.groups[0].parts[kind.name]

    def bind(self, part: Any, **more: Any) -> Struct:
        """What stands for `self` when compiled code calls one of the part's methods.

        It holds the attributes that those methods read, and `more`.
        """
        return self.compiler.settings(part, **more)

    def each(self, value: Callable[[Group], Any]) -> np.ndarray:
        """For each agent, the value of its group."""
        return np.array([value(group) for group in self.setup.groups])[self.group_of]

    def mentioned(self, name: str) -> bool:
        """Whether any rule may read a field of this name: what none reads need not be kept."""
        return any(self.compiler.may_read(rule, name) for rule in self.setup.rules)

    def stream(self, name: str) -> Stream:
        """Draws for compiled code, which no other stream's draws disturb."""
        self._keys.append(derive(self._seed, name))
        return self._streams[len(self._keys) - 1 : len(self._keys)]

    def material(self, name: str, make: Callable[[np.random.Generator], Any]) -> Any:
        """An array or JSON that goes into the log. A resumed or forked run reads it back.

        Name it after the kind of part that makes it: it is made again if a fork changes that.
        """
        if name not in self.materials:
            generator = np.random.default_rng(derive(self._seed, "material", name))
            self.materials[name] = Material.of(make(generator))
        return self.materials[name].value

    def label(self, column: str, labels: Sequence[Any]) -> None:
        """Show the values 0, 1, 2 … of the columns and keys with this name as these."""
        self.materials[_LABELS + column] = Material.of(list(labels))

    def labels(self, column: str) -> list[Any] | None:
        """Those that the column has been given so far, in this run or before it was forked."""
        material = self.materials.get(_LABELS + column)
        return material.value if material else None

    def find_word(self, name: str) -> int:
        """The word with this name, given or invented, or else `NO_WORD`. It names nothing."""
        return word_called(name, self.words)

    def word(self, name: str) -> int:
        """The word that the user calls this."""
        if name.strip().lower() in ("", "na", "n/a", "nan", "null", "none"):
            raise BadInput(f'a word cannot be called "{name}": pandas and R read that as missing.')
        return self.words.setdefault(name, -1 - len(self.words))

    def add_table(self, table: Table) -> int:
        """A table that only some runs need. Returns its place in `game.tables`."""
        self._tables.append(table)
        return len(self._tables) - 1

    def add_column(self, column: Column) -> int:
        """A column that only some runs have. Returns its place in `game.numbers`."""
        self._columns.append(column)
        return len(self._columns) + 2

    def story(self) -> Story:
        game = self.setup.game
        return _story(*map(tuple, (self._columns, self._tables, game.outcomes, game.causes)))

    def streams(self) -> tuple[np.ndarray, np.ndarray]:
        return self._streams[: len(self._keys)], np.array(self._keys, np.uint64)


@functools.lru_cache
def _story(own: tuple, tables: tuple, outcomes: tuple, causes: tuple) -> Story:
    outcome = Column("outcome", "choice", [outcome.name for outcome in outcomes])
    columns = Column("speaker", "agent"), Column("hearer", "agent"), outcome, *own
    return Story(columns, tables, outcomes, causes)


def labels_in(materials: Mapping[str, Material]) -> dict[str, list[Any]]:
    named = ((name, each) for name, each in materials.items() if name.startswith(_LABELS))
    return {name.removeprefix(_LABELS): material.value for name, material in named}
