"""Reading a long run of 1,000 agents, against writing it and against plain `sqlite3`.

Usage: python tests/benchmarks/reading.py [GAMES]. Exits with 1 if a floor is missed.
Each time is a whole process's, start-up included. Ratios are given in wall time and in CPU time,
which says more on a busy machine. The floors are judged in wall time.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

WHORF = str(Path(sys.executable).with_name("whorf"))
PLAIN = """
import sqlite3
rows = sqlite3.connect("log.db").execute("SELECT * FROM guessing_games WHERE run = 1")
while rows.fetchmany(16384):
    pass
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def cost(name, *command):
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    process.stdout.readline()
    first = time.perf_counter() - began
    process.stdout.read()
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, name
    found = Cost(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
    print(
        f"{name:18} {found.wall:6.1f} s, {found.cpu:5.1f} s of CPU, {found.megabytes:4.0f} MB,"
        f" first line at {first:.1f} s",
        flush=True,
    )
    return found


def whorf(name, arguments):
    return cost(name, WHORF, *arguments.split())


def ratio(name, a, b, floor):
    print(f"{name}: {a.wall / b.wall:.2f} (CPU {a.cpu / b.cpu:.2f}), floor {floor}")
    return a.wall / b.wall >= floor


def main(games):
    play = "run guessing --jobs 1 --json --set seed=1 --set agents=1000"
    whorf("warm the cache", f"{play} --set games=10 -o warm.db")
    write = whorf("write", f"{play} --set games={games} -o log.db")
    lines = whorf("audit --json", "audit log.db --agent 3 --json")
    story = whorf("audit", "audit log.db --agent 3")
    plain = cost("sqlite3", sys.executable, "-c", PLAIN)
    parquet = whorf("export to Parquet", "export log.db games -o games.parquet")
    text = whorf("export to CSV", "export log.db games -o games.csv")
    memory = max(parquet.megabytes, text.megabytes)
    print(f"export's memory: {memory:.0f} MB, ceiling 500")
    return all([
        memory < 500,
        ratio("write / audit --json", write, lines, 3),
        ratio("write / audit", write, story, 3),
        ratio("sqlite3 / export to Parquet", plain, parquet, 0.5),
    ])  # fmt: skip


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 10_000_000))
