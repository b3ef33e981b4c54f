"""`whorf plugins check`: trying a plugin's parts on generated cases and in a short run."""

import os
import time
from collections.abc import Iterator
from typing import Any

import attrs

from ..kernel import BadInput, Kind, WhorfError
from ..kernel.parts import GAME, MEASURE, Setup
from .choosing import Chooser
from .preparing import Preparer
from .registry import Offer, Registry
from .resolving import resolve
from .vetting import CASES, Unrepeatable, vet

_GAMES = 2000
_TIMED = 0.15  # seconds


@attrs.define
class Trial:
    """What was found of one part. None stands for what does not apply, or was not reached."""

    name: str
    kind: str
    game: str | None = None
    compiled: bool | None = None
    slow_because: str | None = None
    repeatable: bool | None = None
    finite: bool | None = None
    speed: float | None = None
    """Games a second, as a share of those with the game's default rule."""
    problem: str | None = None

    def lines(self) -> Iterator[str]:
        yield f"{self.name} ({self.kind}{f', in the {self.game} game' if self.game else ''})"
        for what in ("compiled", "repeatable", "finite"):
            if (found := getattr(self, what)) is not None:
                reason = f": {self.slow_because}" if what == "compiled" and not found else ""
                yield f"  {what:<11} {'yes' if found else 'no'}{reason}"
        if self.speed:
            yield f"  {'speed':<11} {self.speed:.2f}× as fast as the built-in rule"
        yield f"  FAILED      {self.problem}" if self.problem else "  passed"


@attrs.frozen(repr=False)
class Report:
    """True if every part passed, so a test can `assert check_plugin(MyRule)`."""

    trials: list[Trial]

    def __bool__(self) -> bool:
        return not any(trial.problem for trial in self.trials)

    def __repr__(self) -> str:
        return "\n".join(line for trial in self.trials for line in trial.lines())


def check_plugin(plugin: Any, timed: bool = True) -> Report:
    """Try each part in a plugin file, or one part given as a class or an object."""
    if isinstance(plugin, str | os.PathLike):
        registry = Registry([plugin])
        (module,) = registry.files
        own = (each for each in vars(module).values() if isinstance(each, type))
        parts = [each for each in dict.fromkeys(own) if each.__module__ == module.__name__]
    else:
        registry, parts = Registry(), [plugin]
    trials = [
        _try(registry, kind, part, timed)
        for part in parts
        for kind in _kinds_of(registry, part)[:1]
    ]
    if not trials:
        methods = ", ".join(dict.fromkeys(m for kind in registry.kinds() for m in kind.needs))
        raise BadInput(f"{plugin} has no part: no class of its own with one of {methods}.")
    return Report(trials)


def _kinds_of(registry: Registry, part: Any) -> list[Kind]:
    part = part if isinstance(part, type) else type(part)
    kinds = [kind for kind in registry.kinds() if kind.accepts(part)]
    return sorted(kinds, key=lambda kind: part not in (o.part for o in registry.offers(kind)))


def _try(registry: Registry, kind: Kind, part: Any, timed: bool) -> Trial:
    offer = registry.find(kind, part if isinstance(part, type) else type(part))
    trial, preparer = Trial(offer.name, kind.name), Preparer(quiet=True)

    try:
        game = offer if kind is GAME else _game_for(registry, kind, offer)
        trial.game = None if kind is GAME else game.name
        base = {"game": game.part, "games": _GAMES, "keep": "measures"}
        own = {kind.name: [part] if kind is MEASURE else part}

        def variant(*layers: dict[str, Any]) -> Any:
            return resolve(Chooser(registry), None, [base, *layers])

        chosen = variant(own)
        if kind.questions:
            rule, notes = chosen.choices[kind.name].part, chosen.setup.notes
            verdict = vet(rule, kind, notes, preparer.compiler)
            trial.compiled, trial.slow_because = not verdict.slow_because, verdict.slow_because
            trial.repeatable, trial.finite = True, not verdict.failures
            if verdict.failures:
                count, first = len(verdict.failures), verdict.failures[0]
                raise BadInput(f"in {count} of {CASES} generated cases, such as {first}")
        _play_twice(trial, preparer, preparer.prepare(chosen)[0])
        if kind.questions and timed:
            long = {"games": 10**10, "measures": []}
            setups = [preparer.prepare(each)[0] for each in (variant(own, long), variant(long))]
            mine, built_in = zip(
                *([_rate(preparer, s) for s in setups] for _ in range(3)), strict=True
            )
            trial.speed = max(mine) / max(built_in)
    except WhorfError as error:
        trial.problem = str(error)
        trial.repeatable = False if isinstance(error, Unrepeatable) else trial.repeatable
    return trial


def _game_for(registry: Registry, kind: Kind, offer: Offer) -> Offer:
    """A game from the part's own plugin comes first."""
    for game in sorted(registry.games(), key=lambda g: g.part.__module__ != offer.part.__module__):
        if registry.serves(kind, offer, game.part):
            return game
    raise BadInput("no registered game can use it.")


def _play_twice(trial: Trial, preparer: Preparer, setup: Setup) -> None:
    first, second = (preparer.begin(setup, seed=1).advance() for _ in range(2))
    trial.finite = not (first.end and first.end.error)
    if first.end and first.end.error:
        raise BadInput(f"a short run failed {first.end.error}")
    trial.repeatable = first.digest == second.digest
    if not trial.repeatable:
        raise Unrepeatable("two runs with the same seed came out differently.")


def _rate(preparer: Preparer, setup: Setup) -> float:
    run, start = preparer.begin(setup, seed=1), time.thread_time()
    while (spent := time.thread_time() - start) < _TIMED and not run.end:
        run.advance(run.step + 10_000)
    return run.step / spent
