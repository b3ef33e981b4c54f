"""The progress bar. It shows on a terminal or in a notebook with widgets, and never in a pipe."""

from importlib.util import find_spec
from typing import Self

from ..kernel.parts import Setup
from ..kernel.run import Block


class Progress:
    def __init__(self, runs: int, games: int, shown: bool = True) -> None:
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        live = find_spec("ipywidgets") if console.is_jupyter else console.is_terminal
        self._runs, self._ended, self._games, self._played = runs, 0, games, 0
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (shown and live),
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
        games = (setup.games if block.end else block.span.last) - max(block.span.first - 1, 0)
        self._ended += bool(block.end)
        self._played += games
        if not self._bar.disable:
            done = f"{self._ended:,} of {self._runs:,} runs"
            self._bar.update(self._task, advance=games, description=done)

    @property
    def runs_left(self) -> int:
        return self._runs - self._ended

    @property
    def still_to_go(self) -> float:
        """The work that is left, as a multiple of the work done.

        Games overstate it where `until` stops runs early, and runs where the first is not over.
        """
        by_games = (self._games - self._played + self.runs_left) / (self._played + self._ended or 1)
        return min(by_games, self.runs_left / self._ended) if self._ended else by_games
