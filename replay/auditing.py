"""`audit`: every change to an agent, and why it was made."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..kernel.errors import BadInput, suggest
from ..kernel.log.formats import Changes
from . import lives
from .cells import framed
from .etymology import WordStory, word_story
from .frames import SHOWN, Frame, titled
from .log import Log, open_log
from .run import LoggedRun
from .trails import Trail, changes_to_word, trails


def audit(
    log: str | os.PathLike[str] | Log,
    run: int | None = None,
    *,
    agent: int | None = None,
    word: str | None = None,
    table: str | Iterable[str] = (),
    cause: str | Iterable[str] = (),
    first: int = 0,
    last: int | None = None,
) -> "History":
    """The changes of a run, by default the latest, from step `first` to step `last` inclusive.

    for change in audit("whorf.db", run=51, agent=3, cause="adopt"):
        print(change["step"], change["key"]["word"], change["partner"])
    """
    return History(open_log(log).run(run), agent, word, table, cause, first, last)


class History:
    """Iterate over it for the changes, or print it for the story. Each use reads the log anew."""

    def __init__(
        self, run: LoggedRun, agent: int | None = None, word: str | None = None,
        table: str | Iterable[str] = (), cause: str | Iterable[str] = (),
        first: int = 0, last: int | None = None,
    ) -> None:  # fmt: skip
        self.run, self.word = run, word
        self.first, self.last = run.steps(first, last)
        self.agent = None if agent is None else run.check_agent(agent)
        self.tables = _known("table", table, {each.name for each in run.story.tables})
        self.causes = _known("cause", cause, {each.name for each in run.story.causes})
        self._word = None if word is None else run.word_called(word)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for trail in self.trails():
            yield from trail.records()

    def trails(self) -> Iterator[Trail]:
        """The changes as arrays, a batch at a time."""
        for trail in trails(self.run, self.first, self.last, self.entries):
            yield trail[self.caused(trail)] if self.causes else trail

    def frame(self) -> Frame:
        """A row for each change, with a column for each key."""
        return Frame.stack(framed(trail.columns()) for trail in self.trails())

    def strengths(self) -> Frame:
        """To plot as steps: each entry's value at the first step, at each change, and at the last.

        A removed entry's value is None.
        """
        parts = [self.held(self.first).points(self.first)]
        if self.first < self.last:
            later = trails(self.run, self.first + 1, self.last, self.entries)
            parts += [*map(Trail.points, later), self.held(self.last).points(self.last)]
        return Frame.stack(map(framed, parts))

    def held(self, step: int) -> Trail:
        """The chosen entries as they stand after this step."""
        state = self.run.held(step)
        return state[self.entries(state.changes)]

    def events(self) -> Iterator[lives.Event]:
        """What a life story tells. Routine adjustments are left out, unless chosen by cause."""
        for trail in self.context():
            yield from lives.events(self, trail)

    def word_story(self) -> WordStory:
        if self.word is None:
            raise BadInput("name a word to get its story.")
        return word_story(self.run, self.word, self.first, self.last)

    @property
    def is_of_word(self) -> bool:
        """Whether its story is a word's, rather than the agents'."""
        return self.word is not None and self.agent is None and not (self.tables or self.causes)

    def story(self, limit: int | None = lives.EVENTS_TOLD) -> Iterator[str]:
        """Lines for people, which tell at most `limit` events and sum up the rest."""
        return self.word_story().lines(limit) if self.is_of_word else lives.lines(self, limit)

    def context(self) -> Iterator[Trail]:
        """All the chosen agent's changes, as an event may draw on tables that were not chosen."""
        return trails(self.run, self.first, self.last, self._agents)

    def entries(self, changes: Changes) -> np.ndarray:
        """Marks the changes to the chosen agent, tables and word."""
        story, marked = self.run.story, self._agents(changes)
        if self.tables:
            marked &= np.array([t.name in self.tables for t in story.tables])[changes.table]
        if self._word is not None:
            marked &= changes_to_word(story, changes, self._word)
        return marked

    def caused(self, trail: Trail) -> np.ndarray:
        wanted = [not self.causes or cause.name in self.causes for cause in trail.story.causes]
        return np.array(wanted, bool)[trail.changes.cause]

    def _agents(self, changes: Changes) -> np.ndarray:
        return np.ones(len(changes), bool) if self.agent is None else changes.agent == self.agent

    def __repr__(self) -> str:
        return "\n".join(self.story())

    def _repr_html_(self) -> str:
        if self.is_of_word:
            return self.word_story()._repr_html_()
        events = list(itertools.islice(self.events(), SHOWN + 1))
        rows = [{"step": e.step, "agent": e.agent, "event": e.text} for e in events[:SHOWN]]
        shown = titled({lives.title(self): Frame.of(rows, ["step", "agent", "event"])}, True)
        return shown + "".join(f"… and more from step {e.step:,}" for e in events[SHOWN:])


def _known(what: str, names: str | Iterable[str], known: set[str]) -> tuple[str, ...]:
    names = (names,) if isinstance(names, str) else tuple(names or ())
    for name in names:
        if name not in known:
            raise BadInput(f'this run has no {what} "{name}". {suggest(name, known)}')
    return names
