"""Where a fork leaves its parent, with what settings and seeds, and whether it may."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from ..kernel import BadInput, notice
from ..kernel.draws import derive
from ..kernel.log.schema import Leg, Recipe, is_material
from ..kernel.parts import Setup
from ..kernel.run import Checkpoint
from ..replay import LoggedRun
from ..replay.digests import course, decides, is_path, played_legs, rules_of
from ..replay.spans import Spans
from .choosing import fields_of
from .copying import source_of
from .experiment import Layer, flatten
from .resolving import Variant
from .restoring import Restorer, changed
from .retelling import check_retelling

_FIXED = re.compile(r"game\.use$|agents$|world\.")
_STARTING = re.compile(r"(groups\.[^.]+\.)?start\.")


@attrs.frozen(eq=False)
class Branch:
    """One combination of settings, for one parent."""

    parent: LoggedRun
    forked_at: int
    first: int
    """The first step that the fork plays itself. It copies those before."""
    setup: Setup
    recipe: Recipe
    seeds: Mapping[int, int]
    """By repeat."""


class Planner:
    """Parents that are repeats of one another are resolved and vetted once."""

    def __init__(self, restorer: Restorer) -> None:
        self.restorer = restorer
        self._prepared: dict[Any, tuple[Variant, Setup, Recipe]] = {}
        self._said: set[str] = set()
        self._sound: set[tuple[int, int]] = set()

    def branch(
        self, parent: LoggedRun, asked: int | None, condition: str | None, layers: list[Layer]
    ) -> Branch:
        last = Spans(parent).last
        forked_at = step = last if asked is None else asked
        if last < 0:
            raise BadInput(f"run {parent.number} has not begun, so it cannot be forked.")
        if not 0 <= step <= last:
            raise BadInput(f"run {parent.number} has no step {step}: its steps are 0 to {last}.")
        given = {key for layer in layers for key in flatten(layer)}
        base = parent.leg_at(step + 1)
        variant, setup, recipe = self._prepare(parent, base, condition, layers)
        repeats = variant.plain.repeats if "repeats" in given else 1
        before = parent.store.setup(base.setup)[0]
        fresh = repeats > 1 or variant.plain.seed != before.settings["seed"]
        same = not fresh and _rules(base, before) == _rules(base, recipe)
        turns = [first for first, _ in course(parent, min(last, setup.games), _rules)]
        if same and not any(map(decides, given)) and turns[-1] > step + 1:
            step, base = turns[-1] - 1, parent.leg_at(turns[-1])  # it follows the parent's turns
            variant, setup, recipe = self._prepare(parent, base, condition, layers)
        first = step + 1
        restarts = list(filter(_STARTING.match, changed(before.settings, recipe.settings)))
        if step == 0 and (restarts or not fresh):
            first = 0
        elif restarts:
            raise BadInput(
                f"{restarts[0]} is for the starting state. To change it, fork from step 0."
            )
        elif same and step in (last, setup.games) and base.first <= step:
            first = step  # playing it again takes the last measures, and sees `until`
        if first > setup.games:
            raise BadInput(
                f"a fork of run {parent.number} at step {step} would have no game to play: `games`"
                f" is {setup.games}, and counts from the start. Raise it, with --set games=TOTAL."
            )
        if first:
            self._check_history(parent, base, first - 1, setup, recipe)
        seeds = {base.repeat: base.seed}
        if fresh:
            labels = range(repeats) if repeats > 1 else [base.repeat]
            seeds = {k: derive(variant.plain.seed, "fork", base.seed, step, k) for k in labels}
        return Branch(parent, forked_at, first, setup, recipe, seeds)

    def _prepare(
        self, parent: LoggedRun, base: Leg, condition: str | None, layers: list[Layer]
    ) -> tuple[Variant, Setup, Recipe]:
        key = base.setup, parent.record["setup"], id(layers)
        if key not in self._prepared:
            logged = parent.store.setup(base.setup)[0]
            own = {name: parent.settings[name] for name in ("games", "until", "keep")}
            settings = _surviving(logged, layers) | own
            variant = self.restorer.resolve(
                parent, condition or logged.condition, settings, *layers
            )
            fields = fields_of(type(variant.setup.game)).items()
            shaping = {f"game.{name}" for name, field in fields if field.metadata.get("fixed")}
            for name in changed(logged.settings, variant.settings):
                if (_FIXED.match(name) or name in shaping) and name in logged.settings:
                    raise _is_fixed(name.removesuffix(".use"))
            materials = self.restorer.inherited(parent, base, variant.settings)
            start = Checkpoint(materials=materials)
            self._prepared[key] = variant, *self.restorer.prepare(variant, logged, start)
        return self._prepared[key]

    def _check_history(
        self, parent: LoggedRun, base: Leg, step: int, setup: Setup, recipe: Recipe
    ) -> None:
        """Raise now whatever would stop the copying, so that no run is left that cannot go on."""
        source = source_of(parent, step)
        if (source.number, step) not in self._sound:
            Spans(source).check_up_to(step)
            for leg, _ in played_legs(source, step):
                self.restorer.materials(source, leg)
            self._sound.add((source.number, step))
        check_retelling(source.story, recipe.story, setup, step)
        if source.settings["keep"] == "measures":
            for leg, _ in played_legs(source, step):
                self.restorer.setup(source, leg)
        old = source.given_words()
        materials = self.restorer.inherited(parent, base, recipe.settings)
        live = self.restorer.preparer.begin(
            setup, base.seed, Checkpoint(materials=materials, words=old)
        )
        for name in live.checkpoint().words.keys() - old:
            sql = "SELECT 1 FROM words WHERE run = ? AND name = ?"
            if source.store.query(sql, source.number, name):
                raise BadInput(f'the agents of run {source.number} have coined a word "{name}".')
        kept = {table.name for table in recipe.story.tables}
        for name in {table.name for table in source.story.tables} - kept - self._said:
            self._said.add(name)
            notice(f'The fork has no use for the table "{name}", so only the parent keeps it.')


def _rules(leg: Leg, recipe: Recipe) -> object:
    """All that decides a leg's games."""
    texts = {key: source.text for key, source in recipe.parts.items() if decides(key)}
    return leg.seed, rules_of(recipe), texts


def _is_fixed(setting: str) -> BadInput:
    return BadInput(
        f"a fork cannot change {setting}: it keeps its parent's game, agents and world."
        " Use `whorf run` for that."
    )


def _surviving(logged: Recipe, layers: Sequence[Layer]) -> Layer:
    """The parent's settings, less those that would stand in the way of the fork's."""
    given = {key: value for layer in layers for key, value in flatten(layer).items()}
    settings = dict(logged.settings)
    for key, source in logged.parts.items():
        own = [name for name in settings if name.rpartition(".")[0] == key]
        use = given.get(f"{key}.use", given.get(key, source.use))
        if key == "game" and isinstance(use, str) and use != source.use:
            raise _is_fixed("game")
        rereads = _STARTING.match(f"{key}.") or any(is_path(n) and settings[n] for n in own)
        if key != "game" and getattr(use, "__name__", use) != source.use:
            gone = own  # so that a part which is replaced need not be loaded
        elif rereads and any(name in given for name in own):
            gone = [name for name in own if is_material(settings[name])]  # its data is read again
        else:
            gone = []
        settings = {name: value for name, value in settings.items() if name not in gone}
    return settings
