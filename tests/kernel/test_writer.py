import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from whorf.kernel import schema
from whorf.kernel.writer import Writer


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
