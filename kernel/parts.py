"""Parts: the things that an experiment chooses by name, and that hooks supply.

A part is a frozen attrs class whose fields are its settings. The kernel knows two kinds, games
and measures. Every other kind is declared by the games that use it.
"""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np
import pluggy

from .draws import draw_pair
from .story import Cause, Column, Outcome, Table
from .structs import Struct

if TYPE_CHECKING:
    from .stage import Stage

hookimpl = pluggy.HookimplMarker("whorf")

PER_GROUP = {"per_group": True}
"""Metadata for a game's setting that groups may differ in. The game reads `game.name[agent]`."""

FIXED = {"fixed": True}
"""Metadata for a game's setting that shapes its state, so that a fork may not change it."""


@attrs.frozen
class Question:
    """A method of a rule. It gets a `record` and returns a float.

    The record is an attrs class of floats and bools. Its last field may be `notes`.
    """

    method: str
    record: type
    default: float | None = None
    """The answer of a rule that lacks the method. With None, every rule must have it."""


@attrs.frozen
class Kind:
    name: str
    """Its table in an experiment."""
    hook: str
    """The hook that returns its parts, as {name: class}."""
    questions: tuple[Question, ...] = ()
    """With these it is a kind of rule, which the game puts them to with `ask`."""
    methods: tuple[str, ...] = ()
    """Otherwise, a part of this kind is one that has any of these methods."""
    per_group: bool = attrs.field(default=attrs.Factory(lambda k: bool(k.questions), True))
    shorthand: Callable[[Any], Any] | None = None
    """Turns a value such as a file's name into a part's table, and returns any other as it is."""

    @property
    def needs(self) -> tuple[str, ...]:
        return self.methods or tuple(q.method for q in self.questions if q.default is None)

    def accepts(self, part: type) -> bool:
        has = (callable(getattr(part, method, None)) for method in self.needs)
        return all(has) if self.questions else any(has)


GAME = Kind("game", "register_games", methods=("play",))
MEASURE = Kind("measures", "register_measures", methods=("measure", "compute"))


class Game:
    """The base of every game. Its four static methods are compiled, with all that they call."""

    tables: ClassVar[tuple[Table, ...]]
    outcomes: ClassVar[tuple[Outcome, ...]]
    causes: ClassVar[tuple[Cause, ...]]
    columns: ClassVar[tuple[Column, ...]] = ()
    """What a game's row holds, besides the speaker, the hearer and the outcome."""
    parts: ClassVar[Mapping[Kind, Any]] = {}
    """Each kind of part that the game uses, with its default: a name, or a table with `use`."""
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Its own defaults for an experiment's plain settings, such as `games` and `measures`."""
    check_bounds: ClassVar[bool] = True
    """Turn this off only in a well-tested game: a wrong index then goes unseen."""
    compiled: ClassVar[bool] = True

    def build(self, stage: "Stage") -> dict[str, Any]:
        """The further fields of `game` for one run, such as its world."""
        return {}

    def populate(self, stage: "Stage") -> dict[str, Any]:
        """More fields, made after `build`, when every table and label is known."""
        return {}

    @staticmethod
    def start(game: Struct) -> None:
        """Step 0: give the agents their starting state."""

    @staticmethod
    def between(game: Struct) -> None:
        """Whatever happens before a step's game, such as turnover."""

    @staticmethod
    def meet(game: Struct) -> tuple[int, int]:
        """The speaker and the hearer."""
        return draw_pair(game.encounters, game.agents)

    @staticmethod
    def play(game: Struct, speaker: int, hearer: int) -> int:
        """Play one game, fill `game.row`, and return one of `game.outcome`."""
        raise NotImplementedError


@attrs.frozen
class Group:
    name: str
    members: tuple[range, ...]
    game: Game
    parts: Mapping[str, Any]
    """By the name of their kind."""


@attrs.frozen
class Until:
    """Stop once the measure lies in this closed range."""

    measure: str
    low: float
    high: float


@attrs.frozen
class Setup:
    """One combination of an experiment's settings, as parts. Only the seed is missing."""

    name: str
    """The game's."""
    groups: tuple[Group, ...]
    """The first holds the agents of no other group, and the experiment's own parts."""
    agents: int
    games: int
    measures: Mapping[str, Any]
    measure_every: int | None = None
    until: Until | None = None
    keep: str = "games"
    interpreted: tuple[Any, ...] = ()
    """The rules and measures that run as Python."""

    @property
    def game(self) -> Game:
        return self.groups[0].game

    @property
    def rules(self) -> list[Any]:
        kinds = [kind for kind in self.game.parts if kind.questions]
        return [group.parts[kind.name] for kind in kinds for group in self.groups]

    @property
    def notes(self) -> dict[str, float]:
        """The numbers that the rules keep for each entry, with the value that each starts at."""
        declared = (getattr(rule, "notes", {}).items() for rule in self.rules)
        return {name: float(value) for items in declared for name, value in items}

    @functools.cached_property
    def group_of(self) -> np.ndarray:
        """Each agent's place in `groups`."""
        places = np.zeros(self.agents, np.uint8)
        for index, group in enumerate(self.groups):
            for members in group.members:
                places[members.start : members.stop] = index
        return places

    def tally(self, rows: np.ndarray | None = None) -> np.ndarray:
        """How many of the games had each [speaker's group, hearer's group, outcome]."""
        counts = np.zeros((len(self.groups), len(self.groups), len(self.game.outcomes)), np.int64)
        if rows is not None:
            groups = self.group_of[rows["speaker"]], self.group_of[rows["hearer"]]
            np.add.at(counts, (*groups, rows["outcome"]), 1)
        return counts

    def interprets(self, part: Any) -> bool:
        return any(part is each for each in self.interpreted)
