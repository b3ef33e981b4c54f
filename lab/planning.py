"""Checking every combination of an experiment before any is played, and keeping little of each."""

import collections
import math
from collections.abc import Sequence
from typing import Any

import attrs

from ..kernel import BadInput, notice
from ..kernel.parts import Setup
from ..kernel.run import Checkpoint, Run
from ..kernel.schema import Recipe
from .choosing import Chooser
from .experiment import Experiment, flatten
from .preparing import Preparer
from .registry import Registry
from .resolving import Variant, resolve

MAX_RUNS = 1_000_000
MANY = 1000  # combinations, past which not every one is built beforehand


@attrs.frozen
class Planned:
    """One combination, with all its repeats."""

    setup: Setup
    recipe: Recipe
    seed: int
    repeats: int


class Plan:
    def __init__(self, experiment: Experiment, seed: int, compiled: bool) -> None:
        """`seed` is for the combinations that give none."""
        count = math.prod(map(len, experiment.sweep.values())) * len(experiment.conditions)
        if count > MANY:
            notice(f"Checking {count:,} combinations.")
        preparer = _Sparing(compiled) if count > MANY else Preparer(compiled)
        chooser = Chooser(Registry(experiment.plugins))
        self.compiler, self.runs = preparer.compiler, 0
        self.settings: list[Planned] = []
        variants = (
            resolve(chooser, condition, [{"seed": seed}, *layers])
            for condition, layers in experiment.combinations()
        )
        model = None
        # Where they are few, a mistake in the last is found before the first is compiled.
        for variant in variants if count > MANY else list(variants):
            self.runs += variant.plain.repeats
            if self.runs > MAX_RUNS:
                raise BadInput(f"that is over {MAX_RUNS:,} runs, the limit for one command.")
            setup, recipe = preparer.prepare(variant)
            if model and _alike(recipe, model):
                recipe = _sharing(recipe, model)
            else:
                model = recipe
            self.settings.append(Planned(setup, recipe, variant.plain.seed, variant.plain.repeats))
        self.swept = swept_keys(experiment, [each.recipe for each in self.settings])


class _Sparing(Preparer):
    """Builds one run for all the setups that differ only in their rules' settings and their seed.

    Those settings are still checked, by the rules' own validators, and the rules still vetted.
    """

    _last: tuple[Any, Run] | None = None

    def begin(self, setup: Setup, seed: int, start: Checkpoint | None = None) -> Run:
        rules = {id(rule): (type(rule), setup.interprets(rule)) for rule in setup.rules}
        parts = [part for group in setup.groups for part in (group.game, *group.parts.values())]
        shape = (
            [rules.get(id(part), id(part)) for part in (*parts, *setup.measures.values())],
            [(group.name, group.members) for group in setup.groups],
            setup.notes, setup.keep, setup.until,
        )  # fmt: skip
        if not self._last or self._last[0] != shape:
            self._last = shape, super().begin(setup, seed, start)
        return self._last[1]


def _alike(recipe: Recipe, model: Recipe) -> bool:
    return (
        attrs.evolve(recipe, settings=model.settings) == model
        and list(recipe.settings) == list(model.settings)
        and recipe.materials == model.materials
    )


def _sharing(recipe: Recipe, model: Recipe) -> Recipe:
    """The same recipe, holding only the settings in which it differs from the model."""
    shared: Any = model.settings
    own = {
        key: value
        for key, value in recipe.settings.items()
        if value is not shared[key] and repr(value) != repr(shared[key])  # 1 is not 1.0
    }
    return attrs.evolve(model, settings=collections.ChainMap(own, shared))


def swept_keys(experiment: Experiment, variants: Sequence[Variant | Recipe]) -> list[str]:
    """The sweep's keys as the log spells them. A swept part brings those of its own that vary."""
    keys, settings = [], [variant.settings for variant in variants]
    known = dict.fromkeys(key for each in settings for key in each)
    for swept in (key.rstrip("_") for key in flatten(experiment.sweep)):
        for key in known:
            if key in (swept, f"{swept}.use"):
                keys.append(key)
            elif key.startswith(f"{swept}."):
                keys += [key] * (len({repr(each[key]) for each in settings if key in each}) > 1)
    return list(dict.fromkeys(keys))
