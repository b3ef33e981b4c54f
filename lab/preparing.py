"""Making a variant ready to play: its rules vetted, its game built once, its code on record."""

import collections
import functools
import inspect
from types import FunctionType
from typing import Any

import attrs

from ..kernel import BadInput, Game, Kind, WhorfError, notice
from ..kernel.compiler import Compiler, methods_of
from ..kernel.draws import derive
from ..kernel.errors import Uncompilable, failure
from ..kernel.log.formats import Material
from ..kernel.log.schema import Recipe, Source
from ..kernel.parts import Setup
from ..kernel.run import Checkpoint, Run
from ..kernel.story import Story
from .own_code import installed_folders
from .resolving import Variant
from .vetting import CASES, vet, vet_draws, vet_game

_VETTED_IN_FULL = 100  # settings of one rule. Each further one is tried on fewer cases.


class Preparer:
    """One for each command. With `compiled` off, every rule runs as Python."""

    def __init__(self, compiled: bool = True, quiet: bool = False) -> None:
        self.compiler, self.compiled, self._quiet = Compiler(), compiled, quiet
        self._source, self._installed = functools.cache(self._source), installed_folders()
        self.vetted = functools.lru_cache(1024)(self.vetted)  # so that repeats share a setup
        self._slow: dict[tuple[Any, ...], tuple[bool, Any]] = {}
        self._vetted = collections.Counter[type]()
        self._told: set[type] = set()

    def prepare(
        self,
        variant: Variant,
        start: Checkpoint | None = None,
        python: frozenset[str] = frozenset(),
    ) -> tuple[Setup, Recipe]:
        """Raises whatever would stop a run from starting. The parts under `python` stay Python."""
        setup = self.vetted(variant, python)
        if _is_foreign(setup.game):
            vet_game(type(setup.game))
        for measure in filter(_is_foreign, setup.measures.values()):
            vet_draws(type(measure))
        run = self.begin(setup, derive(variant.plain.seed, 0), start)
        return setup, self.recipe(variant, setup, run.story)

    def vetted(self, variant: Variant, python: frozenset[str] = frozenset()) -> Setup:
        """The variant's setup, which now says what runs as Python."""
        setup = variant.setup
        interpreted = [variant.choices[key].part for key in python if key in variant.choices]
        for kind in (kind for kind in setup.game.parts if kind.questions):
            rules = (group.parts[kind.name] for group in setup.groups)
            interpreted += [rule for rule in rules if self._is_slow(rule, kind, setup)]
        interpreted += [part for part in setup.measures.values() if not hasattr(part, "compute")]
        return attrs.evolve(setup, interpreted=tuple(interpreted)) if interpreted else setup

    def recipe(self, variant: Variant, setup: Setup, story: Story) -> Recipe:
        games = (group.game for group in setup.groups if group.game.compiled)
        compiled = set(map(id, [*setup.rules, *setup.measures.values(), *games]))
        compiled -= set(map(id, setup.interpreted))
        parts, data, code = {}, [], []
        for key, choice in variant.choices.items():
            code.append(source := self.source(choice.part))
            form = "compiled" if id(choice.part) in compiled else "python"
            parts[key] = Source(choice.offer.name, form, source.digest)
            data += choice.materials
        groups = {group.name: group.members for group in setup.groups if group.members}
        settings = variant.settings
        return Recipe(setup.name, variant.condition, settings, groups, story, parts, data + code)

    def begin(self, setup: Setup, seed: int, start: Checkpoint | None = None) -> Run:
        return begin(setup, seed, self.compiler, start)

    def source(self, part: Any) -> Material:
        """The text of a part's methods and of all that they call, with the constants they read."""
        if not _is_foreign(part) or isinstance(part, Game):
            return self._source(type(part))
        packages = "whorf", type(part).__module__.partition(".")[0]
        own = (
            function
            for function in self.compiler.code_of(part)
            if function.__module__.partition(".")[0] in packages
            or not function.__code__.co_filename.startswith(self._installed)
        )
        return self._source(type(part), *own)

    def _source(self, part: type, *delegates: FunctionType) -> Material:
        constants = (
            f"# {name} = {value!r}\n"
            for name, value in inspect.getmembers_static(part)
            if name[0] != "_" and isinstance(value, int | float | str | tuple | list | dict)
            and name not in ("parts", "defaults", "for_game")
        )  # fmt: skip
        head = f"# class {part.__name__}\n{''.join(constants)}"
        return Material.of(head + self.compiler.source(*methods_of(part), *delegates))

    def _is_slow(self, rule: Any, kind: Kind, setup: Setup) -> bool:
        if not _is_foreign(rule):
            return not self.compiled
        key = id(rule), kind, *setup.notes
        if key not in self._slow:
            self._vetted[type(rule)] += 1
            cases = CASES if self._vetted[type(rule)] <= _VETTED_IN_FULL else CASES // 15
            compiler = self.compiler if self.compiled else None
            reason = vet(rule, kind, setup.notes, compiler, cases).slow_because
            if reason and not self._quiet and type(rule) not in self._told:
                self._told.add(type(rule))
                notice(f"{type(rule).__name__} runs as Python, which is slower: {reason}.")
            self._slow[key] = bool(reason) or not self.compiled, rule  # which keeps the id taken
        return self._slow[key][0]


def _is_foreign(part: Any) -> bool:
    """The tests vet the built-in parts."""
    return not type(part).__module__.startswith("whorf.plugins.")


def begin(setup: Setup, seed: int, compiler: Compiler, start: Checkpoint | None = None) -> Run:
    """A run that is ready to advance, or a message about the part that stands in the way."""
    try:
        run = Run(setup, seed, compiler, start)
        run.compile()
    except Uncompilable as error:
        raise BadInput(
            f'the game "{setup.name}" or one of its measures does not compile: {error}. To run as'
            " plain Python, a game sets `compiled = False`, and a measure has the method `measure`."
        ) from error
    except (WhorfError, MemoryError):
        raise
    except Exception as error:
        raise BadInput(str(failure(f'setting up the game "{setup.name}"', error))) from error
    return run
