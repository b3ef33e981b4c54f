"""Stored games, checked against their block's `game_sums`, so that a few cost little to read."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..kernel.errors import DamagedLog
from ..kernel.log.checksums import GAMES_PER_SUM, game_sums
from ..kernel.log.schema import quoted, row_table
from .bounds import check_rows
from .store import packed

if TYPE_CHECKING:
    from .run import LoggedRun


def games_at(run: "LoggedRun", steps: np.ndarray) -> np.ndarray:
    """The game of each of these steps, which are in order and may repeat."""
    parts = [np.empty(0, run.story.row)]
    while len(steps):
        with run.placing_damage(f"from step {steps[0]}"):
            if not (block := run.store.block_at(run.number, int(steps[0]), "game_sums")):
                raise DamagedLog("a block is missing")
            first, last, sums = block
            own, steps = np.split(steps, [steps.searchsorted(last, "right")])
            parts.append(_of_block(run, max(first, 1), last, sums, own))
    return np.concatenate(parts)


def _of_block(
    run: "LoggedRun", first: int, last: int, sums: bytes, steps: np.ndarray
) -> np.ndarray:
    group, place = np.divmod(steps - first, GAMES_PER_SUM)
    groups, which = np.unique(group, return_inverse=True)
    if type(sums) is not bytes or len(sums) != 4 * ((last - first) // GAMES_PER_SUM + 1):
        raise DamagedLog("the block's checksums do not fit its steps")
    starts, gaps = first + groups * GAMES_PER_SUM, np.diff(groups) > 1
    ends = np.minimum(starts + GAMES_PER_SUM - 1, last)
    ranges = np.column_stack([starts[np.r_[True, gaps]], ends[np.r_[gaps, True]]])
    rows = read_games(run, ranges.tolist())
    if game_sums(rows) != np.frombuffer(sums, "<u4")[groups].tobytes():
        raise DamagedLog("a game is not as it was written")
    return rows[which * GAMES_PER_SUM + place]


def read_games(run: "LoggedRun", ranges: Sequence[Sequence[int]]) -> np.ndarray:
    """The games from each first step to its last. They are possible, but not yet checked."""
    story, count = run.story, sum(last + 1 - first for first, last in ranges)
    # A step that is not whole spoils its row, which is quicker than reading every step.
    speaker, *others = (f"[{column.name}]" for column in story.columns)
    sql = (
        f"SELECT CASE typeof(step) WHEN 'integer' THEN {speaker} ELSE '' END, {', '.join(others)}"
        f" FROM {quoted(row_table(run.recipe.game, story))}"
        " WHERE run = ? AND step > ? AND step <= ? ORDER BY step"
    )
    with run.store.at_one_moment():  # one lock for all
        parts = [run.store.query(sql, run.number, first - 1, last) for first, last in ranges]
    found = list(itertools.chain.from_iterable(parts))
    if len(found) != count:
        raise DamagedLog(f"there are {len(found):,} games in place of {count:,}")
    codes = "".join("d" if column.kind == "number" else "q" for column in story.columns)
    rows = np.frombuffer(packed(found, codes, "a game"), story.row)
    check_rows(run.recipe, rows)
    return rows
