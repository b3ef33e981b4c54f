"""Whoever plays a sweep, and whatever befalls them, the log holds the same runs."""

import collections
import contextlib
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import attrs
import psutil
import pytest

from whorf.kernel import BadInput, WhorfError
from whorf.kernel.log.writer import Writer
from whorf.lab import RunsFailed, crews, planning, playing, reporting, run, shipping

RULE = """
import os
import signal
from pathlib import Path

import attrs
from whorf.kernel import hookimpl

from neighbour import GAIN

CALLER = os.getpid()  # vetting tries the rule in this process, where it must do no harm


def mishap(kind, folder):
    if kind == "raise":
        raise ValueError("no good")
    if kind == "die once" and not Path(folder, "died").exists():
        Path(folder, "died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    if kind == "die":
        os.kill(os.getpid(), signal.SIGKILL)


@attrs.frozen
class Unlucky:
    kind: str = "fine"
    folder: str = ""

    def update(self, use):
        if use.step >= 8500 and os.getpid() != CALLER:
            mishap(self.kind, self.folder)
        return min(1.0, use.strength + (GAIN if use.reinforce else -GAIN))


@hookimpl
def register_update_rules():
    return {"unlucky": Unlucky}
"""
SWEEP = {"seed": 1, "repeats": 2, "games": 9000, "sweep": {"feedback.lambda": [0, 1]}}


@pytest.fixture
def unlucky(tmp_path):
    """Settings for a rule that runs as Python, from a plugin file that imports a neighbour."""
    Path("neighbour.py").write_text("GAIN = 0.1\n")
    Path("rule.py").write_text(RULE)
    return {"plugins": ["rule.py"], "update.use": "unlucky", "update.folder": str(tmp_path)}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import LocalCluster

    folder = tmp_path_factory.mktemp("cluster")
    with (
        contextlib.chdir(folder),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_port=0,
            dashboard_address=None, worker_dashboard_address=None, local_directory=str(folder),
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as started,
    ):  # fmt: skip
        yield started


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path, timeout=60)) as db:
        return db.execute(sql).fetchall()


def history(path):
    return [
        query(path, f"SELECT {columns} ORDER BY 1, 2")
        for columns in (
            "run, first, last, digest, changes FROM blocks",
            "run, repeat, games, status FROM runs",
            "run, step || name, value FROM measures",
            "* FROM guessing_games",
            "* FROM snapshots",
            "run, name, digest FROM leg_materials",
        )
    ]


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def finished(path):
    with contextlib.suppress(sqlite3.OperationalError):
        return Path(path).exists() and query(path, "SELECT count(*) FROM ends")[0][0]


class Inline(Executor):
    """Plays each batch as it is submitted."""

    def __init__(self):
        self.batches = 0

    def submit(self, work, parcel):
        self.batches += 1
        (future := Future()).set_result(work(parcel))
        return future


@pytest.mark.parametrize("keep", ["games", "measures"])
def test_a_run_that_is_built_again_for_every_block_is_the_same_run(keep, monkeypatch):
    monkeypatch.setattr(shipping, "MOMENT", 0)
    monkeypatch.setattr(shipping, "_LONGEST", 0)
    sweep = SWEEP | {"keep": keep, "games": 20_000 if keep == "games" else 300_000}
    run("guessing", **sweep, log="one.db", jobs=1)
    run("guessing", **sweep, log="moved.db", executor=(executor := Inline()))
    assert executor.batches == 4 * 3
    assert history("moved.db") == history("one.db")


def test_threads_give_the_same_runs(monkeypatch):
    sweep = SWEEP | {"keep": "measures", "games": 300_000, "repeats": 4}
    run("guessing", **sweep, log="one.db", jobs=1)
    players, advance = set(), crews.advance

    def watched(*arguments):
        players.add(threading.current_thread())
        return advance(*arguments)

    monkeypatch.setattr(crews, "advance", watched)
    monkeypatch.setattr(playing, "_TRIAL", 0.02)
    run("guessing", **sweep, log="two.db", jobs=2)
    assert len(players) == 2
    with ThreadPoolExecutor(3) as executor:
        run("guessing", **sweep, log="own.db", executor=executor)
    assert history("two.db") == history("own.db") == history("one.db")


def test_processes_and_a_cluster_give_the_same_runs_with_a_plugin_file(unlucky, cluster):
    run("guessing", **SWEEP, **unlucky, log="one.db", jobs=1)
    run("guessing", **SWEEP, **unlucky, log="dask.db", scheduler=cluster.scheduler_address)
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        run("guessing", **SWEEP, **unlucky, log="own.db", executor=executor)
    assert history("dask.db") == history("own.db") == history("one.db")


def test_a_compiled_rule_and_its_globals_reach_the_cluster_afresh_each_time(cluster):
    def rule(gain):
        @attrs.frozen
        class Additive:
            def update(self, use):
                return min(1.0, use.strength + (gain if use.reinforce else -gain))

        return Additive()

    for gain in 0.1, 0.2:
        sweep = SWEEP | {"update": rule(gain), "games": 300}
        run("guessing", **sweep, log="one.db", jobs=1)
        run("guessing", **sweep, log="dask.db", scheduler=cluster.scheduler_address)
    assert history("dask.db") == history("one.db")


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_killing_a_worker_loses_and_repeats_nothing(unlucky, where, request):
    sweep = SWEEP | unlucky | {"update.kind": "die once"}
    workers = {"jobs": 2}
    if where == "cluster":
        workers = {"scheduler": request.getfixturevalue("cluster").scheduler_address}
    run("guessing", **sweep, log="one.db", jobs=1)
    assert not Path("died").exists()
    run("guessing", **sweep, log="two.db", **workers)
    assert Path("died").exists()
    assert history("two.db") == history("one.db")


def test_a_run_that_fails_or_kills_every_worker_stops_no_other(unlucky, whorf):
    sets = [f"--set={key}={json.dumps(value)}" for key, value in unlucky.items()]
    kinds = "--sweep=update.kind=fine,die,raise,well"
    result = whorf("run", "guessing", *sets, kinds, "--set=games=9000", "--jobs=2", "--json")
    assert result.code == 1
    statuses = [each["status"] for each in json.loads(result.out)["runs"]]
    assert statuses == ["finished", "failed", "failed", "finished"]
    assert "each worker that played it died" in result.err
    assert 'raise ValueError("no good")' in query("whorf.db", "SELECT error FROM runs")[2][0]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_sweep_that_is_cut_short_is_whole_even_and_leaves_no_worker(unlucky, executable, how):
    sets = [f"--set={key}={json.dumps(value)}" for key, value in unlucky.items()]
    sets += ["--set=games=100", "--set=repeats=5000", "--sweep=feedback.lambda=0,0.5,1"]
    command = psutil.Popen(
        [executable, "run", "guessing", *sets, "--jobs=2"],
        stderr=subprocess.PIPE, text=True, start_new_session=True,
    )  # fmt: skip
    try:
        until(lambda: command.poll() is not None or (finished("whorf.db") or 0) > 60)
        assert command.poll() is None, command.stderr.read()
        workers = command.children(recursive=True)
        # Ctrl-C goes to the whole group, as from a terminal.
        (os.killpg if how == signal.SIGINT else os.kill)(command.pid, how)
        _, said = command.communicate(timeout=60)  # until the workers have let go of the pipe too
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(command.pid, signal.SIGKILL)
    assert len(workers) >= 2
    if how == signal.SIGINT:
        assert command.returncode == 130
        assert "Traceback" not in said
    assert query("whorf.db", "PRAGMA integrity_check") == [("ok",)]
    done = query("whorf.db", "SELECT setup FROM runs WHERE status = 'finished'")
    counts = collections.Counter(done).values()
    assert len(counts) == 3
    assert max(counts) - min(counts) <= 4
    assert query("whorf.db", "SELECT count(*) FROM guessing_games") == [(100 * len(done),)]


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text(
        "import os, attrs\n"
        "from whorf.lab import run\n"
        "print('began')\n"
        "@attrs.frozen\n"
        "class Player:\n"
        "    def measure(self, state):\n"
        "        return os.getpid()\n"
        "log = run('guessing', games=10, repeats=4, measures=[Player()], jobs=2)\n"
        "print(os.getpid() in log.measures()['value'], len(log.numbers))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout == "began\nFalse 4\n", done.stderr


def test_processes_take_over_a_long_sweep_of_short_runs_by_default(monkeypatch):
    @attrs.frozen
    class Player:
        pause: float = 0  # so that the caller cannot finish before the workers have started

        def measure(self, state):
            if os.getpid() == caller:
                time.sleep(self.pause)
            return os.getpid()

    caller = os.getpid()
    monkeypatch.setattr(playing, "allowed_cores", lambda: 2)
    short = run("guessing", games=0, repeats=20, measures=[Player()])
    assert set(short.measures()["value"]) == {caller}
    monkeypatch.setattr(playing, "_START_UP", 0.1)
    monkeypatch.setattr(playing, "_TRIAL", 0.005)
    long = run("guessing", games=0, repeats=1000, measures=[Player(0.2)])
    assert {caller} < set(long.measures()["value"])


def test_uncompiled_runs_and_parts_that_do_not_pickle_stay_here():
    lock, threads = threading.Lock(), set()

    @attrs.frozen
    class Locked:
        def measure(self, state):
            with lock:
                threads.add(threading.current_thread())
            return 0

    @attrs.frozen
    class Player:
        def measure(self, state):
            return os.getpid() + (threading.current_thread() is not threading.main_thread())

    sweep = {"games": 10, "repeats": 4, "jobs": 2}
    log = run("guessing", **sweep, measures=[Player()], compiled=False)
    assert set(log.measures()["value"]) == {os.getpid()}
    run("guessing", **sweep, measures=[Locked()])
    assert threads == {threading.main_thread()}
    with pytest.raises(BadInput, match="cannot go to a worker"):
        run("guessing", **sweep, measures=[Locked()], executor=Inline())


def test_workers_cannot_outrun_the_writer(monkeypatch):
    monkeypatch.setattr(playing, "_MAX_BATCH", 4)
    executor, write, seen = Inline(), Writer.write, []

    def slowly(*arguments):
        seen.append(executor.batches)
        time.sleep(0.5 * (len(seen) == 1))
        write(*arguments)

    monkeypatch.setattr(Writer, "write", slowly)
    run("guessing", games=10, repeats=200, executor=executor, jobs=2)
    assert seen[1] <= 12
    assert 50 <= executor.batches <= 60  # short runs go in batches


def test_a_one_core_slurm_job_gets_one_core(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert playing.Workers().count() == 1


def test_a_scheduler_that_does_not_answer_is_refused(whorf, monkeypatch):
    monkeypatch.setattr(crews, "PATIENCE", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = whorf("run", "guessing", "--scheduler", address)
    assert result.code == 2
    assert f"no Dask scheduler answered at {address}" in result.err
    assert not Path("whorf.db").exists()


def test_a_worker_with_another_version_is_refused(whorf, cluster, tmp_path):
    from distributed import Client

    (tmp_path / "whorf-0.0.1.dist-info").mkdir()
    (tmp_path / "whorf-0.0.1.dist-info/METADATA").write_text("Name: whorf\nVersion: 0.0.1\n")
    folder = str(tmp_path)
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        one = list(client.nthreads())[:1]
        client.run(lambda: sys.path.insert(0, folder), workers=one)
        try:
            result = whorf("run", "guessing", "--scheduler", cluster.scheduler_address)
        finally:
            client.run(lambda: sys.path.remove(folder), workers=one)
    assert result.code == 2
    assert f"the worker {one[0]} has whorf 0.0.1" in result.err
    assert not Path("whorf.db").exists()


def test_a_worker_that_joins_later_checks_the_version_too():
    class Older(Inline):
        def submit(self, work, parcel):
            return super().submit(work, ("whorf 0.0.1", *parcel[1:]))

    with pytest.raises(WhorfError, match=r"this command has whorf 0\.0\.1"):
        run("guessing", executor=Older())


def test_a_worker_with_another_release_of_an_installed_rule_is_refused(tmp_path, monkeypatch):
    Path("a_rule-1.0.dist-info").mkdir()
    Path("a_rule.py").write_text(
        "import attrs\nGAIN = 0.15\n@attrs.frozen\nclass Rule:\n def update(self, use): return GAIN"
    )
    monkeypatch.syspath_prepend(tmp_path)
    import a_rule

    class Newer(Inline):
        def submit(self, work, parcel):
            a_rule.GAIN = 0.25
            return super().submit(work, parcel)

    run("guessing", update=a_rule.Rule(), games=10, executor=Inline())
    with pytest.raises(WhorfError, match=r"version of a_rule\.Rule"):
        run("guessing", update=a_rule.Rule(), games=10, executor=Newer())


def test_a_log_that_cannot_fit_is_refused_and_one_that_can_is_not(whorf, monkeypatch):
    sweep = "run", "guessing", "--set=games=100000", "--set=seed=1"
    assert whorf(*sweep, "-o", "real.db").code == 0
    size, usage = Path("real.db").stat().st_size, shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=size))
    assert whorf(*sweep, "-o", "fits.db").code == 0
    result = whorf(*sweep, "--set=repeats=3")
    assert result.code == 2
    assert "at least" in result.err
    assert 'keep = "measures"' in result.err
    assert not Path("whorf.db").exists()
    assert whorf(*sweep, "--set=repeats=3", "--set=keep=measures").code == 0
    assert whorf(*sweep, "--set=repeats=3", "--set=until=success >= 0.5").code == 0


def test_a_sweep_of_many_settings_is_logged_as_a_small_one_is(monkeypatch):
    sweep = {"agents": [4, 6], "update.rate": [0.2, 0.3], "feedback.lambda": [0, 1]}
    run("guessing", seed=1, games=50, sweep=sweep, log="few.db")
    monkeypatch.setattr(planning, "MANY", 2)
    many = run("guessing", seed=1, games=50, sweep=sweep, log="many.db")
    assert history("many.db") == history("few.db")
    assert query("many.db", "SELECT * FROM setups") == query("few.db", "SELECT * FROM setups")
    assert list(many.runs()["update.rate"]) == [0.2, 0.2, 0.3, 0.3] * 2
    with pytest.raises(BadInput, match="rate"):
        run("guessing", sweep={"update.rate": [0.1, 0.2, 0.3, -1]}, log="bad.db")
    assert not Path("bad.db").exists()


def test_the_report_is_the_same_when_it_is_read_in_parts(whorf, monkeypatch):
    sweep = "run", "guessing", "--set=seed=1", "--set=repeats=5", "--sweep=games=20,30,40"

    def reports():
        found = [whorf(*sweep).out, whorf(*sweep, "--json").json]
        Path("whorf.db").unlink()
        return found

    whole = reports()
    monkeypatch.setattr(reporting, "_RUNS_AT_ONCE", 4)
    assert reports() == whole
    mean = sum(each["measures"]["lexicon_size"] for each in whole[1]["runs"][:5]) / 5
    assert f"{mean:.4g} [" in whole[0]
    monkeypatch.setattr(reporting, "_SETTINGS_SHOWN", 2)
    assert "Only the first 2 settings" in whorf(*sweep).out


def test_failed_runs_are_raised_with_their_log():
    @attrs.frozen
    class Picky:
        def measure(self, state):
            return 1 / (state.size - 4)

    with pytest.raises(RunsFailed, match="run 2 failed") as failed:
        run("guessing", games=10, measures=[Picky()], sweep={"agents": [3, 4, 5]}, jobs=1)
    assert list(failed.value.log.runs()["status"]) == ["finished", "failed", "finished"]
