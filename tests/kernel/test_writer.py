import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from whorf.kernel.log import schema
from whorf.kernel.log.writer import Writer


def test_a_log_that_another_command_is_just_making_is_not_taken_for_a_foreign_file():
    def watch(path, made):
        db = schema.connect(path, "rwc", timeout=60)
        while not made.is_set():
            schema.is_blank(db, path)
        blank = schema.is_blank(db, path)
        db.close()
        return blank

    with ThreadPoolExecutor(1) as pool:
        for trial in range(20):
            path, made = Path(f"{trial}.db"), threading.Event()
            watching = pool.submit(watch, path, made)
            try:
                with Writer(path) as writer, writer.transaction():
                    pass
            finally:
                made.set()
            assert watching.result() is False


def test_a_writer_that_is_never_idle_lets_another_take_its_turn():
    path, begun, done = Path("log.db"), threading.Event(), threading.Event()

    def without_pause():
        with Writer(path) as writer:
            for _ in range(6000):  # a minute, unless the other gets in
                writer.later(lambda: (begun.set(), done.wait(0.01)))
                if done.is_set():
                    return True

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(without_pause)
        begun.wait()
        for _ in range(3):
            with Writer(path) as writer, writer.transaction():
                writer.add_experiment("run", [])
        done.set()
        assert busy.result()
