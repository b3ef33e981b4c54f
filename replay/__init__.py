"""Reading logs. Nothing here needs a plugin or the compiler, and nothing runs a log's code."""

from .auditing import History, audit
from .comparing import Difference, diff
from .etymology import WordStory
from .exporting import export
from .frames import Frame
from .log import Log, open_log
from .run import LoggedRun
from .states import AgentView, StateView

__all__ = [
    "AgentView",
    "Difference",
    "Frame",
    "History",
    "Log",
    "LoggedRun",
    "StateView",
    "WordStory",
    "audit",
    "diff",
    "export",
    "open_log",
]
