"""Which runs a log holds, and each one's row of the `runs` view, rebuilt from what is sealed."""

import json
from collections.abc import Sequence
from typing import Any

from ..kernel.errors import DamagedLog
from ..kernel.log.schema import Leg
from .measures import read_measures
from .store import Store, is_sealed

COLUMNS = (
    "run", "experiment", "game", "condition", "repeat", "games", "status", "stopped_by", "error",
    "parent", "forked_at", "setup",
)  # fmt: skip

_LATEST = """
SELECT legs.*, ends.*, last, digest, ended FROM json_each(?) AS chosen
CROSS JOIN legs ON legs.run = chosen.value
    AND legs.leg = (SELECT max(leg) FROM legs WHERE run = chosen.value)
LEFT JOIN ends USING (run, leg)
LEFT JOIN blocks
    ON blocks.rowid = (SELECT rowid FROM blocks WHERE run = chosen.value ORDER BY first DESC)
"""
_RUNS_AT_ONCE = 4096


def count_runs(store: Store) -> int:
    """They are numbered from 1, with no gaps."""
    ((reserved, planned, last, legs),) = store.query(
        "SELECT max(last_run), total(legs), (SELECT max(run) FROM legs),"
        " (SELECT count(*) FROM legs) FROM reservations"
    )
    if (last, legs) != (reserved, planned) or not isinstance(last, int | None):
        raise store.damaged("a run has been lost or added. `whorf verify` says which")
    return last or 0


def read_records(store: Store, runs: Sequence[int]) -> list[dict[str, Any]]:
    records = []
    for at in range(0, len(runs), _RUNS_AT_ONCE):
        some = runs[at : at + _RUNS_AT_ONCE]
        found = {row[0]: row for row in store.query(_LATEST, json.dumps(some))}
        if lost := [run for run in some if run not in found]:
            raise store.damaged(f"run {lost[0]} has been deleted")
        records += [_record(store, found[run]) for run in some]
    # With no end to vouch for a run's length, the checksum of its last step does.
    going = [(r["run"], r["games"], r["games"]) for r in records if r["status"] != "finished"]
    list(read_measures(store, going))
    return records


def checked_leg(store: Store, row: Sequence[Any]) -> Leg:
    """From a row of `legs`."""
    *cells, seal = row
    leg = Leg(*cells)
    if not is_sealed(seal, *cells, store.setup(leg.setup)[1]):
        raise store.damaged(f"the plan of run {leg.run} has been changed")
    return leg


def check_end(end: Sequence[Any], digest: str | None) -> None:
    """A row of `ends`, given the digest of the block that its leg ended in, if there is one."""
    *cells, seal = end
    if not is_sealed(seal, *cells, digest or ""):
        raise DamagedLog("the record of the run's end has been changed")


def _record(store: Store, row: Sequence[Any]) -> dict[str, Any]:
    leg, end, (last, digest, ended) = checked_leg(store, row[:10]), row[10:17], row[17:]
    run, _, games, status, stopped_by, error, _ = end
    try:
        if not isinstance(last, int | None) or not isinstance(ended, int | None):
            raise DamagedLog("the last block has been changed")
        if run is not None:
            if games != (last or 0):
                raise DamagedLog(f"the last step was {games}, but the blocks end at {last or 0}")
            check_end(end, digest if ended == leg.leg else None)
        elif (ended or 0) >= leg.leg:
            raise DamagedLog("the record of the run's end has been deleted")
    except DamagedLog as fault:
        raise store.placed(fault, leg.run, "at its end") from None
    recipe = store.setup(leg.setup)[0]
    cells = (
        leg.run, leg.experiment, recipe.game, recipe.condition, leg.repeat, last or 0,
        status or "unfinished", stopped_by, error, leg.parent, leg.forked_at, leg.setup,
    )  # fmt: skip
    return dict(zip(COLUMNS, cells, strict=True))
