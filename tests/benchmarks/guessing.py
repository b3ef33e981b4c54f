"""The guessing game beside the plain Python peer, which records nothing.

    uv run python tests/benchmarks/guessing.py

Ten agents and λ = 0, which never settles; one job; default measures; wall time, start-up apart.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import attrs
from bare import bare_insert
from peers import plain_guessing

from whorf.lab import open_log, run

GAMES = 10_000_000
COMMAND = str(Path(sys.executable).with_name("whorf"))


@attrs.frozen
class Outside:
    """The paper's rule, as a stranger would write it."""

    rate: float = 0.3

    def update(self, use):
        moved = use.strength + self.rate * (use.reinforce - use.strength)
        return moved if use.reinforce or moved > 0.25 else 0.0


TARGETS = {True: 1.0, False: 0.0}


@attrs.frozen
class Uncompiled:
    """The same, with a dict that keeps it from compiling."""

    def update(self, use):
        moved = use.strength + 0.3 * (TARGETS[use.reinforce] - use.strength)
        return moved if use.reinforce or moved > 0.25 else 0.0


def seconds(action, tries=1):
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def play(log, **settings):
    Path(log).unlink(missing_ok=True)
    return run(
        "guessing", log=log, seed=1, jobs=1, progress=False, **{"feedback.lambda": 0} | settings
    )


def per_game(log, games, tries=2, **settings):
    return (
        seconds(lambda: play(log, games=games, **settings), tries)
        / games
        / settings.get("repeats", 1)
    )


def peer(games=200_000):
    population = plain_guessing.Population(plain_guessing.EQUATION_1, feedback=0.0)
    return seconds(lambda: population.play(games), tries=2) / games


def command(*arguments):
    subprocess.run([COMMAND, *arguments], check=True, capture_output=True)


def peak_megabytes(games):
    child = subprocess.Popen(
        [COMMAND, "run", "guessing", "-o", f"{games}.db", "--set", f"games={games}", "--json"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    return os.wait4(child.pid, 0)[2].ru_maxrss / 1024


def replay(log):
    """The slowest of some steps that fall anywhere in a block."""
    logged = log.run()
    steps = range(logged.games // 13, logged.games, logged.games // 13)
    return max(seconds(lambda step=step: log.run().state(step), tries=3) for step in steps)


def report(name, value, target=""):
    print(f"{name:<52}{value:>14}   {target}", flush=True)


def main():
    play("warm.db", games=10)
    report("peak memory at 1 million games", f"{peak_megabytes(GAMES // 10):.0f} MB")
    report("peak memory at 10 million games", f"{peak_megabytes(GAMES):.0f} MB", "no more")
    plain, logged = peer(), per_game("long.db", GAMES)
    measured, bare = per_game("m.db", GAMES, keep="measures"), bare_insert(10, 10, 4, 3, 2, 40_000)
    report("plain Python peer", f"{plain * 1e9:,.0f} ns")
    report(
        f"logging every game ({logged * 1e9:.0f} ns)",
        f"{plain / logged:.1f}×",
        "floor 15×, goal 25×",
    )
    report(f"SQLite's bare insert ({bare * 1e9:.0f} ns)", f"{plain / bare:.1f}×", "the limit")
    report(
        f"measures only ({measured * 1e9:.0f} ns)",
        f"{plain / measured:.1f}×",
        "floor 60×, goal 100×",
    )
    outside = per_game("m.db", GAMES, keep="measures", update=Outside())
    report("an outside rule, against the built-in", f"{outside / measured:.2f}×", "at most 1.2×")
    slow = per_game("m.db", GAMES // 20, update=Uncompiled())
    report("a rule that runs as Python, logging", f"{plain / slow:.1f}×", "floor 1×")
    short = per_game("short.db", 5000, tries=1, repeats=2000)
    report("2,000 runs of 5,000, against one long run", f"{short / logged:.2f}×", "at most 2×")
    report("log per game", f"{Path('long.db').stat().st_size / GAMES:.1f} B", "at most 48")
    near, far = replay(play("near.db", games=100_000)), replay(open_log("long.db"))
    report(
        f"replay in 10 million ({far * 1e3:.1f} ms), against 100,000",
        f"{far / near:.2f}×",
        "at most 2×",
    )
    for keep, small in (("games", logged), ("measures", measured)):
        large = per_game("large.db", GAMES, tries=1, agents=1000, keep=keep)
        report(f"1,000 agents against 10, keeping {keep}", f"{large / small:.2f}×", "at most 2×")
    for arguments in (["run"], ["--help"], ["replay", "whorf.db"]):
        report(
            f"whorf {' '.join(arguments)}", f"{seconds(lambda a=arguments: command(*a), 3):.2f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
