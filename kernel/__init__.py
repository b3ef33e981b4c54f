"""The kernel, which knows no game. This is all that a plugin needs, a built-in one included."""

from .calls import Notes, ask
from .draws import Stream, below, draw_pair, mix, uniform
from .errors import BadInput, DamagedLog, RunFailed, WhorfError, between, notice, suggest
from .parts import FIXED, PER_GROUP, Game, Group, Kind, Question, hookimpl
from .stage import Stage
from .state import Agent, State
from .story import Cause, Column, Outcome, Table
from .structs import Struct, records, scratch
from .tables import entries, entries_for, get, has, put, remove
from .words import NO_WORD, invented_at, new_word

__all__ = [
    "FIXED", "NO_WORD", "PER_GROUP", "Agent", "BadInput", "Cause", "Column", "DamagedLog", "Game",
    "Group", "Kind", "Notes", "Outcome", "Question", "RunFailed", "Stage", "State", "Stream",
    "Struct", "Table", "WhorfError", "ask", "below", "between", "draw_pair", "entries",
    "entries_for", "get", "has", "hookimpl", "invented_at", "mix", "new_word", "notice", "put",
    "records", "remove", "scratch", "suggest", "uniform",
]  # fmt: skip
