"""The log as it is now, though it may be growing, with the latest answers kept to hand."""

import functools
import os

from ...kernel import BadInput
from ...replay import Log, LoggedRun, StateView, open_log


class Reader:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._file = self._stat().st_ino
        self._run = functools.lru_cache(8)(lambda log, number, *_progress: log.run(number))
        self._state = functools.lru_cache(4)(LoggedRun.state)

    @property
    def log(self) -> Log:
        """People delete a log and play it again, and an open file would go on showing the old."""
        if (file := self._stat().st_ino) != self._file:
            self._log, self._file = open_log(self._log.path), file
        return self._log

    @property
    def version(self) -> dict[str, str]:
        """`file` changes when the log is replaced, and `stamp` when it changes at all."""
        found = self._stat()
        stamp = f"{found.st_ino} {found.st_size} {found.st_mtime_ns}"
        return {"file": str(found.st_ino), "stamp": stamp}

    def run(self, number: int | None) -> LoggedRun:
        """The same object until the run moves on, since it remembers its words' names."""
        log = self.log
        run = log.run(number)
        return self._run(log, run.number, *run.record.values()) if run.games else run

    def state(self, run: int | None, step: int | None) -> StateView:
        return self._state(self.run(run), step)

    def _stat(self) -> os.stat_result:
        try:
            return self._log.path.stat()
        except OSError as error:
            raise BadInput(f"the log at {self._log.path} is no longer there.") from error
