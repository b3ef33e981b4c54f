"""The naming game against the Mesa model, which records nothing; and a million agents' memory.

Usage: uv run --group benchmarks python tests/benchmarks/naming.py [speed] [memory]
Exits with 1 if a target is missed. The targets are for wall time with two cores free.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bare import bare_insert

from whorf.lab import run

AGENTS, GAMES, ROUNDS = 10_000, 2_000_000, 3
FLOORS = {"games": 4, "measures": 10}
MILLION = ("scale-free", "random", "small-world", "lattice")


def timed(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    function(*arguments)
    return time.perf_counter() - wall, time.process_time() - cpu


def play_mesa(model):
    for _ in range(GAMES):
        model.step()


def play(keep, games=GAMES):
    with tempfile.TemporaryDirectory() as folder:
        settings = {"agents": AGENTS, "games": games, "keep": keep, "seed": 1}
        run("naming", log=Path(folder, "log.db"), jobs=1, progress=False, **settings)


def speed():
    from peers.mesa_naming import NamingGame

    play("games", 10)  # start-up is not timed
    times = {name: [] for name in ("mesa", *FLOORS)}
    for _ in range(ROUNDS):
        times["mesa"].append(timed(play_mesa, NamingGame(AGENTS)))
        for keep in FLOORS:
            times[keep].append(timed(play, keep))
    best = {name: [*map(min, zip(*each, strict=True))] for name, each in times.items()}
    (peer_wall, peer_cpu), met = best["mesa"], True
    print(f"Mesa             {peer_wall:6.2f} s ({peer_cpu:.2f} s of CPU)")
    for keep, floor in FLOORS.items():
        wall, cpu = best[keep]
        met &= peer_wall / wall >= floor
        print(
            f"keep = {keep:9} {wall:6.2f} s ({cpu:.2f} s of CPU)"
            f"  {peer_wall / wall:.1f}× ({peer_cpu / cpu:.1f}× in CPU), floor {floor}×"
        )
    bare = GAMES * min(bare_insert(AGENTS, AGENTS, 2, 1, 10 * AGENTS) for _ in range(ROUNDS))
    print(f"the bare insert  {bare:6.2f} s  {peer_wall / bare:.1f}×, the limit")
    return met


def memory():
    """Each in a process of its own, with every game logged."""
    play("games", 10)  # or the compiler's memory would count
    met = True
    for network in MILLION:
        with tempfile.TemporaryDirectory() as folder:
            command = [Path(sys.executable).with_name("whorf"), "run", "naming", "--jobs", "1"]
            for setting in ("agents=1e6", "games=2e6", "seed=1", f"network={network}"):
                command += ["--set", setting]
            child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        met &= status == 0 and peak < 1
        cpu = usage.ru_utime + usage.ru_stime
        print(f"{network:12} {peak:.2f} GB, limit 1 GB ({cpu:.0f} s of CPU)")
    return met


if __name__ == "__main__":
    chosen = [{"speed": speed, "memory": memory}[name] for name in sys.argv[1:]] or [speed, memory]
    sys.exit(not all([check() for check in chosen]))  # noqa: C419 (each must run)
