"""Trying an outside part before it plays: is it repeatable, and does it mean the same compiled?"""

import contextlib
import dis
import functools
import inspect
import io
import math
import random
import sys
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

import attrs
import numpy as np

from ..kernel import BadInput, Cause, Column, Kind, Notes, Outcome, Question, Table
from ..kernel.calls import Callbacks, call
from ..kernel.compiler import Compiler, methods_of
from ..kernel.compiler.linking import Linker, closure_of
from ..kernel.errors import Uncompilable, number
from .values import python_repr

CASES = 300
_DRAWS = {"random", "numpy.random", "secrets"}
_STEPS = "born", "start", "between", "meet", "play"
_DECLARED = {"tables": Table, "columns": Column, "outcomes": Outcome, "causes": Cause}
_INSTEAD = (
    "so its runs could not be repeated. For chance, use the record's `random`. To remember"
    " something about an entry, declare it in `notes`."
)

Answer = tuple[float, ...] | None
"""What a rule returned and noted, or None if it failed."""


class Unrepeatable(BadInput):
    """A part whose answers depend on something besides what it is given."""


@attrs.frozen
class Verdict:
    slow_because: str | None
    """Why the rule must run as Python, if it must."""
    failures: list[str]
    """The cases in which it raised, or gave no finite number."""


def vet(
    rule: Any, kind: Kind, notes: Mapping[str, float], compiler: Compiler | None, count: int = CASES
) -> Verdict:
    """Raises if the rule is not repeatable. Without a compiler, that is all that is tried."""
    name = type(rule).__name__
    if source := _unseeded(*methods_of(type(rule))):
        raise Unrepeatable(f"the rule {name} draws from `{source}`, {_INSTEAD}")
    slow_because, failures = None, []
    for question in (each for each in kind.questions if hasattr(rule, each.method)):
        cases = _cases(question, tuple(notes.items()))[:count]
        with _quiet():
            answers = [_python(rule, question, case, failures) for case in cases]
            memory = _memory(rule)
            again = [_python(rule, question, case, []) for case in reversed(cases)]
            if answers != again[::-1]:
                raise Unrepeatable(f"the rule {name} gave two answers to the same case, {_INSTEAD}")
            if memory != _memory(rule):
                raise Unrepeatable(f"the rule {name} keeps state between calls, {_INSTEAD}")
            if compiler and not slow_because:
                slow_because = _compare(rule, question, notes, compiler, cases, answers)
    return Verdict(slow_because, failures)


def vet_game(game: type) -> None:
    """Name the slips in a game's class that would otherwise surface far from their cause."""
    for name, kind in _DECLARED.items():
        declared = getattr(game, name, None)
        if not isinstance(declared, tuple | list) or not all(
            isinstance(each, kind) for each in declared
        ):
            example = f"{name}: ClassVar = ({kind.__name__}(...),)"
            raise BadInput(f"{game.__name__} must declare its {name} as a tuple: {example}")
    for name in _STEPS:
        if isinstance(inspect.getattr_static(game, name, None), FunctionType):
            raise BadInput(
                f"{game.__name__}.{name} needs @staticmethod, and takes `game` in place of `self`."
                " The settings are fields of `game`."
            )
    vet_draws(game)


def vet_draws(part: type) -> None:
    """Refuse a game or a compiled measure whose draws would not follow from the run's seed.

    What builds a run is left alone: it may name NumPy's generators, and is given one.
    """
    played = (getattr(part, name, None) for name in (*_STEPS, "compute"))
    if source := _unseeded(*(each for each in played if isinstance(each, FunctionType))):
        raise Unrepeatable(
            f"{part.__name__} draws from `{source}`, so its runs could not be repeated. Draw from"
            " one of the run's streams, as in `uniform(game.choices)`."
        )


@functools.lru_cache(16)
def _cases(question: Question, notes: tuple[tuple[str, float], ...]) -> list[dict[str, Any]]:
    """A field whose default is 1 or more is taken for a count, and any other for a share."""
    rng = random.Random(0)

    def value(default: Any) -> Any:
        if isinstance(default, bool):
            return rng.random() < 0.5
        if isinstance(default, float) and default >= 1:
            return float(int(10 ** (6 * rng.random() ** 2)))
        return rng.choice((0.5, 1.0, 0.25, 0.999)) if rng.random() < 0.2 else rng.random()

    def case() -> dict[str, Any]:
        fields = attrs.fields_dict(question.record)
        made = {n: value(False if f.type is bool else f.default) for n, f in fields.items()}
        if "notes" in made:
            made["notes"] = {n: rng.choice((start, start + value(1.0))) for n, start in notes}
        return made

    return [case() for _ in range(CASES)]


def _python(rule: Any, question: Question, case: dict[str, Any], failures: list[str]) -> Answer:
    def record() -> Any:
        return question.record(
            **case | ({"notes": Notes(**case["notes"])} if "notes" in case else {})
        )

    try:
        answer = number(getattr(rule, question.method)(asked := record()), "returned")
        return answer, *(number(getattr(asked.notes, n), "noted") for n in case.get("notes", ()))
    except Exception as error:
        failures.append(f"{record()}: {error!r}")
        return None


def _compare(
    rule: Any, question: Question, notes: Mapping[str, float], compiler: Compiler,
    cases: list[dict[str, Any]], answers: list[Answer],
) -> str | None:  # fmt: skip
    callbacks = Callbacks(compiler)
    try:
        bound = callbacks.rule(question, [rule], lambda _: False, notes)
    except Uncompilable as error:
        return f"it does not compile ({error})"
    code, settings = int(bound.calls.code[0]), int(bound.calls.settings[0])
    for case, answer in zip(cases, answers, strict=True):
        for name, value in case.items():
            if name == "notes":
                bound.notes[:] = list(value.values())
            else:
                setattr(bound.record, name, value)
        found = call(code, settings, bound.address), *bound.notes.tolist()
        if any(getattr(bound.record, n) != value for n, value in case.items() if n != "notes"):
            return "it assigns to its record"  # which compiled code shares with the game
        # Where the compiled form is in doubt, the Python form is asked in a run too.
        if all(map(math.isfinite, found)) and not (answer and all(map(_close, found, answer))):
            expected = answer[0] if answer else "an error"
            return f"compiled, it gives {found[0]} where Python gives {expected}"
    return None


def _close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-12, abs_tol=1e-15)


def _unseeded(*functions: FunctionType) -> str | None:
    return next(filter(None, map(_draws_from, Linker().reached(*functions))), None)


def _draws_from(function: FunctionType) -> str | None:
    """Read from the code, because a rare draw would not show in the cases."""
    scope, value = function.__globals__ | closure_of(function), None
    for step in dis.get_instructions(function):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            value = scope.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            value = sys.modules.get(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            value = getattr(value, step.argval, None)
        else:
            value = None
        if isinstance(value, ModuleType) and value.__name__ in _DRAWS:
            return value.__name__
        owner = getattr(value, "__self__", value)
        if isinstance(owner, random.Random | np.random.RandomState | np.random.Generator):
            return "random" if isinstance(owner, random.Random) else "numpy.random"
    return None


def _memory(rule: Any) -> list[Any]:
    """All that a rule could remember things in."""
    own = [getattr(rule, field.name, None) for field in attrs.fields(type(rule))]
    shared = [{k: v for k, v in vars(base).items() if k[:2] != "__"} for base in type(rule).__mro__]
    functions = Linker().reached(*methods_of(type(rule)))
    attached = [vars(function) for function in functions]
    return [python_repr([own, shared, attached]), *map(Linker().fingerprint, functions)]


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The author's `print` and `breakpoint()` are meant for real games."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: None
    try:
        with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
            yield
    finally:
        sys.breakpointhook = hook
