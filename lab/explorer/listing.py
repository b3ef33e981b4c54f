"""The runs of a log, their settings and their curves."""

from typing import Any

import numpy as np

from ...kernel import BadInput
from ...replay import Log, LoggedRun
from ...replay.log import cell
from ...replay.summary import settings_of
from ..thinning import thinned

RUNS_TO_A_PAGE = 100
_POINTS = 1000


def outline(log: Log) -> dict[str, Any]:
    numbers = log.numbers
    last = max(numbers, default=None)
    return {"name": log.path.name, "path": str(log.path), "runs": len(numbers), "last": last}


def runs(log: Log, where: str, page: int) -> dict[str, Any]:
    """`where` holds the tests of `whorf runs --where`, with semicolons between them."""
    numbers = log.where(*filter(str.strip, where.split(";"))).numbers
    pages = max(1, -(-len(numbers) // RUNS_TO_A_PAGE))
    page = min(max(page, 1), pages)
    chosen = log.only(numbers[(page - 1) * RUNS_TO_A_PAGE : page * RUNS_TO_A_PAGE])
    table, settings = chosen.runs(), settings_of(chosen)
    measures = (name for setting in settings for run in setting.runs for name in run["measures"])
    used = [name for name, cells in table.items() if any(each is not None for each in cells)]
    return {
        "count": len(numbers),
        "page": page,
        "pages": pages,
        "columns": used,
        "rows": [[row[name] for name in used] for row in table.rows()],
        "measures": list(dict.fromkeys(measures)),
        "settings": [
            {"label": setting.label, "runs": [run["run"] for run in setting.runs]}
            for setting in settings
        ],
    }


def curves(log: Log, measure: str) -> dict[str, Any]:
    found = log.measures(measure)
    lines = [
        {"run": run} | _thinned(found["step"][own], found["value"][own], _POINTS // 4)
        for run in log.numbers
        if (own := found["run"] == run).any()
    ]
    return {"measure": measure, "lines": lines}


def run(run: LoggedRun) -> dict[str, Any]:
    """`obstacle` says why it cannot be replayed, if it cannot."""
    try:
        run.step(None)
        obstacle = None
    except BadInput as error:
        obstacle = str(error)
    found = Log(run.store, [run.number]).measures()
    names = np.array(found["name"])
    return dict(run.record) | {
        "obstacle": obstacle,
        "agents": run.settings["agents"],
        "settings": [[key, cell(value)] for key, value in run.settings.items()],
        "curves": [
            {"measure": name} | _thinned(found["step"][own], found["value"][own], _POINTS)
            for name in dict.fromkeys(found["name"])
            for own in [names == name]
        ],
    }


def _thinned(steps: np.ndarray, values: np.ndarray, points: int) -> dict[str, list[Any]]:
    kept = thinned(np.arange(len(steps)), values, points)  # by place, to suit either kind of axis
    return {"steps": steps[kept].tolist(), "values": values[kept].tolist()}
