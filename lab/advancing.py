"""The unit of work, wherever it is done: advance some runs for a moment, a block at a time."""

import threading
import time
from collections.abc import Sequence

import attrs

from ..kernel import BadInput
from ..kernel.compiler import Compiler
from ..kernel.log.formats import Span
from ..kernel.log.schema import Leg
from ..kernel.parts import Setup
from ..kernel.run import Block, Checkpoint, End, Run
from ..kernel.story import Story
from .preparing import begin

MOMENT = 0.25  # seconds
ROOM = 8 * 2**20  # bytes of blocks
_BEGINNING = Checkpoint()  # shared, so that a batch of tasks pickles it once

BUILDING = threading.Lock()
"""Building a run may compile, which two threads must not do at once."""


@attrs.frozen(eq=False)
class Task:
    """One leg of one run, to be played to its end."""

    leg: Leg
    setup: Setup
    start: Checkpoint = _BEGINNING
    story: Story | None = None
    """What the log expects, if that was taken from a like setup."""


@attrs.define(eq=False)
class Turn:
    """A task that is under way."""

    task: Task
    run: Run | None = None
    """Kept between blocks while it stays in one process, since building it again takes time."""
    begun: bool = False
    deaths: int = 0
    """Of workers that held it, since it last got anywhere."""

    def parked(self) -> Task:
        """What is left of it, in a form that pickles."""
        return attrs.evolve(self.task, start=self.run.checkpoint()) if self.run else self.task


@attrs.define
class Played:
    blocks: list[list[Block]] = attrs.field(factory=list)
    """For each of the turns that were reached. All but the last of those have ended."""
    checkpoint: Checkpoint | None = None
    """Where the last one stands, if it was played in another process and has not ended."""
    seconds: float = 0.0
    """Of CPU time."""
    in_python: float = 0.0
    """Roughly how many of those held the GIL."""


def advance(turns: Sequence[Turn], compiler: Compiler, seconds: float, room: int = ROOM) -> Played:
    """Play at least one block, and go on until the time or the room is used up."""
    played, deadline = Played(), time.monotonic() + seconds
    for turn in turns:
        played.blocks.append(blocks := [])
        while not (blocks and blocks[-1].end):
            blocks.append(_next_block(turn, compiler, played))
            room -= _size(blocks[-1])
            if room <= 0 or time.monotonic() >= deadline:
                return played
    return played


def _next_block(turn: Turn, compiler: Compiler, played: Played) -> Block:
    began = time.thread_time()
    try:
        run = turn.run = turn.run or build(turn.task, compiler)
    except BadInput as error:  # such as a world that only this repeat draws
        return abandon(turn.task, f"before it began: {error}")
    built = time.thread_time()
    block = run.advance()
    ended = time.thread_time()
    played.seconds += ended - began
    played.in_python += (ended if calls_python(run.setup) else built) - began
    if block.end:
        turn.run = None
    return block


def build(task: Task, compiler: Compiler) -> Run:
    with BUILDING:
        run = begin(task.setup, task.leg.seed, compiler, task.start)
    if task.story and run.story != task.story:
        raise BadInput("the game's tables depend on a rule's settings. Run this setting apart.")
    return run


def abandon(task: Task, error: str) -> Block:
    """The block that ends a run as failed, where it stands."""
    nothing = Span(task.start.step + 1, task.start.step, None, None, [], {})
    return Block(nothing, None, "", end=End("failed", error=error))


def calls_python(setup: Setup) -> bool:
    return bool(setup.interpreted) or not setup.game.compiled


def _size(block: Block) -> int:
    arrays = [block.span.rows, *block.span.measures.values()]
    data = [block.packed, block.snapshot, *(each.data for each in block.materials.values())]
    return sum(a.nbytes for a in arrays if a is not None) + sum(map(len, filter(None, data)))
