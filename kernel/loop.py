"""The one loop. It is compiled anew for each game, whose functions are fields of `game`."""

import numpy as np

from .calls import take
from .draws import restart
from .structs import Struct
from .tables import undo

_LOOKS = 64  # between returns to Python, which alone sees Ctrl-C


def advance(game: Struct) -> None:
    """Play up to `plan.pause`. `plan.played` is the last whole step, and starts at −1."""
    plan, journal, coinage = game.plan, game.journal, game.coinage
    undo(journal, game.tables)
    coinage.count, looks = coinage.settled, 0
    while plan.played < plan.pause and not plan.reached and looks < _LOOKS:
        game.step = journal.step = plan.played + 1
        journal.playing = False
        restart(game.streams, game.stream_keys, game.step)
        if game.step == 0:
            game.start(game)
        else:
            _step(game)
        plan.played = game.step
        journal.count = journal.settled = journal.count if plan.keeps_games else 0
        coinage.count = coinage.settled = coinage.count if plan.keeps_games else 0
        if game.step == plan.next_look:
            look(game)
            looks += 1


def _step(game: Struct) -> None:
    plan, row, cells = game.plan, game.row, game.cells
    game.between(game)
    for index in range(len(cells)):
        cells[index] = 0
    speaker, hearer = game.meet(game)
    game.journal.playing = True
    outcome = game.play(game, speaker, hearer)
    groups = game.group_of[np.uint64(speaker)], game.group_of[np.uint64(hearer)]
    game.counts[groups[0], groups[1], np.uint64(outcome)] += 1
    if plan.keeps_games:
        row.speaker, row.hearer, row.outcome = speaker, hearer, outcome
        for index in range(len(cells)):
            plan.rows[game.step - plan.first_game, index] = cells[index]


def look(game: Struct) -> None:
    """Check `until`, and take the measures if they are due or the run ends here."""
    plan, step = game.plan, game.step
    scheduled = step == 0 or step == next_measure(step - 1, plan.every)
    due = scheduled or step == plan.games
    point = plan.points[plan.measured]
    if plan.until >= 0 and (due or plan.checks_between):
        value = point[1 + plan.until] = take(game, plan.until)
        plan.reached = plan.low <= value <= plan.high
    if due or plan.reached:
        point[0] = step
        for measure in range(len(point) - 1):
            if measure != plan.until:
                point[1 + measure] = take(game, measure)
        plan.measured += 1
    if scheduled:  # not at an ending, or an extended run would count from there
        game.counts.fill(0)
    plan.next_look = next_look(plan, step)


def next_look(plan: Struct, step: int) -> int:
    found = min(next_measure(step, plan.every), plan.games)
    if plan.checks_between:  # at multiples of a power of two that is at most 1% of the step
        gap = 1
        while 200 * gap <= step:
            gap *= 2
        found = min(found, (step // gap + 1) * gap)
    return found


def next_measure(step: int, every: int) -> int:
    """With `every` = 0: 10, 20 … 1,000, 1,100 … 10,000, 11,000 …"""
    gap = every or 10
    while not every and 100 * gap <= step:
        gap *= 10
    return (step // gap + 1) * gap
