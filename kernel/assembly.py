"""Putting together `game`, the struct that the loop and the game's functions are handed."""

import functools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from .calls import Callbacks, Unanswered
from .errors import BadInput, RunFailed, failure, measured
from .log.formats import SPAN, Changes
from .stage import Stage
from .state import State
from .structs import Struct, address_of, layout_of, scratch
from .tables import new_journal, new_table


def assemble(stage: Stage, callbacks: Callbacks, state: Changes | None, **fields: Any) -> Struct:
    setup, game = stage.setup, stage.setup.game
    own = _settings(stage) | _rules(stage, callbacks) | game.build(stage)
    own |= game.populate(stage)
    story, span = stage.story(), min(SPAN[setup.keep], setup.games) + 1
    journal = new_journal(4 * span if setup.keep == "games" else 256)
    tables = [
        new_table(index, len(table.keys), setup.agents, journal, state)
        for index, table in enumerate(story.tables)
    ]
    # Added columns are reached by number, so that they do not change the struct's layout.
    cells = scratch(len(story.columns), np.int64)
    named = story.columns[: 3 + len(game.columns)]
    row = Struct(cells, **{c.name: 0.0 if c.kind == "number" else 0 for c in named})
    until = setup.until
    windowed = until and getattr(setup.measures[until.measure], "windowed", False)
    plan = Struct(
        games=setup.games,
        every=setup.measure_every or 0,
        keeps_games=setup.keep == "games",
        until=list(setup.measures).index(until.measure) if until else -1,
        low=until.low if until else 0.0,
        high=until.high if until else 0.0,
        checks_between=bool(until and not setup.measure_every and not windowed),
        rows=np.empty((span if setup.keep == "games" else 0, len(cells)), np.int64),
        points=np.empty((span + 1, 1 + len(setup.measures))),
        played=-1, pause=0, first_game=1, next_look=0, measured=0, reached=False,
    )  # fmt: skip
    fields |= {name: getattr(game, name) for name in ("start", "between", "meet", "play")}
    fields |= {
        "address": 0,
        "step": 0,
        "agents": setup.agents,
        "group_of": stage.group_of,
        "encounters": stage.stream("encounters"),
        "choices": stage.stream("choices"),
        "cause": _numbered(story.causes),
        "outcome": _numbered(story.outcomes),
        "counts": scratch((tally := setup.tally()).size, np.int64).reshape(tally.shape),
        "row": row,
        "cells": cells,
        "numbers": cells.view(np.float64),
        "tables": tables,
        "journal": journal,
        "coinage": Struct(words=np.empty(256, np.int64), count=0, settled=0),
        "plan": plan,
        "measures": callbacks.calls([], float),
        "streams": stage.streams()[0],
        "stream_keys": stage.streams()[1],
    }
    declared = {table.name: tables[index] for index, table in enumerate(game.tables)}
    if taken := (fields.keys() & {*own, *declared}) | (own.keys() & declared.keys()):
        raise BadInput(f'the game "{setup.name}" cannot call a field or table "{min(taken)}".')
    assembled = Struct(**fields, **declared, **own)
    assembled.address = address_of(assembled)
    return assembled


@functools.lru_cache
def _numbered(items: tuple[Any, ...]) -> Struct:
    return Struct(**{item.name: index for index, item in enumerate(items)})


def _settings(stage: Stage) -> dict[str, Any]:
    """The game's settings that are plain numbers."""
    game, found = stage.setup.game, {}
    for field in attrs.fields(type(game)):
        if field.metadata.get("per_group"):
            found[field.name] = stage.each(lambda group, at=field.name: getattr(group.game, at))
        elif field.type in (bool, int, float, "bool", "int", "float"):
            found[field.name] = getattr(game, field.name)
    return found


def _rules(stage: Stage, callbacks: Callbacks) -> dict[str, Struct]:
    setup, notes = stage.setup, stage.setup.notes
    return {
        question.method: callbacks.rule(
            question,
            [group.parts[kind.name] for group in setup.groups],
            setup.interprets,
            notes,
            group_of=stage.group_of,
            draws=stage.stream(f"rule {question.method}"),
        )
        for kind in setup.game.parts
        for question in kind.questions
    }


def add_measures(
    stage: Stage, callbacks: Callbacks, game: Struct, state: Callable[[], State]
) -> None:
    """They come last, because their compiled form depends on the layout of `game`."""
    names, parts = list(stage.setup.measures), list(stage.setup.measures.values())
    built = [part.build(stage) if hasattr(part, "build") else {} for part in parts]
    selves = [stage.bind(p, **more) for p, more in zip(parts, built, strict=True)]

    def compiled(part: Any, settings: Struct) -> tuple[int, Struct] | None:
        if not hasattr(part, "compute") or stage.setup.interprets(part):
            return None
        mode = "checked" if getattr(part, "check_bounds", True) else "trusted"
        body = type(part).compute
        return stage.compiler.pointer(mode, body, layout_of(settings), layout_of(game)), settings

    def python(index: int, _: int) -> float:
        part = parts[index]
        try:
            with np.errstate(over="ignore"):
                if hasattr(part, "compute"):
                    value = type(part).compute(selves[index] if built[index] else part, game)
                else:
                    value = part.measure(state())
            return measured(value)
        except Unanswered:
            raise RunFailed from None  # a rule's fault, which is already on record
        except Exception as error:
            raise failure(f'the measure "{names[index]}"', error) from error

    game.measures = callbacks.calls(list(map(compiled, parts, selves)), python)
    game.streams, game.stream_keys = stage.streams()
