"""Those who can play beside the calling thread: threads, processes, an executor or a cluster."""

import asyncio
import contextlib
import importlib.metadata
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from multiprocessing import resource_tracker
from typing import Any

from ..kernel import BadInput, WhorfError, notice
from ..kernel.compiler import Compiler
from .advancing import MOMENT, Played, Task, Turn, advance
from .shipping import Packer, Parcel, mismatch, perform, rehearse, release

PATIENCE = 10  # seconds for a scheduler to answer
_DEPTH = 2  # batches for each worker, so that it has the next at hand


class Crew:
    """An executor that the user owns, and the base of the others."""

    def __init__(self, executor: Executor, size: int) -> None:
        self.executor, self.size, self._packer = executor, size, Packer()

    def places(self) -> int:
        """How many batches may be out at once. This is what bounds memory."""
        return _DEPTH * self.size

    def submit(self, turns: Sequence[Turn]) -> Future[Played]:
        for turn in turns:
            turn.task, turn.run = turn.parked(), None
        return self._send(self._packer.pack([turn.task for turn in turns]))

    def _send(self, parcel: Parcel) -> Future[Played]:
        try:
            return self.executor.submit(perform, parcel)
        except Exception as error:
            raise lost(error) from error

    def close(self) -> None:
        """Stop whatever this crew started."""


class Threads(Crew):
    """They start at once and copy nothing, but only the compiled loop runs side by side."""

    def __init__(self, size: int, compiler: Compiler, executor: Executor | None = None) -> None:
        self.executor = executor or ThreadPoolExecutor(size, "whorf-player")
        self.size, self._compiler, self._owned = size, compiler, executor is None

    def submit(self, turns: Sequence[Turn]) -> Future[Played]:
        return self.executor.submit(advance, turns, self._compiler, MOMENT / 5)

    def close(self) -> None:
        if self._owned:
            self.executor.shutdown(cancel_futures=True)


class Processes(Crew):
    """Each has a pool to itself, since one death breaks a whole pool."""

    def __init__(self, size: int, sample: Task, compiler: Compiler) -> None:
        self.size, self._packer, self._here = size, Packer(), Threads(1, compiler)
        parcel = self._packer.pack([sample])
        self._out: dict[Executor, list[Future]] = {}
        for _ in range(size):
            self._hire(rehearse, parcel)
        self._rehearsals = [future for (future,) in self._out.values()]

    @property
    def ready(self) -> bool:
        return any(future.done() for future in self._rehearsals)

    def submit(self, turns: Sequence[Turn]) -> Future[Played]:
        try:
            return super().submit(turns)
        except BadInput:  # a part that does not pickle can still be played in this process
            return self._here.submit(turns)

    def _send(self, parcel: Parcel) -> Future[Played]:
        for futures in self._out.values():
            futures[:] = [future for future in futures if not future.done()]
        pool = min(self._out, key=lambda pool: len(self._out[pool]))
        try:
            self._out[pool].append(future := pool.submit(perform, parcel))
        except BrokenExecutor:
            del self._out[pool]
            pool.shutdown()
            return self._hire(perform, parcel)
        return future

    def _hire(self, work: Callable[[Parcel], Any], parcel: Parcel) -> Future:
        import loky  # unlike multiprocessing, it does not run the user's script again

        pool = loky.ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),))
        with _deaf():
            self._out[pool] = [future := pool.submit(work, parcel)]
        return future

    def close(self) -> None:
        self._here.close()
        for pool in self._out:
            pool.shutdown(kill_workers=True)  # pyright: ignore[reportCallIssue]


@contextlib.contextmanager
def _deaf() -> Iterator[None]:
    """A process started here never hears Ctrl-C, even as it loads. The command ends it instead."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # starting it would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(parent: int) -> None:
    """A worker does not outlive a command that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


class Cluster(Crew):
    """A Dask cluster, whose workers may come and go."""

    def __init__(self, address: str, most: int | None) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise BadInput('a scheduler needs Dask: pip install "whorf[cluster]"') from error
        try:
            _knock(address)
            self._client: Any = Client(address, timeout=PATIENCE, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise BadInput(f'"{address}" is not an address like tcp://HOST:8786.') from error
        except Exception as error:
            raise BadInput(
                f"no Dask scheduler answered at {address} within {PATIENCE} seconds."
                " Check the address, and that the scheduler is running."
            ) from error
        super().__init__(self._client.get_executor(pure=False), 1)
        self._most, self._counted = most or math.inf, -math.inf
        try:
            self._check_releases()
        except BaseException:
            self.close()
            raise

    def _check_releases(self) -> None:
        """A worker that joins later is checked by the first parcel that it gets."""
        ours = importlib.metadata.version("whorf")
        # The standard library is asked first, since it is there even if whorf is not.
        versions = self._client.run(importlib.metadata.version, "whorf", on_error="return")
        for worker, theirs in versions.items():
            if theirs != ours:
                theirs = f"whorf {theirs}" if isinstance(theirs, str) else "no whorf"
                raise mismatch(f"the worker {worker}", theirs, f"whorf {ours}")
        for worker, theirs in self._client.run(release, on_error="return").items():
            if theirs != release():
                raise mismatch(f"the worker {worker}", str(theirs), release())

    def places(self) -> int:
        if time.monotonic() - self._counted > 1:
            try:
                threads = sum(self._client.nthreads().values())
            except Exception as error:
                raise lost(error) from error
            if self.size and not threads:
                notice("The cluster has no workers. Waiting for one to join.")
            self.size, self._counted = threads, time.monotonic()
        return int(min(_DEPTH * max(self.size, 1), self._most))

    def close(self) -> None:
        self._client.close()


def _knock(address: str) -> None:
    """A client waits for ever on a port that accepts a connection, and then says nothing."""
    from distributed import Security, utils
    from distributed.comm.core import connect

    async def greet() -> None:
        connecting = connect(address, **Security().get_connection_args("client"))
        await (await asyncio.wait_for(connecting, PATIENCE)).close()

    utils.LoopRunner().run_sync(greet)  # on a thread, since a notebook's own loop is running


def is_death(error: BaseException) -> bool:
    """Dask's error goes by name, because the user's executor may be Dask's, or Dask absent."""
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"


def lost(error: BaseException) -> WhorfError:
    return WhorfError(
        f"the workers cannot go on: {error!r}. What was written is whole: see `whorf resume`."
    )
