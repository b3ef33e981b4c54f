"""From a logged recipe back to parts that can play. The code comes from the user, never the log."""

import functools
import os
import re
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

import attrs

from ..kernel import BadInput
from ..kernel.log.formats import Changes, Material
from ..kernel.log.schema import Leg, Recipe, is_material
from ..kernel.parts import Setup
from ..kernel.run import Checkpoint
from ..replay import Log, LoggedRun
from ..replay.bounds import check_keys
from ..replay.store import Store
from .choosing import Chooser, fields_of
from .experiment import Layer, nest
from .preparing import Preparer
from .registry import Registry
from .resolving import Variant, resolve
from .sources import code_of, edits
from .values import python_repr, shown


class Restorer:
    """One for each command. A plugin is a file, a module, or a part's class or object."""

    def __init__(self, store: Store, plugins: Any, compiled: bool = True) -> None:
        given = listed(plugins)
        self._objects = [each for each in given if attrs.has(type(each))]
        named = [type(each) if attrs.has(type(each)) else each for each in given]
        for each in named:
            if not isinstance(each, str | os.PathLike | ModuleType | type):
                raise BadInput(f"a plugin is a file, a module, a class or a part, not {each!r}.")
        self.store, self.chooser = store, Chooser(Registry(dict.fromkeys(named)))
        self.preparer = Preparer(compiled)
        self.material = functools.cache(store.material)
        self._array = functools.cache(lambda digest: self.material(digest).value)
        self._setups: dict[int, Setup] = {}

    def setup(self, run: LoggedRun, leg: Leg) -> Setup:
        """Just what played this leg, or a message that says what has changed since."""
        if leg.setup not in self._setups:
            logged = self.store.setup(leg.setup)[0]
            variant = self.resolve(run, logged.condition, logged.settings)
            start = Checkpoint(materials=self.materials(run, leg))
            setup, recipe = self.prepare(variant, logged, start)
            if changes := self._changes(logged, recipe):
                raise BadInput(
                    f"run {run.number} cannot be played as it was: {changes}\nPut that back, or go"
                    f" on as a new run: whorf fork {self.store.path} --run {run.number}"
                    f" --step {run.games}"
                )
            self._setups[leg.setup] = setup
        return self._setups[leg.setup]

    def resolve(
        self, run: LoggedRun, condition: str | None, settings: Mapping[str, Any], *later: Layer
    ) -> Variant:
        """Logged settings, and any layers over them."""
        layer = nest({key: self._live(value) for key, value in settings.items()})
        try:
            return resolve(self.chooser, condition, [layer, *later])
        except BadInput as error:
            unknown = re.search(r'there is no \S+ "([^"]*)"\.', str(error))
            used = (self.store.setup(leg.setup)[0].parts.values() for leg in run.legs)
            if unknown and any(part.use == unknown[1] for parts in used for part in parts):
                raise BadInput(
                    f'run {run.number} uses "{unknown[1]}", which is not loaded. A log never loads'
                    " code: name its file with --plugin, or in Python give its file, class or"
                    " object in `plugins`."
                ) from None
            raise BadInput(f"run {run.number}: {error}") from error

    def prepare(self, variant: Variant, logged: Recipe, start: Checkpoint) -> tuple[Setup, Recipe]:
        """A part whose code is as it was logged keeps its form, and its logged text."""
        same = {
            key: logged.parts[key]
            for key, choice in variant.choices.items()
            if key in logged.parts
            and code_of(self.material(logged.parts[key].text).value)
            == code_of(self.preparer.source(choice.part).value)
        }
        python = frozenset(key for key, source in same.items() if source.form == "python")
        setup, recipe = self.preparer.prepare(variant, start, python)
        parts = {
            key: attrs.evolve(source, text=same.get(key, source).text)
            for key, source in recipe.parts.items()
        }
        texts = {source.text for source in recipe.parts.values()}
        unused = texts - {source.text for source in parts.values()}
        materials = [each for each in recipe.materials if each.digest not in unused]
        return setup, attrs.evolve(recipe, parts=parts, materials=materials)

    def materials(self, run: LoggedRun, leg: Leg) -> dict[str, Material]:
        """Those that the leg was played with. If it has not begun, those that it inherits."""
        if stored := run.material_digests(leg):
            return {name: self.material(digest) for name, digest in stored.items()}
        for earlier in reversed(run.legs[: leg.leg - 1]):
            if (earlier.parent, earlier.forked_at) == (leg.parent, leg.forked_at):
                return self.materials(run, earlier)
        if leg.parent is None:
            return {}
        parent = parent_of(run, leg)
        return self.inherited(
            parent, parent.leg_at(leg.first), self.store.setup(leg.setup)[0].settings
        )

    def inherited(
        self, parent: LoggedRun, leg: Leg, settings: Mapping[str, Any]
    ) -> dict[str, Material]:
        """The leg's materials, less those of each kind of part that these settings change."""
        before = self.store.setup(leg.setup)[0].settings
        kinds = {key.partition(".")[0] for key in changed(before, settings)} - {"game"}
        materials = self.materials(parent, leg)
        return {name: m for name, m in materials.items() if name.partition(".")[0] not in kinds}

    def _live(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._live(item) for item in value]
        if not isinstance(value, dict):
            return value
        if is_material(value):
            return self._array(value["material"])
        if value.keys() == {"python"}:
            held = (getattr(o, f.name) for o in self._objects for f in fields_of(type(o)).values())
            return next((each for each in held if python_repr(each) == value["python"]), value)
        return {key: self._live(item) for key, item in value.items()}

    def _changes(self, logged: Recipe, now: Recipe) -> str:
        found = []
        texts = {each.digest: each for each in now.materials}
        for key, source in logged.parts.items():
            current = now.parts.get(key, source)
            if current.text != source.text:
                found.append(f'the source of {key} ("{source.use}") has changed.')
                found += edits(self.material(source.text).value, texts[current.text].value)
            elif current.form != source.form:
                found.append(f'{key} ("{source.use}") ran {source.form}, and now cannot.')
        for key in changed(logged.settings, now.settings):
            old, new = (shown(recipe.settings.get(key, "unset")) for recipe in (logged, now))
            found.append(f"{key} was {old}, and would now be {new}.")
        return "\n".join(found)


def listed(value: Any) -> list[Any]:
    many = isinstance(value, Iterable) and not isinstance(value, str | os.PathLike)
    return list(value) if many else [] if value is None else [value]


def changed(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return [key for key in {**before, **after} if before.get(key, ...) != after.get(key, ...)]


def check_playable(run: LoggedRun, setup: Setup, step: int, state: Changes) -> None:
    """Before a state from the log is handed to code that checks no bounds."""
    if setup.game.compiled and not setup.game.check_bounds:
        with run.placing_damage(f"step {step}"):
            check_keys(run.recipe, state, run.names_at(run.leg_at(step)).labels)


def parent_of(run: LoggedRun, leg: Leg) -> LoggedRun:
    return Log(run.store).run(leg.parent)
