"""How the loop calls a rule or a measure: through a pointer, so that it need not be recompiled.

The compiled form is asked first. If there is none, or it is in any doubt, the Python form
decides. If that fails too, the run ends.
"""

import ctypes
import math
import struct
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import attrs
import numpy as np

from .compiler import Compiler
from .errors import Misbehaved, failure, number
from .parts import Question
from .structs import Layout, Struct, address_of, layout_of

_Pointer = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)


class Notes(SimpleNamespace):
    """A rule's own numbers for one entry."""


class Unanswered(Exception):
    """The Python form failed too, and has left its error in the run's `Callbacks`."""


def call(code: int, first: int, second: int) -> float:
    return _Pointer(int(code))(int(first), int(second))


def ask(rule: Struct, agent: int) -> float:
    """The answer of this agent's rule to `rule.record`, which the game has just filled."""
    group, notes = rule.group_of[np.uint64(agent)], rule.notes
    for index in range(len(notes)):
        notes[index] = rule.noted[index]
    answer = _compiled(rule.calls, group, rule.address)
    for note in notes:
        answer += 0 * note  # NaN, unless the note is finite
    return answer if math.isfinite(answer) else _interpreted(rule.calls, group, agent)


def take(game: Struct, measure: int) -> float:
    """The measure's value now, or NaN where it is undefined."""
    value = _compiled(game.measures, measure, game.address)
    return _interpreted(game.measures, measure, 0) if math.isinf(value) else value


def _compiled(calls: Struct, index: int, subject: int) -> float:
    code = calls.code[index]
    return call(code, calls.settings[index], subject) if code else math.inf


def _interpreted(calls: Struct, index: int, agent: int) -> float:
    # Not the return value: that is garbage if Ctrl-C lands on the callback's first instruction.
    calls.answer[0] = math.inf
    call(calls.python, index, agent)
    if math.isinf(calls.answer[0]):
        raise Unanswered
    return calls.answer[0]


class Callbacks:
    """Makes one run's rules and measures callable, and keeps the error of one that fails."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.errors: list[BaseException] = []
        self._alive: list[Any] = []

    def error(self) -> BaseException:
        """The first. With none, Ctrl-C came before the callback could catch it."""
        return self.errors[0] if self.errors else KeyboardInterrupt()

    def calls(self, compiled: Sequence[tuple[int, Struct] | None], python: Callable) -> Struct:
        """`python(index, agent)` answers wherever the (code, settings) at that index do not."""
        answer, errors = np.zeros(1), self.errors  # not `self`, which would make a cycle

        def callback(index: int, agent: int) -> float:
            try:
                answer[0] = python(index, agent)
            except BaseException as error:
                errors.append(error)
            return 0.0

        self._alive += [compiled, pointer := _Pointer(callback)]
        return Struct(
            code=np.array([each[0] if each else 0 for each in compiled], np.int64),
            settings=np.array([address_of(each[1]) if each else 0 for each in compiled], np.int64),
            python=ctypes.c_int64.from_buffer(pointer).value,  # pyright: ignore[reportArgumentType]
            answer=answer,
        )

    def rule(
        self,
        question: Question,
        rules: Sequence[Any],
        interprets: Callable[[Any], bool],
        notes: Mapping[str, float],
        **fields: Any,
    ) -> Struct:
        """What `ask` needs, given each group's rule."""
        shape = attrs.fields_dict(question.record)
        names = list(notes) if "notes" in shape else []
        written, noted = np.zeros(len(names)), np.zeros(len(names))
        blank = {name: False if f.type in (bool, "bool") else 0.0 for name, f in shape.items()}
        record = Struct(**blank | {"notes": written})
        # The game sees the notes as an array and the rule by name, so one loop serves all rules.
        *plain, (_, offset, _) = layout_of(record).fields
        named = layout_of(Struct(**dict.fromkeys(names, 0.0)))
        subject = Layout((*plain, ("notes", offset, named)))
        read = struct.Struct("".join(kind + "0q" for _, _, kind in plain)).unpack_from
        memory, make = record._memory, question.record
        methods = [getattr(rule, question.method, None) for rule in rules]

        def inputs() -> Any:
            asked = make(*read(memory))
            if names:
                asked.notes = Notes(**dict(zip(names, noted.tolist(), strict=True)))
            return asked

        def python(group: int, agent: int) -> float:
            try:
                answer = methods[group](asked := inputs())  # pyright: ignore[reportOptionalCall]
                if type(answer) is not float or answer - answer:
                    answer = number(answer, "returned")
                if names:
                    written[:] = [number(vars(asked.notes).pop(n), f"noted {n} =") for n in names]
                if "notes" in shape and vars(asked.notes):
                    raise Misbehaved(f"wrote {asked.notes}, but has not declared it in `notes`")
            except Exception as error:
                who = f"the rule {rules[group]!r}, asked for agent {agent} about {inputs()},"
                raise failure(who, error) from error
            return answer

        def compiled(rule: Any) -> tuple[int, Struct] | None:
            if not hasattr(rule, question.method):
                body, settings = _constant, Struct(value=question.default)
            elif interprets(rule):
                return None
            else:
                body, settings = getattr(type(rule), question.method), self.compiler.settings(rule)
            return self.compiler.pointer("strict", body, layout_of(settings), subject), settings

        calls = self.calls([compiled(rule) for rule in rules], python)
        return Struct(
            record=record, address=address_of(record), calls=calls,
            notes=written, noted=noted, **fields,
        )  # fmt: skip


def _constant(settings: Struct, record: Struct) -> float:
    return settings.value
