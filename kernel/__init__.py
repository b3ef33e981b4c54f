"""The kernel, which knows no game."""

from .errors import BadInput, DamagedLog, RunFailed, WhorfError, notice, suggest

__all__ = ["BadInput", "DamagedLog", "RunFailed", "WhorfError", "notice", "suggest"]
