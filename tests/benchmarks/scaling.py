"""Every game and every command, at a usual size and at ten times that.

    uv run python tests/benchmarks/scaling.py [games] [commands]

A cell gives the Python call's seconds, then the command's seconds and peak megabytes. Each size is
ten times the usual in one respect, so a call that takes over 15 times as long is marked.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from whorf import lab

COMMAND = str(Path(sys.executable).with_name("whorf"))
USUAL = {"games": 20_000, "agents": 15, "repeats": 3, "seed": 11}
WORLDS = {
    "guessing": lambda n: {"world.use": "random", "world.size": 7 * n, "world.categories": 3},
    "naming": lambda n: {"game.objects": 4 * n},
    "weights": lambda n: {"world.ranges": [[0, 1], [0.2, 0.7]] * n},
    "coining": lambda n: {"game.memory_size": 150 * n},
    "talking-heads": lambda n: {"world.channels": 3 * n},
    "colours": lambda n: {"world.use": "table", "world.path": objects(500 * n)},
}


def objects(rows):
    import numpy as np

    values = np.random.default_rng(rows).normal(size=(rows, 3))
    np.savetxt(path := f"objects-{rows}.csv", values, delimiter=",", header="a,b,c", comments="")
    return path


def sizes(game):
    usual = USUAL | WORLDS[game](1)
    larger = {key: usual | {key: 10 * usual[key]} for key in ("games", "agents", "repeats")}
    return {"usual": usual, **larger, "world": usual | WORLDS[game](10)}


def called(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def commanded(arguments):
    """Through a small parent, since a child's peak memory starts at its parent's."""
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(-1).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-S", "-c", script, COMMAND, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return map(float, done.stdout.split())


def row(name, cases):
    cells, usual = [], None
    for function, arguments in cases:
        seconds, (whole, megabytes) = called(function), commanded(arguments)
        usual = usual or seconds
        mark = " **!**" * (seconds > max(15 * usual, 0.2))
        cells.append(f"{seconds:.2g}{mark}, {whole:.1f}, {megabytes:.0f}")
    print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


def play(game, settings, log):
    return lab.run(game, log=log, jobs=1, progress=False, **settings)


def head(what):
    print(f"\n| {what} | Usual | 10× games | 10× agents | 10× runs | 10× world |\n{'|---' * 6}|")


def games():
    head("Game")
    for game in WORLDS:
        play(game, sizes(game)["usual"] | {"games": 10}, "warm.db")
        row(
            game,
            [
                (
                    lambda game=game, settings=settings: play(game, settings, "twin.db"),
                    [
                        "run",
                        game,
                        "--jobs=1",
                        *(f"--set={k}={json.dumps(v)}" for k, v in settings.items()),
                    ],
                )
                for settings in sizes(game).values()
            ],
        )


def commands():
    head("Command")
    logs = [f"{name}.db" for name in sizes("guessing")]
    for log, settings in zip(logs, sizes("guessing").values(), strict=True):
        play("guessing", settings, log)
    quiet = {"jobs": 1, "progress": False}

    def total(log, more):
        return lab.open_log(log).run(1).games + more

    # Those that add to the log come last, and give the command other work than the call.
    for name, function, arguments in [
        ("runs", lambda log: lab.open_log(log).runs(), ""),
        ("replay", lambda log: lab.open_log(log).run().state(12_345).to_json(), "--step 12345"),
        ("audit", lambda log: list(lab.audit(log, agent=3)), "--agent 3 --json"),
        ("diff", lambda log: lab.diff(log, 1, 2), "1 2"),
        ("verify", lab.verify, ""),
        (
            "export",
            lambda log: lab.export(log, "changes", f"{log}.parquet"),
            "changes -o c.parquet --force",
        ),
        ("plot", lab.plot, "-o {log}.png"),
        ("measure", lambda log: lab.measure(log, "synonymy"), "homonymy"),
        ("fork", lambda log: lab.fork(log, 1, 10_000, **quiet), "--run 1 --step 10000 --jobs 1"),
        (
            "resume",
            lambda log: lab.resume(log, 1, games=total(log, 1000), **quiet),
            "--run 2 --games {more}",
        ),
    ]:
        play("guessing", USUAL, warm := f"warm-{name}.db")
        function(warm)
        row(
            name,
            [
                (
                    lambda function=function, log=log: function(log),
                    [name, log, *arguments.format(log=log, more=total(log, 1000)).split()],
                )
                for log in logs
            ],
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in sys.argv[1:] or ["games", "commands"]:
            {"games": games, "commands": commands}[part]()
