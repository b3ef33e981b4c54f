"""An agent's history around a step, and a word's family tree."""

import itertools
from collections.abc import Iterator
from typing import Any

from ...replay import History, LoggedRun
from ...replay.lives import Teller

_EARLIER, _LATER, _SPELLS = 20, 8, 2000
_REACH = 500_000  # games searched each way, which bounds the wait in a long and settled run


def history(run: LoggedRun, agent: int, step: int, routine: bool) -> dict[str, Any]:
    """All the events from step `first` to step `last`. With `routine`, each change is one."""
    events: list[dict[str, Any]] = []
    first, width = step + 1, 20 * run.settings["agents"]
    while first > max(0, step - _REACH) and len(events) < _EARLIER:
        first, end = max(0, step - _REACH, first - width), first - 1
        events[:0], width = _told(run.audit(agent, first=first, last=end), routine), 4 * width
    if len(events) > _EARLIER:
        first = events[-_EARLIER]["step"]
        events = [event for event in events if event["step"] >= first]
    last, enough = min(run.games, step + _REACH), len(events) + _LATER
    later = _told(run.audit(agent, first=step + 1, last=last), routine) if step < last else ()
    for at, together in itertools.groupby(later, lambda event: event["step"]):
        events += together
        if len(events) >= enough:
            last = at
            break
    return {"agent": agent, "step": step, "first": first, "last": last, "events": events}


def _told(history: History, routine: bool) -> Iterator[dict[str, Any]]:
    if routine:
        teller = Teller(history.run)
        return ({"step": change["step"], "text": teller.change(change)} for change in history)
    return ({"step": event.step, "text": event.text} for event in history.events())


def word(run: LoggedRun, name: str) -> dict[str, Any]:
    """The earliest spells make a whole tree, since a teacher comes before its pupil."""
    story = run.word(name)
    _title, _blank, *lines = story.lines(0)
    return {
        "word": name,
        "summary": list(itertools.takewhile(bool, lines)),
        "spells": story.tree().rows(_SPELLS),
        "count": len(story.spells),
    }
