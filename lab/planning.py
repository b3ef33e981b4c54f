"""Checking every combination of an experiment before any is played, and keeping little of each."""

import math
from collections.abc import Iterable
from typing import Any

import attrs

from ..kernel import BadInput, notice
from ..kernel.log.schema import Recipe
from ..kernel.parts import Setup
from ..kernel.story import Story
from .choosing import Chooser
from .experiment import Experiment, flatten
from .preparing import Preparer
from .registry import Registry
from .resolving import Variant, resolve

MAX_RUNS = 1_000_000
MANY = 1000  # combinations, past which not every one is built beforehand


@attrs.frozen(eq=False)
class Planned:
    """One combination, with all its repeats. What is bulky is made afresh when it is needed."""

    _variant: Variant
    _preparer: Preparer
    story: Story

    @property
    def seed(self) -> int:
        return self._variant.plain.seed

    @property
    def repeats(self) -> int:
        return self._variant.plain.repeats

    @property
    def games(self) -> int:
        return self._variant.plain.games

    @property
    def setup(self) -> Setup:
        return self._preparer.vetted(self._variant)

    @property
    def recipe(self) -> Recipe:
        return self._preparer.recipe(self._variant, self.setup, self.story)


class Plan:
    def __init__(self, experiment: Experiment, seed: int, compiled: bool) -> None:
        """`seed` is for the combinations that give none."""
        count = math.prod(map(len, experiment.sweep.values())) * len(experiment.conditions)
        if count > MANY:
            notice(f"Checking {count:,} combinations.")
        chooser, preparer = Chooser(Registry(experiment.plugins)), Preparer(compiled)
        # All are resolved first, so that a mistake in the last is found before any is compiled.
        variants = [
            resolve(chooser, condition, [{"seed": seed}, *layers])
            for condition, layers in experiment.combinations()
        ]
        self.compiler, self.runs = preparer.compiler, sum(each.plain.repeats for each in variants)
        if self.runs > MAX_RUNS:
            raise BadInput(f"that is over {MAX_RUNS:,} runs, the limit for one command.")
        self.settings: list[Planned] = []
        stories: dict[Any, Story] = {}
        for variant in variants:
            setup = preparer.vetted(variant)
            if (shape := _shape(setup) if count > MANY else variant) not in stories:
                stories[shape] = preparer.prepare(variant)[1].story
            self.settings.append(Planned(variant, preparer, stories[shape]))
        self.swept = swept_keys(experiment, variants)
        _notice_unused(chooser.registry, variants)


def _notice_unused(registry: Registry, variants: Iterable[Variant]) -> None:
    """Naming a file only loads it, and a built-in rule's numbers could pass for the user's own."""
    files = {module.__name__ for module in registry.files}
    if not files:
        return
    for module in registry.files:
        if not any(hasattr(each, "whorf_impl") for each in vars(module).values()):  # pluggy's mark
            notice(
                f"{module.__file__} names no part, so no run uses it. Add a function such as"
                " register_update_rules, with @hookimpl above it."
            )
    used = {choice.offer.origin for variant in variants for choice in variant.choices.values()}
    for kind in registry.kinds():
        for offer in registry.offers(kind):
            if offer.part.__module__ in files and offer.origin not in used:
                used.add(offer.origin)
                notice(
                    f"No run uses anything from {offer.origin}. To use its"
                    f' "{offer.name}", add --set {kind.name}={offer.name}'
                )


def _shape(setup: Setup) -> Any:
    """The same for setups that differ only in their rules' settings, their length or their seed.

    One trial build serves them all. Each rule has still met its validators, and been vetted.
    """
    rules = {id(rule): type(rule) for rule in setup.rules}
    parts = [part for group in setup.groups for part in (group.game, *group.parts.values())]
    return (
        *[rules.get(id(part), id(part)) for part in (*parts, *setup.measures.values())],
        *map(type, setup.interpreted),
        *[(group.name, group.members) for group in setup.groups],
        *setup.notes.items(), setup.keep, setup.until,
    )  # fmt: skip


def swept_keys(experiment: Experiment, variants: Iterable[Variant | Recipe]) -> list[str]:
    """The sweep's keys as the log spells them. A swept part brings those of its own that vary."""
    first: dict[str, Any] = {}
    varying = set()
    for variant in variants:
        for key, value in variant.settings.items():
            if first.setdefault(key, value) != value:
                varying.add(key)
    keys = (
        key
        for swept in (key.rstrip("_") for key in flatten(experiment.sweep))
        for key in first
        if key in (swept, f"{swept}.use") or (key in varying and key.startswith(f"{swept}."))
    )
    return list(dict.fromkeys(keys))
