"""How long `verify` takes, beside the run that wrote the log.

python tests/benchmarks/verifying.py [GAMES]
"""

import sys
import tempfile
import time
from pathlib import Path

from whorf.lab import run, verify

CEILING = 3


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    assert work()
    return time.perf_counter() - wall, time.process_time() - cpu


def main(games):
    cases = {
        "10 agents, never settling": {"games": games, "feedback.lambda": 0.0},
        "1,000 agents": {"games": games, "agents": 1000},
        "short runs": {"games": 5000, "repeats": max(1, games // 5000)},
    }
    for name, settings in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            log, quiet = Path(folder, "whorf.db"), {"seed": 1, "jobs": 1, "progress": False}
            verify(run("guessing", log=Path(folder, "warm.db"), games=10, **quiet))
            wrote = timed(lambda: run("guessing", log=log, **quiet, **settings))  # noqa: B023
            checked = timed(lambda: verify(log))  # noqa: B023
        print(
            f"{name}: written in {wrote[0]:.2f} s, verified in {checked[0]:.2f} s:"
            f" {checked[0] / wrote[0]:.2f}× (at most {CEILING}×);"
            f" {checked[1] / wrote[1]:.2f}× in CPU time"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
