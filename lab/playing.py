"""Playing the runs that a command has planned, and writing their blocks.

On one machine, the calling thread begins alone and times itself. Threads take over if the time
goes to the compiled loop, and processes if it goes to Python and enough is left to repay their
start. Whoever plays, this thread hands every block to the one writer, in each run's order.
"""

import collections
import contextlib
import itertools
import os
import time
from collections.abc import Iterable
from concurrent import futures
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

import attrs

from ..kernel import BadInput, RunFailed, WhorfError, notice
from ..kernel.compiler import Compiler
from ..kernel.log.writer import Writer
from ..kernel.run import Block
from ..replay import Log
from .advancing import BUILDING, Played, Turn, abandon, advance, calls_python
from .advancing import Task as Task
from .crews import Cluster, Crew, Processes, Threads, is_death, lost
from .progress import Progress

_TRIAL = 0.1  # seconds of play on which to judge
_START_UP = 2.5  # seconds of work that repay starting a process
_MAX_BATCH = 512
_MAX_DEATHS = 3
_C = TypeVar("_C", bound=Crew)


@attrs.frozen
class Workers:
    """Who plays."""

    jobs: int | None = None
    scheduler: str | None = None
    executor: Executor | None = None
    compiled: bool = True
    """If not, the calling thread plays everything, so that `breakpoint()` works."""

    def __attrs_post_init__(self) -> None:
        if self.jobs is not None and (
            type(self.jobs) is bool or not hasattr(self.jobs, "__index__")
        ):
            raise BadInput(f"jobs must be a whole number, not {self.jobs!r}.")
        if self.jobs is not None and self.jobs < 1:
            raise BadInput(f"jobs must be at least 1, not {self.jobs}.")
        if self.scheduler is not None and not (isinstance(self.scheduler, str) and self.scheduler):
            raise BadInput(f"scheduler must be an address, not {self.scheduler!r}.")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise BadInput(f"executor must be a concurrent.futures one, not {self.executor!r}.")
        if self.scheduler and self.executor:
            raise BadInput("give a scheduler or an executor, not both.")
        if (self.scheduler or self.executor) and not self.compiled:
            raise BadInput("uncompiled runs stay in this process: drop the scheduler or executor.")

    def check(self) -> None:
        """Refuse a cluster that cannot be used, before anything is written."""
        if self.scheduler:
            Cluster(self.scheduler, self.jobs).close()

    def count(self) -> int:
        if not self.compiled:
            return 1
        return self.jobs or getattr(self.executor, "_max_workers", None) or allowed_cores()


def allowed_cores() -> int:
    """By affinity and cgroup, and by Slurm's grant on a cluster that enforces neither."""
    import loky

    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    return max(1, min(loky.cpu_count(), int(granted))) if granted.isdecimal() else loky.cpu_count()


class RunsFailed(RunFailed):
    """Raised once all the runs have had their turn. `log` holds them, failed and finished."""

    def __init__(self, log: Log, errors: dict[int, str]) -> None:
        first = min(errors)
        others = f"\n{len(errors) - 1:,} other runs failed too." * (len(errors) > 1)
        super().__init__(f"run {first} failed {errors[first]}{others}")
        self.log = log


def play(
    tasks: Iterable[Task], writer: Writer, compiler: Compiler, workers: Workers, progress: Progress
) -> dict[int, str]:
    """Returns the error of each run that failed. Tasks are taken only as they are needed."""
    with contextlib.ExitStack() as crews:
        sweep = _Sweep(tasks, writer, progress)
        staffing = _Staffing(workers, compiler, progress, crews)
        try:
            while (turn := sweep.next()) or sweep.out:
                if crew := staffing.crew(turn, sweep.clock):
                    sweep.share(crew)
                else:
                    sweep.play_here(compiler)
        finally:
            sweep.recall()
        return sweep.errors


@attrs.define
class _Clock:
    """Where the time has gone, in seconds."""

    playing: float = 0.0
    in_python: float = 0.0
    writing: float = 0.0
    """Spent waiting for the writer."""


class _Staffing:
    """Chooses who plays. It only ever moves up: the calling thread, threads, processes."""

    def __init__(
        self, workers: Workers, compiler: Compiler, progress: Progress, crews: contextlib.ExitStack
    ) -> None:
        self._workers, self._compiler, self._progress = workers, compiler, progress
        self._crews, self._jobs = crews, workers.count()
        self._crew: Crew | None = None
        self._starting: Processes | None = None
        if workers.scheduler:
            self._crew = self._keep(Cluster(workers.scheduler, workers.jobs))
        elif isinstance(workers.executor, ThreadPoolExecutor):
            self._crew = self._keep(Threads(self._jobs, compiler, workers.executor))
        elif workers.executor:
            self._crew = Crew(workers.executor, self._jobs)
        self._settled = bool(self._crew) or self._jobs == 1

    def crew(self, turn: Turn | None, clock: _Clock) -> Crew | None:
        if turn and not self._settled:
            self._reconsider(turn, clock)
        if self._starting and self._starting.ready:
            self._crew, self._starting = self._starting, None
        return self._crew

    def _reconsider(self, turn: Turn, clock: _Clock) -> None:
        size = min(self._jobs, self._progress.runs_left)
        if size < 2:
            return
        if self._workers.jobs and calls_python(turn.task.setup):  # asked for, and the only way
            self._crew = self._processes(size, turn) or self._crew
        elif clock.playing < _TRIAL or (not self._crew and clock.writing > clock.playing):
            return
        elif clock.in_python * size < 0.5 * clock.playing:
            self._crew = self._crew or self._keep(Threads(size, self._compiler))
        elif (worth := int(clock.playing * self._progress.still_to_go / _START_UP)) > 1:
            self._starting = self._processes(min(size, worth), turn)

    def _processes(self, size: int, sample: Turn) -> Processes | None:
        self._settled = True
        try:
            return self._keep(Processes(size, sample.task, self._compiler))
        except BadInput as error:
            notice(f"Playing in this process alone, since {error}")
            return None

    def _keep(self, crew: _C) -> _C:
        self._crews.callback(crew.close)
        return crew


class _Sweep:
    """Each run that has not ended is in one place: not yet taken, waiting, or out with a crew."""

    def __init__(self, tasks: Iterable[Task], writer: Writer, progress: Progress) -> None:
        self._fresh, self._writer, self._progress = map(Turn, tasks), writer, progress
        self._waiting: collections.deque[Turn] = collections.deque()
        self._suspects: collections.deque[Turn] = collections.deque()
        self._batch, self._warm = 1, False
        self.out: dict[Future[Played], list[Turn]] = {}
        self.errors: dict[int, str] = {}
        self.clock = _Clock()

    def next(self) -> Turn | None:
        if not self._waiting:
            with BUILDING:  # making a task may build its run
                self._waiting.extend(itertools.islice(self._fresh, 1))
        return next(iter(self._suspects or self._waiting), None)

    def play_here(self, compiler: Compiler) -> None:
        turns = [self._waiting.popleft()]
        self._accept(turns, advance(turns, compiler, 0))

    def share(self, crew: Crew) -> None:
        """Keep the crew busy, and take in what it has played."""
        if self._suspects and not self.out:  # alone, so that a death is surely its own doing
            self._send(crew, [self._suspects.popleft()])
        while not self._on_trial and len(self.out) < crew.places() and self.next():
            self._send(crew, self._take())
        for future in futures.wait(self.out, 0.2, futures.FIRST_COMPLETED).done:
            turns = self.out.pop(future)
            error = futures.CancelledError() if future.cancelled() else future.exception()
            if error is None:
                self._accept(turns, future.result())
            elif is_death(error):
                self._mourn(turns)
            else:
                raise error if isinstance(error, WhorfError) else lost(error) from error

    def recall(self) -> None:
        """Drop what is out. A thread cannot be killed, so its block is cut short, and unused."""
        for turns in self.out.values():
            for run in filter(None, (turn.run for turn in turns)):
                run.stop()

    @property
    def _on_trial(self) -> bool:
        return bool(self._suspects) or any(turns[0].deaths for turns in self.out.values())

    def _take(self) -> list[Turn]:
        """A run that has begun goes alone: it is long, and others would only wait behind it."""
        turns = [self._waiting.popleft()]
        while len(turns) < self._batch and not turns[0].begun and (turn := self.next()):
            if turn.begun:
                break
            turns.append(self._waiting.popleft())
        return turns

    def _send(self, crew: Crew, turns: list[Turn]) -> None:
        self.out[crew.submit(turns)] = turns

    def _accept(self, turns: list[Turn], played: Played) -> None:
        if self._warm:  # the first block may pay for loading or compiling, which is done once
            self.clock.playing += played.seconds
            self.clock.in_python += played.in_python
        self._warm = True
        ended = sum(bool(blocks[-1].end) for blocks in played.blocks)
        if not turns[0].begun:  # as many as fit in a worker's moment
            self._batch = min(2 * ended if ended == len(turns) else max(ended, 1), _MAX_BATCH)
        if played.checkpoint:
            turns[ended].task = attrs.evolve(turns[ended].task, start=played.checkpoint)
        self._waiting.extendleft(reversed(turns[ended:]))
        for turn, blocks in zip(turns, played.blocks, strict=False):
            turn.begun, turn.deaths = True, 0
            for block in blocks:
                self._write(turn.task, block)

    def _mourn(self, turns: list[Turn]) -> None:
        """Nothing of a dead worker's batch was written, so it is simply played again."""
        for turn in turns:
            turn.deaths += 1
            if turn.deaths < _MAX_DEATHS:
                self._suspects.append(turn)
                continue
            error = (
                f"after step {max(turn.task.start.step, 0)}: each worker that played it died."
                " It may need more memory, or a part may crash."
            )
            self._write(turn.task, abandon(turn.task, error))

    def _write(self, task: Task, block: Block) -> None:
        began = time.monotonic()
        self._writer.append(task.leg, block)
        self.clock.writing += time.monotonic() - began
        self._progress.count(task.setup, block)
        if block.end and block.end.error:
            self.errors[task.leg.run] = block.end.error
