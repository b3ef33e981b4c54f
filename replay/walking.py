"""Going through a run game by game."""

import itertools
from collections.abc import Iterator
from typing import Any

from .auditing import History
from .run import LoggedRun

_GAMES_AT_ONCE = 2048


def walk(
    run: LoggedRun, first: int, last: int | None, agent: int | None
) -> Iterator[dict[str, Any]]:
    history = History(run, agent, first=first, last=last)
    by_step = itertools.groupby(history, lambda change: change["step"])
    due, changes = next(by_step, (None, ()))
    for step, game in _games(run, history.first, history.last):
        made = []
        if step == due:
            made = list(changes)
            due, changes = next(by_step, (None, ()))
        if agent is None or made or (game and agent in (game["speaker"], game["hearer"])):
            told = game and game | {"sentence": run.tell(game)}
            yield {"run": run.number, "step": step, "game": told, "changes": made}


def _games(run: LoggedRun, first: int, last: int) -> Iterator[tuple[int, dict[str, Any] | None]]:
    if first == 0:
        yield 0, None
    for start in range(max(first, 1), last + 1, _GAMES_AT_ONCE):
        for game in run.played(start, min(last, start + _GAMES_AT_ONCE - 1)).rows():
            yield game["step"], game
