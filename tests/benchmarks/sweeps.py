"""The speed and memory of sweeps: python tests/benchmarks/sweeps.py [PART]...

Each figure is of a whole `whorf run` process, with a warm cache. Run it on a quiet machine.
"""

import contextlib
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil

WHORF = str(Path(sys.executable).with_name("whorf"))
MEASURES = ["guessing", "--set=keep=measures", "--set=feedback.lambda=0"]


class Cost(NamedTuple):
    seconds: float
    first_run: float
    """Seconds until the log held a finished run."""
    megabytes: list[float]
    """Of the command's own process, every tenth of a second from then on."""


def cost(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        log, began, first, sizes = Path(folder, "log.db"), time.monotonic(), None, []
        command = [WHORF, "run", *arguments, "--set=seed=1", "-o", log]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            if first is None and has_a_run(log):
                first = time.monotonic() - began
            if first and (size := process.memory_info().rss):
                sizes.append(size / 1e6)
            with contextlib.suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        assert has_a_run(log)
        return Cost(seconds := time.monotonic() - began, first or seconds, sizes)


def has_a_run(log):
    with contextlib.suppress(sqlite3.OperationalError):
        db = sqlite3.connect(f"{log.as_uri()}?mode=ro", timeout=0, uri=True)
        with contextlib.closing(db):
            return bool(db.execute("SELECT 1 FROM ends LIMIT 1").fetchone())


def cores():
    start_up = cost("guessing", "--set=games=0").seconds
    for name, games, repeats in ("long runs", 1_000_000, 60), ("short runs", 1000, 12_000):
        sweep = *MEASURES, f"--set=games={games}", f"--set=repeats={repeats}"
        one, two = (cost(*sweep, f"--jobs={jobs}").seconds for jobs in (1, 2))
        apart = (one - start_up) / (two - start_up)
        print(f"{name}: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}×,", end=" ")
        print(f"{apart:.2f}× with start-up apart (floor 1.7×)")


def ceiling():
    """What the machine gives two commands that share nothing."""
    sweep = *MEASURES, "--set=games=1000000", "--set=repeats=30", "--jobs=1"
    alone = cost(*sweep).seconds
    with ThreadPoolExecutor(2) as pool:
        together = max(each.seconds for each in pool.map(lambda _: cost(*sweep), range(2)))
    print(f"two separate commands at once do {2 * alone / together:.2f}× the work of one")


def default():
    for name, sweep in {
        "the headline": [],
        "600 runs that keep their games": ["guessing", "--set=repeats=600"],
        "3,000 short runs": [*MEASURES, "--set=games=100", "--set=repeats=3000"],
    }.items():
        one, usual = cost(*sweep, "--jobs=1").seconds, cost(*sweep).seconds
        print(f"{name}: {usual:.1f} s by default, {one / usual:.2f}× one job (floor about 1×)")


def huge():
    def values(key, count):
        return f"--sweep={key}={','.join(str((k + 1) / 1000) for k in range(count))}"

    for name, sweep in {
        "100 settings × 1,000 repeats": [values("update.rate", 100), "--set=repeats=1000"],
        "100,000 settings": [values("update.rate", 100), values("feedback.lambda", 1000)],
    }.items():
        found = cost("guessing", "--set=keep=measures", "--set=games=20", *sweep)
        early, most = found.megabytes[len(found.megabytes) // 10], max(found.megabytes)
        print(f"{name}: first run after {found.first_run:.1f} s, all in {found.seconds:.0f} s;")
        print(f"  {early:.0f} MB a tenth of the way in, {most:.0f} MB at most")


if __name__ == "__main__":
    cost("guessing", "--set=games=0")  # compiles
    for part in sys.argv[1:] or ["cores", "ceiling", "default", "huge"]:
        {"cores": cores, "ceiling": ceiling, "default": default, "huge": huge}[part]()
        print(f"  load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores", flush=True)
