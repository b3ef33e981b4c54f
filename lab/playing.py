"""Playing the runs that a command has planned, and writing their blocks."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor

import attrs

from ..kernel import BadInput, RunFailed
from ..kernel.calls import Compiler
from ..kernel.formats import Span
from ..kernel.parts import Setup
from ..kernel.run import Block, Checkpoint, End
from ..kernel.schema import Leg
from ..kernel.writer import Writer
from ..replay import Log
from .preparing import begin
from .progress import Progress


@attrs.frozen(eq=False)
class Task:
    """One leg of one run, to be played to its end."""

    leg: Leg
    setup: Setup
    start: Checkpoint = attrs.field(factory=Checkpoint)


@attrs.frozen
class Workers:
    """Who plays."""

    jobs: int | None = None
    scheduler: str | None = None
    executor: Executor | None = None

    def __attrs_post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise BadInput(f"jobs must be at least 1, not {self.jobs}.")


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
    errors = {}
    for task in tasks:
        for block in blocks(task, compiler):
            writer.append(task.leg, block)
            progress.count(task.setup, block)
            if block.end and block.end.error:
                errors[task.leg.run] = block.end.error
    return errors


def blocks(task: Task, compiler: Compiler) -> Iterator[Block]:
    try:
        run = begin(task.setup, task.leg.seed, compiler, task.start)
    except BadInput as error:  # such as a world that only this repeat draws
        nothing = Span(task.start.step + 1, task.start.step, None, None, [], {})
        yield Block(nothing, None, "", end=End("failed", error=f"before it began: {error}"))
        return
    while not run.end:
        yield run.advance()
