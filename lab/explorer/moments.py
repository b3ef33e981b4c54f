"""One step of a run: its game, the population after it, and one agent's tables."""

import functools
import itertools
from collections import Counter
from typing import Any

import attrs
import numpy as np

from ...kernel import Table
from ...replay import Frame, StateView
from ...replay.frames import brief, counted

AGENTS_TO_A_PAGE = 20
_CHANGES, _ROWS, _MEANINGS, _WORDS, _VALUES = 100, 500, 12, 8, 6
_once_a_step = functools.lru_cache(1)  # choosing another agent or page does not change these


def moment(state: StateView, agent: int | None, page: int | None) -> dict[str, Any]:
    """`page` is of the population. By default it is the one with the agent."""
    chosen = None if agent is None else _agent(state, agent)
    pages = -(-state.size // AGENTS_TO_A_PAGE)
    page = min(max(page or 1 + (agent or 0) // AGENTS_TO_A_PAGE, 1), pages)
    shown = range(state.size)[(page - 1) * AGENTS_TO_A_PAGE : page * AGENTS_TO_A_PAGE]
    return {
        "step": state.step,
        "game": state.game,
        "said": [column.name for column in state.story.columns if column.kind == "word"],
        **_changes(state),
        "population": _population(state, shown) | {"page": page, "pages": pages},
        "agent": chosen,
    }


@_once_a_step
def _changes(state: StateView) -> dict[str, Any]:
    trails = list(state.run.audit(first=state.step, last=state.step).trails())
    first = itertools.islice((c for trail in trails for c in trail[:_CHANGES].records()), _CHANGES)
    tables = {table.name: table for table in state.story.tables}
    changes = [change | {"words": _word_keys(tables[change["table"]])} for change in first]
    return {"changes": changes, "more_changes": sum(map(len, trails)) - len(changes)}


def _word_keys(table: Table) -> list[str]:
    return [key.name for key in table.keys if key.kind == "word"]


def _who(state: StateView, agent: int) -> dict[str, Any]:
    group = state.agent(agent).group if len(state.groups) > 1 else None
    return {"agent": agent, "name": state.run.call(agent, state.step), "group": group}


def _agent(state: StateView, agent: int) -> dict[str, Any]:
    frames = state.agent(agent).compact()
    tables = [
        {
            "name": table.name,
            "columns": list(frame),
            "words": _word_keys(table),
            "rows": [list(row.values()) for row in frame.rows(_ROWS)],
            "more": max(0, frame.height - _ROWS),
        }
        for table in state.story.tables
        for frame in [frames[table.name]]
    ]
    return _who(state, agent) | {"tables": tables}


def _population(state: StateView, agents: range) -> dict[str, Any]:
    """A row for each agent. Each cell holds `words`, a `value` or a `text`."""
    if (naming := state.story.naming) is None:
        found = _values(state, agents)
    elif state.shares_meanings:
        found = _shared_words(state, agents, naming.keys[0].name)
    else:
        found = _private_words(state, agents)
    cells = found.pop("cells")
    rows = [_who(state, agent) | {"cells": own} for agent, own in zip(agents, cells, strict=True)]
    return {"language": [], "more_meanings": 0} | found | {"rows": rows}


def _by_meaning(language: Frame) -> dict[Any, list[tuple[str, float]]]:
    found: dict[Any, list[tuple[str, float]]] = {}
    for meaning, word, share in zip(*language.values(), strict=True):
        found.setdefault(meaning, []).append((word, share))
    return found


@_once_a_step
def _language(state: StateView) -> dict[Any, list[tuple[str, float]]]:
    return _by_meaning(state.language())


def _idiolect(state: StateView, agent: int) -> dict[Any, list[str]]:
    """The agent's strongest words for each meaning: the language of a population of one."""
    alone = attrs.evolve(state, entries=state.entries[np.flatnonzero(state.entries.agent == agent)])
    return {of: [word for word, _ in said] for of, said in _by_meaning(alone.language()).items()}


def _words(words: list[str], limit: int) -> dict[str, Any]:
    return {"words": words[:limit], "more": max(0, len(words) - limit)}


def _shared_words(state: StateView, agents: range, sense: str) -> dict[str, Any]:
    language = _language(state)
    widest = set(sorted(language, key=lambda of: -sum(s for _, s in language[of]))[:_MEANINGS])
    meanings = [of for of in language if of in widest]
    idiolects = (_idiolect(state, agent) for agent in agents)
    limit = max(2, _WORDS // max(1, len(meanings)))
    return {
        "caption": "Each agent's strongest word for each meaning",
        "columns": [of if isinstance(of, str) else f"{sense} {brief(of)}" for of in meanings],
        "cells": [[_words(own.get(of, []), limit) for of in meanings] for own in idiolects],
        "language": [
            {
                "words": language[of][:_WORDS],
                "more": len(rest := language[of][_WORDS:]),
                "rest": sum(share for _, share in rest),
            }
            for of in meanings
        ],
        "more_meanings": len(language) - len(meanings),
    }


def _private_words(state: StateView, agents: range) -> dict[str, Any]:
    used = [set(itertools.chain(*_idiolect(state, agent).values())) for agent in agents]
    spread = Counter(word for own in used for word in own)
    if not spread:
        return {"caption": "None of these has a word.", "columns": [], "cells": [[] for _ in used]}
    ranked = (sorted(own, key=lambda word: (-spread[word], word)) for own in used)
    return {
        "caption": "No two agents have a meaning in common, so these are just their words",
        "columns": ["strongest words, the most widespread first"],
        "cells": [[_words(own, 3 * _WORDS)] for own in ranked],
    }


def _values(state: StateView, agents: range) -> dict[str, Any]:
    """A column for each entry of a small table, and one for the size of each large table."""
    columns, cells = [], [[] for _ in agents]
    for table in state.story.tables:
        held = [
            {tuple(key): value for _, *key, value in zip(*frame.values(), strict=True)}
            for frame in (state.table(table.name, agent) for agent in agents)
        ]
        keys = list(dict.fromkeys(key for own in held for key in own))
        if len(keys) > _VALUES:
            columns.append(table.name)
            for row, own in zip(cells, held, strict=True):
                row.append({"text": counted(len(own), "entry", "entries")})
            continue
        for key in keys:
            named = (f"{c.name} {brief(at)}" for c, at in zip(table.keys, key, strict=True))
            columns.append(", ".join([table.name, *named]))
            for row, own in zip(cells, held, strict=True):
                row.append({"value": own.get(key)})
    return {"caption": "What each agent holds", "columns": columns, "cells": cells}
