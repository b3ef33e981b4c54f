"""What makes two runs the same, and the digest that an author can cite."""

from collections.abc import Callable
from typing import Any

from ..kernel.log.formats import seal
from ..kernel.log.schema import Leg, Recipe
from .run import LoggedRun
from .spans import Spans

_RECORDING = ("games", "repeats", "until", "keep", "measures", "measure_every")


def is_path(key: str) -> bool:
    return key.endswith((".path", "_path"))


def decisive(recipe: Recipe) -> dict[str, Any]:
    """The settings that decide what a run records, whatever its length and wherever it lies."""
    kept = (key for key in sorted(recipe.settings) if key not in ("games", "repeats"))
    return {key: recipe.settings[key] for key in kept if not is_path(key)}


def rules_of(recipe: Recipe) -> dict[str, object]:
    """The settings that decide the games themselves, rather than how many, or what is recorded."""
    return {key: value for key, value in decisive(recipe).items() if decides(key)}


def decides(key: str) -> bool:
    return key.partition(".")[0] not in _RECORDING


def played_legs(run: LoggedRun, last: int) -> list[tuple[Leg, int]]:
    """The legs that played a step up to `last`, each with its own last step."""
    ends = [min(leg.first - 1, last) for leg in run.legs[1:]] + [last]
    return [(leg, end) for leg, end in zip(run.legs, ends, strict=True) if leg.first <= end]


def course(run: LoggedRun, last: int, describe: Callable[[Leg, Recipe], Any]) -> list[Any]:
    """[first step, description] for each leg that differs from the one before."""
    found: list[Any] = []
    for leg, _ in played_legs(run, last):
        described = describe(leg, run.store.setup(leg.setup)[0])
        if not found or found[-1][1] != described:
            found.append([leg.first, described])
    return found


def run_digest(spans: Spans) -> str:
    def describe(leg: Leg, recipe: Recipe) -> list[Any]:
        sources = sorted((key, source.text) for key, source in recipe.parts.items())
        materials = sorted(spans.run.material_digests(leg).items())
        return [leg.seed, list(decisive(recipe).items()), sources, materials]

    chain = spans.heads[-1].digest if spans.heads else ""
    return seal(chain, course(spans.run, spans.last, describe))
