"""The progress bar. It shows on a terminal or in a notebook, and never in a pipe."""

from typing import Self

from ..kernel.parts import Setup
from ..kernel.run import Block


class Progress:
    def __init__(self, runs: int, games: int, shown: bool = True) -> None:
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        self._runs, self._ended = runs, 0
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (shown and (console.is_terminal or console.is_jupyter)),
            refresh_per_second=5,
        )
        self._task = self._bar.add_task(f"0 of {runs:,} runs", total=games)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def count(self, setup: Setup, block: Block) -> None:
        if not self._bar.disable:
            self._ended += bool(block.end)
            games = (setup.games if block.end else block.span.last) - max(block.span.first - 1, 0)
            done = f"{self._ended:,} of {self._runs:,} runs"
            self._bar.update(self._task, advance=games, description=done)
