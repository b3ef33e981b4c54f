"""What reproducing studies found."""

import csv
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from ...replay import Frame
from ...replay.frames import guarded
from .claims import Claim
from .study import Figure, Study


@attrs.frozen(eq=False)
class Findings:
    """Of one study."""

    study: Study
    folder: Path
    claims: Sequence[Claim] = ()
    figures: Sequence[Figure] = ()
    experiment: str = ""
    runs: int = 0
    games: int = 0
    error: str | None = None

    @property
    def tally(self) -> list[str]:
        """The count of each verdict, with a line for each reading."""
        counts: dict[str, Counter[str]] = {}
        for claim in (claim for claim in self.claims if claim.test):
            counts.setdefault(claim.reading, Counter())[claim.verdict] += 1
        lines = [
            f"{reading}: " * bool(reading)
            + ", ".join(f"{n} {verdict}" for verdict, n in sorted(count.items(), reverse=True))
            for reading, count in counts.items()
        ]
        return ["failed"] if self.error else lines

    def to_json(self) -> dict[str, Any]:
        return {
            "study": self.study.name,
            "title": self.study.title,
            "source": self.study.source,
            "runs": self.runs,
            "games": self.games,
            "error": self.error,
            "claims": [claim.row() for claim in self.claims],
            "figures": [str(self.folder / f"{figure.name}.png") for figure in self.figures],
        }


@attrs.frozen(eq=False, repr=False)
class Reproduction:
    folder: Path
    findings: Sequence[Findings]
    reduced: bool

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def claims(self) -> Frame:
        return Frame.of(
            [{"study": f.study.name} | claim.row() for f in self.findings for claim in f.claims]
        )

    def to_json(self) -> dict[str, Any]:
        studies = [each.to_json() for each in self.findings]
        return {"report": str(self.report), "reduced": self.reduced, "studies": studies}

    def __repr__(self) -> str:
        return f"{self.report}\n{self.claims!r}"

    def _repr_html_(self) -> str:
        return self.claims._repr_html_()


def write_csv(path: Path, frame: Frame) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [list(frame), *(row.values() for row in frame.rows())]
        csv.writer(file).writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    return None if value != value else value
