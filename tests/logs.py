"""Looking into logs with sqlite3 alone, so that comparisons owe nothing to whorf's readers."""

import contextlib
import sqlite3
from pathlib import Path

OWN_GAME = Path(__file__).parents[1] / "docs/examples/own_game.py"


def sql(statement, *parameters, log="whorf.db"):
    with contextlib.closing(sqlite3.connect(log, timeout=60)) as db, db:
        return db.execute(statement, parameters).fetchall()


def games(run, log="whorf.db"):
    ((game,),) = sql("SELECT game FROM runs WHERE run = ?", run, log=log)
    view = game.replace("-", "_") + "_games"
    return [
        row[1:] for row in sql(f"SELECT * FROM {view} WHERE run = ? ORDER BY step", run, log=log)
    ]


def measures(run, name="%", log="whorf.db"):
    query = "SELECT step, name, value FROM measures WHERE run = ? AND name LIKE ? ORDER BY 1, 2"
    return sql(query, run, name, log=log)


def digests(log="whorf.db", **options):
    """Of each run, by number. The log must pass verification."""
    from whorf.lab import verify

    found = verify(log, **options)
    assert found.faults == []
    return {run["run"]: run["digest"] for run in found.runs}


def state(run, step=None, log="whorf.db"):
    from whorf.lab import open_log

    return open_log(log).run(run).state(step).to_json()["agents"]


def cut(run, last, log="whorf.db"):
    """Leave the run as a kill would have, just after the block that ends at step `last`."""
    tables = [name for (name,) in sql("SELECT DISTINCT row_table FROM setups", log=log)]
    for table in ["measure_values", "snapshots", *tables]:
        sql(f"DELETE FROM {table} WHERE run = ? AND step > ?", run, last, log=log)
    sql("DELETE FROM blocks WHERE run = ? AND last > ?", run, last, log=log)
    sql("DELETE FROM words WHERE run = ? AND max(word, 0) % (1 << 34) > ?", run, last, log=log)
    sql("DELETE FROM ends WHERE run = ?", run, log=log)
    unplayed = "run = ? AND leg IN (SELECT leg FROM legs WHERE run = ? AND first > ?)"
    for table in ("leg_materials", "material_seals"):
        sql(f"DELETE FROM {table} WHERE {unplayed}", run, run, last, log=log)


def reseal(run, log="whorf.db"):
    """Give an edited run the chain that goes with it, as only a forger would."""
    from whorf.kernel.log.checksums import game_sums
    from whorf.kernel.log.formats import seal
    from whorf.lab import open_log
    from whorf.replay.spans import Spans

    spans = Spans(open_log(log).run(run))
    for head in spans.heads:
        span, encoded = spans._read(head)
        digest = spans.chain.add(span, encoded)
        edit = "UPDATE blocks SET digest = ?, game_sums = ? WHERE run = ? AND first = ?"
        sql(edit, digest, game_sums(span.rows), run, head.first, log=log)
        its = "WHERE run = ? AND leg = ?"
        for *end, _ in sql(f"SELECT * FROM ends {its}", run, head.ended, log=log):
            sql(f"UPDATE ends SET seal = ? {its}", seal(*end, digest), run, head.ended, log=log)
    sql("DELETE FROM snapshots WHERE run = ?", run, log=log)
