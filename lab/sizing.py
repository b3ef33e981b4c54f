"""Refusing runs whose log cannot fit on the disk.

The figures are on the low side, so that nothing is refused that would have fitted.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from rich.filesize import decimal

from ..kernel import BadInput
from ..kernel.parts import Setup
from ..kernel.story import Story

_ROW = 9  # bytes: SQLite's own for a row, and the key (run, step)
_CELL = {"number": 7.0, "word": 2.0}  # a float takes 9 bytes, but only 1 if it is missing
_SMALL_CELL = 1.5  # 1 byte for 0 and 1, and 2 up to 127
_CHANGES = 1  # for each game: most take 8 to 18, but a settled population changes little
_MEASURE = 12
_RUN = 300


def least_size(setup: Setup, story: Story) -> float:
    """Of one run in the log, in bytes. With `until`, it may stop at once."""
    if setup.until:
        return _RUN
    points = setup.games // setup.measure_every if setup.measure_every else 0
    row = _ROW + sum(_CELL.get(column.kind, _SMALL_CELL) for column in story.columns)
    games = setup.games * (row + _CHANGES) * (setup.keep == "games")
    return _RUN + games + points * len(setup.measures) * _MEASURE


def check_room(path: Path, planned: Iterable[tuple[Setup, Story, int]]) -> None:
    """`planned` gives each setup with its number of runs."""
    size, keeps_games = 0.0, False
    for setup, story, runs in planned:
        size += runs * least_size(setup, story)
        keeps_games |= setup.keep == "games"
    folder = path.resolve().parent
    if folder.is_dir() and size > (free := shutil.disk_usage(folder).free):
        advice = 'Set keep = "measures" to store no games' if keeps_games else "Measure less often"
        raise BadInput(
            f"these runs would add at least {decimal(int(size))} to {path}, and its disk has"
            f" {decimal(free)} free. {advice}, or play fewer."
        )
