"""`verify`: is a log as it was written, and does its code still give it?"""

from typing import Any

import attrs

from ..kernel.log.formats import seal
from ..replay import Frame
from ..replay.checking import Checker, Fault
from .picking import LogLike, Runs, pick
from .rerunning import divergence
from .restoring import Restorer


@attrs.frozen(repr=False)
class Verification:
    """True if no fault was found."""

    runs: list[dict[str, Any]]
    """For each: `run`, `games`, `status`, and its `digest`, which is None if it has a fault."""
    faults: list[Fault]
    rerun: bool

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def digest(self) -> str | None:
        """Of the runs in their order. This is the one to cite."""
        return seal(*(run["digest"] for run in self.runs)) if self.ok else None

    def __bool__(self) -> bool:
        return self.ok

    def to_json(self) -> dict[str, Any]:
        faults = [
            {name: cell if isinstance(cell, int | str | None) else str(cell) for name, cell in row}
            for row in (attrs.asdict(fault).items() for fault in self.faults)
        ]
        head = {"ok": self.ok, "digest": self.digest, "rerun": self.rerun}
        return head | {"runs": self.runs, "faults": faults}

    def table(self) -> Frame:
        return Frame.of(self.runs, ["run", "games", "status", "digest"])

    def __repr__(self) -> str:
        if self.faults:
            return "\n".join(map(str, self.faults))
        runs, games = len(self.runs), sum(run["games"] for run in self.runs)
        unfinished = sum(run["status"] == "unfinished" for run in self.runs)
        return (
            f"{runs:,} run{'s' * (runs != 1)}, {games:,} games: all is as it was written"
            + ", and playing again gives the same" * self.rerun
            + f". {unfinished:,} unfinished: the digest will change as play goes on"
            * bool(unfinished)
            + f".\nDigest: {self.digest}"
        )


def verify(
    log: LogLike, run: Runs = None, *, rerun: bool = False, plugins: Any = ()
) -> Verification:
    """Check every seal and chain. With `rerun`, also play each run again, and compare.

    Only `rerun` needs the code of the runs' parts, and loads `plugins`.
    """
    chosen = pick(log, run).some()
    checker, runs = Checker(chosen.store), []
    restorer = Restorer(chosen.store, plugins) if rerun else None
    checker.check_log()
    for number in checker.numbers() if chosen.chosen is None else chosen.chosen:
        found = {"run": number, "games": None, "status": None, "digest": None}
        with checker.noting(number, 0, checker.length(number)):
            logged = checker.open(number)
            found |= {"games": logged.games, "status": logged.status}
            found["digest"] = checker.check_run(logged)
            if restorer and found["digest"] and (fault := divergence(logged, restorer)):
                checker.faults.append(fault)
                found["digest"] = None
        runs.append(found)
    return Verification(runs, checker.faults, rerun)
