"""The weights game against a plain Python model that records nothing.

Usage: python tests/benchmarks/weights.py

Both play Figure 2b at w = 0.8 with ten agents. Each rate is the best of several, taken in turn.
"""

import tempfile
import time
from pathlib import Path

from peers.plain_labels import simulate

from whorf.lab import run

RANGES, RELIABILITY, TIMESTEP, ROUNDS = [[0.25, 0.75], [0, 0.5]], 0.8, 90, 5


def whorf(keep):
    def play(games):
        with tempfile.TemporaryDirectory() as folder:
            settings = {"world.ranges": RANGES, "game.reliability": RELIABILITY}
            log = Path(folder, "speed.db")
            run(
                "weights",
                games=games,
                keep=keep,
                seed=1,
                log=log,
                jobs=1,
                progress=False,
                **settings,
            )

    return play


def peer(games):
    simulate(RANGES, RELIABILITY, timesteps=games // TIMESTEP)


def rates(play, games):
    """Games a second, by the wall clock and by CPU time."""
    wall, cpu = time.perf_counter(), time.process_time()
    play(games)
    return games / (time.perf_counter() - wall), games / (time.process_time() - cpu)


def main():
    cases = {
        "plain Python": (peer, 900_000, None),
        'keep = "measures"': (whorf("measures"), 18_000_000, 8),
        'keep = "games"': (whorf("games"), 1_800_000, 1),
    }
    for play, _, _ in cases.values():
        play(TIMESTEP)  # compiling is start-up
    rounds = [[rates(play, games) for play, games, _ in cases.values()] for _ in range(ROUNDS)]
    best = [tuple(map(max, zip(*taken, strict=True))) for taken in zip(*rounds, strict=True)]
    print(f"{'':20}{'games a second':>16}{'ratio':>8}{'by CPU':>8}{'floor':>8}")
    for (name, (_, _, floor)), (wall, cpu) in zip(cases.items(), best, strict=True):
        ratios = f"{wall / best[0][0]:8.2f}{cpu / best[0][1]:8.2f}{floor:8}" if floor else ""
        print(f"{name:20}{wall:16,.0f}{ratios}")


if __name__ == "__main__":
    main()
