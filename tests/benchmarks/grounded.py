"""The grounded games, logging every game, against the plain Python peer, which records nothing.

Usage: python tests/benchmarks/grounded.py. Exits with 1 if a target is missed. Run it with both
cores free: the floors are for wall time, and one core writes while the other plays.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from peers import plain_grounded as peer

from whorf.lab import run
from whorf.plugins.grounded import TableWorld
from whorf.plugins.grounded.worlds import chips

FLOOR, GAMES, REPEATS, TRIES = 20, 50_000, 10, 3
PEERS = {
    "talking-heads": (peer.Config(), []),
    "colours": (
        peer.Config(world="wcs", min_objects=4, min_distance=50.0),
        list(map(tuple, chips()["lab"].tolist())),
    ),
}


def seconds(work, tries=TRIES):
    """The best wall time and the best CPU time."""
    taken = []
    for _ in range(tries):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        taken.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.min(taken, axis=0)


def play(game, games=GAMES, repeats=REPEATS, **settings):
    with tempfile.TemporaryDirectory() as folder:
        options = {"log": Path(folder, "log.db"), "jobs": 1, "progress": False, "seed": 1}
        run(game, games=games, repeats=repeats, **options, **settings)


def playing_time(game, games=GAMES, repeats=REPEATS, **settings):
    """Less the start-up, which is a command that plays nothing."""
    play(game, 0, 1, **settings)
    whole = seconds(lambda: play(game, games, repeats, **settings))
    return whole - seconds(lambda: play(game, 0, 1, **settings))


def against_peer(game):
    ours = GAMES * REPEATS / playing_time(game)
    theirs = GAMES / seconds(lambda: peer.Game(*PEERS[game], seed=1).run())
    wall, cpu = ours / theirs
    print(
        f"{game:14} {ours[0]:9,.0f} games/s   peer {theirs[0]:7,.0f}   {wall:.1f}×"
        f" (floor {FLOOR}×)   by CPU time {cpu:.1f}×"
    )
    return wall >= FLOOR


def large_table(folder):
    values = np.random.default_rng(1).random((1_000_000, 4))
    np.savetxt(
        path := Path(folder, "objects.csv"), values, "%.6f", ",", header="a,b,c,d", comments=""
    )
    wall, cpu = seconds(lambda: TableWorld(path=path).loaded(), tries=1)
    print(f"A million rows load in {wall:.1f} s ({cpu:.1f} s of CPU)")
    worlds = [TableWorld(data=values[:rows]).loaded() for rows in (1000, len(values))]
    ratios = []
    for what, games, repeats in [("game", GAMES, REPEATS), ("run's start", 0, 1000)]:
        small, large = (playing_time("talking-heads", games, repeats, world=w)[1] for w in worlds)
        ratios.append(large / small)
        print(
            f"A {what} takes {ratios[-1]:.2f}× the CPU time that it does on 1,000 rows (limit 1.5×)"
        )
    return max(ratios) <= 1.5


def main():
    met = [against_peer(game) for game in PEERS]
    with tempfile.TemporaryDirectory() as folder:
        met.append(large_table(folder))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
